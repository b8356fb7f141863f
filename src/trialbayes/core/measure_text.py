"""Words that keep an analysis's measures apart, since they need not tell the same story."""

from trialbayes.core.formatting import format_exact
from trialbayes.core.row_text import effect_text
from trialbayes.core.scale import MEASURE_NAMES, Scale
from trialbayes.core.tables import Row, Tables

# Unlike a threshold's, the words for these questions do not say which measure they are about.
_NAMED_QUESTIONS = ("benefit", "important_benefit", "non_inferior")


def mixes_measures(tables: Tables) -> bool:
    """Whether benefit, importance and the margin are judged on more than one measure."""
    asked = (row for row in tables.get("probabilities", []) if row["question"] in _NAMED_QUESTIONS)
    return len({row["measure"] for row in asked}) > 1


def measure_name(tables: Tables, measure: str) -> str:
    """With its time, which with several visits is the last."""
    if visits := tables.get("visits"):
        return f"{MEASURE_NAMES[measure]} at '{visits[-1]['visit']}'"
    horizon = next((row.get("horizon") for row in tables["effects"] if row["measure"] == measure), None)
    return MEASURE_NAMES[measure] + (f" by time {format_exact(horizon)}" if horizon else "")


def _frequentist_rows(tables: Tables, arm: str, versus: str) -> dict[str, Row]:
    wanted = {"arm": arm, "versus": versus, "prior": "frequentist", "status": "ok"}
    return {row["measure"]: row for row in tables["effects"] if wanted.items() <= row.items()}


def side_of(row: Row, value: float) -> int:
    """1 where its whole interval lies above the value, -1 where it lies below, and otherwise 0."""
    lower, upper = row["lower"], row["upper"]
    return int(lower is not None and lower > value) - int(upper is not None and upper < value)


def _harm_beside_the_margin(tables: Tables, scale: Scale, arm: str, versus: str) -> str:
    """A sentence where the model's measure shows a harm that the margin's does not, as when all recover, but later."""
    rows = _frequentist_rows(tables, arm, versus)
    main, lead = rows.get(scale.measure), next((row for row in rows.values() if row.get("margin") is not None), None)
    if not main or not lead or side_of(main, scale.null) != -scale.benefit:
        return ""
    if side_of(lead, scale.on(lead["measure"]).null) == -scale.benefit:
        return ""
    return f"The {scale.name}, {effect_text(main)}, favours {versus}."


def opposed_measures(tables: Tables, scale: Scale, arm: str, versus: str) -> str:
    """A sentence where an absolute effect points against the model's measure, as when survival curves cross."""
    rows = _frequentist_rows(tables, arm, versus)

    def favoured(row: Row) -> str | None:
        own = scale.on(row["measure"])
        gain = own.benefit * round(row["estimate"] - own.null, 9)
        return (arm if gain > 0 else versus) if gain else None

    def result(row: Row) -> str:
        return f"the {MEASURE_NAMES[row['measure']]}, {effect_text(row)},"

    if not (main := rows.get(scale.measure)) or not favoured(main):
        return ""
    other = versus if favoured(main) == arm else arm
    opposed = [row for measure, row in rows.items() if measure.endswith("_difference") and favoured(row) == other]
    # Estimates on either side of no effect, none of them clear of it, do not disagree.
    if not opposed or not any(side_of(row, scale.on(row["measure"]).null) for row in (main, *opposed)):
        return ""
    return (
        f"The measures point opposite ways: {result(main)} is on the side of {favoured(main)}, but "
        f"{' and '.join(map(result, opposed))} {'are' if opposed[1:] else 'is'} on that of {other}."
    )


def other_measures(tables: Tables, scale: Scale, arm: str, versus: str) -> str:
    """What a reader of the leading measure alone would miss."""
    return opposed_measures(tables, scale, arm, versus) or _harm_beside_the_margin(tables, scale, arm, versus)
