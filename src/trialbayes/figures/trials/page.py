"""A figure laid out from the top down, in inches.

It grows to fit its text, so long names cannot collide. Matplotlib's own layout engines instead shrink the plots, and
take longer than the drawing does.
"""

import textwrap
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D, BboxTransformTo, ScaledTranslation

from trialbayes.figures.style import INK, PAGE

SIZE = 8
LINE = 0.14  # the height of a line of text
LEFT, RIGHT = 0.08, PAGE - 0.08
SWATCH = 0.38  # a sample of a line, and the gap after it
_TALLEST = 9.0

Style = dict[str, Any]


@cache
def _advance(character: str) -> float:
    def measured(text: str) -> float:
        return text_to_path.get_text_width_height_descent(text, FontProperties(size=SIZE), ismath=False)[0] / 72

    return measured(f"|{character}|") - measured("||") if character != "\n" else 0.0


def width_of(text: str) -> float:
    """Generous by a little, since a screen's glyphs are fitted to its pixels."""
    return 1.03 * max(sum(map(_advance, line)) for line in text.split("\n"))


def height_of(*texts: str) -> float:
    return LINE * max(text.count("\n") + 1 for text in texts)


def fitted(text: str, inches: float) -> str:
    """Broken into lines no wider than this."""
    characters, lines = int(1.2 * len(text) * inches / max(width_of(text), 0.01)) + 2, text
    while width_of(lines) > inches and characters > 1:
        lines = "\n".join(textwrap.fill(line, characters, max_lines=8, placeholder="…") for line in text.split("\n"))
        characters -= 1
    return lines


def block_of(colour: Any) -> Style:
    """The swatch of a filled area."""
    return {"color": colour, "linewidth": 7, "solid_capstyle": "butt"}


@dataclass(frozen=True)
class Panel:
    axes: Axes
    left: float
    right: float
    top: float
    bottom: float

    def inches(self, x: float) -> float:
        """Where on the page a value of x lies."""
        share = (self.axes.transScale + self.axes.transLimits).transform((x, self.axes.get_ylim()[0]))[0]
        return float(self.left + share * (self.right - self.left))


class Page:
    def __init__(self) -> None:
        self.figure = Figure(figsize=(PAGE, 1))
        self.y = LEFT  # how far down the page is filled
        self._panels: list[Panel] = []
        corner = ScaledTranslation(0, 1, BboxTransformTo(self.figure.bbox))
        self._inches = Affine2D().scale(1, -1) + self.figure.dpi_scale_trans + corner

    def text(self, x: float, y: float, text: str, **style: Any) -> None:
        if text:
            usual: Style = {"size": SIZE, "color": INK, "va": "top", "linespacing": 1.15}
            self.figure.text(x, y, text, transform=self._inches, **usual | style)

    def line(self, x: list[float], y: list[float], **style: Any) -> None:
        self.figure.add_artist(Line2D(x, y, transform=self._inches, **style))

    def swatch(self, x: float, y: float, style: Style) -> None:
        self.line([x, x + 0.15, x + 0.3], [y] * 3, markevery=[1], **style)

    def paragraph(self, text: str, **style: Any) -> None:
        text = fitted(text, RIGHT - LEFT)
        self.text(LEFT, self.y, text, **style)
        self.y += height_of(text) + 0.06

    def key(self, entries: list[tuple[str, Style]]) -> None:
        """A legend that runs across the page."""
        x, height = LEFT, 0.0
        for name, style in entries:
            text = fitted(name, RIGHT - LEFT - SWATCH)
            if x + SWATCH + width_of(text) > RIGHT:
                x, self.y, height = LEFT, self.y + height, 0.0
            self.swatch(x, self.y + 0.055, style)
            self.text(x + SWATCH, self.y, text)
            x, height = x + SWATCH + width_of(text) + 0.18, max(height, height_of(text) + 0.03)
        self.y += height + 0.06

    def panel(self, left: float, right: float, height: float) -> Panel:
        """Axes that hang from the filled part of the page."""
        axes = self.figure.add_axes((0, 0, 1, 1), facecolor="none")
        axes.tick_params(labelsize=SIZE, length=3, pad=2)
        # Fixed places for the unused title and labels spare matplotlib from measuring every tick again.
        axes.set_title("", y=1)
        axes.xaxis.set_label_coords(0, 0)
        axes.yaxis.set_label_coords(0, 0)
        self._panels.append(Panel(axes, left, right, self.y, self.y + height))
        return self._panels[-1]

    def takes(self, block: "Block") -> bool:
        """Draws the block if it fits on the page, and otherwise leaves the page as it was."""
        y, panels, artists = self.y, len(self._panels), set(self.figure.get_children())
        block(self)
        if self.y <= _TALLEST:
            return True
        for artist in set(self.figure.get_children()) - artists:
            artist.remove()
        self.y, self._panels = y, self._panels[:panels]
        return False

    def finish(self) -> Figure:
        self.figure.set_size_inches(PAGE, self.y)
        for p in self._panels:
            p.axes.set_position(
                (p.left / PAGE, 1 - p.bottom / self.y, (p.right - p.left) / PAGE, (p.bottom - p.top) / self.y)
            )
        return self.figure


Block = Callable[[Page], None]


def followed_by(blocks: Iterable[Block], legend: Block) -> Iterator[Block]:
    """Each block with the legend under it, so that no page is without one."""

    def both(block: Block, page: Page) -> None:
        block(page)
        legend(page)

    return (partial(both, block) for block in blocks)
