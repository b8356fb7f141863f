"""Markdown as a document, so that a manuscript gets the report's three forms. HTML in it stays text."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node
from ruamel.yaml import YAML, YAMLError

from trialbayes.core.errors import UserError
from trialbayes.report.document import Block, Document, Figure, Item, Paragraph, Section, Span, Table, Text, plain_text

_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(\w+:.*?)\n(?:---|\.\.\.)[ \t]*\n", re.DOTALL)
_COMMENT = re.compile(r"(?<!\\)<!--.*?-->", re.DOTALL)


def _spans(node: Node, outer: Span) -> Iterator[Span | str]:
    for child in node.children:
        if child.type in ("strong", "em"):
            yield from _spans(child, replace(outer, style=(*outer.style, child.type)))
        elif child.type == "link":
            url = str(child.attrs["href"])
            yield from _spans(child, replace(outer, url=url * url.startswith(("https://", "http://", "mailto:"))))
        elif child.type == "image":
            # The workflow does not track a picture of the user's own, so it gets a marked place.
            yield from ("[Picture: ", *_spans(child, outer), f" ({child.attrs['src']})]")
        elif child.type == "inline":
            yield from _spans(child, outer)
        else:
            text = {"softbreak": " ", "hardbreak": "\n"}.get(child.type, child.content)
            yield replace(outer, text=text, style=outer.style + ("code",) * (child.type == "code_inline"))


def _text(node: Node) -> Text:
    return [span for span in _spans(node, Span("")) if plain_text([span])]


def _table(node: Node) -> Table:
    header, *rows = ([_text(cell) for cell in row.children] for part in node.children for row in part.children)
    headed = [row if any(row[1:]) else row[:1] for row in rows]
    return Table("", [plain_text(cell) for cell in header], headed)


def _items(node: Node, pictures: dict[str, Path], depth: int) -> Iterator[Block]:
    for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
        marker = f"{number}." if node.type == "ordered_list" else "•"
        for child in item.children:
            if child.type == "paragraph":
                yield Item(_text(child), marker, depth)
                marker = ""
            else:
                yield from _blocks(child, pictures, depth + 1)


def _blocks(node: Node, pictures: dict[str, Path], depth: int = 0) -> Iterator[Block]:
    if node.type == "paragraph":
        first, *others = node.children[0].children or [node]
        if first.type == "image" and not others and first.attrs["src"] in pictures:
            yield Figure(pictures[str(first.attrs["src"])], plain_text(_text(first)))
        else:
            yield Paragraph(_text(node), "quote" if node.parent and node.parent.type == "blockquote" else "")
    elif node.type == "heading":
        yield Paragraph([Span(plain_text(_text(node)), ("strong",))])
    elif node.type.endswith("_list"):
        yield from _items(node, pictures, depth)
    elif node.type == "table":
        yield _table(node)
    elif node.type in ("fence", "code_block"):
        yield Paragraph(node.content.rstrip("\n"), "code")
    else:
        for child in node.children:
            yield from _blocks(child, pictures, depth)


def _title_and_authors(front_matter: str) -> tuple[str, list[str]]:
    try:
        keys = YAML(typ="base").load(front_matter) or {}
    except YAMLError:
        raise UserError("The block between the first two `---` lines is not valid YAML. Quote its values.") from None
    keys = keys if isinstance(keys, dict) else {}
    people = keys.get("author") or keys.get("authors") or []
    named = (each.get("name", "") if isinstance(each, dict) else each for each in _listed(people))
    return str(keys.get("title", "")), [" ".join(map(str, _listed(name))) for name in named]


def _listed(value: object) -> list:
    return value if isinstance(value, list) else list(value.values()) if isinstance(value, dict) else [value]


def from_markdown(text: str, pictures: dict[str, Path]) -> Document:
    """`pictures` are the figures that may be shown, by their address in the text."""
    front = _FRONT_MATTER.match(text)
    document = Document(*_title_and_authors(front[1] if front else ""), [], has_contents=False)
    body = _COMMENT.sub("", text[front.end() if front else 0 :])
    nodes = Node(MarkdownIt("commonmark", {"html": False}).enable("table").parse(body)).children
    if not document.title and nodes and [node for node in nodes if node.tag == "h1"] == nodes[:1]:
        document.title = plain_text(_text(nodes.pop(0)))
    open_sections, anchors = [("h0", document.blocks)], count(1)
    for node in nodes:
        if node.type == "heading":
            open_sections = [(tag, blocks) for tag, blocks in open_sections if tag < node.tag]
            section = Section(plain_text(_text(node)), f"section_{next(anchors)}")
            open_sections[-1][1].append(section)
            open_sections.append((node.tag, section.blocks))
        else:
            open_sections[-1][1].extend(_blocks(node, pictures))
    return document
