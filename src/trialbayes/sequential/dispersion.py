"""Counts whose dispersion is estimated, as the real analysis does it.

The counts' frequencies give the dispersion's posterior on a grid. Two points with its first three moments then stand
for it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import gammaln, nbdtrik, softmax

from trialbayes.core.scale import Array
from trialbayes.sequential.likelihoods import Misfit, NegativeBinomial, Totals

# Below this a count is as good as Poisson, and the shape 1 / dispersion would cost precision.
LEAST_DISPERSION = 1e-5
_NODES, _FINEST = 32, 0.03


def count_limit(mean: float, dispersion: float) -> int:
    """A count that fewer than one participant in ten million reaches."""
    return int(nbdtrik(1 - 1e-7, 1 / dispersion, 1 / (1 + mean * dispersion))) + 3


def count_probabilities(log_means: Array, dispersion: float, limit: int) -> Array:
    """Of each count below the limit, along a new last axis."""
    shape, counts = 1 / dispersion, np.arange(limit)
    log_odds = log_means[..., None] + np.log(dispersion)
    return softmax(gammaln(counts + shape) - gammaln(counts + 1) - counts * np.logaddexp(0, -log_odds), axis=-1)


def _log_area(y: Array, tries: Array) -> Array:
    """Of the arms' likelihoods over their levels. The floor on y cancels between the two places that use this."""
    return (gammaln(tries) - gammaln(tries + np.maximum(y, 0.5))).sum(axis=0)


@dataclass(frozen=True)
class EstimatedDispersion(NegativeBinomial):
    low: Array
    high: Array
    low_weight: Array

    @classmethod
    def of(cls, y: Array, n: Array, frequencies: Array, near: float) -> "EstimatedDispersion":
        """`frequencies` has a row for each trial and a column for each count. The grid is finest `near` a value."""
        centre = np.sqrt(near)
        edges = np.linspace(np.arcsinh(-centre / _FINEST), np.arcsinh((4 + centre) / _FINEST), _NODES + 1)
        steps = (edges[1:] + edges[:-1]) / 2
        roots = centre + _FINEST * np.sinh(steps)
        grid = roots**2 + LEAST_DISPERSION
        rising = np.cumsum(np.log(np.arange(frequencies.shape[1] - 1)[:, None] + 1 / grid), axis=0)
        log_likelihood = frequencies[:, 1:] @ rising + _log_area(y[..., None], n[..., None] / grid)
        # The square root of the dispersion has a half-normal prior.
        weights = softmax(log_likelihood - roots**2 / 2 + np.log(np.cosh(steps)), axis=1)
        mean = weights @ grid
        gaps = grid - mean[:, None]
        variance = np.maximum((weights * gaps**2).sum(axis=1), 1e-8 * mean**2)
        lean = (weights * gaps**2 * gaps).sum(axis=1) / (2 * variance)
        reach = np.sqrt(variance + lean**2)
        low = np.maximum(mean + lean - reach, LEAST_DISPERSION)
        return cls(y, y + n / mean, n, low, mean + lean + reach, np.clip((1 + lean / reach) / 2, 1e-9, 1 - 1e-9))

    def nodes(self, misfit: Misfit) -> Iterator[tuple[Any, Totals]]:
        for dispersion, weight in ((self.low, self.low_weight), (self.high, 1 - self.low_weight)):
            tries = self.n / dispersion
            yield np.log(weight) - _log_area(self.y, tries), NegativeBinomial(self.y, self.y + tries, self.n)
