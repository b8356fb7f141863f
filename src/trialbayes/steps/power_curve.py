"""Simulates a design and its rivals over a range of effects, and lists their boundaries."""

from trialbayes.core.files import write_json
from trialbayes.core.request import Request
from trialbayes.sequential.curve import boundary_rows, methods, power_curve
from trialbayes.sequential.requests import calibrated_thresholds, requested_design


def run(request: Request) -> None:
    designs = methods(requested_design(request), calibrated_thresholds(request))
    tables = {
        "design_power": power_curve(designs, request.settings["seed"]),
        "design_boundaries": boundary_rows(designs),
    }
    write_json(request.outputs["part"], {"tables": tables})
