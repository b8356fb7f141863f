"""Finds a design's threshold of success, and confirms it."""

from trialbayes.core.files import write_json
from trialbayes.core.request import Request
from trialbayes.sequential.requests import requested_design
from trialbayes.sequential.search import calibrate


def run(request: Request) -> None:
    thresholds, row = calibrate(requested_design(request), request.settings["seed"])
    write_json(request.outputs["calibration"], {"thresholds": thresholds, "tables": {"design_calibration": [row]}})
