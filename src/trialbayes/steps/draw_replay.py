"""Draws a replay."""

from trialbayes.core.files import read_json
from trialbayes.core.request import Request
from trialbayes.figures.sequential.replay import replay_drawings
from trialbayes.figures.style import save_drawings


def run(request: Request) -> None:
    drawings = replay_drawings(read_json(request.inputs["summary"]), request.settings["title"])
    save_drawings(request.outputs["figures"], drawings)
