"""Fits the frequentist model, checks it, and traces the likelihood of each effect."""

from trialbayes.core.errors import located
from trialbayes.core.files import write_json
from trialbayes.core.request import Request
from trialbayes.evidence.from_likelihood import from_likelihood
from trialbayes.families.dataset import Dataset
from trialbayes.families.registry import load_modelled


def run(request: Request) -> None:
    settings = request.settings
    outcome, data = load_modelled(settings["outcome"]), Dataset.load(request.inputs["data"])
    with located(settings["file"], settings["place"]):
        outcome.check_data(data)
        write_json(request.outputs["frequentist"], from_likelihood(outcome, data, settings["level"], settings["seed"]))
