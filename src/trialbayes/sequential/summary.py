"""A design's results as tables, sentences and numbers for a manuscript."""

from collections.abc import Iterator
from typing import Any

from trialbayes.core.formatting import format_level, format_number, format_probability
from trialbayes.core.tables import Row, Tables
from trialbayes.sequential.blueprint import Blueprint
from trialbayes.sequential.description import design_in_words
from trialbayes.sequential.wording import (
    MEANINGS,
    METHOD_NAMES,
    levels,
    number,
    shown,
    table,
    unit_of_looks,
    whole,
    with_error,
)

_ERRORS = "Monte Carlo standard errors are in brackets, in percentage points for a probability."


def summarise(name: str, blueprint: Blueprint, tables: Tables) -> dict[str, Any]:
    design = blueprint.design
    return {
        "design": name,
        "title": design.title or name,
        "note": design.note,
        "measure": design.scale.measure,
        "benefit": design.scale.benefit,
        "margin": design.margin,
        "arms": design.arms,
        "unit": _unit(blueprint),
        "tables": {title: [{"design": name} | row for row in rows] for title, rows in tables.items()},
        "findings": [*design_in_words(blueprint), *_scenarios(blueprint, tables), *_searches(blueprint, tables)],
        "numbers": dict(_numbers(tables)),
        "display": list(_display(blueprint, tables)),
    }


def _unit(blueprint: Blueprint) -> str:
    return unit_of_looks(blueprint.design.type == "survival")


def _success(row: Row, meaning: str) -> str:
    return (
        f"{MEANINGS[meaning]} is {shown(row, 'p_success')}, with about {shown(row, 'mean_n')} participants on average"
    )


def _scenarios(blueprint: Blueprint, tables: Tables) -> Iterator[str]:
    design = blueprint.design
    calibrated = {row["scenario"]: row for row in tables["design_comparison"] if row["method"] == "calibrated"}
    if design.arms[2:]:
        yield "A trial counts as a success if any of its treatments succeeds."
    for row in tables["operating"]:
        is_null = row["meaning"] == "type_1_error"
        what = ("family-wise " if design.arms[2:] else "") + "one-sided " if is_null else ""
        opening = "With the thresholds as planned, in" if calibrated else "In"
        text = f"{opening} the scenario '{row['scenario']}' the {what}{_success(row, row['meaning'])}."
        if is_null and row["p_success"] - 3 * row["p_success_mcse"] > design.type_1_error:
            text += f" That is above {format_level(design.type_1_error)}."
        if not is_null and row["p_false_success"]:
            text += f" A treatment is wrongly declared a success in {shown(row, 'p_false_success')} of trials."
        if row.get("p_reversed"):
            text += f" In {shown(row, 'p_reversed')} of trials the outcomes still awaited undo a success."
        if calibrated:
            text += f" With the calibrated thresholds the {_success(calibrated[row['scenario']], row['meaning'])}."
        yield text
        most = max(look["p_withheld"] for look in tables["operating_looks"] if look["scenario"] == row["scenario"])
        if most >= 0.001:
            yield (
                f"In up to {format_probability(most)} of those trials a look has no "
                "proper posterior, because of an empty cell, and so decides nothing."
            )


def _thresholds(row: Row) -> list[float]:
    return [float(part) for part in row["thresholds"].split()]


def _confirmed(row: Row, name: str) -> str:
    return with_error(row, name, "Monte Carlo error ")


def _searches(blueprint: Blueprint, tables: Tables) -> Iterator[str]:
    for row in tables.get("design_calibration", []):
        has_others = row["binding"] and len(blueprint.rules.thresholds) > 1
        yield (
            f"For a type I error of {format_level(row['wanted_error'])}, success needs a probability above "
            f"{levels(_thresholds(row))}. On fresh random numbers that gave {_confirmed(row, 'type_1_error')}."
            + " This holds only if the other stopping rules are obeyed."
            * has_others
        )
    for row in tables.get("design_sample_size", []):
        goal = f"{format_level(row['wanted_power'])} probability of success in '{row['scenario']}'"
        size = f"{whole(row['size'])} {_unit(blueprint)}"
        size += f" among {whole(row['max_n'])} participants" * (blueprint.design.type == "survival")
        opening = {
            "found": f"The {goal} needs a last look at {size}",
            "smallest": f"The {goal} is exceeded even at {size}, the smallest that these looks allow",
            "not_reached": f"The {goal} was not reached by {size}, where the search ends",
        }[row["status"]]
        error = f", and a type I error of {_confirmed(row, 'type_1_error')}" if "type_1_error" in row else ""
        yield (
            f"{opening}, with success above {levels(_thresholds(row))}. "
            f"On fresh random numbers that gave {_confirmed(row, 'p_success')}{error}."
        )


def _numbers(tables: Tables) -> Iterator[tuple[str, dict[str, Any]]]:
    def simulated(prefix: str, row: Row, *names: str) -> Iterator[tuple[str, dict[str, Any]]]:
        yield from ((f"{prefix}.{n}", number(row[n], shown(row, n))) for n in names if row.get(n) is not None)

    for row in tables["operating"]:
        yield from simulated(row["scenario"], row, "p_success", "p_false_success", "p_early", "mean_n", "mean_duration")
    for row in tables["design_comparison"]:
        if row["method"] != "bayesian":
            yield from simulated(f"{row['scenario']}.{row['method']}", row, "p_success", "mean_n")
    for row in tables.get("design_calibration", []):
        yield "calibration.threshold", number(row["threshold"], format_level(row["threshold"]))
        yield from simulated("calibration", row, "type_1_error")
    for row in tables.get("design_sample_size", []):
        if row["status"] != "not_reached":
            yield from ((f"sample_size.{name}", number(row[name], whole(row[name]))) for name in ("size", "max_n"))
            yield from simulated("sample_size", row, "p_success", "mean_n", "type_1_error")


def _display(blueprint: Blueprint, tables: Tables) -> Iterator[dict[str, Any]]:
    scale = blueprint.design.scale
    columns = {"p_success": "Success", "p_harm": "Harm", "p_equivalence": "Equivalence", "p_futility": "Futility"}
    columns = {k: v for k, v in columns.items() if k == "p_success" or any(row[k] for row in tables["operating"])}
    columns |= {"p_early": "Stops early", "mean_n": "Mean size"}
    yield table(
        f"Operating characteristics with the thresholds as planned, by simulation. {_ERRORS}",
        ["Scenario", "Success is", *columns.values(), "Size, 10% to 90%"],
        [
            [
                *(row["scenario"], MEANINGS[row["meaning"]]),
                *(with_error(row, name) for name in columns),
                f"{whole(row['n_10'])} to {whole(row['n_90'])}",
            ]
            for row in tables["operating"]
        ],
    )
    yield table(
        f"Each treatment's final estimate, by simulation: the bias of the posterior median of the "
        f"{'log ' * scale.is_ratio}{scale.name}, and the coverage of its "
        f"{format_level(tables['operating_arms'][0]['level'])} interval. {_ERRORS}",
        ["Scenario", "Arm", f"True {scale.name}", "Success", "Bias", "Coverage"],
        [
            [
                *(row["scenario"], row["arm"]),
                "drawn" if row["true_effect"] is None else format_number(row["true_effect"]),
                *(with_error(row, name) for name in ("p_success", "bias", "coverage")),
            ]
            for row in tables["operating_arms"]
        ],
    )
    if len(tables["design_comparison"]) > len(tables["operating"]):
        yield table(
            "Other designs of the same largest size, by simulation. The frequentist ones aim at a one-sided type I "
            f"error of {format_level(blueprint.design.type_1_error)}, and never stop for futility. {_ERRORS}",
            ["Scenario", "Design", "Success", "Mean size"],
            [
                [row["scenario"], METHOD_NAMES[row["method"]], with_error(row, "p_success"), with_error(row, "mean_n")]
                for row in tables["design_comparison"]
            ],
        )
