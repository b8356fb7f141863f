"""Proportional hazards, with a baseline hazard that is free to jump at every event time.

Under a vague gamma-process prior that baseline integrates out and leaves Cox's partial likelihood (Kalbfleisch,
JRSS B 1978;40:214), here with Efron's rule for ties. Given the coefficients, its increments are gamma distributed.
"""

from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import chdtrc

from trialbayes.core.formatting import format_p
from trialbayes.core.scale import Array
from trialbayes.families.dataset import Dataset
from trialbayes.families.kaplan_meier import Curve, round_times
from trialbayes.families.model import Absolute, Check, Model
from trialbayes.families.newton import Derivatives
from trialbayes.families.standardise import chunks, standardise

_PIECES = 24


class Cox(Model):
    """Rows run from the latest time to the earliest, events last among ties, so a risk set is a running sum.

    Everyone is at risk at time 0, so an event then counts like any other.
    """

    stan_family = 6
    has_intercept = False
    merges_rows = False
    latent_variance = np.pi**2 / 6
    name = "Cox regression (Efron ties)"

    def __init__(self, data: Dataset, horizon: float | None, **options: Any) -> None:
        self.horizon = horizon
        super().__init__(data, **options)

    def arrange(self, data: Dataset) -> Dataset:
        return data.take(np.lexsort((data.arm, data.outcome["y"], -data.outcome["time"])))

    def prepare(self) -> None:
        self.time, self.events = self.data.outcome["time"], np.flatnonzero(self.y)
        self.event_times = self.time[self.events]
        # For each event: how many rows are at risk, how many remain without its ties, and its share of the way through.
        self.with_ties = np.searchsorted(-self.time, -self.event_times, side="right")
        ties = np.bincount(self.with_ties)[self.with_ties]
        self.without_ties = self.with_ties - ties
        self.through = (self.events - self.without_ties) / ties
        self.checked_times = round_times(self.event_times, 4)[1:] if len(self.events) else np.zeros(0)

    def _risk_sums(self, rows: Array) -> Array:
        running = np.insert(np.cumsum(rows, axis=-1), 0, 0, axis=-1)
        return (1 - self.through) * running[..., self.with_ties] + self.through * running[..., self.without_ties]

    def _accrued(self, jumps: Array) -> Array:
        """For each row, the sum of the jumps for which it was at risk."""
        ends = np.bincount(self.with_ties, jumps * (1 - self.through), self.n + 1)
        ends += np.bincount(self.without_ties, jumps * self.through, self.n + 1)
        return np.cumsum(ends[::-1])[::-1][1:]

    def log_likelihood(self, parameters: Array) -> float:
        eta = self.design.predict(parameters)
        return float(eta[self.events].sum() - np.log(self._risk_sums(np.exp(eta))).sum())

    def derivatives(self, parameters: Array, emphasis: Array | None = None) -> Derivatives:
        """With an `emphasis` for each event, the weighted sums of the events' scores and information."""
        x, risk = self.design.dense, np.exp(self.design.predict(parameters))
        sums = self._risk_sums(risk)
        emphasis = np.ones(len(sums)) if emphasis is None else emphasis
        means = self._risk_sums(x.T * risk) / sums
        information = self.design.gram(risk * self._accrued(emphasis / sums)) - (means * emphasis) @ means.T
        return (x[self.events].T - means) @ emphasis, information

    def stan_data(self) -> dict[str, Any]:
        ties = {"with_ties": self.with_ties, "without_ties": self.without_ties, "through": self.through}
        return {"x": self.design.x, "group": self.design.group + 1, "event_row": self.events + 1, **ties}

    @cached_property
    def _pieces(self) -> Array:
        """Which events up to the horizon share each piece of the baseline. Few event times get a piece each."""
        inside = self.event_times <= (self.horizon or -1)
        order = np.unique(self.event_times, return_inverse=True)[1]
        count = len(np.unique(order[inside]))
        piece = np.where(inside, order * min(count, _PIECES) // max(count, 1), -1)
        return piece == np.arange(piece.max() + 1)[:, None]

    @property
    def baseline_variances(self) -> Array:
        return 1 / self._pieces.sum(axis=1)

    def absolute(self, draws: Array, rng: np.random.Generator, scale: Array | float | None = None) -> Absolute:
        events = self._pieces.sum(axis=1)
        noise = np.log(rng.gamma(events, size=(len(draws), len(events))) / events)
        # Single precision is twice as fast, and far finer than Monte Carlo error.
        return self.absolute_at(np.hstack([draws, noise]), None, np.float32)

    def absolute_at(self, points: Array, scale: float | None = None, precision: type = np.float64) -> Absolute:
        """Within a piece, the jumps keep the proportions that they have at the mean of the points."""
        if not self.horizon:
            return {}
        draws, pieces = points[:, : self.size], self._pieces
        jumps = 1 / self._risk_sums(np.exp(self.design.predict(draws.mean(axis=0))))
        hazards: Array = np.zeros((len(draws), len(pieces) + 1), precision)
        if len(pieces):
            exposures: Array = np.array([self._accrued(jumps * each) for each in pieces], precision).T
            for part in chunks(len(draws), self.n // 8 + 1):
                hazards[part, 1:] = 1 / (np.exp(self.design.predict(draws[part]).astype(precision)) @ exposures)
            hazards[:, 1:] *= np.exp(points[:, self.size :]) * pieces.sum(axis=1) * (pieces @ jumps)
        hazards = np.cumsum(hazards, axis=1)
        spans = np.diff(pieces @ (jumps * self.event_times) / (pieces @ jumps), prepend=0, append=self.horizon)

        def survival(eta: Array, part: slice) -> Array:
            return np.exp(-hazards[part, :, None] * np.exp(eta[:, None]).astype(precision))

        curves = standardise(self, draws, survival, len(spans))
        return {("risk", ""): 1 - curves[..., -1], ("rmst", ""): curves @ spans}

    def simulate(self, rows: Array, eta: Array, parameters: Array, rng: np.random.Generator) -> dict[str, Array]:
        sums = self._risk_sums(np.exp(self.design.predict(parameters)))
        hazard = np.cumsum((rng.exponential(size=len(sums)) / sums)[::-1])
        reached = np.searchsorted(hazard, rng.exponential(size=len(rows)) * np.exp(-eta))
        time = np.append(self.event_times[::-1], np.inf)[reached]
        leaving = Curve.of(self.time, 1 - self.y)
        left = np.append(leaving.times, self.time[0])[np.searchsorted(-leaving.steps[1:], -rng.random(len(rows)))]
        return {"y": 1.0 * (time <= left), "time": np.minimum(time, left)}

    def statistics(self, outcome: dict[str, Array], weight: Array) -> dict[str, float]:
        curve = Curve.of(outcome["time"], outcome["y"])
        return {f"Risk by time {time:g}": 1 - curve.survival(time) for time in self.checked_times}

    def checks(self, parameters: Array) -> list[Check]:
        """The score test for an effect that drifts with the Kaplan-Meier estimate, as R's `cox.zph`."""
        if len(np.unique(self.event_times)) < 3:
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
            else f"The hazard ratio seems to change over time ({format_p(p_value)}). Read it as an average, and lean "
            "on the Kaplan-Meier curves and their restricted means, which do not assume otherwise."
        )
        return [Check("Proportional hazards", p_value >= 0.05, words, statistic, p_value)]

    def prior_words(self) -> list[str]:
        return ["The baseline hazard may jump at every event time, under a vague gamma-process prior."]
