"""Turns one analysis's fits into rows of the result tables."""

from trialbayes.core.errors import located
from trialbayes.core.files import write_json
from trialbayes.core.request import Request
from trialbayes.evidence.fitted import load_findings
from trialbayes.evidence.summary import summarise
from trialbayes.families.registry import load_outcome


def run(request: Request) -> None:
    settings = request.settings
    with located(settings["file"], settings["place"]):
        findings = load_findings(load_outcome(settings["outcome"]), settings, request.inputs)
        write_json(request.outputs["summary"], summarise(findings, settings["names"]))
