"""The highest point of a log posterior over the arms' levels, for many trials at once.

Effects that are normal, and correlated by a half, are what follows if the levels scatter independently about a common
mean. The information matrix is then a diagonal less one outer product, so no matrix is ever inverted.
"""

from dataclasses import dataclass

import numpy as np

from trialbayes.core.scale import Array
from trialbayes.sequential.likelihoods import Totals

_TOLERANCE = 1e-11  # of the squared distance to the maximum, in SDs


@dataclass(frozen=True)
class Component:
    """A normal prior on each effect. The default is the flat one."""

    centre: float = 0.0
    sd: float = np.inf

    @property
    def precision(self) -> float:
        """Of a level about the common mean."""
        return 2 / self.sd**2

    def scatter(self, levels: Array) -> Array:
        """How far each level lies from the common mean, once control is given the expected effect."""
        shifted = levels.copy()
        shifted[0] += self.centre
        return np.asarray(shifted - shifted.mean(axis=0))


@dataclass(frozen=True)
class Peak:
    levels: Array
    height: Array
    log_volume: Array  # what Laplace's method adds to the height, in integrating over the free parameters
    slope: Array  # along the effect that is held
    # The covariance of the free levels is diag(own_variance) + coupling * outer(own_variance, own_variance).
    own_variance: Array
    coupling: Array

    def covariance_with(self, arm: int) -> Array:
        """Of each level with this arm's effect, where none is held."""
        covariance = self.coupling * (self.own_variance[arm] - self.own_variance[0]) * self.own_variance
        covariance[arm] += self.own_variance[arm]
        covariance[0] -= self.own_variance[0]
        return np.asarray(covariance)


def misfit(prior: Component, totals: Totals) -> Array:
    peak = climb(totals, totals.start(), prior)
    return (peak.levels - totals.start()) ** 2 + peak.own_variance + peak.coupling * peak.own_variance**2


def climb(totals: Totals, levels: Array, prior: Component, held: int = 0) -> Peak:
    """Newton's method. An arm that is `held` moves together with control, so that its effect stays as it is."""
    free = np.eye(len(levels))  # a row for each free parameter, marking the arms that it moves
    if held:
        free[0, held] = 1
        free = np.delete(free, held, axis=0)
    arms, precision = free.sum(axis=1, keepdims=True), prior.precision
    for step in range(200):
        score, information = totals.slopes(levels)
        scatter = prior.scatter(levels)
        slopes = score - precision * scatter
        free_slopes, free_information = free @ slopes, free @ information
        own_variance = 1 / (free_information + arms * precision)
        loading = arms * own_variance
        from_data = (loading * free_information).sum(axis=0)
        coupling = precision / from_data
        free_move = free_slopes * own_variance + loading * (coupling * (loading * free_slopes).sum(axis=0))
        move, remaining = free.T @ free_move, (free_move * free_slopes).sum(axis=0)
        if step > 0 if totals.is_quadratic else remaining.max(initial=0) < _TOLERANCE:
            break
        length = np.abs(free_move).max(axis=0) + 1e-300
        # This damping cannot overshoot a logistic or Poisson likelihood.
        levels = levels + (move if totals.is_quadratic else move * (np.log1p(length) / length))
    else:
        raise ArithmeticError("The search for a simulated posterior's mode did not converge.")
    height = totals.log_likelihood(levels).sum(axis=0) - 0.5 * precision * (scatter**2).sum(axis=0)
    # The prior on how common events are is too gentle to move the peak, and is taken at its value there.
    log_volume = totals.log_overall_prior(levels) + (np.log(own_variance).sum(axis=0) - np.log(from_data)) / 2
    slope = slopes[held] - information[held] * move[held] - precision * (move[held] - move.mean(axis=0))
    return Peak(levels, height, log_volume, slope, own_variance, coupling)
