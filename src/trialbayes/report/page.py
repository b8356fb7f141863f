"""The document as one HTML file, which asks nothing of a network."""

from base64 import b64encode
from pathlib import Path

from trialbayes.core.files import write_text
from trialbayes.report.document import Document, Explorer, Figure, walk
from trialbayes.report.pictures import printed_size
from trialbayes.report.templates import render

_PIXELS_PER_INCH = 140


def _image(figure: Figure) -> dict[str, object]:
    width, height = (round(inches * _PIXELS_PER_INCH) for inches in printed_size(figure.picture))
    address = f"data:image/png;base64,{b64encode(figure.picture.read_bytes()).decode()}"
    return {"address": address, "width": width, "height": height}


def write_html(document: Document, path: Path) -> None:
    explores = any(isinstance(block, Explorer) for _, block in walk(document.blocks))
    write_text(path, render("report.html", document=document, image=_image, explores=explores))
