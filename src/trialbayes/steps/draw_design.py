"""Draws a design's power and its stopping."""

from trialbayes.core.files import read_json
from trialbayes.core.request import Request
from trialbayes.figures.sequential.design import design_drawings
from trialbayes.figures.style import save_drawings


def run(request: Request) -> None:
    save_drawings(request.outputs["figures"], design_drawings(read_json(request.inputs["summary"])))
