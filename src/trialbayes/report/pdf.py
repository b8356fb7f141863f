"""The document as a PDF. Typst is handed it as data, so nothing in it can be read as markup."""

import json
import re
from dataclasses import asdict, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import typst

from trialbayes.core.files import replacing
from trialbayes.report.document import Block, Document, Figure, Item, Paragraph, Section, Table, Text, spans, walk
from trialbayes.report.layout import PAGE, Panel, breadth, panels, unbroken
from trialbayes.report.pictures import printed_size
from trialbayes.report.templates import ASSETS

_IN_A_HEADING, _IN_PROSE = 40, 60
_MAY_BREAK = "\u200b"


def _text(text: Text, room: float) -> Any:
    """Typst lets a word run over its column, so one that would gets places to break."""

    def broken(word: re.Match[str]) -> str:
        pieces = re.split(r"(?<=_)(?=.)", word[0]) if breadth(word[0]) > room else [word[0]]
        return _MAY_BREAK.join(_MAY_BREAK.join(piece) if breadth(piece) > room else piece for piece in pieces)

    def breakable(words: str) -> str:
        if 1.7 * len(words) > room:
            words = re.sub(r"\S+", broken, words)
        return unbroken(words, room)

    if isinstance(text, str):
        return breakable(text)
    return [asdict(replace(span, text=breakable(span.text))) for span in spans(text)]


def _panel(panel: Panel) -> dict[str, Any]:
    def cells(row: list[Any]) -> list[Any]:
        return [_text(cell, width) for cell, width in zip(row, panel.widths if row[1:] else [PAGE], strict=True)]

    table = panel.table
    words = {"label": table.label, "caption": _text(table.caption, _IN_PROSE), "note": _text(table.note, _IN_PROSE)}
    body = {"header": cells(table.header), "rows": [cells(row) for row in table.rows]}
    return {"kind": "table", "widths": panel.widths, "numeric": panel.numeric} | words | body


def _entries(depth: int, block: Block) -> list[dict[str, Any]]:
    match block:
        case Section():
            title = _text(block.title, _IN_A_HEADING)
            return [{"kind": "section", "title": title, "anchor": block.anchor, "depth": depth}]
        case Paragraph() | Item():
            return [vars(block) | {"text": _text(block.text, _IN_PROSE)}]
        case Table():
            return [_panel(panel) for panel in panels(block)]
        case Figure():
            words = {"label": block.label, "caption": _text(block.caption, _IN_PROSE)}
            file = "/" + block.picture.with_suffix(".pdf").as_posix()
            return [{"kind": "figure", "file": file, "width": printed_size(block.picture)[0]} | words]
    return []


def _fonts() -> Path:
    """Matplotlib's DejaVu, for the signs and scripts that Typst's own fonts lack."""
    matplotlib = find_spec("matplotlib")
    assert matplotlib and matplotlib.origin
    return Path(matplotlib.origin).parent / "mpl-data/fonts/ttf"


def write_pdf(document: Document, path: Path) -> None:
    parts = [[entry for found in walk([block]) for entry in _entries(*found)] for block in document.blocks]
    data = {"title": document.title, "shown_title": _text(document.title, 30), "authors": document.authors}
    pdf = typst.compile(  # type: ignore[misc]
        (ASSETS / "report.typ").read_bytes(),
        root=".",
        font_paths=[str(_fonts())],
        ignore_system_fonts=True,
        sys_inputs={"document": json.dumps(data | {"has_contents": document.has_contents, "parts": parts})},
    )
    with replacing(path) as draft:
        draft.write_bytes(pdf)
