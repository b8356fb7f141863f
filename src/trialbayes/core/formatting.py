"""The one formatter for every number that a person reads."""

import math

MISSING = "–"


def _decimals_supported(mcse: float | None, wanted: int) -> int:
    """Drops each decimal place whose unit is smaller than the Monte Carlo error."""
    return min(wanted, math.floor(-math.log10(mcse))) if mcse else wanted


def _fixed(value: float, decimals: int) -> str:
    return f"{round(value, decimals) + 0.0:,.{max(decimals, 0)}f}".replace("-", "−")


def format_probability(probability: float | None, mcse: float | None = None) -> str:
    """A percentage that never claims certainty."""
    if probability is None:
        return MISSING
    percent = 100 * probability
    decimals = max(0, _decimals_supported(mcse and 100 * mcse, 1))
    step = 10.0**-decimals
    if percent > 100 - step:
        return f">{100 - step:.{decimals}f}%"
    if percent < step:
        return f"<{step:.{decimals}f}%"
    return f"{percent:.{decimals}f}%"


def format_level(level: float) -> str:
    """An exact share, such as an interval's level, with all its digits."""
    return f"{100 * level:.10g}%"


def format_p(p_value: float | None) -> str:
    if p_value is None:
        return MISSING
    if p_value < 0.001:
        return "P<.001"
    if p_value > 0.99:
        return "P>.99"
    # A third digit near .05 keeps rounding from carrying a result across it.
    decimals = 3 if p_value < 0.01 or 0.045 <= p_value < 0.055 else 2
    return "P=" + f"{p_value:.{decimals}f}"[1:]


def _decimals_for(size: float, digits: int) -> int:
    return digits - 1 - math.floor(math.log10(size)) if size > 0 else 0


def format_number(value: float | None, mcse: float | None = None, digits: int = 3) -> str:
    """To `digits` significant digits, or fewer where the Monte Carlo error does not support them."""
    if value is None or math.isnan(value):
        return MISSING
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if value and not 1e-5 <= abs(value) < 1e7:
        return f"{value:.1e}".replace("-", "−")
    wanted = max(0, _decimals_for(abs(value), digits))
    return _fixed(value, _decimals_supported(mcse, wanted))


def format_parts(
    estimate: float, lower: float, upper: float, mcse: float | None = None, ratio: bool = False
) -> tuple[str, str, str]:
    """An estimate and its limits. `mcse` is the estimate's; a 95% limit is about twice as uncertain."""

    def ratio_part(value: float, error: float) -> str:
        digits = 3 if value >= 1 else 2
        # Rounding must not hide on which side of 1 a limit lies.
        digits += 0.995 <= value < 1.005
        return format_number(value, error * value / estimate if estimate else None, digits)

    errors = (mcse or 0.0, 2 * (mcse or 0.0), 2 * (mcse or 0.0))
    values = (estimate, lower, upper)
    if ratio:
        first, second, third = map(ratio_part, values, errors)
    else:
        decimals = _decimals_supported(errors[1], max(0, _decimals_for((upper - lower) / 2, 3)))
        first, second, third = (_fixed(value, decimals) for value in values)
    return first, second, third


def format_effect(
    estimate: float | None, lower: float | None, upper: float | None, mcse: float | None = None, ratio: bool = False
) -> str:
    if estimate is None or lower is None or upper is None:
        return format_number(estimate, mcse)
    return "{} ({} to {})".format(*format_parts(estimate, lower, upper, mcse, ratio))
