"""Score statistics that compare two arms' risks or rates (Miettinen and Nurminen, Stat Med 1985;4:213).

Sizes need not be whole, so the same statistics serve any estimates whose effective sizes are known.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

Pair = tuple[float, float]  # the treated arm, then the one that it is compared with

_FURTHEST_LOG_RATIO = 35.0


def _root(falling: Callable[[float], float], low: float, high: float) -> float:
    """Where a falling function passes 0, or the end nearest to that. It may have no value at the ends themselves.

    Secant steps, and a halving wherever those leave the bracket or stop shrinking.
    """
    at, before, value_before = (low + high) / 2, math.nan, math.nan
    steps = [high - low] * 2
    while steps[-1] > 1e-15 * max(abs(at), 1e-3):
        value = falling(at)
        low, high = (at, high) if value > 0 else (low, at)
        step = value * (before - at) / (value - value_before) if value != value_before else math.nan
        if not (low <= at + step <= high and abs(step) < steps[-2] / 2 and math.isfinite(value_before)):
            step = (low + high) / 2 - at
        before, value_before, at = at, value, at + step
        steps.append(abs(step))
    return at


@dataclass(frozen=True)
class Link:
    """How an effect on this scale takes the control's risk to the treated one's."""

    treated: Callable[[float, float], float]
    slope: Callable[[float], float]  # of the risk by its link
    controls: Callable[[float], Pair]  # the control risks that the effect allows
    reach: float


def _odds_times(risk: float, factor: float) -> float:
    return risk * factor / (1 - risk + risk * factor)


DIFFERENCE = Link(lambda risk, d: risk + d, lambda _: 1.0, lambda d: (max(0, -d), min(1, 1 - d)), 1.0)
RATIO = Link(lambda risk, d: risk * math.exp(d), float, lambda d: (0, min(1, math.exp(-d))), _FURTHEST_LOG_RATIO)
ODDS_RATIO = Link(
    lambda risk, d: _odds_times(risk, math.exp(d)), lambda risk: risk * (1 - risk), lambda _: (0, 1), 25.0
)
HAZARD_RATIO = Link(
    lambda risk, d: -math.expm1(math.log1p(-risk) * math.exp(d)),
    lambda risk: (risk - 1) * math.log1p(-risk),
    lambda _: (0, 1),
    15.0,
)


def _inside(risk: float) -> float:
    return min(max(risk, 1e-100), 1 - 1e-15)


def _unskewed(z: float, skewness: float) -> float:
    """Gart and Nam's correction (Biometrics 1988;44:323), where the statistic lies in its longer tail."""
    bend = abs(skewness) / 6
    if abs(z) <= 1 or z * skewness <= 0:
        return z
    return math.copysign(2 * (abs(z) + bend) / (1 + math.sqrt(1 + 4 * bend * (abs(z) + bend))), z)


def risks_statistic(link: Link, risks: Pair, sizes: Pair, effect: float, n: float, unskewed: bool = False) -> float:
    """Standard normal when `effect` is true, and positive where the data show a larger one. `n` is of both arms."""
    if abs(effect) >= link.reach:
        return -math.copysign(math.inf, effect)

    def arms(control: float) -> list[tuple[float, float, float]]:
        """Each arm's residual on the link scale, its variance and its third moment, where the effect holds."""
        fitted, moments = (_inside(link.treated(_inside(control), effect)), _inside(control)), []
        for seen, risk, size in zip(risks, fitted, sizes, strict=True):
            slope = link.slope(risk)
            variance = risk * (1 - risk) / (size * slope**2)
            moments.append(((seen - risk) / slope, variance, variance * (1 - 2 * risk) / (size * slope)))
        return moments

    best = _root(lambda control: sum(gap / variance for gap, variance, _ in arms(control)), *link.controls(effect))
    (treated_gap, treated_variance, treated_third), (control_gap, control_variance, control_third) = arms(best)
    sd = math.sqrt((treated_variance + control_variance) * n / (n - 1))
    z = (treated_gap - control_gap) / sd
    return _unskewed(z, (treated_third - control_third) / sd**3) if unskewed else z


def rates_statistic(rates: Pair, exposures: Pair, difference: float) -> float:
    """The same for a difference of Poisson rates."""
    events, total = (rates[0] * exposures[0], rates[1] * exposures[1]), sum(exposures)
    linear = total * difference - sum(events)
    control = (math.sqrt(max(linear**2 + 4 * total * events[1] * difference, 0)) - linear) / (2 * total)
    variance = max(control + difference, 0) / exposures[0] + max(control, 0) / exposures[1]
    return (rates[0] - rates[1] - difference) / math.sqrt(variance) if variance else 0.0


def risks_limits(link: Link, statistic: Callable[[float], float], critical: float) -> Pair:
    """A ratio's interval may be open at either end."""
    lower, upper = score_limits(statistic, critical, link.reach)
    if link is DIFFERENCE:
        return lower, upper
    return lower if lower > 1 - link.reach else -math.inf, upper if upper < link.reach - 1 else math.inf


def score_limits(statistic: Callable[[float], float], critical: float, reach: float) -> Pair:
    """The effects within `reach` of none that the statistic does not reject."""
    return _root(lambda x: statistic(x) - critical, -reach, reach), _root(
        lambda x: statistic(x) + critical, -reach, reach
    )
