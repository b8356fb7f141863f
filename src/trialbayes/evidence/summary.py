"""The rows that one analysis adds to the result tables."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from trialbayes.core.tables import Row, Tables
from trialbayes.evidence.clinical import absolute_effects, numbers_needed, usual_control_risks
from trialbayes.evidence.findings import Belief, Findings
from trialbayes.evidence.marginals import Marginal
from trialbayes.evidence.questions import questions
from trialbayes.evidence.sensitivity import sensitivity_tables
from trialbayes.families.outcome import Outcome
from trialbayes.priors.risks import risk_prior_words


def against_margin(outcome: Outcome, measure: str, posterior: Marginal | None) -> Row:
    scale, margin = outcome.scale.on(measure), outcome.margin_on(measure)
    if margin is None:
        return {}
    if not posterior:
        return {"margin": margin}
    probability, mcse = posterior.beyond(scale.to_link(margin), scale.benefit)
    return {"margin": margin, "p_non_inferior": probability, "p_non_inferior_mcse": mcse}


def effect_rows(findings: Findings, table: str = "effects") -> Iterator[Row]:
    """Each row of this frequentist table, followed by every prior's."""
    outcome = findings.outcome
    for frequentist in findings.frequentist.get(table, []):
        labels = {key: frequentist[key] for key in ("arm", "versus", "measure", "n")}
        arm, versus, measure, _ = labels.values()
        timing = outcome.timing(measure)
        yield frequentist | against_margin(outcome, measure, None) | timing
        for name, belief in findings.beliefs.items():
            posterior = belief.effects.get((arm, versus, measure))
            row = labels | {"prior": name} | against_margin(outcome, measure, posterior) | timing
            if posterior:
                yield row | {"status": "ok"} | posterior.effect(outcome.scale.on(measure), findings.level)
            else:
                yield row | {"status": "withheld", "reason": belief.reason}


def probability_rows(findings: Findings) -> Iterator[Row]:
    asked = list(questions(findings.outcome))
    for name, belief in findings.beliefs.items():
        for (arm, versus, measure), posterior in belief.effects.items():
            labels = {"arm": arm, "versus": versus, "measure": measure, "prior": name}
            yield from (labels | question.answer(posterior) for question in asked if question.scale.measure == measure)


def _from_draws(findings: Findings, belief: Belief) -> Iterator[tuple[str, Row]]:
    """Rows for each arm, each visit, the groups and the best arm."""
    draws, arms, level, scale = belief.draws, findings.arms, findings.level, findings.outcome.scale
    if not draws:
        return
    for quantity, (dimensions, values) in draws.variables.items():
        if dimensions[:1] == ("arm",):
            for index, category in enumerate(draws.labels["level"] if dimensions[1:] else [""]):
                for arm, name in enumerate(arms):
                    own = values[:, :, arm, index] if category else values[:, :, arm]
                    # A level that nobody has is outside the model, and an interval of no width would mislead.
                    numbers = findings.sampled(own).summary(level) if own.any() else {"estimate": 0.0}
                    yield "arms", {"arm": name, "quantity": quantity, "category": category} | numbers
        elif not dimensions:
            labels = {"grouping": findings.facts["grouping"], "quantity": quantity}
            yield "groups", labels | findings.sampled(values).summary(level)
    for index, visit in enumerate(draws.labels.get("visit", [])):
        for arm, name in enumerate(arms[1:]):
            numbers = findings.sampled(draws["visit_effect"][:, :, arm, index]).effect(scale, level)
            yield "visits", {"arm": name, "versus": arms[0], "measure": scale.measure, "visit": visit} | numbers
    best = (scale.benefit * np.insert(draws["effect"], 0, 0, axis=-1)).argmax(axis=-1)
    for arm, name in enumerate(arms if len(arms) > 2 else []):
        probability, mcse = findings.sampled(best).between(arm - 0.5, arm + 0.5)
        yield "best_arm", {"arm": name, "probability": probability, "mcse": mcse}


def _risks_around(findings: Findings) -> list[float]:
    own = (row["estimate"] for row in findings.frequentist.get("arms", []) if row["quantity"] == "risk")
    return usual_control_risks(next(own, findings.facts.get("control_risk")))


def summarise(findings: Findings, names: dict[str, str]) -> dict[str, Any]:
    """`names` are the trial, the outcome and the variant, which lead every row."""
    outcome, effects = findings.outcome, list(effect_rows(findings))
    tables: Tables = {name: list(rows) for name, rows in findings.frequentist.items() if name != "marginal"}
    tables |= {"effects": effects, "probabilities": list(probability_rows(findings)), "diagnostics": []}
    for name, belief in findings.beliefs.items():
        tables["diagnostics"] += [{"prior": name} | row for row in belief.diagnostics]
        for table, row in _from_draws(findings, belief):
            tables.setdefault(table, []).append({"prior": name} | row)
    tables |= sensitivity_tables(findings)
    marginal = outcome.marginal_measure(findings.facts.get("adjusted", False))
    tables["numbers_needed"] = list(numbers_needed(effects, outcome.scale))
    ratios, risks = [*effects, *effect_rows(findings, "marginal")], outcome.control_risks or _risks_around(findings)
    tables["absolute_effects"] = list(absolute_effects(ratios, outcome.scale, marginal, risks))
    facts: dict[str, Any] = findings.facts | {
        "measure": outcome.scale.measure,
        "lead_measure": outcome.lead_scale.measure,
        "benefit": outcome.scale.benefit,
        "level": findings.level,
    }
    facts |= {
        "priors": list(findings.beliefs),
        "outweighing": list(dict.fromkeys(row["prior"] for row in tables["priors"] if row.get("outweighs"))),
        "withheld": {n: b.reason for n, b in findings.beliefs.items() if b.reason},
    }
    if any(belief.prior.absolute for belief in findings.beliefs.values()):
        facts["notes"] = [*facts["notes"], *risk_prior_words(np.array(facts["risk_shapes"]), findings.arms)]
    if findings.facts["separated"]:
        facts["notes"] = [
            *facts["notes"],
            f"The data are separated: by themselves they put no limit on the size of the {outcome.scale.name}.",
        ]
    return {"names": names, "facts": facts, "tables": {t: [names | row for row in rows] for t, rows in tables.items()}}
