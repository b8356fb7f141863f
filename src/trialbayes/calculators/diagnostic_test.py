"""The probability of a condition after each of a run of test results."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator
from scipy.special import expit, logit

from trialbayes.calculators.base import Calculator
from trialbayes.calculators.result import Number, Result, assumed, probability, quantity
from trialbayes.core.formatting import format_number
from trialbayes.core.scale import Array
from trialbayes.core.settings import Fraction, OneOrMore, Probability


def _chance(value: float) -> Number:
    """Screening deals in probabilities too small for a percentage."""
    if 0 < value < 0.001:
        return Number(float(value), f"1 in {format_number(1 / value)}", kind="probability")
    return probability(value)


class DiagnosticTest(Calculator):
    type: Literal["diagnostic_test"] = "diagnostic_test"
    """Updating on test results."""
    prevalence: Fraction
    """The probability of the condition before any test."""
    sensitivity: Probability
    """The probability of a positive result where the condition is present."""
    specificity: Probability
    """The probability of a negative result where it is absent."""
    results: Annotated[OneOrMore[Literal["positive", "negative"]], Field(min_length=1, max_length=100)]
    """The results in order."""

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if np.isnan(self._log_odds()).any():
            raise ValueError(
                f"These results cannot occur with a sensitivity of {self.sensitivity:g} and a specificity of "
                f"{self.specificity:g}, whether or not the condition is present. Correct the results or the test."
            )
        return self

    def _ratios(self) -> Array:
        positive = np.array(self.results) == "positive"
        present = np.where(positive, self.sensitivity, 1 - self.sensitivity)
        with np.errstate(divide="ignore", invalid="ignore"):
            return present / np.where(positive, 1 - self.specificity, self.specificity)

    def _log_odds(self) -> Array:
        with np.errstate(divide="ignore", invalid="ignore"):
            return logit(self.prevalence) + np.cumsum(np.log(self._ratios()))

    def _fill(self, result: Result, level: float, seed: int) -> None:
        after = expit(self._log_odds())
        before = [assumed(self.prevalence), *map(_chance, after)]
        rows: dict[str, dict[str, Number | str]] = {
            f"test_{index + 1}": {
                "test": str(index + 1),
                "result": self.results[index],
                "before": before[index],
                "likelihood_ratio": quantity(ratio),
                "after": before[index + 1],
            }
            for index, ratio in enumerate(self._ratios())
        }
        header = {"test": "Test", "result": "Result", "before": "Probability before"}
        header |= {"likelihood_ratio": "Likelihood ratio", "after": "Probability after"}
        result.add_table("test_updates", "The probability of the condition, result by result", header, rows)
        result.numbers["probability"] = before[-1]

        first = self.results[0]
        present = self.sensitivity if first == "positive" else 1 - self.sensitivity
        absent = 1 - self.specificity if first == "positive" else self.specificity
        people = 10 ** max(3, int(np.ceil(-np.log10(self.prevalence))) + 1)
        groups = [people * self.prevalence * present, people * (1 - self.prevalence) * absent]
        result.findings.append(
            f"One {first} result takes the probability of the condition from {before[0].text} to {before[1].text}. "
            f"Among {people:,} such people, about {format_number(groups[0], digits=1)} with the condition and "
            f"{format_number(groups[1], digits=1)} without it would test {first}."
        )
        if len(after) > 1:
            result.findings.append(
                f"Each result multiplies the odds by its likelihood ratio, and after all {len(after)} the probability "
                f"is {before[-1].text}. This assumes that the test errs independently each time. If whatever misled it "
                "once will mislead it again, repeats say less than this."
            )
        result.plot = {"results": self.results, "probabilities": [self.prevalence, *after]}
        result.plot |= {"labels": [number.text for number in before], "people": people, "groups": groups}
