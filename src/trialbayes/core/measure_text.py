"""Words that keep an analysis's measures apart, since they need not tell the same story."""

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
    """With several visits, the effect is that at the last."""
    visits = tables.get("visits")
    return MEASURE_NAMES[measure] + (f" at '{visits[-1]['visit']}'" if visits else "")


def opposed_measures(tables: Tables, scale: Scale, arm: str, versus: str) -> str:
    """A sentence where an absolute effect points against the model's measure, as when survival curves cross."""
    wanted = {"arm": arm, "versus": versus, "prior": "frequentist", "status": "ok"}
    rows = {row["measure"]: row for row in tables["effects"] if wanted.items() <= row.items()}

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
    if not opposed:
        return ""
    return (
        f"The measures point opposite ways: {result(main)} is on the side of {favoured(main)}, but "
        f"{' and '.join(map(result, opposed))} {'are' if opposed[1:] else 'is'} on that of {other}."
    )
