"""Each arm's likelihood, from its totals, for many trials at once.

Arrays have a row for each arm, control first, and a column for each trial. `level` is an arm's log odds, log rate or
mean.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self

import numpy as np

from trialbayes.core.scale import Array

# From a likelihood to the posterior mean of each level's squared distance from its `start`, under the prior at hand.
Misfit = Callable[["Totals"], Array]


@dataclass(frozen=True)
class Totals:
    y: Array  # events, or the sum of the outcomes
    size: Array  # participants, or exposure

    is_quadratic: ClassVar[bool] = False

    def log_likelihood(self, level: Array) -> Array:
        raise NotImplementedError

    def slopes(self, level: Array) -> tuple[Array, Array]:
        """The score and the information."""
        raise NotImplementedError

    def start(self) -> Array:
        """Where a search for the mode begins. It has no effect on the mode."""
        raise NotImplementedError

    def is_unbounded(self, flat: bool) -> Array:
        """The trials with an empty cell in any arm if the prior is `flat`, or else with the same one in every arm."""
        return np.zeros(self.y.shape[1], bool)

    def unit_information(self, level: Array) -> Array:
        """What one more participant would bring, or for survival one more event."""
        return self.slopes(level)[1] / self.size

    def log_overall_prior(self, level: Array) -> Any:
        """Of the arms' common level, whatever the effects."""
        return 0.0

    def under_uniform_risks(self) -> "Totals":
        """With a uniform prior on each arm's risk taken into the likelihood."""
        raise NotImplementedError

    def nodes(self, misfit: Misfit) -> Iterator[tuple[Any, "Totals"]]:
        """A quadrature over any nuisance parameter: each log weight, and the likelihood there."""
        yield 0.0, self

    def as_normal(self, statistic: Array) -> Array:
        """A test statistic as a standard normal deviate."""
        return statistic

    def take(self, trials: Array) -> Self:
        return replace(self, **{part.name: getattr(self, part.name)[..., trials] for part in fields(self)})

    def pair(self, arm: int) -> Self:
        """Control and one other arm."""
        parts = {part.name: getattr(self, part.name) for part in fields(self)}
        return replace(self, **{name: value[[0, arm]] for name, value in parts.items() if value.ndim == 2})


def _log_uniform_overall(log_odds: Array, n: Array) -> Array:
    """The density, up to a constant, that makes the risk over all arms uniform."""
    odds = np.exp(np.clip(log_odds, -300, 300))
    return np.asarray(np.log((n * odds / (1 + odds) ** 2).sum(axis=0)))


@dataclass(frozen=True)
class Binomial(Totals):
    def log_likelihood(self, level: Array) -> Array:
        against = np.where(level > 0, self.size - self.y, self.y)
        return -against * np.abs(level) - self.size * np.log1p(np.exp(-np.abs(level)))

    def slopes(self, level: Array) -> tuple[Array, Array]:
        odds = np.exp(np.clip(level, -300, 300))
        rest = 1 / (1 + odds)
        return (self.y - (self.size - self.y) * odds) * rest, self.size * odds * rest**2

    def start(self) -> Array:
        return np.log((self.y + 0.1) / (self.size - self.y + 0.1))

    def is_unbounded(self, flat: bool) -> Array:
        over_arms = np.any if flat else np.all
        return over_arms(self.y == 0, axis=0) | over_arms(self.y == self.size, axis=0)

    def log_overall_prior(self, level: Array) -> Any:
        return _log_uniform_overall(level, self.size)

    def under_uniform_risks(self) -> Totals:
        return _Beta(self.y + 1, self.size + 2)


@dataclass(frozen=True)
class _Beta(Binomial):
    """Its added event and non-event in each arm are the whole prior."""

    def log_overall_prior(self, level: Array) -> Any:
        return 0.0


@dataclass(frozen=True)
class NegativeBinomial(Binomial):
    """With a known shape k and equal exposures, y events in n participants weigh as y successes in y + nk tries."""

    n: Array

    def unit_information(self, level: Array) -> Array:
        return self.slopes(level)[1] / self.n

    def log_overall_prior(self, level: Array) -> Any:
        """The mean count stands for the odds."""
        return _log_uniform_overall(level + np.log((self.size - self.y) / self.n), self.n)


@dataclass(frozen=True)
class TimeAtRisk(Totals):
    """Events in a total time at risk."""

    def log_likelihood(self, level: Array) -> Array:
        return self.y * level - self.size * np.exp(np.minimum(level, 300))

    def slopes(self, level: Array) -> tuple[Array, Array]:
        expected = self.size * np.exp(np.clip(level, -300, 300))
        return self.y - expected, expected

    def start(self) -> Array:
        return np.log((self.y + 0.1) / self.size)

    def is_unbounded(self, flat: bool) -> Array:
        return (np.any if flat else np.all)(self.y == 0, axis=0)

    def unit_information(self, level: Array) -> Array:
        return np.ones_like(level)
