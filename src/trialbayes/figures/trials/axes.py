"""The axes of a page: their ticks, their names, whom each side favours, and marked effects."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator, NullLocator

from trialbayes.core.formatting import format_level
from trialbayes.core.row_text import in_points
from trialbayes.core.scale import Scale
from trialbayes.figures.style import GREY, INK, ratio_ticks
from trialbayes.figures.trials.page import LEFT, LINE, RIGHT, Page, Panel, fitted, height_of, width_of

Limits = tuple[float, float]
PERCENTAGES = {share: format_level(share) for share in (0, 0.25, 0.5, 0.75, 1)}


@dataclass(frozen=True)
class Ruler:
    """A horizontal axis. That of an effect has a null value, and words for the sides below and above it."""

    name: str
    limits: Limits
    log: bool = False
    null: float | None = None
    sides: tuple[str, str] | None = None
    ticks: dict[float, str] | None = None


def tick_text(value: float) -> str:
    return (f"{value + 0.0:,.8g}" if 1e-4 <= abs(value) < 1e7 else f"{value + 0.0:.3g}").replace("-", "−")


def span(values: Iterable[float | None], log: bool = False) -> Limits:
    """Limits with a little room around every value that can be drawn."""
    known = np.array([v for v in values if v is not None and np.isfinite(v) and (v > 0 or not log)] or [1.0])
    low, high = (np.log(end) if log else end for end in (known.min(), known.max()))
    room = 0.06 * (high - low) or 0.1 * abs(high) or 1
    return (np.exp(low - room), np.exp(high + room)) if log else (low - room, high + room)


def effect_ruler(scale: Scale, limits: Limits, arm: str, versus: str, name: str = "") -> Ruler:
    arm, versus = ("arm " * label.isdigit() + label for label in (arm, versus))
    below, above = (versus, arm) if scale.benefit > 0 else (arm, versus)
    sides = f"←\N{NO-BREAK SPACE}favours {below}", f"favours {above}\N{NO-BREAK SPACE}→"
    ticks = ticks_on(scale, limits, scale.is_ratio)
    return Ruler(name or scale.name.capitalize(), limits, scale.is_ratio, scale.null, sides, ticks)


def ticks_on(scale: Scale, limits: Limits, log: bool) -> dict[float, str]:
    ticks = round_ticks(limits, log)
    return {tick: format_level(round(tick, 12)) for tick in ticks} if in_points(scale.measure) else ticks


def round_ticks(limits: Limits, log: bool = False) -> dict[float, str]:
    low, high = limits
    values = ratio_ticks(low, high) if log else MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(low, high)
    return {float(value): tick_text(value) for value in values if low <= value <= high}


def _set_ticks(axis: Axis, ticks: dict[float, str]) -> None:
    axis.set_minor_locator(NullLocator())
    axis.set_ticks(list(ticks), list(ticks.values()))


def set_x(panel: Panel, ruler: Ruler, room: Limits = (0, RIGHT)) -> None:
    """A tick whose text would leave the `room` is left out."""
    if ruler.log:
        panel.axes.set_xscale("log")
    panel.axes.set_xlim(ruler.limits)
    ticks = round_ticks(ruler.limits, ruler.log) if ruler.ticks is None else ruler.ticks
    values = list(ticks)

    def crowded(kept: list[float]) -> bool:
        gaps = (panel.inches(b) - panel.inches(a) - width_of(ticks[a] + ticks[b]) / 2 for a, b in pairwise(kept))
        return any(gap < 0.05 for gap in gaps)

    anchor = values.index(ruler.null) if ruler.null in ticks else 0
    thinned = (values[anchor % every :: every] for every in range(1, len(values) + 1))
    kept = next((kept for kept in thinned if not crowded(kept)), [])
    halves = {value: width_of(ticks[value]) / 2 for value in kept}
    inside = [value for value, half in halves.items() if room[0] + half < panel.inches(value) < room[1] - half]
    _set_ticks(panel.axes.xaxis, {value: ticks[value] for value in inside})
    if ruler.null is not None:
        panel.axes.axvline(ruler.null, color=GREY, linewidth=0.8, zorder=1.5)


def name_x(page: Page, panel: Panel, ruler: Ruler, room: Limits = (LEFT, RIGHT)) -> None:
    """Writes under the axis, within `room`. The words for the two sides meet at the null value."""
    middle = (panel.left + panel.right) / 2
    name, y = fitted(ruler.name, 2 * min(middle - room[0], room[1] - middle)), panel.bottom + 0.24
    page.text(middle, y, name, ha="center")
    y += height_of(name) + 0.02
    if ruler.sides and ruler.null is not None:
        null = min(max(panel.inches(ruler.null), room[0] + 0.9), room[1] - 0.9)
        below, above = fitted(ruler.sides[0], null - room[0] - 0.07), fitted(ruler.sides[1], room[1] - null - 0.07)
        page.text(null - 0.07, y, below, ha="right", color=GREY)
        page.text(null + 0.07, y, above, color=GREY)
        y += height_of(below, above)
    page.y = max(page.y, y + 0.12)


def set_y(
    page: Page, panel: Panel, name: str, limits: Limits, log: bool = False, ticks: dict[float, str] | None = None
) -> None:
    """Needs about an inch to the left of the panel."""
    if log:
        panel.axes.set_yscale("log")
    ticks = round_ticks(limits, log) if ticks is None else ticks
    _set_ticks(panel.axes.yaxis, ticks)
    panel.axes.set_ylim(limits)
    x = panel.left - 0.14 - max(map(width_of, ticks.values()), default=0)
    lines = fitted(name, panel.bottom - panel.top).split("\n")
    most = max(1, int((x - 0.02) / LINE))
    name = "\n".join(lines[:most]) + "…" * (len(lines) > most)
    page.text(x, (panel.top + panel.bottom) / 2, name, rotation=90, ha="right", va="center", ma="center")


def _mark_lanes(
    marks: dict[float, str], ruler: Ruler, left: float, right: float
) -> list[tuple[float, float, str, int]]:
    """Each mark's value, its place on the page, its words and the lowest line on which they touch no others."""
    link = np.log if ruler.log else float
    (low, high), ends, placed = map(link, ruler.limits), dict[int, float](), []
    for value, words in sorted(marks.items()):
        x, half = left + (right - left) * (link(value) - low) / (high - low), width_of(words) / 2
        x = min(x, RIGHT - half)
        lane = next(lane for lane in range(len(marks)) if ends.get(lane, 0.0) < x - half)
        ends[lane] = x + half + 0.06
        placed.append((value, x, words, lane))
    return placed


def marked_panel(page: Page, ruler: Ruler, marks: dict[float, str], left: float, right: float, height: float) -> Panel:
    """A panel with a dotted line at each mark, named above it."""
    placed = _mark_lanes(marks, ruler, left, right)
    page.y += LINE * max((lane + 1 for *_, lane in placed), default=0)
    panel = page.panel(left, right, height)
    set_x(panel, ruler)
    for value, x, words, lane in placed:
        panel.axes.axvline(value, color=INK, linewidth=0.7, linestyle=":")
        page.text(x, page.y - LINE * (lane + 1), words, ha="center")
    return panel
