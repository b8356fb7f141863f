"""The error rates of a published estimate that is normal on its link scale, over evenly spaced quantiles of it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from error_map.analyse import LEVEL, limits
from error_map.rates import ONE_SIDED, Rate, tally
from error_map.scenario import normal_scores
from trialbayes.evidence.published import from_estimate
from trialbayes.families.context import prior_context
from trialbayes.families.registry import load_outcome
from trialbayes.priors.resolve import default_priors

_QUANTILES = 200
_CONTROL_RISK = 0.2
_TREATED_RISKS = {
    "odds_ratio": lambda ratio: ratio * _CONTROL_RISK / (1 + (ratio - 1) * _CONTROL_RISK),
    "risk_ratio": lambda ratio: ratio * _CONTROL_RISK,
    "hazard_ratio": lambda ratio: 1 - (1 - _CONTROL_RISK) ** ratio,
}


@dataclass(frozen=True)
class PublishedCell:
    measure: str
    truth: float  # above no effect, where it is a margin
    se: float
    margin: str = ""  # the measure on which the true effect is also the margin

    @property
    def name(self) -> str:
        return f"SE {self.se:g}, {'margin' if self.margin else 'true'} {self.measure.replace('_', ' ')} {self.truth:g}"

    @property
    def truths(self) -> dict[str, float]:
        if self.measure not in _TREATED_RISKS:
            return {self.measure: self.truth}
        return {self.measure: self.truth, "risk_difference": _TREATED_RISKS[self.measure](self.truth) - _CONTROL_RISK}

    def _keys(self, z: float) -> dict[str, object]:
        """The estimate and its limits are printed to three digits."""
        errors = self.se * (z + ndtri([0.5, (1 - LEVEL) / 2, (1 + LEVEL) / 2]))
        exact = self.truth * np.exp(errors) if self.measure.endswith("_ratio") else self.truth + errors
        estimate, *interval = (float(f"{value:.3g}") for value in exact)
        keys = {"type": "estimate", "measure": self.measure, "estimate": estimate, "interval": interval, "level": LEVEL}
        keys |= {"more_is": "worse"} if self.measure in ("mean_difference", "rate_ratio") else {"event_is": "bad"}
        keys |= {"control_risk": _CONTROL_RISK} if self.measure in _TREATED_RISKS else {}
        if self.margin:
            margin = self.truths[self.margin]
            keys["margin"] = margin if self.margin == self.measure else {"risk_difference": margin}
        return keys

    def _verdicts(self, z: float) -> Iterator[tuple[tuple[str, str, str], bool]]:
        outcome = load_outcome(self._keys(z))
        name, prior = next(iter(default_priors(prior_context(outcome, None)).items()))
        found = from_estimate(outcome.model_copy(update={"priors": {name: prior}}), ["0", "1"], LEVEL)
        for row in found.frequentist["effects"]:
            measure = row["measure"]
            truth, posterior = self.truths[measure], found.beliefs[name].effects["1", "0", measure]
            if not self.margin:
                lower, upper = limits(posterior, measure)
                yield (measure, "coverage", "frequentist"), row["lower"] <= truth <= row["upper"]
                yield (measure, "coverage", "posterior"), lower <= truth <= upper
            elif measure == self.margin:
                non_inferior = posterior.cdf(outcome.lead_scale.to_link(truth))
                yield (measure, "claims", "frequentist"), row["non_inferiority_p"] < ONE_SIDED
                yield (measure, "claims", "posterior"), non_inferior > 1 - ONE_SIDED

    def rates(self) -> Iterator[Rate]:
        found = [dict(self._verdicts(z)) for z in normal_scores(_QUANTILES)]
        chances = np.full(_QUANTILES, 1 / _QUANTILES)
        for labels in found[0]:
            yield tally(("estimate", self.name, *labels), found, labels, chances)
