"""A quick analysis as named numbers, tables and sentences."""

from collections.abc import Iterator

from trialbayes.calculators.result import Number, Result, estimate_cells, probability
from trialbayes.core.formatting import (
    MISSING,
    format_level,
)
from trialbayes.core.measure_text import mixes_measures
from trialbayes.core.row_text import derived_note, effect_parts, effect_text, p_text, typed_text, with_decimals
from trialbayes.core.scale import MEASURE_NAMES, Scale
from trialbayes.core.tables import Row
from trialbayes.evidence.findings import Findings
from trialbayes.evidence.marginals import Exact
from trialbayes.evidence.questions import questions
from trialbayes.evidence.summary import summarise

_QUESTIONS = {
    "non_inferior": "Non-inferior",
    "equivalent": "Equivalent",
    "benefit": "Any benefit",
    "important_benefit": "Important benefit",
    "no_important_difference": "No important difference",
    "important_harm": "Important harm",
    "harm": "Any harm",
}


def _expected(findings: Findings, name: str, scale: Scale) -> str:
    belief = findings.beliefs.get(name)
    if not belief or belief.prior.is_flat or findings.context_of(belief.prior).scale != scale:
        return MISSING
    return effect_text(Exact(belief.prior).summary(0.95, scale.from_link) | {"measure": scale.measure})


def _cells(row: Row) -> dict[str, Number | str]:
    cells = estimate_cells(row)
    for column in ("p_value", "non_inferiority_p"):
        tested = row.get(column) is not None
        cells[column] = Number(row[column], p_text(row, column), kind="probability") if tested else MISSING
    return cells


def _add_effects(result: Result, findings: Findings, scale: Scale) -> None:
    """The numbers of the model's own measure are named by the prior alone."""
    effects = with_decimals(result.tables)["effects"]
    rows = [row for row in effects if row["measure"] == scale.measure and row["status"] == "ok"]
    suffix = "" if scale == findings.outcome.scale else f".{scale.measure}"
    cells = {
        row["prior"] + suffix: {"analysis": row["prior"], "expected": _expected(findings, row["prior"], scale)}
        | _cells(row)
        for row in rows
    }
    header = {"analysis": "Analysis", "expected": "Prior median (95% range)", "effect": "Result"}
    if any("non_inferiority_p" in row for row in rows):
        header["non_inferiority_p"] = "One-sided P for non-inferiority"
    header["p_value"] = "P value"
    caption = f"{scale.name.capitalize()}, treatment against control, with {format_level(findings.level)} intervals"
    result.add_table("", caption, header, cells)


def _question(row: Row, findings: Findings) -> tuple[str, str]:
    """Its name among the numbers, and its words."""
    if row["question"] in _QUESTIONS:
        return row["question"], _QUESTIONS[row["question"]]
    scale = findings.outcome.scale.on(row["measure"])
    prefix = "" if scale == findings.outcome.scale else f"{scale.measure}."
    side, ends = "between", [row["from"], row["to"]]
    if None in ends:
        side, ends = ("below", ends[1:]) if row["from"] is None else ("above", ends[:1])
    words = f"{scale.name.capitalize()} {side} {' and '.join(typed_text(scale.measure, end) for end in ends)}"
    return f"{prefix}{side}_{'_'.join(f'{end:g}' for end in ends)}", words


def _add_probabilities(result: Result, findings: Findings) -> None:
    answers: dict[str, dict[str, str]] = {}
    order, is_mixed = {question: place for place, question in enumerate(_QUESTIONS)}, mixes_measures(result.tables)
    for row in sorted(result.tables["probabilities"], key=lambda row: order.get(row["question"], len(order))):
        name, words = _question(row, findings)
        if is_mixed and row["question"] in _QUESTIONS:
            words += f" ({MEASURE_NAMES[row['measure']]})"
        result.numbers[f"{row['prior']}.{name}"] = probability(row["probability"])
        answers.setdefault(words, {})[row["prior"]] = probability(row["probability"]).text
    lines = [[words, *each.values()] for words, each in answers.items()]
    header = ["", *next(iter(answers.values()), {})]
    result.display.append({"caption": "Probabilities under each prior", "header": header, "rows": lines})


def _sentences(result: Result, findings: Findings, facts: Row) -> Iterator[str]:
    outcome, effects = findings.outcome, result.tables["effects"]
    if outcome.margin is not None:
        scale, margin = outcome.on_scale(outcome.margin)
        yield f"Non-inferiority is any {scale.name} {scale.better} {typed_text(scale.measure, margin)}."
    yield f"Benefit is any {outcome.scale.name} {outcome.scale.benefit_side}."
    for question in (question for question in questions(outcome) if question.name == "no_important_difference"):
        ends = {"measure": question.scale.measure, "estimate": question.scale.null}
        _, low, high = effect_parts(ends | {"lower": question.low, "upper": question.high})
        yield f"Any {question.scale.name} from {low} to {high} is no important difference."
    if findings.facts["separated"] and "method" in effects[0]:
        yield f"The frequentist {outcome.scale.name} is by {effects[0]['method']}."
    withheld = {
        row["prior"]: row["reason"] for row in effects if row["measure"] == outcome.scale.measure and "reason" in row
    }
    yield from (f"'{name}' is withheld. {reason}" for name, reason in withheld.items())
    if outweighing := facts["outweighing"]:
        names = ", ".join(f"'{name}'" for name in outweighing)
        yield f"These priors hold more information than the trial, so they say little of it: {names}."
    yield from (*derived_note(effects), *facts["notes"])


def present(findings: Findings) -> Result:
    """Its `tables` are those that the workflow would make of the same outcome."""
    outcome, summary = findings.outcome, summarise(findings, {})
    result = Result("quick", tables=summary["tables"])
    asked = [question.scale for question in questions(outcome)]
    restated = [outcome.scale.on("risk_difference")] * outcome.has_risks
    for scale in dict.fromkeys([outcome.lead_scale, *asked, *restated]):
        _add_effects(result, findings, scale)
    _add_probabilities(result, findings)
    result.findings += _sentences(result, findings, summary["facts"])
    return result
