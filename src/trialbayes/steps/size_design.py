"""Finds the size at which a design has the wanted power, and confirms it."""

from trialbayes.core.files import write_json
from trialbayes.core.request import Request
from trialbayes.sequential.requests import calibrated_thresholds, requested_design
from trialbayes.sequential.search import find_size, with_thresholds


def run(request: Request) -> None:
    blueprint = requested_design(request)
    if thresholds := calibrated_thresholds(request):
        blueprint = with_thresholds(blueprint, thresholds)
    row = find_size(blueprint, request.settings["seed"])
    write_json(request.outputs["part"], {"tables": {"design_sample_size": [row]}})
