"""The normal mixture: the one currency for priors, and the exact posterior of a normal likelihood."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logsumexp, ndtr, ndtri

from trialbayes.core.scale import Array


def normal_log_density(x: Any, mean: Any, sd: Any) -> Any:
    return -0.5 * ((x - mean) / sd) ** 2 - np.log(sd) - 0.5 * np.log(2 * np.pi)


@dataclass(frozen=True)
class Mixture:
    """With no component it is the flat prior."""

    weights: tuple[float, ...] = ()
    means: tuple[float, ...] = ()
    sds: tuple[float, ...] = ()

    @classmethod
    def of(cls, weights: Any, means: Any, sds: Any) -> "Mixture":
        weights, means, sds = np.broadcast_arrays(
            *(np.atleast_1d(part).astype(float) for part in (weights, means, sds))
        )
        kept = weights > 0
        return cls(*(tuple(part[kept].tolist()) for part in (weights / (weights.sum() or 1), means, sds)))

    @classmethod
    def normal(cls, mean: float, sd: float) -> "Mixture":
        return cls.of(1, mean, sd)

    @property
    def is_flat(self) -> bool:
        return not self.weights

    @property
    def mean(self) -> float:
        return float(np.dot(self.weights, self.means))

    @property
    def sd(self) -> float:
        return float(np.sqrt(np.dot(self.weights, np.square(self.sds) + (np.array(self.means) - self.mean) ** 2)))

    def scaled(self, factor: float) -> "Mixture":
        return Mixture(self.weights, tuple(m * factor for m in self.means), tuple(s * abs(factor) for s in self.sds))

    def component_log_densities(self, x: Any) -> Array:
        """Weighted, with the components along a new last axis."""
        points = np.asarray(x, dtype=float)[..., None]
        return np.log(self.weights) + normal_log_density(points, np.array(self.means), np.array(self.sds))

    def log_density(self, x: Any) -> Any:
        if self.is_flat:
            return np.zeros(np.shape(x))
        return np.logaddexp.reduce(self.component_log_densities(x), axis=-1)

    def cdf(self, x: Any) -> Any:
        return ndtr((np.asarray(x, dtype=float)[..., None] - self.means) / self.sds) @ np.array(self.weights)

    def quantile(self, probability: Any) -> Any:
        # The mixture's quantile lies between those of its components.
        ends = np.array(self.means) + np.array(self.sds) * ndtri(np.asarray(probability, dtype=float))[..., None]
        low, high = ends.min(axis=-1), ends.max(axis=-1)
        for _ in range(60 if len(self.weights) > 1 else 0):
            middle = (low + high) / 2
            below = self.cdf(middle) < probability
            low, high = np.where(below, middle, low), np.where(below, high, middle)
        return (low + high) / 2

    def sample(self, rng: np.random.Generator, size: int | tuple[int, ...]) -> Array:
        component = rng.choice(len(self.weights), size=size, p=self.weights)
        return rng.normal(np.array(self.means)[component], np.array(self.sds)[component])

    def predictive(self, se: float) -> "Mixture":
        """The distribution of an estimate with this standard error, before it is seen."""
        return Mixture.of(self.weights, self.means, np.hypot(self.sds, se))

    def update(self, estimate: float, se: float) -> "Mixture":
        """The posterior after a normally distributed estimate."""
        if self.is_flat:
            return Mixture.normal(estimate, se)
        log_weights = self.predictive(se).component_log_densities(estimate)
        trust = np.square(self.sds) / (np.square(self.sds) + se**2)
        means = np.array(self.means) + trust * (estimate - np.array(self.means))
        return Mixture.of(np.exp(log_weights - logsumexp(log_weights)), means, se * np.sqrt(trust))


FLAT = Mixture()
