"""Samples one analysis's posterior under each of its priors."""

from dataclasses import asdict

import numpy as np

from trialbayes.core.errors import located
from trialbayes.core.files import read_json, write_json
from trialbayes.core.request import Request
from trialbayes.core.scale import Array
from trialbayes.families.context import Survey, make_context
from trialbayes.families.dataset import Dataset
from trialbayes.families.importance import approximate_draws
from trialbayes.families.missing import analysed_sets, is_imputed
from trialbayes.families.model import Model
from trialbayes.families.registry import load_modelled
from trialbayes.families.weighting import Weighted, weighted_known
from trialbayes.priors.mixture import Mixture
from trialbayes.priors.resolve import resolve
from trialbayes.sampling.diagnostics import Fit, Gate
from trialbayes.sampling.posterior import Posterior, sample_posteriors
from trialbayes.sampling.predictive import kept_parameters
from trialbayes.sampling.stan import Program


def _for_checks(posterior: Posterior, prior: Mixture, completed: Model | None, seed: int) -> Array:
    """An imputed outcome's predictive checks are of its first completed data set, which Stan does not fit."""
    if completed:
        return kept_parameters(approximate_draws(completed, prior, np.random.default_rng(seed), 1000))
    return kept_parameters(posterior.fit.parameters)


def run(request: Request) -> None:
    settings, seed = request.settings, request.settings["seed"]
    outcome, data = load_modelled(settings["outcome"]), Dataset.load(request.inputs["data"])
    with located(settings["file"], settings["place"]):
        outcome.check_data(data)
        observed = Survey.of(outcome.model(data))
        sets = analysed_sets(outcome, data, seed)
        completed = outcome.model(sets[0]) if is_imputed(outcome, data) else None
        fitted = weighted_known(outcome, data, sets) if completed else Weighted(sets[0])
        survey = observed if fitted.data is data else Survey.of(outcome.model(fitted.data))
        context = make_context(outcome, observed.precision)
        priors = {name: resolve(prior, context) for name, prior in (outcome.priors or {}).items()}
    program = Program(read_json(request.inputs["program"]), request.threads)
    if fitted.reason:
        posteriors = dict.fromkeys(priors, Posterior(Fit(None, reason=fitted.reason), None))
    else:
        posteriors = sample_posteriors(program, survey, priors, Gate(**settings["sampling"]), seed)
    request.outputs["draws"].mkdir(parents=True, exist_ok=True)
    fits = {}
    for name, posterior in posteriors.items():
        if posterior.draws:
            posterior.draws.save(request.outputs["draws"] / settings["draw_files"][name])
        fits[name] = {
            "prior": asdict(priors[name]),
            "file": settings["draw_files"][name] if posterior.draws else None,
            "reason": posterior.fit.reason,
            "diagnostics": [posterior.diagnostics() | ({"imputation": "pooled"} if completed else {})],
            "parameters": _for_checks(posterior, priors[name], completed, seed) if posterior.draws else None,
        }
    write_json(request.outputs["fits"], {"fits": fits, "precision": observed.precision, "cmdstan": program.version})
