"""One published estimate or 2 × 2 table under the standard priors, with no study folder and no sampling."""

from typing import Any

from trialbayes.calculators.result import Number, Result, probability
from trialbayes.calculators.two_approaches import effect_cells
from trialbayes.core.errors import UserError
from trialbayes.core.formatting import MISSING, format_effect, format_level, format_number
from trialbayes.core.tables import Row
from trialbayes.evidence.findings import Belief, Findings
from trialbayes.evidence.frequentist import frequentist_tables
from trialbayes.evidence.likelihood import effect_likelihood
from trialbayes.evidence.marginals import Exact
from trialbayes.evidence.published import from_estimate
from trialbayes.evidence.questions import questions
from trialbayes.evidence.summary import effect_rows, probability_rows
from trialbayes.families.binary import Binary
from trialbayes.families.context import Survey, make_context
from trialbayes.families.estimate import Estimate
from trialbayes.priors.resolve import default_priors, resolve
from trialbayes.readers.settings_file import SettingsFile

_ARMS = ["control", "treatment"]
_QUESTIONS = {
    "benefit": "Any benefit",
    "important_benefit": "Important benefit",
    "no_important_difference": "No important difference",
    "important_harm": "Important harm",
    "harm": "Any harm",
}


def _from_table(outcome: Binary, level: float) -> Findings:
    """The pipeline's model and priors, with the posterior by quadrature in place of Stan."""
    # Near a risk of 1 that model's likelihood has a kink, which the quadrature misses and only Stan would reveal.
    if outcome.measure == "risk_ratio" and any(arm.n - arm.events < 5 for arm in (outcome.counts or {}).values()):
        raise UserError(
            "With fewer than 5 participants free of the event in an arm, a risk ratio needs sampling. Use the odds "
            "ratio here, or put the counts in a trial file."
        )
    data = outcome.totals(_ARMS)
    outcome.check_data(data)
    survey, scale = Survey.of(outcome.model(data)), outcome.scale
    rows = [row for row in frequentist_tables(outcome, [data], level)[0]["effects"] if row["measure"] == scale.measure]
    context, likelihood = make_context(outcome, outcome.control_risk(data), survey.precision), effect_likelihood(survey)
    findings = Findings(outcome, level, {"arms": _ARMS, "notes": []}, {"effects": rows}, likelihood, context, {})
    for name, written in (outcome.priors or {}).items():
        prior = resolve(written, context)
        if prior.is_flat and survey.separation.effects:
            belief = Belief(prior, reason="The data are separated, so a flat prior gives no posterior.")
        else:
            belief = Belief(prior, {findings.against_control(_ARMS[1]): likelihood[0].posterior(prior)})
        findings.beliefs[name] = belief
    return findings


def quick_analysis(**keys: Any) -> Result:
    """Takes the keys of an `estimate` outcome, or of a `binary` one with `counts` for `treatment` and `control`."""
    file = SettingsFile("", keys)
    outcome: Binary | Estimate
    if "counts" in keys:
        outcome = file.validate(Binary, {"type": "binary"} | keys)
    else:
        outcome = file.validate(Estimate, {"type": "estimate"} | keys)
    priors = outcome.priors or default_priors(outcome.scale.is_ratio, outcome.important is not None)
    outcome = outcome.model_copy(update={"priors": priors})
    if isinstance(outcome, Binary):
        return _present(_from_table(outcome, 0.95))
    return _present(from_estimate(outcome, _ARMS, outcome.level))


def _present(findings: Findings) -> Result:
    scale, result = findings.outcome.scale, Result("quick")
    result.tables = {"effects": list(effect_rows(findings)), "probabilities": list(probability_rows(findings))}
    effects = [row for row in result.tables["effects"] if row["measure"] == scale.measure]
    rows = {row["prior"]: _effect_row(findings, row) for row in effects if row["status"] == "ok"}
    header = {"analysis": "Analysis", "expected": "Prior median (95% range)", "effect": "Result", "p_value": "P value"}
    caption = f"{scale.name.capitalize()}, treatment against control, with {format_level(findings.level)} intervals"
    result.add_table("", caption, header, rows)

    answers: dict[str, dict[str, Number]] = {question: {} for question in _QUESTIONS}
    for row in (row for row in result.tables["probabilities"] if row["question"] in answers):
        answers[row["question"]][row["prior"]] = probability(row["probability"])
        result.numbers[f"{row['prior']}.{row['question']}"] = probability(row["probability"])
    lines = [[_QUESTIONS[key], *(n.text for n in each.values())] for key, each in answers.items() if each]
    caption = "Probabilities under each prior"
    result.display.append({"caption": caption, "header": ["", *answers["benefit"]], "rows": lines})

    result.findings.append(f"Benefit is any {scale.name} {scale.benefit_side}.")
    result.findings += [
        f"An effect from {format_number(question.low)} to {format_number(question.high)} is no important difference."
        for question in questions(findings.outcome)
        if question.name == "no_important_difference"
    ]
    if "Firth" in effects[0].get("method", ""):
        result.findings.append(f"The frequentist result is by {effects[0]['method']}.")
    result.findings += [f"'{row['prior']}' is withheld. {row['reason']}" for row in effects if row["status"] != "ok"]
    result.findings += findings.facts["notes"]
    return result


def _effect_row(findings: Findings, row: Row) -> dict[str, Number | str]:
    scale, belief, expected = findings.outcome.scale, findings.beliefs.get(row["prior"]), ""
    if belief and not belief.prior.is_flat:
        prior = Exact(belief.prior).summary(0.95, scale.from_link)
        expected = format_effect(prior["estimate"], prior["lower"], prior["upper"], ratio=scale.is_ratio)
    return effect_cells(row, scale) | {"expected": expected or MISSING}
