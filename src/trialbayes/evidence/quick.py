"""One published estimate or 2 × 2 table under the standard priors, with no study folder and no Stan."""

from typing import Any

import numpy as np

from trialbayes.calculators.result import Result
from trialbayes.core.errors import UserError, listing
from trialbayes.evidence.findings import Belief, Contrast, Findings
from trialbayes.evidence.frequentist import frequentist_analysis
from trialbayes.evidence.likelihood import effect_likelihood
from trialbayes.evidence.marginals import Marginal
from trialbayes.evidence.published import from_estimate
from trialbayes.evidence.quick_display import present
from trialbayes.evidence.risk_likelihood import risk_likelihood
from trialbayes.evidence.unsampled import Unsampled
from trialbayes.families.binary import Binary
from trialbayes.families.context import IMPROPER, Survey, make_context, prior_context
from trialbayes.families.estimate import Estimate
from trialbayes.priors.mixture import Mixture
from trialbayes.priors.resolve import default_priors, expand, resolve
from trialbayes.readers.settings_file import SettingsFile
from trialbayes.study.analyses import look_up_priors

_ARMS = ["control", "treatment"]
_POINTS = 60_000
_NEED_A_STUDY = ("title", "note", "claims", "replay", "imputation", "missing_covariates", "no_event")


def _belief(outcome: Binary, survey: Survey, prior: Mixture) -> Belief:
    if prior.is_improper and survey.separation.effects:
        return Belief(prior, reason=IMPROPER)
    # With two parameters the points are a lattice, so the seed moves only the fourth digit.
    unsampled = Unsampled(survey.model, prior, np.random.default_rng(1), _POINTS)
    effects: dict[Contrast, Marginal] = {(_ARMS[1], _ARMS[0], outcome.measure): unsampled.effect(1)}
    for measure in outcome.derived_measures(adjusted=False):
        if posterior := unsampled.derived(1, measure):
            effects[_ARMS[1], _ARMS[0], measure] = posterior
    return Belief(prior, effects)


def table_findings(outcome: Binary, level: float) -> Findings:
    """The pipeline's model and priors for the counts of `control` and `treatment`, by numerical integration."""
    if sorted(outcome.typed_arms) != _ARMS:
        raise UserError(f"`counts` names {listing(outcome.typed_arms)}. Call the arms `treatment` and `control` here.")
    data = outcome.totals(_ARMS)
    survey, frequentist = Survey.of(outcome.model(data)), frequentist_analysis(outcome, [data], level)
    context = make_context(outcome, survey.precision)
    beliefs = {
        name: _belief(outcome, survey, resolve(prior, context)) for name, prior in (outcome.priors or {}).items()
    }
    facts = {"arms": _ARMS, "notes": [], "separated": survey.separation.effects, "imputations": 0}
    facts["risk_shapes"] = survey.model.risk_shapes
    of_risks = risk_likelihood(frequentist.absolute["risk", ""], outcome) if frequentist.absolute else []
    return Findings(outcome, level, facts, frequentist.tables, effect_likelihood(survey), context, beliefs, of_risks)


def quick_analysis(**keys: Any) -> Result:
    """Takes the keys of an `estimate` outcome, or of a `binary` one with `counts` for `treatment` and `control`."""
    if refused := [key for key in _NEED_A_STUDY if key in keys]:
        raise UserError(f"`{refused[0]}` has no effect here. Remove it, or put the outcome in a trial file.")
    kind = "binary" if "counts" in keys else "estimate"
    if keys.get("type", kind) != kind:
        raise UserError(
            "This takes a binary outcome's `counts`, or a published `estimate`. Put other types in a trial file."
        )
    file, keys = SettingsFile("", keys), keys | {"type": kind, "priors": look_up_priors(keys.get("priors"), {})}
    outcome = file.validate(Binary, keys) if kind == "binary" else file.validate(Estimate, keys)
    priors = expand(outcome.priors or default_priors(prior_context(outcome, None)))
    outcome = outcome.model_copy(update={"priors": priors})
    if isinstance(outcome, Binary):
        return present(table_findings(outcome, 0.95))
    return present(from_estimate(outcome, _ARMS, outcome.level))
