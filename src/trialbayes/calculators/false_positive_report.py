"""The false-positive report probability of one result, after Wacholder et al. (J Natl Cancer Inst 2004;96:434)."""

from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator
from scipy.special import expit, log_ndtr, logit, ndtri

from trialbayes.calculators.base import Calculator
from trialbayes.calculators.post_study import NOT_A_POSTERIOR
from trialbayes.calculators.result import Number, Result, assumed, p_value, probability, quantity
from trialbayes.core.scale import Measure, Scale
from trialbayes.core.settings import Fraction, OneOrMore
from trialbayes.priors.published import from_interval


class FalsePositiveReport(Calculator):
    type: Literal["false_positive_report"] = "false_positive_report"
    """The false-positive report probability of a published result."""
    measure: Measure
    """What the estimate is."""
    estimate: float
    """The published estimate."""
    interval: tuple[float, float]
    """Its confidence interval."""
    level: Fraction
    """That interval's level."""
    effects: Annotated[OneOrMore[float], Field(min_length=1, max_length=8)]
    """The true effects for which power is found, on the estimate's side of the null."""
    priors: Annotated[OneOrMore[Fraction], Field(min_length=1, max_length=8)] = [0.25, 0.1, 0.01, 0.001]
    """Probabilities that there is such an effect, before the study."""

    rounded_keys: ClassVar[tuple[str, ...]] = ("estimate", "interval")

    @model_validator(mode="after")
    def _same_side(self) -> Self:
        estimate, _ = self._moments()
        if any(self.scale.link_of(effect, "effects") * estimate <= 0 for effect in self.effects):
            raise ValueError(f"The estimate and every one of `effects` must lie on one side of {self.scale.null:g}.")
        return self

    @property
    def scale(self) -> Scale:
        return Scale(self.measure, 1)

    def _moments(self) -> tuple[float, float]:
        """The estimate on the link scale, and its standard error from the limit further from the null."""
        estimate, _ = from_interval(self.scale, self.estimate, self.interval, self.level)
        half = abs(self.scale.to_link(self.interval[estimate > 0]) - estimate)
        if not half:
            raise ValueError("The estimate equals a limit of its interval, so its standard error is 0. Check both.")
        return estimate, half / ndtri((1 + self.level) / 2)

    def _fill(self, result: Result, level: float, seed: int) -> None:
        estimate, se = self._moments()
        z = abs(estimate) / se
        log_p = np.log(2) + log_ndtr(-z)
        result.add_list(
            "The published result",
            {
                "se": (f"Standard error{' of the logarithm' * self.scale.is_ratio}", quantity(se)),
                "p_value": ("P value, from the interval", p_value(np.exp(log_p), derived=True)),
            },
        )
        grid = expit(np.linspace(min(-9.3, logit(min(self.priors)) - 0.5), max(2.2, logit(max(self.priors))), 121))
        rows: dict[str, dict[str, Number | str]] = {}
        result.plot = {"name": self.scale.name, "priors": grid, "asked": self.priors, "lines": []}
        for effect in self.effects:
            log_power = log_ndtr(abs(self.scale.to_link(effect)) / se - z)
            asked, line = (expit(log_p - log_power - logit(priors)) for priors in (self.priors, grid))
            cells = {f"fprp_{prior:.12g}": probability(fprp) for prior, fprp in zip(self.priors, asked, strict=True)}
            rows[f"effect_{effect:.12g}"] = {
                "effect": f"{effect:.12g}",
                "power": probability(np.exp(log_power)),
                **cells,
            }
            result.plot["lines"].append({"effect": effect, "fprp": line, "asked": asked})
            result.tables.setdefault("false_positive_reports", []).extend(
                {"effect": effect, "power": np.exp(log_power), "prior": prior, "fprp": fprp}
                for prior, fprp in zip(self.priors, asked, strict=True)
            )
        header = {"effect": f"True {self.scale.name}", "power": "Power"}
        header |= {f"fprp_{prior:.12g}": f"Prior {assumed(prior).text}" for prior in self.priors}
        result.add_table("", "The false-positive report probability, with the observed P value as alpha", header, rows)
        first = next(iter(rows))
        chances = [f"{result.text(f'{first}.fprp_{p:.12g}')} at a prior of {assumed(p).text}" for p in self.priors]
        result.findings += [
            f"If the {self.scale.name} is either {self.scale.null:g} or {self.effects[0]:g}, the probability that a "
            f"result as significant as this one, with {result.text('p_value')}, is a false positive is "
            f"{', '.join(chances)}.",
            NOT_A_POSTERIOR,
        ]
