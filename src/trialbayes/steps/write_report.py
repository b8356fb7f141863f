"""Writes the report in its three forms."""

from trialbayes.core.request import Request
from trialbayes.report.compose import compose
from trialbayes.report.forms import write_forms
from trialbayes.report.results import Results


def run(request: Request) -> None:
    write_forms(compose(Results(request.settings, request.inputs)), request.outputs)
