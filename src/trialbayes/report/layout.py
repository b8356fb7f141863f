"""Fits tables to a page. Widths are in digits, which is near enough for the PDF and the Word file alike."""

import re
from dataclasses import dataclass, replace

from trialbayes.report.document import Table, Text, plain_text

PAGE = 116
_PADDING = 2
_BOLD = 1.1
_LONGEST_WORD = 21
_INTERVAL = re.compile(r"\([^ ()a-df-zA-Z]+ to [^ ()a-df-zA-Z]+\)")
_NUMERIC = re.compile(r"(?:[-−–+<>=≤≥.,%()/∞\d ]|to|withheld|derived|flat|NNT[BH]|P(?=[=<>])|(?<=\d)e)*")


@dataclass(frozen=True)
class Panel:
    """As many of a table's columns as fit across the page."""

    table: Table
    widths: list[float]
    numeric: list[bool]


def breadth(text: str) -> float:
    return sum(
        0.55 if c in " .,()ijltfr:;'" else 1.7 if c in "%MWmw@" or c > "\u2e7f" else 1 + 0.3 * c.isupper() for c in text
    )


def unbroken(text: str, room: float = 30) -> str:
    """Keeps an interval in brackets on one line, where there is room."""
    return _INTERVAL.sub(lambda found: found[0].replace(" ", "\xa0") if breadth(found[0]) <= room else found[0], text)


def _needs(header: str, cells: list[str]) -> tuple[float, float]:
    """The width below which words would break, and that at which no cell would wrap."""
    words = [breadth(word) for text in cells for word in text.split()] + [_BOLD * breadth(w) for w in header.split()]
    brackets = [bracket for text in cells for bracket in _INTERVAL.findall(text)]
    least = max([1, *(min(word, _LONGEST_WORD) for word in words), *(min(breadth(b), 30) for b in brackets)])
    return least + _PADDING, max(least, min(breadth(header), 14), *map(breadth, cells)) + _PADDING


def _widths(needs: list[tuple[float, float]], numeric: list[bool]) -> list[float]:
    """Numbers get the spare room first, since prose wraps more gracefully."""
    widths = [least for least, _ in needs]
    for limit in (lambda most, is_number: most if is_number else min(most, 24), lambda most, _: most):
        wants = [max(0, limit(most, n) - w) for (_, most), n, w in zip(needs, numeric, widths, strict=True)]
        share = min(1, max(0, PAGE - sum(widths)) / (sum(wants) or 1))
        widths = [width + share * want for width, want in zip(widths, wants, strict=True)]
    return [width * PAGE / sum(widths) for width in widths]


def panels(table: Table) -> list[Panel]:
    """A table that is too wide goes on beneath itself, with its first column repeated."""
    count = len(table.header)
    full = [row for row in table.rows if len(row) == count]
    columns = [[plain_text(row[index]) for row in full] for index in range(count)]
    needs = [_needs(header, cells) for header, cells in zip(table.header, columns, strict=True)]
    numeric = [index > 0 and all(map(_NUMERIC.fullmatch, cells)) for index, cells in enumerate(columns)]
    groups = [[0]]
    for index in range(1, count):
        if len(groups[-1]) > 1 and sum(needs[i][0] for i in (*groups[-1], index)) > PAGE:
            groups.append([0])
        groups[-1].append(index)

    def panel(group: list[int]) -> Panel:
        rows: list[list[Text]] = [[row[i] for i in group] if len(row) == count else row for row in table.rows]
        part = replace(
            table, header=[table.header[i] for i in group], rows=rows, note=table.note * (group is groups[-1])
        )
        part = part if group is groups[0] else replace(part, caption="Continued." * bool(table.caption))
        kinds = [numeric[i] for i in group]
        return Panel(part, _widths([needs[i] for i in group], kinds), kinds)

    return [panel(group) for group in groups]
