"""Proportional hazards, with a baseline hazard that is free to jump at every event time.

Under a vague gamma-process prior that baseline integrates out and leaves Cox's partial likelihood (Kalbfleisch,
JRSS B 1978;40:214). Risks and restricted means do not use it: there each arm has its own.
"""

from typing import Any

import numpy as np
from scipy.special import chdtrc

from trialbayes.core.formatting import format_p
from trialbayes.core.scale import Array
from trialbayes.families.dataset import Dataset
from trialbayes.families.kaplan_meier import Curve, round_times
from trialbayes.families.model import Absolute, Check, Model
from trialbayes.families.newton import Derivatives
from trialbayes.families.own_hazards import OwnHazards, without_effects
from trialbayes.families.partial_likelihood import RiskSets
from trialbayes.families.standardise import standardise
from trialbayes.priors.risks import beta_words

_EVENTS_AN_ARM, _EVENTS_A_COEFFICIENT = 5, 10


class Cox(Model):
    stan_family = 6
    has_intercept = False
    merges_rows = False
    assumes_spread = True
    latent_variance = np.pi**2 / 6
    name = "Cox regression (Efron ties)"

    def __init__(self, data: Dataset, horizon: float | None, **options: Any) -> None:
        self.horizon = horizon
        super().__init__(data, **options)

    def arrange(self, data: Dataset) -> Dataset:
        return data.take(np.lexsort((data.arm, data.outcome["y"], -data.outcome["time"])))

    def prepare(self) -> None:
        self.time = self.data.outcome["time"]
        # Each arm's events before the horizon, and its survivors, so that no risk is exactly 0 or 1.
        self.prior_shapes = np.full(len(self.data.arms), 0.5)
        self.sets = RiskSets(self.time, self.y)
        self.event_times = self.sets.event_times
        self.checked_times = round_times(self.event_times, 4)[1:] if len(self.event_times) else np.zeros(0)

    def log_likelihood(self, parameters: Array) -> float:
        return self.sets.log_likelihood(self.design.predict(parameters))

    def derivatives(self, parameters: Array, emphasis: Array | None = None) -> Derivatives:
        return self.sets.derivatives(self.design.dense, self.design.predict(parameters), self.design.gram, emphasis)

    def row_scores(self, parameters: Array) -> Array:
        """Lin and Wei's score residuals (JASA 1989;84:1074)."""
        x, sets, risk = self.design.x, self.sets, np.exp(self.design.predict(parameters))
        sums = sets.sums(risk)
        means = sets.sums(x.T * risk) / sums
        expected = np.transpose([sets.accrued(mean / sums) for mean in means]) - x * sets.accrued(1 / sums)[:, None]
        scores = risk[:, None] * expected
        among_ties = [np.bincount(sets.with_ties, mean)[sets.with_ties] / sets.ties for mean in means]
        scores[sets.events] += x[sets.events] - np.transpose(among_ties)
        return scores

    def stan_data(self) -> dict[str, Any]:
        sets = self.sets
        ties = {"with_ties": sets.with_ties, "without_ties": sets.without_ties, "through": sets.through}
        return {"x": self.design.x, "group": self.design.group + 1, "event_row": sets.events + 1, **ties}

    def absolute(self, draws: Array, rng: np.random.Generator, scale: Array | float | None = None) -> Absolute:
        if not self.horizon:
            return {}
        population = without_effects(self, self.population(draws, scale))
        risks, means = [], []
        own = OwnHazards(self, self.sets, self.horizon, draws.mean(axis=0), self.prior_shapes)
        for hazards, spans in own.draw(draws, rng):
            curves = self._mean_risks(population, hazards)
            risks.append(curves[:, -1])
            means.append(self.horizon - curves @ spans)
        return {("risk", ""): np.transpose(risks), ("rmst", ""): np.transpose(means)}

    def _mean_risks(self, draws: Array, hazards: Array) -> Array:
        """Over everyone analysed, at each of these cumulative baseline hazards."""

        def risk(eta: Array, part: slice) -> Array:
            return -np.expm1(-hazards[part, :, None] * np.exp(eta[:, None]))

        return standardise(self, draws, risk, hazards.shape[1])[:, 0]

    def simulate(self, rows: Array, eta: Array, parameters: Array, rng: np.random.Generator) -> dict[str, Array]:
        sums = self.sets.sums(np.exp(self.design.predict(parameters)))
        hazard = np.cumsum((rng.exponential(size=len(sums)) / sums)[::-1])
        reached = np.searchsorted(hazard, rng.exponential(size=len(rows)) * np.exp(-eta))
        time = np.append(self.event_times[::-1], np.inf)[reached]
        leaving = Curve.of(self.time, 1 - self.y)
        left = np.append(leaving.times, self.time[0])[np.searchsorted(-leaving.steps[1:], -rng.random(len(rows)))]
        return {"y": 1.0 * (time <= left), "time": np.minimum(time, left)}

    def statistics(self, outcome: dict[str, Array], weight: Array) -> dict[str, float]:
        curve = Curve.of(outcome["time"], outcome["y"])
        return {f"Risk by time {time:g}": 1 - curve.survival(time) for time in self.checked_times}

    def _can_test_proportions(self) -> bool:
        """The test's false alarms are near 5% only with enough events, and it cannot allow for clusters."""
        events = np.bincount(self.data.arm, self.y)
        enough = events.min() >= _EVENTS_AN_ARM and events.sum() >= _EVENTS_A_COEFFICIENT * self.design.n_fixed
        return bool(enough) and len(np.unique(self.event_times)) >= 3 and self.data.grouping != "cluster"

    def checks(self, parameters: Array) -> list[Check]:
        """The score test for an effect that drifts with the Kaplan-Meier estimate, as R's `cox.zph`."""
        if not self._can_test_proportions():
            return []
        whole, count, fixed = Curve.of(self.time, self.y), self.n_effects, slice(self.design.n_fixed)
        drift = 1 - whole.steps[np.searchsorted(whole.times, self.event_times)]
        drift -= drift.mean()
        (_, plain), (score, cross), (_, squared) = (self.derivatives(parameters, drift**power) for power in range(3))
        variance = (
            squared[:count, :count] - cross[:count, fixed] @ np.linalg.pinv(plain[fixed, fixed]) @ cross[fixed, :count]
        )
        statistic = float(score[:count] @ np.linalg.pinv(variance) @ score[:count])
        p_value = chdtrc(count, statistic)
        words = (
            f"There is no clear sign that the hazard ratio changes over time ({format_p(p_value)})."
            if p_value >= 0.05
            else f"The hazard ratio seems to change over time ({format_p(p_value)}). Read it, and any prior on it, as "
            "an average. Risks and restricted means at a `horizon` do not assume that it is constant."
        )
        return [Check("Proportional hazards", p_value >= 0.05, words, statistic, p_value)]

    def prior_words(self) -> list[str]:
        words = ["The baseline hazard may jump at every event time, under a vague gamma-process prior."]
        own = (
            "For risks and restricted means each arm has its own baseline hazard, under which the prior on the risk by "
            f"the horizon is {beta_words(self.prior_shapes, self.data.arms)}. A prior on the hazard ratio acts only "
            "through the average hazard ratio."
        )
        return [*words, own] if self.horizon else words
