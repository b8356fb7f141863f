"""The one formatter for every number that a person reads."""

import math
from collections.abc import Mapping
from typing import Any

MISSING = "–"


def _decimals_supported(mcse: float | None, wanted: int) -> int:
    """Drops each decimal place whose unit is smaller than the Monte Carlo error."""
    return min(wanted, math.floor(-math.log10(mcse))) if mcse and math.isfinite(mcse) else wanted


def _fixed(value: float, decimals: int) -> str:
    return f"{round(value, decimals) + 0.0:,.{max(decimals, 0)}f}".replace("-", "−")


def format_probability(probability: float | None, mcse: float | None = None) -> str:
    """A percentage that never claims certainty."""
    if probability is None or math.isnan(probability):
        return MISSING
    percent = round(100 * probability, 10)
    decimals = max(0, _decimals_supported(mcse and 100 * mcse, 1))
    step = 10.0**-decimals
    if percent > 100 - step:
        return f">{100 - step:.{decimals}f}%"
    if percent < step:
        return f"<{step:.{decimals}f}%"
    return f"{percent:.{decimals}f}%"


def format_level(level: float) -> str:
    """An exact share, such as an interval's level, with all its digits."""
    return f"{format_exact(100 * level)}%"


def format_exact(value: float) -> str:
    """A number that the user gave, such as a threshold, with all its digits."""
    return f"{value + 0.0:,.10g}".replace("-", "−")


def format_count(count: float | None) -> str:
    return MISSING if count is None else f"{round(count):,}"


def format_p(p_value: float | None) -> str:
    if p_value is None or math.isnan(p_value):
        return MISSING
    if p_value < 0.001:
        return "P<.001"
    if p_value > 0.99:
        return "P>.99"
    # Further digits near .05 keep rounding from carrying a result across it.
    if 0.04995 <= p_value < 0.05:
        return "P<.05"
    decimals = 4 if 0.0495 <= p_value < 0.05 else 3 if p_value < 0.0095 or 0.045 <= p_value < 0.055 else 2
    return "P=" + f"{p_value:.{decimals}f}"[1:]


def _decimals_for(size: float, digits: int) -> int:
    """The size is rounded first, since 9.996 to three digits is 10.0."""
    return digits - 1 - int(f"{size:.{digits - 1}e}".partition("e")[2]) if 0 < size < math.inf else 0


def format_number(value: float | None, mcse: float | None = None, digits: int = 3) -> str:
    """To `digits` significant digits, or fewer where the Monte Carlo error does not support them."""
    if value is None or math.isnan(value):
        return MISSING
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if value and not 1e-5 <= abs(value) < 1e7:
        wanted = _decimals_for(abs(value), 2)
        if (shown := 1 - wanted + _decimals_supported(mcse, wanted)) >= 0:
            return f"{value:.{shown}e}".replace("-", "−")
    return _fixed(value, _decimals_supported(mcse, max(0, _decimals_for(abs(value), digits))))


def _ratio_part(value: float, error: float) -> str:
    if not 0.995 <= value < 1.005:
        return format_number(value, error, 3 if value >= 1 else 2)
    # Rounding must not hide on which side of 1 a limit lies.
    return _fixed(value, _decimals_supported(error, _decimals_to_tell(value - 1, 2)))


def _decimals_to_tell(distance: float, decimals: int) -> int:
    """Up to two more than `decimals`, where it takes them to tell a distance from none."""
    return next((more for more in range(decimals, decimals + 3) if round(distance, more)), decimals)


def format_parts(
    estimate: float,
    lower: float,
    upper: float,
    mcse: float | None = None,
    ratio: bool = False,
    limit_mcse: tuple[float, float] | None = None,
) -> tuple[str, str, str]:
    """An estimate and its limits. A limit is twice as uncertain as the estimate, unless `limit_mcse` says more."""
    values, error = (estimate, lower, upper), mcse or 0.0
    guessed = (
        2 * error * (limit / estimate if ratio and estimate and math.isfinite(limit) else 1) for limit in (lower, upper)
    )
    errors = (error, *map(max, guessed, limit_mcse or (0.0, 0.0)))
    if ratio:
        first, second, third = map(_ratio_part, values, errors)
    elif not 1e-5 <= upper - lower < math.inf:
        first, second, third = map(format_number, values, errors)
    else:
        decimals = _decimals_supported(max(errors), max(0, _decimals_for((upper - lower) / 2, 3)))
        first = _fixed(estimate, decimals)
        second, third = (
            _fixed(limit, _decimals_supported(max(errors), _decimals_to_tell(limit, decimals))) for limit in values[1:]
        )
    return first, second, third


def format_effect(
    estimate: float | None,
    lower: float | None,
    upper: float | None,
    mcse: float | None = None,
    ratio: bool = False,
    limit_mcse: tuple[float, float] | None = None,
) -> str:
    """A table holds an infinite limit as a gap, so one limit alone makes an open interval."""
    if estimate is None or (lower is None and upper is None):
        return format_number(estimate, mcse)
    lower, upper = (0.0 if ratio else -math.inf) if lower is None else lower, math.inf if upper is None else upper
    return "{} ({} to {})".format(*format_parts(estimate, lower, upper, mcse, ratio, limit_mcse))


def limit_errors(row: Mapping[str, Any]) -> tuple[float, float]:
    """The Monte Carlo errors of a table row's limits."""
    return float(row.get("lower_mcse") or 0), float(row.get("upper_mcse") or 0)
