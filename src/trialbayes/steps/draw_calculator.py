"""Draws the figures of one calculator."""

from trialbayes.core.files import read_json
from trialbayes.core.request import Request
from trialbayes.figures.calculators import draw_calculator
from trialbayes.figures.style import save_drawings


def run(request: Request) -> None:
    summary = read_json(request.inputs["summary"])
    if "curves" in request.inputs:
        summary["plot"]["curves"] = read_json(request.inputs["curves"])
    save_drawings(request.outputs["figures"], draw_calculator(summary, request.settings["simulated"]))
