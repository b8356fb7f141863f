"""The text of every number in a row of results. The report and the named numbers both read it here, and so agree."""

import math
from collections.abc import Callable

from trialbayes.core.formatting import (
    MISSING,
    format_count,
    format_level,
    format_number,
    format_p,
    format_parts,
    format_probability,
    format_rough,
    format_share,
)
from trialbayes.core.tables import Row

WITHHELD = "withheld"
_SHARES = ("risk", "probability")


def is_withheld(row: Row) -> bool:
    return row.get("status") == WITHHELD


def _limits(row: Row, centre: str) -> tuple[str, ...]:
    measure, keys = row.get("measure") or row.get("quantity", ""), (centre, "lower", "upper")
    is_ratio, has_interval = measure.endswith("_ratio"), row.get("lower") is not None or row.get("upper") is not None
    if measure in _SHARES:
        return tuple(format_probability(row[key]) for key in keys[: 3 if has_interval else 1])
    unit, sign = (100, "%") if measure == "risk_difference" else (1, "")
    if not has_interval:
        return (format_number(row[centre] * unit) + sign,)
    # A table holds an infinite limit as a gap.
    gaps = (math.inf, 0.0 if is_ratio else -math.inf, math.inf)
    estimate, lower, upper = (
        unit * (gap if row[key] is None else row[key]) for key, gap in zip(keys, gaps, strict=True)
    )
    parts = format_parts(estimate, lower, upper, ratio=is_ratio)
    return tuple(part + sign for part in parts)


def _estimate(row: Row) -> dict[str, str]:
    centre = "centre" if "centre" in row else "estimate"
    if row.get(centre) is None:
        return {}
    estimate, *limits = _limits(row, centre)
    if not limits:
        return {centre: estimate, "result": estimate}
    interval = " to ".join(limits)
    return {
        centre: estimate,
        "lower": limits[0],
        "upper": limits[1],
        "interval": interval,
        "result": f"{estimate} ({interval})",
    }


def _bayes_factor(power: float) -> str:
    """From its logarithm. It rests on an approximation, which two digits respect."""
    if abs(power) < 6:
        return format_rough(10**power)
    return ">1,000,000" if power > 0 else "<0.000001"


_FORMATS: dict[str, Callable[[float], str]] = {
    **dict.fromkeys(("n", "events", "missing", "draws", "divergences", "fragility_index"), format_count),
    **dict.fromkeys(("ess_bulk", "ess_tail", "size", "enrolled"), format_count),
    **dict.fromkeys(("p_value", "interaction_p", "conflict_p", "intrinsic_p"), format_p),
    **dict.fromkeys(("mean", "sd", "median", "q1", "q3", "rate", "exposure", "statistic"), format_number),
    **dict.fromkeys(("tipping_sd", "tipping_lower", "tipping_upper"), format_number),
    **dict.fromkeys(("critical_lower", "critical_upper", "advocacy_limit"), format_number),
    **dict.fromkeys(("worth", "tipping_worth", "minimum_bf01"), format_rough),
    "risk": format_share,
    "percent": lambda percent: format_share(percent / 100),
    "rhat": lambda rhat: format_number(rhat, digits=4),
    "pareto_k": lambda k: format_number(k, digits=2),
    **dict.fromkeys(("p_benefit", "p_interaction", "probability"), format_probability),
    "level": format_level,
}
# Columns that an earlier step has already put through the formatter.
_WRITTEN = {"text": "result", "number_needed": "nnt", "rebuilt_text": "rebuilt", "published": "published"}


def texts(row: Row) -> dict[str, str]:
    """By column, with `interval` and `result` for the numbers that are read together."""
    found = _estimate(row)
    for column, value in row.items():
        if value is None:
            continue
        if column in _FORMATS:
            found[column] = _FORMATS[column](value) if not isinstance(value, str) else value
        elif column in _WRITTEN:
            found[_WRITTEN[column]] = value
        elif column == "log10_bf10":
            found |= {"bf10": _bayes_factor(value), "bf01": _bayes_factor(-value)}
    return found


def cell(row: Row, name: str = "result") -> str:
    return WITHHELD if is_withheld(row) else texts(row).get(name, MISSING)
