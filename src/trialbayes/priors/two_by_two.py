"""The likelihood of a trial's counts for its effect alone, with nothing added to any cell."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import gammaln, ndtri, softmax, xlog1py, xlogy

from trialbayes.core import score
from trialbayes.core.errors import UserError
from trialbayes.core.risks import link_effect
from trialbayes.core.scale import Array, Scale
from trialbayes.priors.forms import EventCount

_WINDOW = np.arange(-14, 15)  # steps either side of the likeliest table, each of one event or of at most 0.7 SD
_FURTHEST_LOG_RATIO = 40.0


@dataclass(frozen=True)
class TwoByTwo:
    """For the odds ratio the likelihood is conditional on the total of events.

    No such likelihood exists for a risk ratio or a risk difference, so there it is that of the two binomials at their
    likeliest risks. For a ratio of rare events the two agree. Swapping the arms mirrors either.
    """

    scale: Scale
    treatment: EventCount
    control: EventCount

    def __post_init__(self) -> None:
        if self.scale.measure not in ("odds_ratio", "risk_ratio", "risk_difference"):
            raise UserError(
                f"Counts do not give a {self.scale.name}. Give each earlier trial's `estimate` and `interval`."
            )

    @property
    def events(self) -> Array:
        return np.array([self.treatment.events, self.control.events], dtype=float)

    @property
    def sizes(self) -> Array:
        return np.array([self.treatment.n, self.control.n], dtype=float)

    @property
    def crude(self) -> float:
        """Infinite for a ratio with an empty cell, and NaN where the counts say nothing of it."""
        return float(link_effect(self.scale.measure, *(self.events / self.sizes)))

    def whereabouts(self) -> tuple[float, float]:
        """Roughly where the likelihood bends and how sharply. This places a grid, and enters no result."""
        risks = (self.events + 0.5) / (self.sizes + 1)
        slopes = {"odds_ratio": risks * (1 - risks), "risk_ratio": risks}.get(self.scale.measure, 1.0)
        variances = risks * (1 - risks) / self.sizes / slopes**2
        return float(link_effect(self.scale.measure, *risks)), float(np.sqrt(variances.sum()))

    def log_likelihood(self, effect: Array) -> Array:
        if self.scale.is_ratio:
            effect = effect.clip(-_FURTHEST_LOG_RATIO, _FURTHEST_LOG_RATIO)
        if self.scale.measure == "odds_ratio":
            return self._conditional(effect)
        risks = self._likeliest_risks(effect)
        return (xlogy(self.events, risks) + xlog1py(self.sizes - self.events, -risks)).sum(axis=-1)

    def _log_ways(self, treated: Array) -> Array:
        """Of tables with these events under treatment and the same margins. It is -inf where there is none."""
        cells = self._cells(treated)
        return np.where((cells >= 0).all(axis=0), -gammaln(np.abs(cells) + 1).sum(axis=0), -np.inf)

    def _cells(self, treated: Array) -> Array:
        others = self.events.sum() - treated
        return np.array([treated, self.sizes[0] - treated, others, self.sizes[1] - others])

    def _spread(self, treated: Array) -> Array:
        return (1 / (np.abs(self._cells(treated)) + 1)).sum(axis=0) ** -0.5

    def _conditional(self, effect: Array) -> Array:
        """A sum over a wide bell is as exact with a stride, so a large trial costs no more than a small one."""
        total, odds = self.events.sum(), np.exp(-np.abs(effect))
        own, other = np.where(effect[:, None] < 0, self.sizes, self.sizes[::-1]).T
        # The events expected in the arm with the lower odds solve a quadratic.
        linear, constant = other - total + odds * (own + total), odds * own * total
        root = np.sqrt(linear**2 + 4 * (1 - odds) * constant)
        with np.errstate(divide="ignore", invalid="ignore"):
            fewer = np.where(linear > 0, 2 * constant / (root + linear), (root - linear) / (2 * (1 - odds)))
        middle = np.where(effect < 0, fewer, total - fewer).round()
        stride = np.ceil(self._spread(middle) / 2)
        treated = middle[:, None] + stride[:, None] * _WINDOW
        terms = self._log_ways(treated) + effect[:, None] * (treated - self.events[0])
        top = terms.max(axis=1)
        return -top - np.log(stride * np.exp(terms - top[:, None]).sum(axis=1))

    def _likeliest_risks(self, effect: Array) -> Array:
        """Given a risk ratio or a risk difference (Miettinen and Nurminen, Stat Med 1985;4:213)."""
        (x1, x0), (n1, n0) = self.events, self.sizes
        if self.scale.is_ratio:
            ratio = np.exp(effect)
            linear = ratio * (n1 + x0) + x1 + n0
            control = 2 * (x1 + x0) / (linear + np.sqrt(np.abs(linear**2 - 4 * ratio * (n1 + n0) * (x1 + x0))))
            return np.stack([control * ratio, control], axis=-1).clip(0, 1)
        d, n = effect.clip(-1, 1), n1 + n0
        second = ((n1 + 2 * n0) * d - n - x1 - x0) / n
        first, constant = ((n0 * d - n - 2 * x0) * d + x1 + x0) / n, x0 * d * (1 - d) / n
        q, p = second**3 / 27 - second * first / 6 + constant / 2, np.sqrt(np.abs(second**2 / 9 - first / 3)) + 1e-30
        control = 2 * p * np.cos((np.pi + np.arccos((q / p**3).clip(-1, 1))) / 3) - second / 3
        control = control.clip(np.maximum(0, -d), np.minimum(1, 1 - d))
        return np.stack([control + d, control], axis=-1).clip(0, 1)

    def interval(self, level: float) -> tuple[float, float]:
        """Exact for the odds ratio, as in Fisher's test, and otherwise the score interval. Either end may be open."""
        if self.scale.measure == "odds_ratio":
            return self._exact_limit(-1, (1 - level) / 2), self._exact_limit(1, (1 - level) / 2)
        link = score.RATIO if self.scale.is_ratio else score.DIFFERENCE
        risks, sizes = tuple((self.events / self.sizes).tolist()), tuple(self.sizes.tolist())
        statistic = partial(score.risks_statistic, link, risks, sizes, n=sum(sizes))
        return score.risks_limits(link, statistic, ndtri((1 + level) / 2))

    def _neighbours(self) -> tuple[Array, Array]:
        """Tables with the same margins: how many more events they have under treatment, and their log ways."""
        reach = np.ceil(16 * self._spread(self.events[0]) + 30)
        more = np.arange(-reach, reach + 1)
        return more, self._log_ways(self.events[0] + more)

    def mid_p_statistic(self, log_odds_ratio: float) -> float:
        """The exact test's mid-P value as a normal deviate, which is positive where the data show a larger effect."""
        more, ways = self._neighbours()
        chances = softmax(ways + log_odds_ratio * more)
        below, above = (max(chances @ np.heaviside(side * more, 0.5), 1e-300) for side in (-1, 1))
        return float(ndtri(below) if below < above else -ndtri(above))

    def _exact_limit(self, side: int, tail: float) -> float:
        more, ways = self._neighbours()
        return self._outwards(side, lambda x: softmax(ways + x[:, None] * more, axis=1) @ (side * more <= 0) > tail)

    def _outwards(self, side: int, accepts: Callable[[Array], Array]) -> float:
        """The last log odds ratio on that side that a one-sided test accepts."""
        end = side * _FURTHEST_LOG_RATIO
        inside, outside = -end, end
        if accepts(np.array([end]))[0]:
            return side * np.inf
        for _ in range(8):
            points = np.linspace(inside, outside, 17)
            last = accepts(points[1:-1]).sum()
            inside, outside = points[last], points[last + 1]
        return float(inside + outside) / 2
