"""The participants of many simulated trials, as they enrol and their outcomes become known."""

import numpy as np
from scipy.special import expit

from trialbayes.core.scale import Array
from trialbayes.sequential.blueprint import Blueprint
from trialbayes.sequential.dispersion import LEAST_DISPERSION, EstimatedDispersion, count_limit, count_probabilities
from trialbayes.sequential.likelihoods import Binomial, NegativeBinomial, TimeAtRisk, Totals
from trialbayes.sequential.risk_sets import like_cox
from trialbayes.sequential.spreads import Normal

_NEVER = np.iinfo(np.int64).max
_HIGHEST_TALLIED = 500


class Cohort:
    """`levels` holds each arm's true level, with a column for each trial."""

    def __init__(self, blueprint: Blueprint, levels: Array, rng: np.random.Generator) -> None:
        self.blueprint, self.design, self.levels, self.rng = blueprint, blueprint.design, levels, rng
        self.ratio = np.array(self.design.ratio)[:, None]
        self.n = np.zeros(levels.shape, np.int64)
        self.y = np.zeros(levels.shape)
        self.enrolled = np.zeros(levels.shape[1], np.int64)
        self.time = np.full(levels.shape[1], np.nan)

    def look(self, look: int, trials: Array) -> Totals:
        """What these trials know at the look."""
        raise NotImplementedError

    def close(self, trials: Array, closed: Array) -> None:
        """Ends enrolment to the marked arms of these trials, as from the latest look."""
        raise NotImplementedError

    def finish(self) -> Totals:
        """The final data of every trial."""
        raise NotImplementedError


class FixedFollowUp(Cohort):
    """Outcomes come in the order of enrolment, so each arm's totals are drawn a stretch at a time."""

    def __init__(self, blueprint: Blueprint, levels: Array, rng: np.random.Generator) -> None:
        super().__init__(blueprint, levels, rng)
        self.owed = np.zeros(levels.shape)  # by the allocation ratio, in fractions of a participant
        self.closed_at = np.full(levels.shape, _NEVER)
        self.milestones = sorted({*self.design.looks, *blueprint.enrolled})
        self.reached = 0

    def look(self, look: int, trials: Array) -> Totals:
        self._follow_to(self.design.looks[look])
        self.enrolled[trials] = self.blueprint.enrolled[look]
        return self._totals(trials)

    def close(self, trials: Array, closed: Array) -> None:
        now = np.where(closed, self.enrolled[trials], _NEVER)
        self.closed_at[:, trials] = np.minimum(self.closed_at[:, trials], now)

    def finish(self) -> Totals:
        self._follow_to(self.design.looks[-1])
        self.time = self.enrolled / (self.design.enrolment_rate or np.nan) + self.design.lag
        return self._totals(np.arange(len(self.time)))

    def _follow_to(self, total: int) -> None:
        for milestone in (m for m in self.milestones if self.reached < m <= total):
            trials = np.flatnonzero(self.closed_at[0] > self.reached)
            new = self._allocate(trials, milestone - self.reached)
            self.y[:, trials] += self._observe(trials, new)
            self.n[:, trials] += new
            self.reached = milestone

    def _allocate(self, trials: Array, count: int) -> Array:
        """As permuted blocks do: every open arm stays within a participant or so of its share."""
        weights = self.ratio * (self.closed_at[:, trials] > self.reached)
        owed = self.owed[:, trials] + count * weights / weights.sum(axis=0)
        claims = np.cumsum(np.maximum(owed, 1e-9) * (weights > 0), axis=0)
        new = np.diff(np.rint(count * claims / claims[-1]), axis=0, prepend=0).astype(np.int64)
        self.owed[:, trials] = owed - new
        return new

    def _observe(self, trials: Array, new: Array) -> Array:
        """The sum of the outcomes of each arm's new participants."""
        raise NotImplementedError

    def _totals(self, trials: Array) -> Totals:
        raise NotImplementedError


class Events(FixedFollowUp):
    def _observe(self, trials: Array, new: Array) -> Array:
        return self.rng.binomial(new, expit(self.levels[:, trials]))

    def _totals(self, trials: Array) -> Totals:
        return Binomial(self.y[:, trials], self.n[:, trials].astype(float))


class Scores(FixedFollowUp):
    def __init__(self, blueprint: Blueprint, levels: Array, rng: np.random.Generator) -> None:
        super().__init__(blueprint, levels, rng)
        self.squares = np.zeros(levels.shape)

    def _observe(self, trials: Array, new: Array) -> Array:
        sd, old = self.design.sd or 1.0, self.n[:, trials]
        y = self.rng.normal(new * self.levels[:, trials], sd * np.sqrt(new))
        gap = y / np.maximum(new, 1) - self.y[:, trials] / np.maximum(old, 1)
        between = old * new / np.maximum(old + new, 1) * gap**2
        self.squares[:, trials] += between + self.rng.gamma(np.maximum(new - 1, 0) / 2, 2 * sd**2)
        return y

    def _totals(self, trials: Array) -> Totals:
        n = self.n[:, trials].astype(float)
        return Normal(self.y[:, trials], n, self.squares[:, trials] / (n - 1))


class Counts(FixedFollowUp):
    """Counts are tallied, so that their dispersion can be estimated. Where they run too high, it is taken as known."""

    def __init__(self, blueprint: Blueprint, levels: Array, rng: np.random.Generator) -> None:
        super().__init__(blueprint, levels, rng)
        self.dispersion = max(self.design.dispersion or 0.0, LEAST_DISPERSION)
        limit = count_limit(np.exp(levels.max()), self.dispersion)
        self.is_tallied = limit <= _HIGHEST_TALLIED
        if self.is_tallied:
            distinct, kinds = np.unique(levels, return_inverse=True)
            self.kinds, self.chances = (
                kinds.reshape(levels.shape),
                count_probabilities(distinct, self.dispersion, limit),
            )
            self.frequencies = np.zeros((levels.shape[1], limit))

    def _observe(self, trials: Array, new: Array) -> Array:
        if not self.is_tallied:
            frailty = self.rng.gamma(new / self.dispersion, self.dispersion)
            return self.rng.poisson(frailty * np.exp(self.levels[:, trials]))
        frequencies = self.rng.multinomial(new, self.chances[self.kinds[:, trials]])
        self.frequencies[trials] += frequencies.sum(axis=0)
        return frequencies @ np.arange(frequencies.shape[-1])

    def _totals(self, trials: Array) -> Totals:
        y, n = self.y[:, trials], self.n[:, trials].astype(float)
        if self.is_tallied:
            return EstimatedDispersion.of(y, n, self.frequencies[trials], self.dispersion)
        return NegativeBinomial(y, y + n / self.dispersion, n)


class TimeToEvent(Cohort):
    """Steady enrolment and exponential times. A look falls on the day of its event, and censors everyone else."""

    def __init__(self, blueprint: Blueprint, levels: Array, rng: np.random.Generator) -> None:
        super().__init__(blueprint, levels, rng)
        assert self.design.participants and self.design.enrolment_rate
        self.entry = np.arange(self.design.participants) / self.design.enrolment_rate
        self.mean_times = np.exp(-levels.T)
        self.open = np.ones(levels.shape, bool)
        self.exposure = np.zeros(levels.shape)
        order = self._order(self.open[:, 0])
        self.arm = np.tile(order, (levels.shape[1], 1))
        self.wait = rng.standard_exponential(self.arm.shape) * self.mean_times[:, order]

    def _order(self, is_open: Array) -> Array:
        """The arm of each participant in turn: one block, with each arm spread evenly through it, repeated."""
        places = [((i + 0.5) / k, arm) for arm, k in enumerate(self.design.ratio) if is_open[arm] for i in range(k)]
        return np.resize([arm for _, arm in sorted(places)], len(self.entry))

    def look(self, look: int, trials: Array) -> Totals:
        wait, events = self.wait[trials], self.design.looks[look]
        dates = wait + self.entry
        today = np.partition(dates, events - 1, axis=1)[:, [events - 1]]
        totals = like_cox(self.arm[trials], np.clip(today - self.entry, 0, wait), dates <= today, len(self.levels))
        self.y[:, trials], self.exposure[:, trials] = totals.y, totals.size
        self.time[trials] = today[:, 0]
        self.enrolled[trials] = np.searchsorted(self.entry, today[:, 0], side="right")
        return totals

    def close(self, trials: Array, closed: Array) -> None:
        changed = trials[(closed & self.open[:, trials]).any(axis=0) & ~closed[0]]
        self.open[:, trials] &= ~closed
        for pattern in np.unique(self.open[:, changed], axis=1).T:
            rows = changed[(pattern == self.open[:, changed].T).all(axis=1)]
            to_come = np.arange(len(self.entry)) >= self.enrolled[rows, None]
            before = self.arm[rows]
            self.arm[rows] = after = np.where(to_come, self._order(pattern), before)
            self.wait[rows] *= self.mean_times[rows[:, None], after] / self.mean_times[rows[:, None], before]

    def finish(self) -> Totals:
        entered = np.arange(len(self.entry)) < self.enrolled[:, None]
        self.n = np.array([(entered & (self.arm == arm)).sum(axis=1) for arm in range(len(self.levels))])
        return TimeAtRisk(self.y, self.exposure)


COHORTS: dict[str, type[Cohort]] = {"binary": Events, "continuous": Scores, "count": Counts, "survival": TimeToEvent}
