"""The one model behind the HTML, the PDF and the Word file. Every string in it is plain text, never markup."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal


@dataclass(frozen=True)
class Span:
    text: str
    style: tuple[str, ...] = ()  # of "strong", "em" and "code"
    anchor: str = ""  # of the section or table to which it leads
    url: str = ""


Text = str | list[Span | str]


def spans(text: Text) -> list[Span]:
    return [Span(part) if isinstance(part, str) else part for part in ([text] if isinstance(text, str) else text)]


def plain_text(text: Text) -> str:
    return text if isinstance(text, str) else "".join(span.text for span in spans(text))


def strong(text: str) -> Span:
    return Span(text, ("strong",))


def with_code(message: str) -> list[Span | str]:
    """One of the product's own messages, which put a key's name between backticks."""
    return [Span(part, ("code",)) if index % 2 else part for index, part in enumerate(message.split("`")) if part]


@dataclass
class Paragraph:
    text: Text
    role: Literal["", "finding", "note", "warning", "quote", "code"] = ""
    kind: str = "paragraph"


@dataclass
class Item:
    """One entry of a list."""

    text: Text
    marker: str = "•"
    depth: int = 0
    kind: str = "item"


@dataclass
class Table:
    """A row with a single cell is a heading for the rows beneath it."""

    caption: str
    header: list[str]
    rows: list[list[Text]]
    note: str = ""
    label: str = ""
    kind: str = "table"


@dataclass
class Figure:
    picture: Path  # a PNG, with the same figure as a PDF beside it
    caption: str
    label: str = ""
    kind: str = "figure"


@dataclass
class Explorer:
    """The reader's own prior, which only the HTML can offer."""

    data: dict[str, Any]
    kind: str = "explorer"


@dataclass
class Section:
    title: str
    anchor: str
    blocks: list["Block"] = field(default_factory=list)
    folded: bool = False  # in the HTML, until the reader opens it
    kind: str = "section"


Block = Paragraph | Item | Table | Figure | Explorer | Section


@dataclass
class Document:
    title: str
    authors: list[str]
    blocks: list[Block]
    has_contents: bool = True  # which follow the first section, so that the answer comes first

    @property
    def contents(self) -> list[tuple[int, Section]]:
        found = [(depth, block) for depth, block in walk(self.blocks) if isinstance(block, Section)]
        return [(depth, section) for depth, section in found if self.has_contents and depth <= 2 and not section.folded]


def walk(blocks: list[Block], depth: int = 1) -> Iterator[tuple[int, Block]]:
    """Every block in reading order, with the level that a heading has there."""
    for block in blocks:
        yield depth, block
        if isinstance(block, Section):
            yield from walk(block.blocks, depth + 1)


def section(title: str, anchor: str, *blocks: Block | None, folded: bool = False) -> Section | None:
    """None where it would be empty."""
    kept = present(*blocks)
    return Section(title, anchor, kept, folded) if kept else None


def present(*blocks: Block | None) -> list[Block]:
    return [block for block in blocks if block and (not isinstance(block, Table) or block.rows)]


def number_exhibits(blocks: list[Block], prefix: str = "") -> None:
    counts = Counter[str]()
    for _, block in walk(blocks):
        if isinstance(block, Table | Figure) and block.caption:
            counts[block.kind] += 1
            block.label = f"{block.kind.capitalize()} {prefix}{counts[block.kind]}."
