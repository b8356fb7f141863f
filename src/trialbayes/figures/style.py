"""One calm, colour-blind-safe style, and the way figures are saved."""

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullLocator
from PIL import Image

from trialbayes.core.files import replacing, write_json
from trialbayes.core.formatting import format_level
from trialbayes.core.row_text import in_points, typed_text
from trialbayes.core.scale import Scale

# Okabe and Ito's palette.
BENEFIT, HARM, INK, GREY, PALE = "#0072B2", "#D55E00", "#222222", "#777777", "#DDDDDD"
SERIES = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000", "#999999")
# Journal widths in inches: one column (89 mm) and the page (183 mm).
COLUMN, PAGE = 3.5, 7.2
_DPI = 200

mpl.rcParams.update(
    {
        "font.size": 8.5,
        "axes.titlesize": 9,
        "axes.titlelocation": "left",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": GREY,
        "axes.prop_cycle": cycler(color=SERIES),
        "legend.frameon": False,
        "lines.linewidth": 1.4,
        "pdf.fonttype": 42,
        # A label such as $x_1$ is the user's text, not mathematics.
        "text.parse_math": False,
    }
)


@dataclass(frozen=True)
class Drawing:
    name: str  # the file's name, without its ending
    caption: str
    figure: Figure
    supplement: bool = False


def new_figure(rows: int = 1, columns: int = 1, height: float = 3.0, width: float = PAGE, **shared: Any) -> Any:
    """A figure and its axes as a flat list."""
    figure = Figure(figsize=(width, height), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **shared).flat)


def wrap(text: str, width: int = 40) -> str:
    return textwrap.fill(text, width, max_lines=4, placeholder="…")


def effect_axis(axes: Axes, scale: Scale, limits: tuple[float, float], arm: str = "", versus: str = "") -> None:
    """Makes x the effect: logarithmic for a ratio, with the null marked and, given arms, whom each side favours."""
    if scale.is_ratio:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(FixedLocator(ratio_ticks(*limits)))
        axes.xaxis.set_minor_locator(NullLocator())
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    elif in_points(scale.measure):
        axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: format_level(round(value, 12))))
    axes.set_xlim(limits)
    axes.axvline(scale.null, color=GREY, linewidth=0.8)
    axes.set_xlabel(scale.name.capitalize())
    if arm:
        left, right = (versus, arm) if scale.benefit > 0 else (arm, versus)
        for x, side, text in ((0, "left", f"← favours {left}"), (1, "right", f"favours {right} →")):
            axes.annotate(
                wrap(text, 28),
                (x, 0),
                (0, -30),
                xycoords="axes fraction",
                textcoords="offset points",
                ha=side,
                va="top",
                color=GREY,
            )


def mark_margin(axes: Axes, scale: Scale, margin: float) -> None:
    axes.axvline(margin, color=HARM, linewidth=0.8, linestyle="--")
    place: dict[str, Any] = {"xycoords": ("data", "axes fraction"), "textcoords": "offset points", "va": "top"}
    words = f"margin {typed_text(scale.measure, margin)}"
    axes.annotate(words, (margin, 1), (-2, 0), color=HARM, size=7.5, rotation=90, ha="right", **place)


def ratio_ticks(low: float, high: float) -> list[float]:
    if high / low < 3:
        return [tick for tick in MaxNLocator(7, steps=[1, 2, 5, 10]).tick_values(low, high) if low <= tick <= high]
    decades = range(int(np.floor(np.log10(low))), int(np.ceil(np.log10(high))) + 1)
    for steps in ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1,)):
        ticks = [step * 10.0**power for power in decades for step in steps if low <= step * 10.0**power <= high]
        if len(ticks) <= 8:
            return ticks
    return [10.0**power for power in decades if power % -(-len(ticks) // 6) == 0]


def _in_few_colours(figure: Figure) -> Image.Image:
    """A palette of 256 colours makes the file less than half the size, with no difference that a reader can see."""
    figure.set_dpi(_DPI)
    pixels, size = FigureCanvasAgg(figure).print_to_buffer()
    image = Image.frombytes("RGBA", size, pixels).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)
    # The palette may hold a near neighbour of white in its place, which would leave the paper slightly grey.
    image.putpalette([255 if value >= 251 else value for value in image.getpalette() or []])
    return image


def save_drawings(folder: Path, drawings: Iterable[Drawing]) -> None:
    """Writes each as PNG and PDF, and `captions.json`, from which the report takes their order and words."""
    index = []
    for drawing in drawings:
        with replacing(folder / f"{drawing.name}.png") as draft:
            _in_few_colours(drawing.figure).save(draft, dpi=(_DPI, _DPI))
        # The layout is settled by now, and the PDF has no date, so the same results give the same bytes.
        drawing.figure.set_layout_engine(None)
        with replacing(folder / f"{drawing.name}.pdf") as draft:
            drawing.figure.savefig(draft, metadata={"CreationDate": None})
        index.append({"name": drawing.name, "caption": drawing.caption, "supplement": drawing.supplement})
    write_json(folder / "captions.json", index)
