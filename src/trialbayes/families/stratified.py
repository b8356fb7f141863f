"""Frequentist risks and restricted means of an adjusted analysis: Cox's model with a baseline hazard for each arm.

As R's `coxph(... + strata(arm))`, with `survfit` for everyone analysed in each arm, averaged. The covariance is the
delta method's, over the coefficients and every jump of the baselines (Zucker, JASA 1998;93:702).
"""

from functools import partial

import numpy as np

from trialbayes.core.scale import Array
from trialbayes.families.model import Model
from trialbayes.families.newton import Derivatives, Peak, climb
from trialbayes.families.partial_likelihood import RiskSets, running_sums
from trialbayes.families.standardise import chunks

# So faint that it moves no finite estimate, yet it stops one that would run to infinity.
_RIDGE = 1e-6
# With more steps than this in a curve, the average over everyone is interpolated.
_MOST_STEPS = 500


def _gram(x: Array, weight: Array) -> Array:
    return x.T @ (x * weight[:, None])


class StratifiedCox:
    def __init__(self, model: Model, scale: float | None) -> None:
        """`scale` is the SD between groups. With none they are left out."""
        design, data = model.design, model.data
        self.x = design.dense[:, design.n_effects : design.size if scale else design.n_fixed]
        is_group = np.arange(self.x.shape[1]) >= design.n_fixed - design.n_effects
        self.ridge = np.where(is_group, (scale or 1) ** -2.0, _RIDGE)
        # The clusters stand for all that there might have been, whose spread no one cluster's frailty moves.
        self.moves_everyone = ~is_group | (data.grouping != "cluster")
        arms = [data.arm == arm for arm in range(len(data.arms))]
        self.arms = [(RiskSets(data.outcome["time"][rows], model.y[rows]), self.x[rows]) for rows in arms]
        self.peak = self._fit()

    def _fit(self) -> Peak:
        def height(at: Array) -> float:
            return sum(sets.log_likelihood(x @ at) for sets, x in self.arms) - self.ridge @ at**2 / 2

        def derivatives(at: Array) -> Derivatives:
            scores, informations = zip(
                *(s.derivatives(x, x @ at, partial(_gram, x)) for s, x in self.arms), strict=True
            )
            return sum(scores) - self.ridge * at, sum(informations) + np.diag(self.ridge)

        return climb(height, derivatives, np.zeros(len(self.ridge)))

    def _over_everyone(self, hazards: Array) -> Array:
        """At each cumulative baseline hazard: the mean risk, and its slopes by the log hazard and the coefficients."""
        exact = len(hazards) <= _MOST_STEPS
        grid = hazards if exact else np.geomspace(hazards[0], hazards[-1], _MOST_STEPS)
        relative = np.exp(self.x @ self.peak.at)
        columns = np.column_stack([np.ones(len(relative)), self.x * self.moves_everyone]) / len(relative)
        means = np.zeros((len(grid), 1 + columns.shape[1]))
        for part in chunks(len(grid), len(relative)):
            own = np.outer(grid[part], relative)
            means[part] = np.column_stack([-np.expm1(-own).mean(axis=1), own * np.exp(-own) @ columns])
        return means if exact else np.column_stack([np.interp(hazards, grid, column) for column in means.T])

    def _arm(self, sets: RiskSets, x: Array, horizon: float) -> tuple[Array, Array, Array]:
        """Of the risk and of the time lost: the estimates, their variances from the baseline, and their gradients."""
        relative, inside = np.exp(x @ self.peak.at), np.flatnonzero(sets.event_times <= horizon)[::-1]
        if not len(inside):
            return np.zeros(2), np.zeros(2), np.zeros((2, len(self.ridge)))
        jumps = 1 / sets.sums(relative)[inside]
        hazards = np.cumsum(jumps)
        hazard_slopes = -running_sums(sets.sums(x.T * relative)[:, inside] * jumps**2)[:, 1:].T
        means = self._over_everyone(hazards)
        by_hazard = means[:, 1] / hazards
        # How much each step of the curve counts: the last alone for the risk, and each by its length for the time lost.
        counts = np.array([np.arange(len(jumps)) == len(jumps) - 1, np.diff(sets.event_times[inside], append=horizon)])
        by_jump = np.cumsum((counts * by_hazard)[:, ::-1], axis=1)[:, ::-1]
        gradients = counts @ (means[:, 2:] + by_hazard[:, None] * hazard_slopes)
        return counts @ means[:, 0], by_jump**2 @ jumps**2, gradients

    def moments(self, horizon: float) -> list[tuple[Array, Array]]:
        """The arms' risks with their covariance, and then their restricted means with theirs."""
        each = [self._arm(sets, x, horizon) for sets, x in self.arms]
        (risks, lost), variances, gradients = (np.stack(part, axis=1) for part in zip(*each, strict=True))
        covariances = [np.diag(v) + g @ self.peak.covariance @ g.T for v, g in zip(variances, gradients, strict=True)]
        return list(zip((risks, horizon - lost), covariances, strict=True))
