"""Draws one analysis from its summaries."""

from trialbayes.core.request import Request
from trialbayes.figures.style import save_drawings
from trialbayes.figures.trials.gallery import trial_drawings
from trialbayes.figures.trials.results import Results


def run(request: Request) -> None:
    save_drawings(request.outputs["figures"], trial_drawings(Results.load(request.settings, request.inputs)))
