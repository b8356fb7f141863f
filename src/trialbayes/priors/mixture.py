"""The normal mixture: the one currency for priors, and the exact posterior of a normal likelihood."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import logsumexp, ndtr, ndtri

from trialbayes.core.scale import Array


def normal_log_density(x: Any, mean: Any, sd: Any) -> Any:
    return -0.5 * ((x - mean) / sd) ** 2 - np.log(sd) - 0.5 * np.log(2 * np.pi)


def exchangeable(count: int) -> Array:
    """The correlations of contrasts with one control, when no arm is special."""
    return (np.eye(count) + 1) / 2


@dataclass(frozen=True)
class Mixture:
    """With no component it is the flat prior.

    As a prior on several contrasts with control, all share one component, within which the arms are exchangeable. Each
    contrast then has this distribution, and none drags the control.
    """

    weights: tuple[float, ...] = ()
    means: tuple[float, ...] = ()
    sds: tuple[float, ...] = ()
    # A prior on the risk difference, which multiplies a vague beta prior on each arm's risk.
    absolute: bool = False

    @classmethod
    def load(cls, saved: dict[str, Any]) -> "Mixture":
        return cls(tuple(saved["weights"]), tuple(saved["means"]), tuple(saved["sds"]), saved["absolute"])

    @classmethod
    def of(cls, weights: Any, means: Any, sds: Any) -> "Mixture":
        weights, means, sds = np.broadcast_arrays(
            *(np.atleast_1d(part).astype(float) for part in (weights, means, sds))
        )
        kept = weights > 0
        weights = weights / (weights.sum() or 1)
        return cls(tuple(weights[kept].tolist()), tuple(means[kept].tolist()), tuple(sds[kept].tolist()))

    @classmethod
    def normal(cls, mean: float, sd: float) -> "Mixture":
        return cls.of(1, mean, sd)

    @property
    def is_flat(self) -> bool:
        return not self.weights

    @property
    def is_improper(self) -> bool:
        return self.is_flat and not self.absolute

    @property
    def mean(self) -> float:
        return float(np.dot(self.weights, self.means))

    @property
    def sd(self) -> float:
        return float(np.sqrt(np.dot(self.weights, np.square(self.sds) + (np.array(self.means) - self.mean) ** 2)))

    @property
    def information_sd(self) -> float:
        """The SD of a normal prior with the same Fisher information (Neuenschwander et al., Biometrics 2020;76:578)."""
        if len(self.weights) == 1:
            return self.sd
        x = self.quantile((np.arange(2000) + 0.5) / 2000)
        shares = np.exp(self.component_log_densities(x) - self.log_density(x)[:, None])
        return float(np.mean((shares * (x[:, None] - self.means) / np.square(self.sds)).sum(axis=1) ** 2) ** -0.5)

    def components(self) -> list[tuple[float, "Mixture"]]:
        """Each with its weight. The flat prior is its own."""
        parts = zip(self.weights, self.means, self.sds, strict=True)
        return [(w, replace(self, weights=(1.0,), means=(m,), sds=(s,))) for w, m, s in parts] or [(1.0, self)]

    def scaled(self, factor: float) -> "Mixture":
        means, sds = tuple(m * factor for m in self.means), tuple(s * abs(factor) for s in self.sds)
        return replace(self, means=means, sds=sds)

    def component_log_densities(self, x: Any) -> Array:
        """Weighted, with the components along a new last axis."""
        points = np.asarray(x, dtype=float)[..., None]
        return np.log(self.weights) + normal_log_density(points, np.array(self.means), np.array(self.sds))

    def log_density(self, x: Any) -> Any:
        if self.is_flat:
            return np.zeros(np.shape(x))
        return np.logaddexp.reduce(self.component_log_densities(x), axis=-1)

    def joint_log_density(self, effects: Array) -> Array:
        """Of every arm's contrast with control, which lie along the last axis."""
        if self.is_flat:
            return np.zeros(effects.shape[:-1])
        count, sds = effects.shape[-1], np.array(self.sds)
        away = effects[..., None, :] - np.array(self.means)[:, None]
        distance = 2 * ((away**2).sum(axis=-1) - away.sum(axis=-1) ** 2 / (count + 1)) / sds**2
        log_volume = count * np.log(np.pi * sds**2) + np.log(count + 1)
        return np.logaddexp.reduce(np.log(self.weights) - (distance + log_volume) / 2, axis=-1)

    def between_treatments(self) -> "Mixture":
        """What this prior on each contrast with control implies for the contrast of two treatments."""
        return replace(self, means=(0.0,) * len(self.means))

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

    def sample(self, rng: np.random.Generator, size: int, count: int) -> Array:
        """Draws of `count` contrasts with control."""
        component = rng.choice(len(self.weights), size=(size, 1), p=self.weights)
        arms = rng.standard_normal((size, count + 1)) / np.sqrt(2)
        return np.array(self.means)[component] + np.array(self.sds)[component] * (arms[:, 1:] - arms[:, :1])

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
VAGUE_RISKS = Mixture(absolute=True)
