"""The last lines of a run: the main results, where the files are, and what was withheld."""

from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Any

from trialbayes.core.formatting import format_level
from trialbayes.core.measure_text import measure_name, other_measures
from trialbayes.core.row_text import (
    derived_note,
    effect_text,
    margin_of,
    prior_label,
    prior_notes,
    sizing_advice,
    typed_text,
    verdict_text,
    why_no_bayes_factor,
    with_decimals,
    withheld_part,
)
from trialbayes.core.scale import Scale
from trialbayes.core.tables import KEY, Row, Tables, read_table
from trialbayes.sequential.wording import MEANINGS, shown

_PLACES = {"Tables": "results/tables", "Figures": "results/figures", "Report": "results/report/report.html"}
_READ = ("effects", "probabilities", "visits", "subgroups", "priors", "earlier_trials", "bayes_factors", "model_checks")
_LABELS = (*KEY, "subgroup", "visit", "design", "scenario")
_CONSTANTS = {"": None, "True": True, "False": False}


def _value(text: str) -> Any:
    with suppress(ValueError):
        return float(text)
    return _CONSTANTS.get(text, text)


def _rows(path: Path) -> list[Row]:
    rows = read_table(path) if path.exists() else []
    return [{column: text if column in _LABELS else _value(text) for column, text in row.items()} for row in rows]


def _analyses(tables: Tables) -> dict[tuple[str, ...], Tables]:
    """Each one's own tables, by its trial, outcome and variant."""
    analyses: dict[tuple[str, ...], Tables] = {}
    for name, rows in tables.items():
        for row in rows:
            analyses.setdefault((row["trial"], row["outcome"], row["variant"]), {}).setdefault(name, []).append(row)
    return {names: with_decimals(own) for names, own in analyses.items()}


def _result(row: Row, margin: float | None) -> str:
    if row["status"] != "ok":
        return "withheld"
    if row["prior"] == "frequentist":
        question = "" if margin is None else "one-sided "
    else:
        question = "P(benefit) " if margin is None else "P(non-inferior) "
    return f"{effect_text(row):<28}  {question}{verdict_text(row, margin)}"


def _main_results(title: str, tables: Tables, brief: bool) -> list[str]:
    """Each treatment against control, on the margin's measure or else the model's, which comes first.

    Where it is `brief`, the primary prior is the only one.
    """
    effects = tables["effects"]
    margin, first = margin_of(effects), next((row for row in effects if row.get("margin") is not None), effects[0])
    measure, control = first["measure"], effects[0]["versus"]
    main = [row for row in effects if (row["versus"], row["measure"]) == (control, measure)]
    question = "" if margin is None else f"non-inferiority, margin {typed_text(measure, margin)}, "
    level = next((f", {format_level(row['level'])} interval" for row in main if row["level"]), "")
    labels = {row["prior"]: prior_label(tables, row["prior"]) for row in main}
    width, lines = max(map(len, labels.values())), []
    for arm, own in groupby(main, lambda row: row["arm"]):
        lines += ["", f"{title}: {question}{measure_name(tables, measure)}, {arm} v {control}{level}"]
        results = [f"  {labels[row['prior']]:<{width}}  {_result(row, margin)}" for row in own]
        lines += [*results[: 2 if brief else None], *_beside(tables, arm, control)]
    failed = (row for row in tables.get("model_checks", []) if row["passed"] is False)
    return lines + [f"  In doubt: {row['check'].lower()}. {row['advice']}" for row in failed]


def _beside(tables: Tables, arm: str, control: str) -> list[str]:
    """The tables tell the side of benefit only by the range whose probability is that of benefit."""
    benefit = next((row for row in tables.get("probabilities", []) if row["question"] == "benefit"), None)
    if not benefit:
        return []
    words = other_measures(tables, Scale(benefit["measure"], 1 if benefit["to"] is None else -1), arm, control)
    return [f"  {words}"] * bool(words)


def _designs(scenarios: list[Row]) -> list[str]:
    lines, width = [], max((len(row["scenario"]) for row in scenarios), default=0)
    for design, own in groupby(scenarios, lambda row: row["design"]):
        lines += ["", f"Design {design}, in simulated trials"]
        lines += [
            f"  {row['scenario']:<{width}}  {MEANINGS[row['meaning']]} {shown(row, 'p_success')}, "
            f"with {shown(row, 'mean_n')} participants on average"
            for row in own
        ]
    return lines


def _notes(analyses: dict[tuple[str, ...], Tables]) -> list[str]:
    """Each is given once, however many outcomes call for it."""
    notes = [note for own in analyses.values() for note in (*derived_note(own["effects"]), *prior_notes(own))]
    notes += [advice for own in analyses.values() for advice in sizing_advice(own)]
    lacking: dict[str, list[str]] = {}
    for names, own in analyses.items():
        if "bayes_factors" not in own:
            reason = why_no_bayes_factor(Scale(own["effects"][0]["measure"], 1).is_ratio)
            lacking.setdefault(reason, []).append(", ".join(names))
    notes += [f"There is no Bayes factor for {'; '.join(names)}. {reason}" for reason, names in lacking.items()]
    return ["", *dict.fromkeys(notes)] if notes else []


def _withheld(rows: list[Row]) -> list[str]:
    reasons: dict[str, str] = {}
    for row in (row for row in rows if row["status"] == "withheld"):
        variant = "" if row["variant"] == "primary" else row["variant"]
        place = (row["trial"], row["outcome"], variant, row.get("subgroup"), row["prior"], withheld_part(row, rows))
        name = ", ".join(filter(None, place))
        reasons.setdefault(name, row["reason"])
    lines = [f"  {name} is withheld. {reason}" for name, reason in reasons.items()]
    return ["", "Withheld:", *lines] if lines else []


def closing_lines(root: Path, simulated: set[str]) -> str:
    if not (root / "results/tables/effects.csv").exists():
        return ""
    tables = {name: _rows(root / f"results/tables/{name}.csv") for name in _READ}
    analyses, lines = _analyses(tables), []
    for (trial, outcome, variant), own in analyses.items():
        title, is_variant = f"{trial}{' (simulated)' * (trial in simulated)}, {outcome}", variant != "primary"
        lines += _main_results(title + f", variant {variant}" * is_variant, own, brief=is_variant)
    lines += _designs(_rows(root / "results/tables/operating.csv"))
    primaries = {names[:2]: own for names, own in analyses.items() if names[2] == "primary"}
    places = [f"{name + ':':<9}{path}" for name, path in _PLACES.items() if (root / path).exists()]
    return "\n".join([*lines, *_notes(primaries), "", *places, *_withheld(tables["effects"] + tables["subgroups"])])
