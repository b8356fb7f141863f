"""The error rates of unadjusted binary outcomes, over every 2 × 2 table that is at all likely."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import bdtr

from error_map.analyse import attempt, frequentist_rows, limits, posteriors, primary_prior
from error_map.rates import Rate, tally
from error_map.truth import between_risks
from trialbayes.families.context import Survey
from trialbayes.families.outcome import Modelled
from trialbayes.families.registry import load_modelled

_LEAST_CHANCE = 2e-5
_DRAWS = 1500
Pair = tuple[int, int]  # control first
Margin = tuple[str, float] | None  # its measure and its value
Limits = dict[str, tuple[float, float]]


def outcome_of_table(sizes: Pair, events: Pair, measure: str, margin: Margin) -> Modelled:
    keys = {"measure": measure} | (_margin_keys(*margin) if margin else {})
    counts = {str(arm): {"events": events[arm], "n": sizes[arm]} for arm in (0, 1)}
    return load_modelled({"type": "binary", "event_is": "bad", "counts": counts, **keys})


def _margin_keys(measure: str, margin: float) -> dict[str, object]:
    """Whichever side it lies on is the side of harm."""
    if measure == "risk_difference":
        return {"margin": {measure: margin}, "event_is": "bad" if margin > 0 else "good"}
    return {"margin": margin, "event_is": "bad" if margin > 1 else "good"}


@cache
def frequentist_limits(sizes: Pair, events: Pair, measure: str, margin: Margin) -> Limits:
    outcome = outcome_of_table(sizes, events, measure, margin)
    rows = frequentist_rows(outcome, [outcome.totals(["0", "1"])])
    return {measure: (row["lower"], row["upper"]) for (_, measure), row in rows.items()}


@cache
def posterior_limits(sizes: Pair, events: Pair, measure: str, margin: Margin) -> Limits:
    outcome = outcome_of_table(sizes, events, measure, margin)
    survey = Survey.of(outcome.model(outcome.totals(["0", "1"])))
    wanted = [(1, each) for each in (measure, *outcome.derived_measures(adjusted=False))]
    found = posteriors(outcome, survey, primary_prior(outcome, survey), wanted, _DRAWS, seed=1)
    return {each: limits(posterior, each) for (_, each), posterior in found.items()}


@dataclass(frozen=True)
class TableCell:
    sizes: Pair
    control: float
    measure: str  # that on which the true effect is stated
    effect: float
    is_margin: bool = False

    @property
    def name(self) -> str:
        effect = f"{'margin' if self.is_margin else 'true'} {self.measure.replace('_', ' ')} {self.effect:g}"
        return f"{self.sizes[0]} v {self.sizes[1]}, risk {100 * self.control:g}%, {effect}"

    @property
    def treated(self) -> float:
        if self.measure == "odds_ratio":
            return self.effect * self.control / (1 + (self.effect - 1) * self.control)
        return self.control * self.effect if self.measure == "risk_ratio" else self.control + self.effect

    def tables(self) -> tuple[list[Pair], np.ndarray]:
        arms = zip(self.sizes, (self.control, self.treated), strict=True)
        chances = np.outer(*(np.diff(bdtr(np.arange(n + 1), n, risk), prepend=0) for n, risk in arms))
        likely = chances > _LEAST_CHANCE
        return [tuple(events) for events in np.argwhere(likely).tolist()], chances[likely]

    def _verdict(self, found: tuple[float, float], truth: float) -> bool:
        """A one-sided test at 2.5% and a limit of the 95% interval are one statement."""
        if not self.is_margin:
            return found[0] <= truth <= found[1]
        return found[1] < truth if self.treated > self.control else found[0] > truth

    def rates(self) -> Iterator[Rate]:
        truths = between_risks(self.treated, self.control)
        truths["odds_ratio"] = truths["marginal_odds_ratio"]
        model = "risk_ratio" if self.measure == "risk_ratio" else "odds_ratio"
        measures = [self.measure] if self.is_margin else dict.fromkeys([model, "risk_ratio", "risk_difference"])
        margin = (self.measure, self.effect) if self.is_margin else None
        tables, chances = self.tables()
        for side, limits_of in {"frequentist": frequentist_limits, "posterior": posterior_limits}.items():
            found = [attempt(limits_of, self.sizes, events, model, margin) for events in tables]
            verdicts = [each and {m: self._verdict(each[m], truths[m]) for m in each} for each in found]
            for measure in measures:
                labels = ("binary totals", self.name, measure, "claims" if self.is_margin else "coverage", side)
                yield tally(labels, verdicts, measure, chances)
