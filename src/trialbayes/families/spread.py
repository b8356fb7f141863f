"""How a continuous outcome spreads in each arm."""

import numpy as np
from scipy.special import fdtrc

from trialbayes.core.formatting import format_number, format_p
from trialbayes.core.scale import Array
from trialbayes.families.dataset import Dataset
from trialbayes.families.model import Check

_ADVICE = "The model assumes one SD, so intervals may be too narrow or too wide: remove `equal_variances`."
_FALSE_ALARMS = 0.05
_TOLERATED_CHANGE = 0.1  # in a standard error


def moments(y: Array, weight: Array) -> tuple[float, float, float]:
    """The number, mean and SD of the values that are not missing."""
    y, weight = y[~np.isnan(y)], weight[~np.isnan(y)]
    n = weight.sum()
    mean = weight @ y / n if n else np.nan
    return n, mean, np.sqrt(weight @ (y - mean) ** 2 / (n - 1)) if n > 1 else np.nan


def by_visit(y: Array) -> Array:
    return y if y.ndim == 2 else y[:, None]


def arm_moments(data: Dataset, y: Array) -> Array:
    """The numbers, means and SDs of one value a row, each by arm."""
    return np.array([moments(y[data.arm == arm], data.weight[data.arm == arm]) for arm in range(len(data.arms))]).T


def pooled_sd(data: Dataset, y: Array) -> float:
    """Within arms."""
    n, _, sd = arm_moments(data, y)
    return float(np.sqrt(np.nansum((n - 1) * sd**2) / max((n - 1).sum(), 1)))


def _brown_forsythe(arms: list[Array]) -> tuple[float, float]:
    """Compares distances from each arm's median, which keeps its false-alarm rate under skew (JASA 1974;69:364)."""
    distances = [np.abs(values - np.median(values)) for values in arms]
    everyone = np.concatenate(distances)
    within = sum(((each - each.mean()) ** 2).sum() for each in distances)
    between = sum(len(each) * (each.mean() - everyone.mean()) ** 2 for each in distances)
    df = len(arms) - 1, len(everyone) - len(arms)
    with np.errstate(divide="ignore", invalid="ignore"):
        statistic = np.nan_to_num(between / df[0] / (within / df[1]))
    return statistic, fdtrc(*df, statistic)


def _advised(passed: bool, words: str, *test: float) -> Check:
    return Check("Equal spread", bool(passed), f"{words} {'One common SD will do.' if passed else _ADVICE}", *test)


def equal_spread(data: Dataset, residuals: Array) -> list[Check]:
    n, _, sd = arm_moments(data, residuals)
    if not ((n > 2) & (sd > 0)).all():
        return []
    words = f"The widest arm's SD is {format_number(sd.max() / sd.min())} times the narrowest's"
    if (data.weight == 1).all():
        known = ~np.isnan(residuals)
        statistic, p_value = _brown_forsythe([residuals[known & (data.arm == arm)] for arm in range(len(n))])
        words += f" (Brown and Forsythe's test, {format_p(p_value)})."
        return [_advised(p_value >= _FALSE_ALARMS, words, statistic, p_value)]
    # Arm totals hide the skew that a test must allow for, so they are judged by what the assumption changes.
    own, common = sd**2 / n, pooled_sd(data, residuals) ** 2 / n
    change = np.abs(np.sqrt((own[0] + own[1:]) / (common[0] + common[1:])) - 1).max()
    return [_advised(change < _TOLERATED_CHANGE, f"{words}, which changes a standard error by up to {change:.0%}.")]
