"""What the product says of one trial: its own frequentist rows, and its default primary posterior."""

import traceback
from collections.abc import Callable
from functools import cache

import numpy as np
from trials import stan_program

from error_map.scenario import VISITS
from trialbayes.core.errors import UserError
from trialbayes.core.risks import QUANTITY_OF, link_effect
from trialbayes.core.tables import Row
from trialbayes.evidence.frequentist import frequentist_analysis
from trialbayes.evidence.marginals import Marginal, OnGrid, Sampled
from trialbayes.evidence.unsampled import Unsampled
from trialbayes.families.context import Survey, make_context
from trialbayes.families.dataset import Dataset
from trialbayes.families.outcome import Modelled
from trialbayes.priors.mixture import Mixture
from trialbayes.priors.resolve import default_priors, resolve
from trialbayes.sampling.diagnostics import Gate
from trialbayes.sampling.posterior import sample_posteriors

LEVEL = 0.95
Effect = tuple[int, str]  # an arm, which is compared with control, and a measure
FIRST_VISIT = f"mean_difference, {VISITS[0]} visit"

_LEAST_EFFECTIVE = 100
_MOST_DRAWS = 3000  # beyond which Stan is the cheaper
_program = cache(stan_program)


def attempt(analysis: Callable[..., dict], *arguments: object) -> dict | None:
    """Nothing where the product refuses the data, and None where it crashes, so that the map goes on and says so."""
    try:
        return analysis(*arguments)
    except UserError:
        return {}
    except Exception:
        traceback.print_exc()
        return None


def frequentist_rows(outcome: Modelled, sets: list[Dataset]) -> dict[Effect, Row]:
    """Those that are not withheld."""
    tables, arms = frequentist_analysis(outcome, sets, LEVEL).tables, sets[0].arms
    visits = [row | {"measure": FIRST_VISIT} for row in tables.get("visits", []) if row["visit"] == VISITS[0]]
    return {
        (arms.index(row["arm"]), row["measure"]): row
        for row in (*tables["effects"], *tables.get("marginal", []), *visits)
        if row["versus"] == arms[0] and row["status"] == "ok"
    }


def primary_prior(outcome: Modelled, observed: Survey) -> Mixture:
    context = make_context(outcome, observed.precision)
    return resolve(next(iter(default_priors(context).values())), context)


def _by_weights(outcome: Modelled, found: Unsampled, arm: int, measure: str) -> Marginal | None:
    if measure == FIRST_VISIT:
        effects = found.model.visit_effects(found.draws.parameters)[VISITS[0]]
        return OnGrid.of_weighted(effects[:, arm - 1], found.draws.weights)
    return found.effect(arm) if measure == outcome.model_measure else found.derived(arm, measure)


def _by_stan(outcome: Modelled, survey: Survey, prior: Mixture, wanted: list[Effect], seed: int) -> dict:
    draws = sample_posteriors(_program(), survey, {"primary": prior}, Gate("auto", 400, 200), seed)["primary"].draws

    def values(arm: int, measure: str) -> np.ndarray:
        if measure == FIRST_VISIT:
            return draws["visit_effect"][..., arm - 1, 0]
        if measure == outcome.model_measure:
            return draws["effect"][..., arm - 1]
        levels = draws[QUANTITY_OF[measure]]
        return link_effect(measure, levels[..., arm], levels[..., 0])

    return {effect: Sampled(values(*effect)) for effect in wanted} if draws else {}


def posteriors(
    outcome: Modelled, survey: Survey, prior: Mixture, wanted: list[Effect], draws: int, seed: int
) -> dict[Effect, Marginal]:
    """On the link scale. Those that the product would withhold are left out."""
    if prior.is_improper and survey.separation.effects:
        return {}
    while draws <= _MOST_DRAWS:
        found = Unsampled(survey.model, prior, np.random.default_rng(seed), draws)
        effective = 1 / (found.draws.weights**2).sum()
        if effective >= _LEAST_EFFECTIVE:
            return {effect: each for effect in wanted if (each := _by_weights(outcome, found, *effect))}
        draws = round(2 * draws * _LEAST_EFFECTIVE / effective)
    return _by_stan(outcome, survey, prior, wanted, seed)


def limits(posterior: Marginal, measure: str) -> tuple[float, float]:
    lower, upper = posterior.quantile(np.array([1 - LEVEL, 1 + LEVEL]) / 2)
    return (np.exp(lower), np.exp(upper)) if measure.endswith("_ratio") else (lower, upper)
