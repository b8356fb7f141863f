"""Draws the figures that show single participants."""

from trialbayes.core.request import Request
from trialbayes.families.dataset import Dataset
from trialbayes.figures.style import save_drawings
from trialbayes.figures.trials.individuals import individual_drawings
from trialbayes.figures.trials.results import Results


def run(request: Request) -> None:
    results = Results.load(request.settings, request.inputs)
    save_drawings(request.outputs["figures"], individual_drawings(results, Dataset.load(request.inputs["data"])))
