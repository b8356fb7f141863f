"""The words in which designs and replays are told."""

from typing import Any

from trialbayes.core.formatting import MISSING, format_level, format_number, format_probability
from trialbayes.core.tables import Row

METHOD_NAMES = {
    "bayesian": "Bayesian, as planned",
    "calibrated": "Bayesian, calibrated",
    "fixed": "Fixed size",
    "obrien_fleming": "O'Brien-Fleming",
    "pocock": "Pocock",
    "obrien_fleming_spending": "O'Brien-Fleming spending",
    "pocock_spending": "Pocock spending",
}
MEANINGS = {"type_1_error": "type I error", "power": "power", "assurance": "assurance"}
_RULES = {
    "benefit": "the probability of benefit exceeds",
    "non_inferiority": "the probability of non-inferiority exceeds",
    "harm": "the probability of harm exceeds",
    "equivalence": "the probability of equivalence exceeds",
    "futility": "the probability of an important benefit falls below",
    "predictive_futility": "the predictive probability of success falls below",
}


def whole(value: float | None) -> str:
    return format_number(value, digits=1)


def levels(thresholds: list[float]) -> str:
    if len(set(thresholds)) == 1:
        return format_level(thresholds[0])
    return f"{', '.join(format_level(t) if 0 < t < 1 else '(not judged)' for t in thresholds)} in turn"


def unit_of_looks(counts_events: bool) -> str:
    return "events" if counts_events else "participants with an outcome"


def rule_name(rule: str) -> str:
    return rule.replace("non_", "non-").replace("_", " ")


def rule_in_words(rule: str, thresholds: list[float]) -> str:
    return f"{_RULES[rule]} {levels(thresholds)}"


def is_probability(name: str) -> bool:
    return name.startswith("p_") or name in ("coverage", "type_1_error")


def shown(row: Row, name: str) -> str:
    return (format_probability if is_probability(name) else format_number)(row[name])


def with_error(row: Row, name: str, label: str = "") -> str:
    """Its Monte Carlo error follows in brackets: in percentage points for a probability."""
    if row[name] is None:
        return MISSING
    error = row[f"{name}_mcse"]
    if not error:
        return shown(row, name) if is_probability(name) else whole(row[name])
    value = shown(row, name)
    return f"{value} ({label}{format_number(float(f'{error * (100 if is_probability(name) else 1):.1g}'), digits=1)})"


def number(value: float, text: str) -> dict[str, Any]:
    return {"value": value, "text": text}


def table(caption: str, header: list[str], rows: list[list[str]]) -> dict[str, Any]:
    return {"caption": caption, "header": header, "rows": rows}
