"""Puts the numbers into the user's manuscript, and writes it as Markdown, HTML, PDF and Word."""

from trialbayes.core.errors import located
from trialbayes.core.files import write_text
from trialbayes.core.request import Request
from trialbayes.readers.text import read_text
from trialbayes.report.forms import write_forms
from trialbayes.report.from_markdown import from_markdown
from trialbayes.report.manuscript import Filler
from trialbayes.report.results import Results


def run(request: Request) -> None:
    file = request.settings["manuscript"]
    filler = Filler(Results(request.settings, request.inputs))
    with located(file):
        filled = filler.fill("\n".join(read_text(request.inputs["manuscript"]).splitlines()) + "\n", file)
        document = from_markdown(filled, filler.pictures)
    write_text(request.outputs["md"], filled)
    write_forms(document, request.outputs)
