"""Everything fitted for one analysis, in one form whether it came from Stan or from a closed form."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from trialbayes.core.draws import SavedDraws
from trialbayes.core.files import read_json
from trialbayes.core.risks import QUANTITY_OF, link_effect, treated_risk
from trialbayes.core.tables import Row, Tables
from trialbayes.evidence.frequentist import Term, pairs
from trialbayes.evidence.likelihood import ArmLikelihood, normal_likelihood
from trialbayes.evidence.marginals import Exact, Marginal, Sampled
from trialbayes.families.context import make_context, prior_context
from trialbayes.families.estimate import Estimate
from trialbayes.families.outcome import Outcome
from trialbayes.priors.mixture import Mixture
from trialbayes.priors.resolve import Context, resolve

Contrast = tuple[str, str, str]  # arm, versus, measure


@dataclass(frozen=True)
class Belief:
    """One prior and what follows from it. Withheld where there is a `reason`."""

    prior: Mixture
    effects: dict[Contrast, Marginal] = field(default_factory=dict)
    draws: SavedDraws | None = None
    diagnostics: list[Row] = field(default_factory=list)
    reason: str = ""


@dataclass(frozen=True)
class Findings:
    outcome: Outcome
    level: float
    facts: dict[str, Any]
    frequentist: Tables
    likelihood: list[ArmLikelihood]  # one for each treatment arm, or none
    context: Context
    beliefs: dict[str, Belief]  # the primary one first

    @property
    def arms(self) -> list[str]:
        return self.facts["arms"]

    @property
    def contrasts(self) -> list[Contrast]:
        return [(row["arm"], row["versus"], row["measure"]) for row in self.frequentist["effects"]]

    def against_control(self, arm: str) -> Contrast:
        return arm, self.arms[0], self.outcome.scale.measure

    def sampled(self, values: Any) -> Sampled:
        return Sampled(values, self.facts["imputations"] or 1)


def _risk_difference(measure: str, control: float, posterior: Mixture) -> Exact:
    def inverse(difference: Any) -> Any:
        return link_effect(measure, np.clip(control + difference, 0, np.inf if measure == "risk_ratio" else 1), control)

    return Exact(posterior, lambda effect: treated_risk(measure, effect, control) - control, inverse)


def from_estimate(outcome: Estimate, arms: list[str], level: float) -> Findings:
    """Closed form throughout. `arms` are the control and the treatment."""
    (estimate, se), scale, context = outcome.normal(), outcome.scale, prior_context(outcome, None)

    def effects(posterior: Mixture) -> dict[Contrast, Marginal]:
        found: dict[Contrast, Marginal] = {(arms[1], arms[0], scale.measure): Exact(posterior)}
        if outcome.control_risk:
            found[arms[1], arms[0], "risk_difference"] = _risk_difference(
                scale.measure, outcome.control_risk, posterior
            )
        return found

    labels = {"arm": arms[1], "versus": arms[0], "prior": "frequentist", "n": outcome.n, "status": "ok"}
    row = Term("effects", labels, estimate, se**2, np.inf, scale.from_link).row(level)
    row |= {
        "measure": scale.measure,
        "estimate": outcome.estimate,
        "method": "as published; P derived from the interval",
    }
    if level == outcome.level:
        row |= {"lower": outcome.interval[0], "upper": outcome.interval[1]}
    rows = [row]
    if risk := outcome.control_risk:
        restated = {
            k: treated_risk(scale.measure, scale.to_link(row[k]), risk) - risk for k in ("estimate", "lower", "upper")
        }
        rows.append(
            row | restated | {"measure": "risk_difference", "se": None, "method": "restated at the control risk"}
        )
    priors = {name: resolve(prior, context) for name, prior in (outcome.priors or {}).items()}
    beliefs = {name: Belief(prior, effects(prior.update(estimate, se))) for name, prior in priors.items()}
    facts: dict[str, Any] = {"arms": arms, "n": outcome.n}
    facts |= {"model": "normal likelihood from the published estimate and its interval"}
    facts |= {"adjusted_for": [], "grouping": "", "n_groups": 0, "nuisance_priors": [], "separated": False}
    facts |= {"imputations": 0, "control_risk": outcome.control_risk, "cmdstan": None, "notes": outcome.notes()}
    likelihood = normal_likelihood(np.array([estimate]), np.array([[se**2]]))
    return Findings(outcome, level, facts, {"effects": rows}, likelihood, context, beliefs)


def _sampled_effects(findings: Findings, draws: SavedDraws) -> dict[Contrast, Marginal]:
    arms, effects = findings.arms, np.insert(draws["effect"], 0, 0, axis=-1)
    found: dict[Contrast, Marginal] = {}
    for arm, versus in pairs(arms):
        found[arms[arm], arms[versus], findings.outcome.scale.measure] = findings.sampled(
            effects[..., arm] - effects[..., versus]
        )
        for measure in findings.outcome.derived_measures(findings.facts["adjusted"]):
            values = draws[QUANTITY_OF[measure]]
            found[arms[arm], arms[versus], measure] = findings.sampled(
                link_effect(measure, values[..., arm], values[..., versus])
            )
    return found


def from_fits(outcome: Outcome, level: float, frequentist: Path, fits: Path, draws: Path) -> Findings:
    classical, sampled = read_json(frequentist), read_json(fits)
    facts = classical["facts"] | {"cmdstan": sampled["cmdstan"], "notes": []}
    context = make_context(outcome, facts["control_risk"], sampled["precision"])
    likelihood = [ArmLikelihood.load(arm) for arm in classical["likelihood"]]
    findings = Findings(outcome, level, facts, classical["tables"], likelihood, context, {})
    for name, fit in sampled["fits"].items():
        prior = Mixture(**{part: tuple(values) for part, values in fit["prior"].items()})
        saved = SavedDraws.load(draws / fit["file"]) if fit["file"] else None
        effects = _sampled_effects(findings, saved) if saved else {}
        findings.beliefs[name] = Belief(prior, effects, saved, fit["diagnostics"], fit["reason"])
    return findings


def load_findings(outcome: Outcome, settings: dict[str, Any], inputs: dict[str, Path]) -> Findings:
    """From the settings and inputs of a job that follows the fits."""
    if isinstance(outcome, Estimate):
        return from_estimate(outcome, settings["arms"], settings["level"])
    return from_fits(outcome, settings["level"], inputs["frequentist"], inputs["fits"], inputs["draws"])
