"""Compares one analysis with what its publication printed."""

from trialbayes.claims.trials import judge_analysis
from trialbayes.core.files import read_json, write_json
from trialbayes.core.request import Request
from trialbayes.families.registry import load_outcome


def run(request: Request) -> None:
    settings, summary = request.settings, read_json(request.inputs["analysis"])
    rows = judge_analysis(load_outcome(settings["outcome"]), summary, settings["file"], settings["place"])
    write_json(request.outputs["summary"], {"tables": {"reproduction": rows}})
