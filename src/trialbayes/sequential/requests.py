"""What the steps of a design share."""

from trialbayes.core.files import read_json
from trialbayes.core.request import Request
from trialbayes.sequential.blueprint import Blueprint
from trialbayes.sequential.design import Design


def requested_design(request: Request) -> Blueprint:
    return Blueprint.of(Design.model_validate(request.settings["design"]))


def calibrated_thresholds(request: Request) -> list[float] | None:
    return read_json(request.inputs["calibration"])["thresholds"] if "calibration" in request.inputs else None
