"""The one formatter for every number that a person reads."""

import math
from collections.abc import Iterable, Sequence

MISSING = "–"
# An estimate and its limits. A table holds an infinite limit as a gap.
Interval = tuple[float, float | None, float | None]
_MOST_DECIMALS, _MOST_EXTRA_DECIMALS = 8, 2
_PLAIN_SIZES = (1e-5, 1e7)  # beyond these, a number is written with an exponent


def _fixed(value: float, decimals: int) -> str:
    return f"{round(value, decimals) + 0.0:,.{max(decimals, 0)}f}".replace("-", "−")


def format_probability(probability: float | None) -> str:
    """A percentage that never claims certainty."""
    if probability is None or math.isnan(probability):
        return MISSING
    percent = round(100 * probability, 10)
    if percent > 99.9:
        return ">99.9%"
    if percent < 0.1:
        return "<0.1%"
    return f"{percent:.1f}%"


def share_decimals(fraction: float) -> int:
    """One, or as many as it takes to show how far a percentage is from none and from all."""
    return max(1, _decimals_for(100 * fraction, 2), _decimals_for(round(100 - 100 * fraction, 10), 1))


def format_share(fraction: float | None, *, decimals: int | None = None) -> str:
    """A risk or another share, as a percentage. Only none prints as 0%, and only all as 100%."""
    if fraction is None or math.isnan(fraction):
        return MISSING
    percent, decimals = round(100 * fraction, 10), decimals or share_decimals(fraction)
    rounded, step = round(percent, decimals), 10.0**-decimals
    if rounded in (0, 100) and rounded != percent:
        return f">{_fixed(100 - step, decimals)}%" if rounded else f"<{_fixed(step, decimals)}%"
    return f"{_fixed(percent, decimals)}%"


def format_level(level: float) -> str:
    """An exact share, such as an interval's level, with all its digits."""
    return f"{format_exact(100 * level)}%"


def format_exact(value: float) -> str:
    """A number that the user gave, such as a threshold, with all its digits."""
    return f"{value + 0.0:,.10g}".replace("-", "−")


def format_count(count: float | None) -> str:
    return MISSING if count is None else f"{round(count):,}"


def format_p(p_value: float | None, threshold: float = 0.05) -> str:
    """Further digits near the threshold keep rounding from carrying a result across it."""
    if p_value is None or math.isnan(p_value):
        return MISSING
    if p_value < 0.001:
        return "P<.001"
    if p_value > 0.99:
        return "P>.99"
    threshold = round(threshold, 10)
    fewest = 3 if p_value < 0.0095 or abs(p_value - threshold) < 0.005 else 2
    for decimals in range(fewest, 5):
        if (round(p_value, decimals) < threshold) == (p_value < threshold):
            return "P=" + f"{p_value:.{decimals}f}"[1:]
    return "P<" + f"{threshold:g}"[1:]


def _decimals_for(size: float, digits: int) -> int:
    """The size is rounded first, since 9.996 to three digits is 10.0."""
    return digits - 1 - int(f"{size:.{digits - 1}e}".partition("e")[2]) if 0 < size < math.inf else 0


def format_number(value: float | None, *, digits: int = 3) -> str:
    """To `digits` significant digits, and never to less than a whole number."""
    if value is None or math.isnan(value):
        return MISSING
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if value and not _PLAIN_SIZES[0] <= abs(value) < _PLAIN_SIZES[1]:
        return f"{value:.1e}".replace("-", "−")
    return _fixed(value, max(0, _decimals_for(abs(value), digits)))


def format_rough(value: float) -> str:
    """Two significant digits, for what rests on an approximation: 6,800 and not 6,783."""
    rough = float(f"{value:.2g}")
    return format_count(rough) if _PLAIN_SIZES[1] <= rough < 1e12 else format_number(rough, digits=2)


def _closed(interval: Interval, ratio: bool) -> tuple[float, float, float]:
    estimate, lower, upper = interval
    lowest = 0.0 if ratio else -math.inf
    return estimate, lowest if lower is None else lower, math.inf if upper is None else upper


def _width(estimate: float, lower: float, upper: float) -> float:
    """An open interval is taken to be as wide on its open side as on the other."""
    widths = (upper - lower, 2 * (estimate - lower), 2 * (upper - estimate), abs(estimate))
    return next((width for width in widths if 0 < width < math.inf), 0.0)


def _usual_decimals(estimate: float, lower: float, upper: float, ratio: bool) -> int:
    """The interval's width stands for the standard error."""
    width = _width(estimate, lower, upper)
    if not ratio:
        return max(0, _decimals_for(width / 2, 3))
    customary = 2 if lower < 10 else 1
    return max(customary, _decimals_for(width, 2), min(_decimals_for(estimate, 2), 4))


def shared_decimals(
    intervals: Iterable[Interval], *, ratio: bool = False, noise: Sequence[float] = (), margin: float | None = None
) -> int:
    """The decimal places of intervals that are read side by side: those of the narrowest.

    They gain a place or two where rounding would hide on which side of no effect a difference or a ratio's limit lies,
    or on which side of the `margin` a limit lies, unless that is within the interval's Monte Carlo `noise`.
    """
    closed = [_closed(interval, ratio) for interval in intervals]
    usual = max((_usual_decimals(*interval, ratio) for interval in closed), default=0)
    needed = [usual]
    for interval, unclear in zip(closed, noise or [0.0] * len(closed), strict=True):
        distances = [limit - 1 for limit in interval[1:]] if ratio else list(interval)
        distances += [] if margin is None else [limit - margin for limit in interval[1:]]
        needed += [_decimals_to_tell(distance, usual) for distance in distances if abs(distance) > unclear]
    return max(needed)


def _decimals_to_tell(distance: float, decimals: int) -> int:
    choices = range(decimals, decimals + _MOST_EXTRA_DECIMALS + 1)
    return next((more for more in choices if round(distance, more)), decimals)


def format_fixed(value: float, decimals: int, ratio: bool = False) -> str:
    """To these decimals, unless it would then print as zero, or is too large or too small for them."""
    if not abs(value) < _PLAIN_SIZES[1] or decimals > _MOST_DECIMALS:
        return format_number(value)
    # A difference that is a millionth of the last place is the arithmetic's own error.
    is_zero = value == 0 if ratio else abs(value) < 10.0 ** -(decimals + 6)
    if round(value, decimals) or is_zero:
        return _fixed(value, decimals)
    own = _decimals_for(abs(value), 1)
    return _fixed(value, own) if own <= _MOST_DECIMALS else format_number(value)


def format_parts(
    estimate: float, lower: float | None, upper: float | None, *, ratio: bool = False, decimals: int | None = None
) -> tuple[str, str, str]:
    """An estimate and its limits, to the `decimals` that they share with the rows beside them, or else to their own."""
    if decimals is None:
        decimals = shared_decimals([(estimate, lower, upper)], ratio=ratio)
    estimate, lower, upper = _closed((estimate, lower, upper), ratio)
    # Between identical arms, integration leaves a difference that even the extra places would not show.
    if not (ratio or round(estimate, decimals + _MOST_EXTRA_DECIMALS)):
        estimate = 0.0
    # A very large and wide ratio has no use for the decimals of its neighbours.
    if ratio and lower >= 10 and upper - lower >= 100:
        decimals = 0
    first, second, third = (format_fixed(value, decimals, ratio) for value in (estimate, lower, upper))
    return first, second, third


def format_effect(
    estimate: float | None,
    lower: float | None,
    upper: float | None,
    *,
    ratio: bool = False,
    decimals: int | None = None,
) -> str:
    if estimate is None or (lower is None and upper is None):
        return format_number(estimate)
    return "{} ({} to {})".format(*format_parts(estimate, lower, upper, ratio=ratio, decimals=decimals))
