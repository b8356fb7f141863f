"""The document as a Word file, with real headings and tables that can be edited."""

from io import BytesIO
from itertools import count
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import docx
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import parse_xml
from docx.shared import Inches, Mm

from trialbayes.core.files import replacing
from trialbayes.report.document import Document, Figure, walk
from trialbayes.report.layout import PAGE
from trialbayes.report.pictures import printed_size
from trialbayes.report.templates import render

_TEXT_WIDTH = Mm(180)


def _blank(document: Document) -> Any:
    file = docx.Document()
    page = file.sections[0]
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = Mm(15)
    page.top_margin = page.bottom_margin = Mm(20)
    file.styles.element[:] = parse_xml(render("styles.xml"))
    page.footer.paragraphs[0]._p[:] = parse_xml(render("footer.xml"))
    # The library's template brings its own author, dates and thumbnail.
    file.core_properties._element.clear()
    file.core_properties.title, file.core_properties.author = (
        " ".join(text.split())[:255] for text in (document.title, ", ".join(document.authors))
    )
    links = file.part.package.rels
    del links[next(key for key, link in links.items() if link.reltype == RELATIONSHIP_TYPE.THUMBNAIL)]
    return file


def write_docx(document: Document, path: Path) -> None:
    file = _blank(document)

    def image(figure: Figure) -> dict[str, Any]:
        link, _ = file.part.get_or_add_image(BytesIO(figure.picture.read_bytes()))
        width, height = (int(Inches(side)) for side in printed_size(figure.picture))
        return {"link": link, "width": width, "height": height}

    body = render(
        "body.xml",
        document=document,
        walk=walk,
        image=image,
        ids=count(1),
        twips=lambda width: round(width / PAGE * _TEXT_WIDTH.twips),
        link_to=lambda url: file.part.relate_to(url, RELATIONSHIP_TYPE.HYPERLINK, is_external=True),
    )
    # Moving so many elements between trees is slow, so the old body's page settings move instead.
    new = parse_xml(body)
    new.body.append(file.element.body.sectPr)
    file.part._element = new
    with BytesIO() as saved, replacing(path) as draft:
        file.save(saved)
        with ZipFile(saved) as dated, ZipFile(draft, "w") as undated:
            for name in dated.namelist():
                undated.writestr(ZipInfo(name), dated.read(name), ZIP_DEFLATED)
