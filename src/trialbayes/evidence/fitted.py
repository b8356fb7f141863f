"""The findings of an analysis, from what its jobs saved."""

from pathlib import Path
from typing import Any

import numpy as np

from trialbayes.core.draws import SavedDraws
from trialbayes.core.files import read_json
from trialbayes.core.risks import QUANTITY_OF, link_effect
from trialbayes.evidence.findings import Belief, Contrast, Findings
from trialbayes.evidence.frequentist import pairs, reported_measures
from trialbayes.evidence.likelihood import ArmLikelihood
from trialbayes.evidence.marginals import Marginal
from trialbayes.evidence.published import from_estimate
from trialbayes.families.context import make_context
from trialbayes.families.estimate import Estimate
from trialbayes.families.outcome import Outcome
from trialbayes.priors.mixture import Mixture


def _sampled_effects(findings: Findings, draws: SavedDraws) -> dict[Contrast, Marginal]:
    arms, effects = findings.arms, np.insert(draws["effect"], 0, 0, axis=-1)
    outcome, adjusted = findings.outcome, findings.facts["adjusted"]
    derived, marginal = list(outcome.derived_measures(adjusted)), outcome.marginal_measure(adjusted)
    if marginal and marginal not in reported_measures(outcome, adjusted):
        derived.append(marginal)
    found: dict[Contrast, Marginal] = {}
    for arm, versus in pairs(arms):
        found[arms[arm], arms[versus], findings.outcome.scale.measure] = findings.sampled(
            effects[..., arm] - effects[..., versus]
        )
        for measure in derived:
            values = draws[QUANTITY_OF[measure]]
            found[arms[arm], arms[versus], measure] = findings.sampled(
                link_effect(measure, values[..., arm], values[..., versus])
            )
    return found


def from_fits(outcome: Outcome, level: float, frequentist: Path, fits: Path, draws: Path) -> Findings:
    classical, sampled = read_json(frequentist), read_json(fits)
    facts = classical["facts"] | {"cmdstan": sampled["cmdstan"], "notes": []}
    context = make_context(outcome, sampled["precision"])
    likelihood, of_risks = (list(map(ArmLikelihood.load, classical[key])) for key in ("likelihood", "risk_likelihood"))
    findings = Findings(outcome, level, facts, classical["tables"], likelihood, context, {}, of_risks)
    for name, fit in sampled["fits"].items():
        prior = Mixture.load(fit["prior"])
        saved = SavedDraws.load(draws / fit["file"]) if fit["file"] else None
        effects = _sampled_effects(findings, saved) if saved else {}
        findings.beliefs[name] = Belief(prior, effects, saved, fit["diagnostics"], fit["reason"])
    return findings


def load_findings(outcome: Outcome, settings: dict[str, Any], inputs: dict[str, Path]) -> Findings:
    """From the settings and inputs of a job that follows the fits."""
    if isinstance(outcome, Estimate):
        return from_estimate(outcome, settings["arms"], settings["level"])
    return from_fits(outcome, settings["level"], inputs["frequentist"], inputs["fits"], inputs["draws"])
