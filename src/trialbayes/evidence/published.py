"""The findings of a published estimate, which need no sampling."""

from typing import Any

import numpy as np

from trialbayes.core.risks import link_effect, treated_risk
from trialbayes.evidence.findings import Belief, Contrast, Findings
from trialbayes.evidence.frequentist import Term
from trialbayes.evidence.likelihood import normal_likelihood
from trialbayes.evidence.marginals import Exact, Marginal
from trialbayes.families.context import prior_context
from trialbayes.families.estimate import Estimate
from trialbayes.priors.mixture import Mixture
from trialbayes.priors.resolve import resolve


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
        "p_derived": True,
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
