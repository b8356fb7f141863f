"""The text of every number in a row of results. The report and the named numbers both read it here."""

from collections.abc import Callable

from trialbayes.core.formatting import (
    MISSING,
    format_count,
    format_exact,
    format_level,
    format_number,
    format_p,
    format_probability,
    format_rough,
    format_share,
)
from trialbayes.core.row_text import (
    bayes_factor_text,
    effect_parts,
    effect_text,
    has_numbers,
    in_points,
    p_text,
    typed_text,
)
from trialbayes.core.tables import Row

WITHHELD = "withheld"


def is_withheld(row: Row) -> bool:
    return row.get("status") == WITHHELD


def _estimate(row: Row) -> dict[str, str]:
    centre = "centre" if "centre" in row else "estimate"
    if not has_numbers(row, centre):
        return {}
    estimate, *limits = effect_parts(row, centre)
    found = {centre: estimate, "result": effect_text(row, centre)}
    if limits:
        found |= {"lower": limits[0], "upper": limits[1], "interval": " to ".join(limits)}
    return found


_FORMATS: dict[str, Callable[[float], str]] = {
    **dict.fromkeys(("n", "events", "missing", "draws", "divergences", "fragility_index"), format_count),
    **dict.fromkeys(("ess_bulk", "ess_tail", "size", "enrolled"), format_count),
    **dict.fromkeys(("interaction_p", "conflict_p", "intrinsic_p"), format_p),
    **dict.fromkeys(("mean", "median", "q1", "q3", "rate", "exposure", "statistic"), format_number),
    **dict.fromkeys(("worth", "tipping_worth", "minimum_bf01"), format_rough),
    "risk": format_share,
    "percent": lambda percent: format_share(percent / 100),
    "rhat": lambda rhat: format_number(rhat, digits=4),
    "pareto_k": lambda k: format_number(k, digits=2),
    **dict.fromkeys(("p_benefit", "p_non_inferior", "p_interaction", "probability"), format_probability),
    "level": format_level,
}
# Sizes on the row's own measure.
_ON_MEASURE = (
    "sd",
    "tipping_sd",
    "tipping_lower",
    "tipping_upper",
    "critical_lower",
    "critical_upper",
    "advocacy_limit",
)
# Columns that an earlier step has already put through the formatter.
_WRITTEN = {"text": "result", "number_needed": "nnt", "rebuilt_text": "rebuilt", "published": "published"}


def texts(row: Row) -> dict[str, str]:
    """By column, with `interval` and `result` for the numbers that are read together."""
    found = _estimate(row)
    for column, value in row.items():
        if value is None:
            continue
        if column.startswith("median") and "median_lower" in row:
            found[column] = format_exact(value)  # a survival time, which is rounded already
        elif column in _FORMATS:
            found[column] = _FORMATS[column](value) if not isinstance(value, str) else value
        elif column in _ON_MEASURE:
            found[column] = (
                f"{format_number(100 * value)}%" if in_points(row.get("measure", "")) else format_number(value)
            )
        elif column in ("p_value", "non_inferiority_p"):
            found[column] = p_text(row, column)
        elif column == "margin":
            found[column] = typed_text(row["measure"], value)
        elif column in _WRITTEN:
            found[_WRITTEN[column]] = value
        elif column == "log10_bf10":
            found |= {"bf10": bayes_factor_text(value), "bf01": bayes_factor_text(-value)}
    return found


def cell(row: Row, name: str = "result") -> str:
    return WITHHELD if is_withheld(row) else texts(row).get(name, MISSING)
