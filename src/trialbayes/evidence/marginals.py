"""The posterior of one effect on its link scale, whether it was sampled, integrated or has a closed form."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtri

from trialbayes.core.scale import Array, Scale
from trialbayes.priors.mixture import Mixture, normal_log_density

_BATCHES = 40


class Marginal:
    def cdf(self, x: Any) -> Any:
        raise NotImplementedError

    def quantile(self, probability: Any) -> Any:
        raise NotImplementedError

    def between(self, low: float, high: float) -> tuple[float, float]:
        """The probability of a range, and its Monte Carlo error."""
        return float(self.cdf(high) - self.cdf(low)), 0.0

    def beyond(self, x: float, side: int) -> tuple[float, float]:
        return self.between(x, np.inf) if side > 0 else self.between(-np.inf, x)

    def density(self, x: Array) -> Array:
        """At evenly spaced points."""
        half = (x[1] - x[0]) / 2
        return (self.cdf(x + half) - self.cdf(x - half)) / (2 * half)

    def summary(self, level: float, back: Callable[[Any], Any] = lambda x: x) -> dict[str, float]:
        """The median and the equal-tailed interval, taken `back` from the link scale, with their Monte Carlo errors."""
        shares = np.array([0.5, (1 - level) / 2, (1 + level) / 2])
        points = self.quantile(shares)
        errors = np.array([self.between(-np.inf, point)[1] for point in points])
        above, below = (back(self.quantile((shares + side * errors).clip(0, 1))) for side in (1, -1))
        spread = (above - below) / 2 if errors.any() else errors
        names = ("estimate", "lower", "upper", "mcse", "lower_mcse", "upper_mcse")
        return dict(zip(names, map(float, (*back(points), *spread)), strict=True)) | {"level": level}

    def effect(self, scale: Scale, level: float) -> dict[str, float]:
        p_benefit, error = self.beyond(0, scale.benefit)
        return self.summary(level, scale.from_link) | {"p_benefit": p_benefit, "p_benefit_mcse": error}


@dataclass(frozen=True)
class Exact(Marginal):
    """A normal mixture, or an increasing function of one."""

    mixture: Mixture
    forward: Callable[[Any], Any] = lambda x: x
    inverse: Callable[[Any], Any] = lambda x: x

    def cdf(self, x: Any) -> Any:
        return self.mixture.cdf(self.inverse(x))

    def quantile(self, probability: Any) -> Any:
        return self.forward(self.mixture.quantile(probability))


@dataclass(frozen=True)
class OnGrid(Marginal):
    points: Array
    cumulative: Array
    log_evidence: float  # the likelihood averaged over the prior, relative to its value at no effect

    @classmethod
    def of_weighted(cls, values: Array, weights: Array) -> "OnGrid":
        order = np.argsort(values)
        return cls(values[order], np.cumsum(weights[order]) - weights[order] / 2, np.nan)

    def cdf(self, x: Any) -> Any:
        return np.interp(x, self.points, self.cumulative, 0, 1)

    def quantile(self, probability: Any) -> Any:
        return np.interp(probability, self.cumulative, self.points)


@dataclass(frozen=True)
class Sampled(Marginal):
    """Errors come from batch means. The chance in any imputations is added to them."""

    values: Array  # chains by draws
    imputation_error: float = 0.0  # how far other imputations would move the posterior, in its SDs

    @cached_property
    def _sorted(self) -> Array:
        return np.sort(self.values, axis=None)

    def cdf(self, x: Any) -> Any:
        return np.searchsorted(self._sorted, x, side="right") / self.values.size

    def quantile(self, probability: Any) -> Any:
        size = self.values.size
        return np.interp(np.asarray(probability) * (size - 1), np.arange(size), self._sorted)

    def between(self, low: float, high: float) -> tuple[float, float]:
        # A draw that lies exactly on a limit belongs to both sides alike.
        on_limit = (self.values == low) | (self.values == high)
        inside = ((self.values > low) & (self.values < high)) + on_limit / 2
        batches = inside.reshape(_BATCHES, -1)
        share, size = float(inside.mean()), inside.size
        # Never less than that of independent draws, nor than one draw's worth.
        least = np.sqrt(max(share * (1 - share), 1 / size) / size)
        by_draws = max(batches.mean(axis=1).std(ddof=1) / np.sqrt(len(batches)), least)
        if not self.imputation_error:
            return share, float(by_draws)
        densities = np.exp(normal_log_density(ndtri(self.cdf([low, high])), 0, 1))
        return share, float(np.hypot(by_draws, self.imputation_error * np.ptp(densities)))

    def density(self, x: Array) -> Array:
        width = max(0.2 * np.subtract(*self.quantile([0.75, 0.25])) / 1.35 / (x[1] - x[0]), 0.5)
        kernel = np.exp(-(((np.arange(len(x))[:, None] - np.arange(len(x))) / width) ** 2) / 2)
        return kernel @ super().density(x) / kernel.sum(axis=1)
