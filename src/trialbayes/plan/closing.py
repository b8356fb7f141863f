"""The last lines of a run: the main results, where the files are, and what was withheld."""

from itertools import groupby
from pathlib import Path

from trialbayes.core.formatting import format_effect, format_level, format_p, format_probability
from trialbayes.core.scale import Scale
from trialbayes.core.tables import read_table

_PLACES = {"Tables": "results/tables", "Figures": "results/figures", "Report": "results/report/report.html"}


def _numbers(row: dict[str, str], *columns: str) -> list[float | None]:
    return [float(row[column]) if row.get(column) else None for column in columns]


def _result(row: dict[str, str]) -> str:
    if row["status"] != "ok":
        return "withheld"
    estimate, lower, upper = _numbers(row, "estimate", "lower", "upper")
    effect = format_effect(estimate, lower, upper, ratio=Scale(row["measure"], 1).is_ratio)
    if row["prior"] == "frequentist":
        return f"{effect:<30}{format_p(*_numbers(row, 'p_value'))}"
    return f"{effect:<30}P(benefit) {format_probability(*_numbers(row, 'p_benefit'))}"


def _main_results(effects: list[dict[str, str]], simulated: set[str]) -> list[str]:
    """For each primary analysis, each treatment against control on the model's measure, which comes first."""
    lines = []
    for (trial, outcome), group in groupby(effects, lambda row: (row["trial"], row["outcome"])):
        rows = [row for row in group if row["variant"] == "primary"]
        main = [row for row in rows if (row["versus"], row["measure"]) == (rows[0]["versus"], rows[0]["measure"])]
        level = next((f", {format_level(float(row['level']))} interval" for row in main if row["level"]), "")
        width = max(len(row["prior"]) for row in main)
        for arm, own in groupby(main, lambda row: row["arm"]):
            what = f"{Scale(main[0]['measure'], 1).name}, {arm} v {main[0]['versus']}{level}"
            lines += ["", f"{trial}{' (simulated)' * (trial in simulated)}, {outcome}: {what}"]
            lines += [f"  {row['prior']:<{width}}  {_result(row)}" for row in own]
    return lines


def _withheld(rows: list[dict[str, str]]) -> list[str]:
    reasons: dict[str, str] = {}
    for row in (row for row in rows if row["status"] == "withheld"):
        variant = "" if row["variant"] == "primary" else row["variant"]
        name = ", ".join(filter(None, (row["trial"], row["outcome"], variant, row.get("subgroup"), row["prior"])))
        reasons.setdefault(name, row["reason"])
    lines = [f"  {name} is withheld. {reason}" for name, reason in reasons.items()]
    return ["", "Withheld:", *lines] if lines else []


def closing_lines(root: Path, simulated: set[str]) -> str:
    tables = root / "results/tables"
    if not (tables / "effects.csv").exists():
        return ""
    effects = read_table(tables / "effects.csv")
    subgroups = read_table(tables / "subgroups.csv") if (tables / "subgroups.csv").exists() else []
    places = [f"{name + ':':<9}{path}" for name, path in _PLACES.items() if (root / path).exists()]
    return "\n".join([*_main_results(effects, simulated), "", *places, *_withheld(effects + subgroups)])
