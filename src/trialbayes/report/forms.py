"""One document in each of its forms."""

from pathlib import Path

from trialbayes.report.document import Document
from trialbayes.report.page import write_html
from trialbayes.report.pdf import write_pdf
from trialbayes.report.word import write_docx


def write_forms(document: Document, paths: dict[str, Path]) -> None:
    for form, write in {"html": write_html, "pdf": write_pdf, "docx": write_docx}.items():
        write(document, paths[form])
