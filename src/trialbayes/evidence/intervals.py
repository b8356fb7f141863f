"""Confidence intervals from the arms' estimates. Each measure has its own, and none passes what is possible."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import betaincinv, expit, gammaincinv, logit, ndtri, stdtrit

from trialbayes.core import score
from trialbayes.core.risks import QUANTITY_OF, link_effect
from trialbayes.core.row_text import WITH_HALVES
from trialbayes.core.scale import Array, Scale
from trialbayes.families.by_arm import ByArm
from trialbayes.families.classical import Pivot, wald
from trialbayes.priors.forms import EventCount
from trialbayes.priors.two_by_two import TwoByTwo

_FEW, _VERY_FEW = 10, 5  # events, or non-events, in an arm
_LINKS = {
    "risk_ratio": score.RATIO,
    "marginal_odds_ratio": score.ODDS_RATIO,
    "cumulative_hazard_ratio": score.HAZARD_RATIO,
}


@dataclass(frozen=True)
class Comparison:
    """On the link scale."""

    estimate: float
    se: float
    pivot: Pivot
    method: str
    mcse: float | None = None


def _as_slopes(link: score.Link, arms: ByArm, signs: Array) -> Array:
    """Of the effect, by each arm's estimate. An arm at the very end of its range has no variance to pass on."""
    slopes = np.array([link.slope(share) if 0 < share < 1 else 0 for share in arms.shares])
    return signs if link is score.DIFFERENCE else np.divide(signs, slopes, out=np.zeros(len(signs)), where=slopes > 0)


def _score_pivot(link: score.Link, arms: ByArm, pair: list[int], slopes: Array, df: float, unskewed: bool) -> Pivot:
    shares, sizes = tuple(arms.shares[pair].tolist()), tuple(arms.sizes_for(slopes)[pair].tolist())
    if arms.most == np.inf:
        reach = 4 * sum(shares) + 1e4 / min(sizes)

        def rates(difference: float) -> float:
            return score.rates_statistic(shares, sizes, difference)

        return Pivot(rates, lambda critical: score.score_limits(rates, critical, reach), df)
    unit = arms.unit if link is score.DIFFERENCE else 1.0

    def statistic(effect: float) -> float:
        return score.risks_statistic(link, shares, sizes, effect, arms.sizes[pair].sum(), unskewed)

    def limits_at(critical: float) -> tuple[float, float]:
        lower, upper = score.risks_limits(link, statistic, critical)
        return lower * unit, upper * unit

    return Pivot(lambda effect: statistic(effect / unit), limits_at, df)


def _has_few(arms: ByArm, pair: list[int]) -> bool:
    shares = arms.shares[pair]
    return bool((np.minimum(shares, 1 - shares) * arms.effective_sizes[pair]).min().round(6) < _FEW)


def compare(arms: ByArm, measure: str, pair: tuple[int, int], has_margin: bool = False) -> Comparison:
    """The first arm of the pair against the second. `has_margin` says that there is one on this measure."""
    link, both = _LINKS.get(measure, score.DIFFERENCE), list(pair)
    signs = np.subtract(*np.eye(len(arms.estimates))[both])
    if measure not in QUANTITY_OF or arms.most is None:
        estimate, slopes = signs @ arms.estimates, signs
    else:
        estimate, slopes = link_effect(measure, *arms.estimates[both]), _as_slopes(link, arms, signs)
    se, df = float(np.sqrt(max(slopes @ arms.covariance @ slopes, 0))), arms.df(slopes if slopes.any() else signs)
    mcse = None if arms.chance is None else float(np.sqrt(max(slopes @ arms.chance @ slopes, 0)))
    found = Comparison(float(estimate), se, wald(estimate, se, df), arms.method, mcse)
    if arms.most is None or arms.plentiful:
        return found
    # With few events a ratio's score is skewed, and would claim non-inferiority in up to a tenth of trials.
    unskewed = has_margin and link is score.RATIO and _has_few(arms, both)
    method = f"{arms.method}; score interval" + ", corrected for skewness" * unskewed
    found = replace(found, pivot=_score_pivot(link, arms, both, slopes, df, unskewed), method=method)
    if np.isfinite(estimate):
        return found
    # As Firth's penalty would have it. The interval and the test take the data as they are.
    sizes = arms.effective_sizes[both]
    estimate = link_effect(measure, *((arms.shares[both] * sizes + 0.5) / (sizes + 1)))
    return replace(found, estimate=estimate, se=np.nan, method=f"{found.method}; {WITH_HALVES}")


def no_bolder_than_exact(found: Comparison, treated: tuple[int, int], control: tuple[int, int]) -> Comparison:
    """For an odds ratio with a margin. Each arm has its events and its size."""
    if min(min(events, n - events) for events, n in (treated, control)) >= _VERY_FEW:
        return found
    table = TwoByTwo(Scale("odds_ratio", 1), *(EventCount(events=events, n=n) for events, n in (treated, control)))
    exact = Pivot(table.mid_p_statistic, partial(score.risks_limits, score.ODDS_RATIO, table.mid_p_statistic))
    return replace(found, pivot=found.pivot.or_wider(exact), method=f"{found.method}; exact mid-P limits where wider")


def arm_limits(arms: ByArm, arm: int, level: float) -> tuple[float, float]:
    """Clopper and Pearson's, or Garwood's for a rate, on the effective size (Korn and Graubard, Surv Methodol
    1998;24:193)."""
    se, df = np.sqrt(max(arms.covariance[arm, arm], 0)), arms.df(np.eye(len(arms.estimates))[arm])
    if arms.most is None:
        return wald(arms.estimates[arm], se, df).limits(level)
    share, tail = arms.shares[arm], (1 - level) / 2
    if arms.plentiful:
        lower, upper = expit(wald(logit(share), se / arms.unit / (share * (1 - share)), df).limits(level))
        return arms.unit * lower, arms.unit * upper
    size = arms.effective_sizes[arm] * (ndtri(tail) / stdtrit(df, tail)) ** 2
    events = share * size
    if arms.most == np.inf:
        return gammaincinv(events, tail) / size if events else 0.0, gammaincinv(events + 1, 1 - tail) / size
    lower = betaincinv(events, size - events + 1, tail) if share > 0 else 0.0
    upper = betaincinv(events + 1, size - events, 1 - tail) if share < 1 else 1.0
    return arms.unit * lower, arms.unit * upper
