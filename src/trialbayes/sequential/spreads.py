"""Continuous outcomes whose SD is estimated in each arm, as the real analysis does it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, ClassVar

import numpy as np
from scipy.special import gammaincinv, ndtr, ndtri, stdtr

from trialbayes.core.scale import Array
from trialbayes.sequential.likelihoods import Misfit, Totals

_ADAPTATIONS = 3
_AMPLE = 25  # participants in each arm, from which one point serves every arm's variance
_MOST_NODES = 125


def _grid(arms: int, smallest: float) -> tuple[Array, list[tuple[float, Array]]]:
    """Gauss-Hermite points, and for each node its weight and the point of each arm.

    A contrast rests mainly on two variances, so where a full grid is too large the treatments share a point.
    """
    count = 9 if smallest < 5 else 5 if smallest < 13 else 3 if smallest < 100 else 2
    points, weights = np.polynomial.hermite_e.hermegauss(count)
    axes = 1 if smallest >= _AMPLE else arms if count**arms <= _MOST_NODES else 2
    choices = map(np.array, product(range(count), repeat=axes))
    return points, [(weights[choice].prod(), choice[np.minimum(np.arange(arms), axes - 1)]) for choice in choices]


@dataclass(frozen=True)
class Normal(Totals):
    variance: Array  # each arm's own

    is_quadratic: ClassVar[bool] = True

    def log_likelihood(self, level: Array) -> Array:
        # Scaled to integrate to 1 over each mean, because the weights of `nodes` allow for the rest.
        information = self.size / self.variance
        return 0.5 * (np.log(information) - information * (self.start() - level) ** 2)

    def slopes(self, level: Array) -> tuple[Array, Array]:
        information = self.size / self.variance
        return information * (self.start() - level), information

    def start(self) -> Array:
        return self.y / self.size

    def nodes(self, misfit: Misfit) -> Iterator[tuple[Any, Totals]]:
        """Each arm's precision has a gamma posterior, which is mapped on to Gauss-Hermite points."""
        # A prior that pulls an arm away from its mean also raises its variance, and the points follow.
        shape, rise = (self.size - 1) / 2, np.ones_like(self.variance)
        for _ in range(_ADAPTATIONS):
            rise = (self.size - 1) / self.size + misfit(replace(self, variance=self.variance * rise)) / self.variance
        shapes, index = np.unique(shape, return_inverse=True)
        points, grid = _grid(len(shape), self.size.min(initial=np.inf))
        gammas = np.array([gammaincinv(shapes, ndtr(point))[index] for point in points])
        for weight, choice in grid:
            gamma = gammas[choice, np.arange(len(shape))]
            for_rise = (gamma * (1 - 1 / rise) - shape * np.log(rise)).sum(axis=0)
            yield np.log(weight) + for_rise, replace(self, variance=self.variance * rise * shape / gamma)

    def as_normal(self, statistic: Array) -> Array:
        """Welch's, for a pair of arms."""
        errors = self.variance / self.size
        freedom = errors.sum(axis=0) ** 2 / (errors**2 / (self.size - 1)).sum(axis=0)
        return -np.sign(statistic) * ndtri(stdtr(freedom, -np.abs(statistic)))
