"""A published estimate and its interval, as a likelihood on the link scale."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from trialbayes.core.errors import UserError
from trialbayes.core.scale import Array, Scale

# How far the estimate may lie from the interval's middle, in SEs: in any case, and where rounding explains it.
_NEGLIGIBLE, _SLIGHT = 0.002, 0.1
# One side of a 95% interval is then 7 times as long as the other. Much more would give the likelihood a second peak.
_MOST_SKEW = 1.3


def interval_moments(scale: Scale, interval: tuple[float, float], level: float) -> tuple[float, float]:
    """The middle and the SD of the normal distribution that has this central interval."""
    lower, upper = (scale.link_of(limit, "interval") for limit in interval)
    if lower >= upper:
        raise UserError(
            f"`interval` runs from {interval[0]:g} to {interval[1]:g}. Give the lower limit, then a higher."
        )
    return (lower + upper) / 2, float((upper - lower) / (2 * ndtri((1 + level) / 2)))


def from_interval(scale: Scale, estimate: float, interval: tuple[float, float], level: float) -> tuple[float, float]:
    _, se = interval_moments(scale, interval, level)
    if not interval[0] <= estimate <= interval[1]:
        raise UserError(
            f"The estimate {estimate:g} lies outside its interval, {interval[0]:g} to {interval[1]:g}. "
            "Check all three against the publication."
        )
    return scale.link_of(estimate, "estimate"), se


def on_measure(scale: Scale, effects: Array) -> Array:
    """Back from the link scale, and no further than is possible."""
    return effects.clip(-1, 1) if scale.measure == "risk_difference" else scale.from_link(effects)


@dataclass(frozen=True)
class Published:
    """Under a flat prior the effect is `median + z * se * exp(skew * tanh(z / 2))`, with z standard normal.

    So the likelihood is normal where there is no skew, and otherwise its SE passes smoothly from one side's to the
    other's.
    """

    median: float
    se: float
    skew: float = 0.0

    @classmethod
    def through(cls, lower: float, median: float, upper: float, level: float) -> "Published":
        """The limits are always kept. The median gives way where it is too near one of them."""
        z = ndtri((1 + level) / 2)
        bend = np.tanh(z / 2)
        with np.errstate(divide="ignore"):
            skew = np.clip((np.log(upper - median) - np.log(median - lower)) / (2 * bend), -_MOST_SKEW, _MOST_SKEW)
        se = (upper - lower) / (2 * z * np.cosh(skew * bend))
        return cls(float(lower + z * se * np.exp(-skew * bend)), float(se), float(skew))

    def whereabouts(self) -> tuple[float, float]:
        """Where the likelihood peaks, and the SE of its steeper side."""
        return self.median, self.se * np.exp(-abs(self.skew) / 2)

    def at(self, z: Any) -> Any:
        return self.median + z * self.se * np.exp(self.skew * np.tanh(z / 2))

    def limits(self, scale: Scale, level: float) -> Array:
        """On the measure itself."""
        return on_measure(scale, self.at(ndtri(np.array([1 - level, 1 + level]) / 2)))

    def z_of(self, effect: Any) -> Any:
        straight = (np.asarray(effect) - self.median) / self.se
        near, far = straight * np.exp(-abs(self.skew)), straight * np.exp(abs(self.skew))
        for _ in range(40 if self.skew else 0):
            middle = (near + far) / 2
            short = np.abs(self.at(middle) - self.median) < np.abs(effect - self.median)
            near, far = np.where(short, middle, near), np.where(short, far, middle)
        return (near + far) / 2

    def se_towards(self, effect: float) -> float:
        """The SE with which a normal likelihood would give that effect the same P value."""
        return float(self.se * np.exp(self.skew * np.tanh(self.z_of(effect) / 2)))

    def p_beyond(self, effect: float, side: int) -> float:
        """The one-sided P value of the hypothesis that the effect lies on that side of this one."""
        return float(ndtr(-side * self.z_of(effect)))

    def log_likelihood(self, effect: Any) -> Any:
        z = self.z_of(effect)
        bend = np.tanh(z / 2)
        return -(z**2) / 2 - self.skew * bend - np.log1p(self.skew * z / 2 * (1 - bend**2))


def _rounding_explains(scale: Scale, printed: tuple[float, ...]) -> bool:
    """Whether an interval that is symmetric about its estimate could have been printed so.

    Trailing zeros are easily lost, so all three are taken to have the decimals of the most precise.
    """
    last_place = min(0, *(int(Decimal(str(value)).normalize().as_tuple().exponent) for value in printed))
    values, half = np.array(printed), 0.5 * 10.0**last_place
    least, most = scale.to_link(values - half), scale.to_link(values + half)
    return bool(least[0] <= most[1:].mean() and least[1:].mean() <= most[0])


def read_interval(scale: Scale, estimate: float, interval: tuple[float, float], level: float) -> Published:
    centre, se = from_interval(scale, estimate, interval, level)
    limits = scale.to_link(np.array(interval))
    shift = centre - limits.mean()
    rounded = _rounding_explains(scale, (estimate, *interval))
    same_verdict = (np.sign(limits + shift) * np.sign(limits) >= 0).all()
    if same_verdict and abs(shift) < se * (_SLIGHT if rounded else _NEGLIGIBLE):
        return Published(centre, se)
    if rounded:
        return Published(float(limits.mean()), se)
    return Published.through(limits[0], centre, limits[1], level)
