"""One trial outcome, read the frequentist way and the Bayesian way."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from trialbayes.calculators.alternatives import t_log_density
from trialbayes.calculators.base import Calculator
from trialbayes.calculators.result import Number, Result, estimate_cells, p_value, probability
from trialbayes.core.errors import UserError, listing
from trialbayes.core.formatting import (
    MISSING,
    format_level,
    format_probability,
)
from trialbayes.core.labels import label_key
from trialbayes.core.row_text import (
    derived_note,
    prior_label,
    prior_notes,
    typed_text,
    with_decimals,
)
from trialbayes.core.scale import Scale
from trialbayes.core.settings import Label, OneOrMore
from trialbayes.core.tables import Row

_MOST_PRIORS = 4


class TwoApproaches(Calculator):
    type: Literal["two_approaches"] = "two_approaches"
    """The two approaches to one of the study's outcomes, side by side."""
    trial: Label
    """The name of the trial's file, without its ending."""
    outcome: Label
    """The outcome's name."""
    variant: Label = "primary"
    """The variant's name."""
    arm: Label | None = None
    """The arm to compare with control. Required where there are several."""
    priors: Annotated[OneOrMore[Label], Field(max_length=_MOST_PRIORS)] = []
    """Which of the outcome's priors to show. By default, its first three."""

    def _fill(self, result: Result, level: float, seed: int) -> None:
        raise UserError("`two_approaches` reads the results of a trial, so it runs only as part of a study.")

    def compare(self, analysis: dict[str, Any]) -> Result:
        """`analysis` is the outcome's own summary."""
        facts, result = analysis["facts"], Result(self.type)
        scale, (control, *treatments) = Scale(facts["measure"], facts["benefit"]), facts["arms"]
        chosen = [arm for arm in treatments if not self.arm or label_key(arm) == label_key(self.arm)]
        if len(chosen) != 1:
            raise UserError(f"Give `arm` as one of {listing(treatments)}.")
        of = {"arm": chosen[0], "versus": control, "measure": scale.measure}
        tables = with_decimals(analysis["tables"])
        effects = {row["prior"]: row for row in tables["effects"] if of.items() <= row.items()}
        names = ["frequentist", *(self.priors or facts["priors"][:3])]
        shown = {name: effects[name] for name in names if effects[name]["status"] == "ok"}
        result.withheld = tuple(f"{name}." for name in names if name not in shown)

        level = format_level(facts["level"])
        header = {"analysis": "Analysis", "effect": f"{scale.name.capitalize()} ({level} interval)"}
        header |= {"p_value": "P value", "benefit": "Probability of benefit"}
        rows = {name: _cells(row) | {"analysis": prior_label(tables, name)} for name, row in shown.items()}
        result.add_table("", f"{chosen[0]} against {control}, by each approach", header, rows)
        result.findings = [_reading(result, name, scale, level) for name in shown]
        result.findings += [f"'{name}' is withheld. {effects[name]['reason']}" for name in names if name not in shown]
        result.findings += [*derived_note(tables["effects"]), *prior_notes(tables)]

        result.plot = of | {"benefit": scale.benefit, "level": level, "rows": {n: r["effect"] for n, r in rows.items()}}
        result.plot |= _marked([row for row in tables["probabilities"] if of.items() <= row.items()], scale)
        # With separated data the P value does not come from this curve.
        if "frequentist" in shown and not facts["separated"]:
            result.plot["sampling"] = _under_the_null(shown["frequentist"], scale)
        return result


def _cells(row: Row) -> dict[str, Number | str]:
    errors = (row.get("mcse"), row.get("lower_mcse"), row.get("upper_mcse"))
    cells = dict[str, Number | str](p_value=MISSING, benefit=MISSING) | estimate_cells(row, errors)
    if row["prior"] == "frequentist":
        return cells | {"p_value": p_value(row["p_value"], row.get("p_derived"))}
    return cells | {"benefit": probability(row["p_benefit"], row["p_benefit_mcse"])}


def _reading(result: Result, name: str, scale: Scale, level: str) -> str:
    lower, upper = (result.text(f"{name}.{key}") for key in ("lower", "upper"))
    if name == "frequentist":
        return (
            f"The {level} confidence interval for the {scale.name} is {lower} to {upper}, with "
            f"{result.text('frequentist.p_value')}. Intervals made in this way hold the truth in {level} of trials. "
            "Whether this one does is not known, and the P value is a probability of data, not of no effect."
        )
    return (
        f"Under the prior '{name}', the {scale.name} lies between {lower} and {upper} with probability {level}, and "
        f"the probability of benefit is {result.text(f'{name}.benefit')}. These are statements about the effect "
        "itself, given this trial and that prior."
    )


def _marked(probabilities: list[Row], scale: Scale) -> dict[str, Any]:
    """By prior: the probability of an important benefit, and of doing better than the lowest threshold."""
    important, thresholds = {}, dict[str, Row]()
    for row in probabilities:
        if row["question"] == "important_benefit":
            important[row["prior"]] = format_probability(row["probability"])
        elif row["question"] == "above":
            side, chance = ("above", row["probability"]) if scale.benefit > 0 else ("below", 1 - row["probability"])
            words = f"Probability {side} {typed_text(scale.measure, row['from'])}: {format_probability(chance)}"
            thresholds.setdefault(row["prior"], {"at": row["from"], "words": words})
    return {"important": important, "thresholds": thresholds}


def _under_the_null(row: Row, scale: Scale) -> dict[str, Any]:
    estimate = abs(scale.to_link(row["estimate"]))
    x = np.union1d(row["se"] * np.linspace(-3.8, 3.8, 201), estimate * np.linspace(-1, 1, 51))
    tails = scale.from_link(np.array([-estimate, estimate]))
    return {"x": scale.from_link(x), "y": np.exp(t_log_density(x, 0, row["se"], row["df"])), "tails": tails}
