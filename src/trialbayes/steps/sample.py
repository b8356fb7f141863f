"""Samples one analysis's posterior under each of its priors."""

from dataclasses import asdict

from trialbayes.core.errors import located
from trialbayes.core.files import read_json, write_json
from trialbayes.core.request import Request
from trialbayes.families.context import Survey, make_context
from trialbayes.families.dataset import Dataset
from trialbayes.families.missing import analysed_sets
from trialbayes.families.registry import load_modelled
from trialbayes.priors.resolve import resolve
from trialbayes.sampling.diagnostics import Gate
from trialbayes.sampling.posterior import sample_posteriors
from trialbayes.sampling.predictive import kept_parameters
from trialbayes.sampling.stan import Program


def run(request: Request) -> None:
    settings = request.settings
    outcome, data = load_modelled(settings["outcome"]), Dataset.load(request.inputs["data"])
    with located(settings["file"], settings["place"]):
        outcome.check_data(data)
        observed = Survey.of(outcome.model(data))
        sets = analysed_sets(outcome, data, settings["seed"])
        surveys = [observed if each is data else Survey.of(outcome.model(each)) for each in sets]
        context = make_context(outcome, observed.precision)
        priors = {name: resolve(prior, context) for name, prior in (outcome.priors or {}).items()}
    program = Program(read_json(request.inputs["program"]), request.threads)
    posteriors = sample_posteriors(program, surveys, priors, Gate(**settings["sampling"]), settings["seed"])
    request.outputs["draws"].mkdir(parents=True, exist_ok=True)
    fits = {}
    for name, posterior in posteriors.items():
        if posterior.draws:
            posterior.draws.save(request.outputs["draws"] / settings["draw_files"][name])
        fits[name] = {
            "prior": asdict(priors[name]),
            "file": settings["draw_files"][name] if posterior.draws else None,
            "reason": posterior.reason,
            "diagnostics": posterior.diagnostics(),
            "parameters": kept_parameters(posterior.fits[0].parameters) if posterior.draws else None,
        }
    write_json(request.outputs["fits"], {"fits": fits, "precision": observed.precision, "cmdstan": program.version})
