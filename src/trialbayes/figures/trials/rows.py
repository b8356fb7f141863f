"""Tables on a page: rows of text alone, or with a plot between their names and their numbers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from trialbayes.core.tables import Row
from trialbayes.figures.style import GREY, INK, PALE
from trialbayes.figures.trials.axes import Ruler, marked_panel, name_x
from trialbayes.figures.trials.page import LEFT, RIGHT, SWATCH, Block, Page, Style, fitted, height_of, width_of

_TALLEST = 6.5
_WIDEST_NAME, _WIDEST_CELL = 1.7, 2.0
_MOST_ROWS, _MOST_COLUMNS = 20, 5

FREQUENTIST: Style = {"color": INK, "marker": "s", "markersize": 4.5}

# Draws in a row, given its middle and its height. Up the page is up the axis.
Painter = Callable[[Axes, float, float], None]


@dataclass(frozen=True)
class Line:
    """One with neither cells nor a painter is a heading."""

    name: str
    cells: Sequence[str] = ()
    paint: Painter | None = None
    height: float = 0.0
    swatch: Style | None = None

    @property
    def is_heading(self) -> bool:
        return not self.cells and not self.paint

    def height_with(self, *texts: str) -> float:
        return max(self.height, height_of(*texts) + (0.12 if self.is_heading else 0.06))


def interval(row: Row, style: Style, lift: float = 0.0) -> Painter:
    """An estimate and its limits, if it has any. A limit that is infinite ends in an arrow at the edge."""

    def paint(axes: Axes, y: float, height: float) -> None:
        (low, high), y = axes.get_xlim(), y + lift
        ends = [row["estimate"]] * 2
        for side, (key, edge, arrow) in enumerate((("lower", low, "<"), ("upper", high, ">"))):
            if key in row and (row[key] is None or not low <= row[key] <= high):
                ends[side] = edge
                axes.plot(edge, y, marker=arrow, markersize=4, color=style["color"], clip_on=False)
            elif key in row:
                ends[side] = row[key]
        points = ends if row["estimate"] is None else [ends[0], row["estimate"], ends[1]]
        marked = [1] * (len(points) - 2)
        axes.plot(points, [y] * len(points), markevery=marked, solid_capstyle="butt", **style)

    return paint


def stacked(shares: Sequence[float], colours: Sequence[Any]) -> Painter:
    def paint(axes: Axes, y: float, height: float) -> None:
        bars = list(zip(np.cumsum(shares) - shares, shares, strict=True))
        axes.broken_barh(bars, (y - 0.38 * height, 0.76 * height), facecolors=colours, edgecolor="white", linewidth=0.6)

    return paint


def withheld(name: str, columns: int = 1) -> Line:
    return Line(name, ["withheld", *[""] * (columns - 1)])


@dataclass(frozen=True)
class Chart:
    """Rows that share one axis."""

    lines: list[Line]
    ruler: Ruler
    headers: Sequence[str] = ()
    title: str = ""
    marks: dict[float, str] = field(default_factory=dict)
    names_width: float = 0.0  # the least, so that charts on one page can line up

    def blocks(self) -> Iterator[Block]:
        """Several where the rows would not fit on one page."""
        part: list[Line] = []
        filled, heading = 0.0, list[Line]()
        for line in self.lines:
            height = line.height_with(fitted(line.name, _WIDEST_NAME), *(fitted(c, _WIDEST_CELL) for c in line.cells))
            if part and filled + height > _TALLEST and not part[-1].is_heading:
                yield partial(self._draw, part)
                part, filled = [] if line.is_heading else list(heading), 0.0
            heading = [line] if line.is_heading else heading
            part.append(line)
            filled += height
        yield partial(self._draw, part)

    def _draw(self, lines: list[Line], page: Page) -> None:
        if self.title:
            page.paragraph(self.title)
        rows = [line for line in self.lines if not line.is_heading]
        names = min(_WIDEST_NAME, max(self.names_width, *(width_of(line.name) for line in rows), 0.75))
        columns = ([header, *(row.cells[i] for row in rows)] for i, header in enumerate(self.headers))
        widths = [min(_WIDEST_CELL, max(map(width_of, column))) for column in columns]
        starts = RIGHT + 0.16 - np.cumsum([width + 0.16 for width in reversed(widths)])[::-1]
        left, right = LEFT + names + 0.15, starts[0] - 0.2 if widths else RIGHT - 0.2
        headers = [fitted(header, width) for header, width in zip(self.headers, widths, strict=True)]
        for x, header in zip(starts, headers, strict=True):
            page.text(x, page.y + height_of(*headers), header, va="bottom", color=GREY)
        page.y += height_of(*headers) + 0.03 if headers else 0
        texts = [
            [fitted(line.name, RIGHT - LEFT if line.is_heading else names), *map(fitted, line.cells, widths)]
            for line in lines
        ]
        heights = [line.height_with(*own) for line, own in zip(lines, texts, strict=True)]
        inside = [mark for mark in self.marks if self.ruler.limits[0] <= mark <= self.ruler.limits[1]]
        panel = marked_panel(page, self.ruler, {mark: self.marks[mark] for mark in inside}, left, right, sum(heights))
        panel.axes.set(yticks=[], ylim=(-panel.bottom, -panel.top))
        panel.axes.spines["left"].set_visible(False)
        for line, own, height in zip(lines, texts, heights, strict=True):
            middle = page.y + height / 2
            shade = {"bbox": {"facecolor": "#F0F0F0", "linewidth": 0, "pad": 1.5}} if line.is_heading else {}
            for x, text in zip([LEFT, *starts], own, strict=False):
                page.text(x, middle, text, va="center", **shade)
            if line.paint:
                line.paint(panel.axes, -middle, height)
            page.y += height
        name_x(page, panel, self.ruler)


def row_of_cells(page: Page, line: Line, centres: Sequence[float], width: float, colour: str = INK) -> None:
    """Cells of this width, with the row's name and its swatch in the room to their left."""
    indent = LEFT + SWATCH * bool(line.swatch)
    name, cells = fitted(line.name, centres[0] - width / 2 - indent - 0.05), [fitted(c, width) for c in line.cells]
    height = height_of(name, *cells) + 0.04
    middle = page.y + height / 2
    if line.swatch:
        page.swatch(LEFT, middle, line.swatch)
    page.text(indent, middle, name, va="center", color=colour)
    for x, cell in zip(centres, cells, strict=False):
        page.text(x, middle, cell, ha="center", va="center", color=colour)
    page.y += height


def _table(header: Line, lines: list[Line], shown: slice, page: Page) -> None:
    names = min(2.2, max(width_of(line.name) for line in (header, *lines)) + 0.1) + SWATCH
    count = len(header.cells[shown])
    width = min(1.6, (RIGHT - LEFT - names) / count)
    centres = [LEFT + names + width * (column + 0.5) for column in range(count)]
    row_of_cells(page, Line(header.name, header.cells[shown]), centres, width - 0.08, GREY)
    page.line([LEFT, centres[-1] + width / 2], [page.y] * 2, color=PALE, linewidth=0.8)
    page.y += 0.03
    for line in lines:
        row_of_cells(page, Line(line.name, line.cells[shown], swatch=line.swatch), centres, width - 0.08)
    page.y += 0.12


def table_blocks(header: Line, lines: list[Line]) -> Iterator[Block]:
    """Text alone, in parts that each fit on a page. With swatches it is also the legend."""
    for column in range(0, len(header.cells), _MOST_COLUMNS):
        for row in range(0, len(lines), _MOST_ROWS):
            yield partial(_table, header, lines[row : row + _MOST_ROWS], slice(column, column + _MOST_COLUMNS))
