"""How the answer would change under other priors, and under other fates for those whose outcome is missing."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from trialbayes.core.formatting import format_level, format_number, format_probability
from trialbayes.core.measure_text import mixes_measures
from trialbayes.core.row_text import bayes_factor_text, leading_claim, leading_columns, margin_of
from trialbayes.core.tables import Row
from trialbayes.figures.style import BENEFIT, GREY, INK, Drawing
from trialbayes.figures.trials.axes import Ruler, name_x, set_x, set_y, span, tick_text, ticks_on
from trialbayes.figures.trials.page import LEFT, RIGHT, SIZE, Page, Panel, Style, block_of, fitted, height_of
from trialbayes.figures.trials.results import Results

_BANDS = (0, 0.05, 0.2, 0.5, 0.8, 0.95, 0.99, 1)
_COLOURS = ("#E89B5F", "#F3C5A0", "#FBEBDD", "#E6F1F8", "#BBD9EC", "#85BBDC", "#549FCD")
_LAYERS = {"non_inferior": "non-inferiority", "benefit": "benefit", "important_benefit": "important benefit"}
_STAR: Style = {"marker": "*", "markersize": 11, "color": "white", "markeredgecolor": INK, "linestyle": ""}
_DOT: Style = {"marker": "o", "markersize": 3.5, "color": INK, "linestyle": ""}
_MAP_HEIGHT = 2.1


def _colour_key() -> list[tuple[str, Style]]:
    names = [f"{100 * low:g}–{format_level(high)}" for low, high in pairwise(_BANDS)]
    return [(name, block_of(colour)) for name, colour in zip(names, _COLOURS, strict=True)]


def _log_odds(probabilities: Any, least: float) -> Any:
    inside = np.clip(probabilities, least, 1 - least)
    return np.log(inside / (1 - inside))


def _width_name(results: Results) -> str:
    scale = results.lead
    return f"Prior's SD of the {'log ' * scale.is_ratio}{scale.name}"


def _number_priors(panel: Panel, marks: dict[str, Any]) -> None:
    """A dot for each prior, and its number. Priors that lie too close to label apart share a label."""
    low, high = np.log(panel.axes.get_ylim())
    groups: list[list[tuple[float, float, int, dict[str, Any]]]] = []
    for number, mark in sorted(enumerate(marks.values(), 1), key=lambda each: each[1]["centre"]):
        x, y = panel.inches(mark["centre"]), _MAP_HEIGHT * (np.log(mark["sd"]) - low) / (high - low)
        near = next((group for group in groups if x - group[-1][0] < 0.24 and abs(group[-1][1] - y) < 0.13), None)
        if near:
            near.append((x, y, number, mark))
        else:
            groups.append([(x, y, number, mark)])
    panel.axes.plot([m["centre"] for m in marks.values()], [m["sd"] for m in marks.values()], zorder=4, **_DOT)
    for group in groups:
        # The numbers run as the dots do, beside the outermost one.
        side = -1 if group[-1][0] > panel.right - 0.3 else 1
        mark, numbers = group[-1 if side > 0 else 0][3], ",".join(str(dot[2]) for dot in group)
        place: Style = {"textcoords": "offset points", "ha": "left" if side > 0 else "right", "va": "center"}
        panel.axes.annotate(numbers, (mark["centre"], mark["sd"]), (5 * side, 0), size=SIZE - 1, **place)


def _tipping_point(results: Results, row: Row, grid: dict[str, Any]) -> tuple[str, float, float] | None:
    """Its layer and its place, if it is on the map."""
    margin, sd = results.margin(results.lead), row.get("tipping_sd")
    layer, centre = ("benefit", results.lead.null) if margin is None else ("non_inferior", margin)
    inside = sd and grid["sds"][0] <= sd <= grid["sds"][-1] and grid["centres"][0] <= centre <= grid["centres"][-1]
    return (layer, centre, sd) if sd and inside else None


def _maps(results: Results, arm: str, page: Page) -> None:
    grid, (row,) = results.curves["arms"][arm]["map"], results.against_control("sensitivity", arm)
    if heading := results.comparison(arm):
        page.paragraph(heading)
    layers, tipping = [layer for layer in _LAYERS if grid[layer]], _tipping_point(results, row, grid)
    scale, centres = results.lead, (grid["centres"][0], grid["centres"][-1])
    ruler = results.ruler(scale, centres, arm, name=f"Prior's centre ({scale.name})")
    width, top, bottom = (RIGHT - 0.85) / len(layers), page.y, 0.0
    measure = f" on the {scale.name}" * mixes_measures(results.tables)
    titles = [fitted(f"Probability of {_LAYERS[layer]}{measure}", width - 0.1) for layer in layers]
    for index, (layer, title) in enumerate(zip(layers, titles, strict=True)):
        left, page.y = 0.85 + index * width, top + height_of(*titles) + 0.04
        page.text(left, top, title)
        panel = page.panel(left, left + width - 0.25, _MAP_HEIGHT)
        room = left - 0.1, left + width - 0.15
        set_x(panel, ruler, room)
        limits = grid["sds"][0], grid["sds"][-1]
        name, ticks = ("", {}) if index else (_width_name(results), ticks_on(scale, limits, log=True))
        set_y(page, panel, name, limits, log=True, ticks=ticks)
        # Log odds are nearly linear between the grid's points, where probabilities would give ragged edges.
        values, levels = _log_odds(grid[layer], 1e-9), _log_odds(_BANDS, 1e-10)
        panel.axes.contourf(grid["centres"], grid["sds"], values, levels, colors=_COLOURS)
        _number_priors(panel, grid["marks"])
        if tipping and tipping[0] == layer:
            panel.axes.plot(*tipping[1:], zorder=3, **_STAR)
        name_x(page, panel, ruler, room)
        bottom = max(bottom, page.y)
    page.y = bottom
    page.key(_colour_key())
    named = [
        (f"{n} {results.named(name)}" + " (a mixture)" * m["mixture"], _DOT)
        for n, (name, m) in enumerate(grid["marks"].items(), 1)
    ]
    page.key(named + [("tipping point", _STAR)] * bool(tipping))
    page.paragraph(row["words"])


def map_drawings(results: Results) -> Iterator[Drawing]:
    caption = (
        "The answer under any normal prior. Each point of a map is a prior: its centre runs across, and it grows less "
        "certain upwards. The colour is the probability that results from it and this trial, so a conclusion whose "
        "colour fills the map owes little to the prior. Numbered dots are the named priors. A mixture is placed at its "
        "mean, and at the SD of a normal prior that holds as much information, so its own result may differ from the "
        "colour there. A prior on another measure has no place on the map."
    )
    blocks = [partial(_maps, results, arm) for arm, curves in results.curves["arms"].items() if curves["map"]]
    yield from results.drawings("sensitivity", caption, blocks)


def _power_of_ten(power: int) -> str:
    text = tick_text(10.0 ** abs(power)) if abs(power) < 5 else f"1e{abs(power)}"
    return "1/" * (power < 0) + text


def _bayes_factors(results: Results, arm: str, page: Page) -> None:
    curve = results.curves["arms"][arm]["bayes_factors"]
    if heading := results.comparison(arm):
        page.paragraph(heading)
    page.y += 0.05
    panel = page.panel(1.0, RIGHT - 0.5, 1.9)
    name, limits = f"{_width_name(results)} (centred on no effect)", (curve["sds"][0], curve["sds"][-1])
    ruler = Ruler(name, limits, log=True, ticks=ticks_on(results.lead, limits, log=True))
    set_x(panel, ruler)
    low, high = span([*curve["log10_bf10"], -1, 1])
    powers = MaxNLocator(6, integer=True).tick_values(low, high)
    set_y(
        page, panel, "Bayes factor", (low, high), ticks={p: _power_of_ten(int(p)) for p in powers if low <= p <= high}
    )
    panel.axes.axhspan(-np.log10(3), np.log10(3), color="#EEEEEE", linewidth=0)
    panel.axes.axhline(0, color=GREY, linewidth=0.8)
    panel.axes.plot(curve["sds"], np.array(curve["log10_bf10"], dtype=float), color=BENEFIT)
    name_x(page, panel, ruler)
    key = [("between 1/3 and 3: little evidence either way", block_of("#EEEEEE"))]
    markers = iter("osD^v<>PX" * 5)
    for row in results.against_control("bayes_factors", arm, status="ok", measure=results.lead.measure):
        prior = results.curves["priors"][row["prior"]]
        if np.allclose(prior["means"], 0, atol=1e-9 * prior["sds"][0]) and len(prior["sds"]) == 1:
            style: Style = _DOT | {"marker": next(markers), "markersize": 4.5}
            panel.axes.plot(prior["sds"][0], row["log10_bf10"], **style)
            key.append((f"{results.named(row['prior'])}: {bayes_factor_text(row['log10_bf10'])}", style))
    page.key(key)


def bayes_factor_drawings(results: Results) -> Iterator[Drawing]:
    caption = (
        "How the Bayes factor depends on the size of effect that was expected. Above 1 the data favour some effect, in "
        "either direction, over none; below 1 they favour none. A very wide prior expects huge effects, and so always "
        "ends by favouring none. Named priors that are centred on no effect are marked."
    )
    arms = [arm for arm, curves in results.curves["arms"].items() if curves["bayes_factors"]]
    yield from results.drawings("bayes_factors", caption, [partial(_bayes_factors, results, arm) for arm in arms])


def _missing_map(results: Results, arm: str, page: Page) -> None:
    rows = results.rows("missing_tipping", arm=arm)
    shifts = sorted({row["control_shift"] for row in rows})
    cells = np.full((len(shifts), len(shifts)), np.nan)
    margin = margin_of(rows)
    _, column = leading_columns(margin)
    page.paragraph(f"Probability of {leading_claim(margin)} of {arm}, against {results.arms[0]}")
    panel = page.panel(LEFT + 1.2, RIGHT - 0.3, max(2.2, 0.24 * len(shifts)))
    for row in rows:
        x, y = shifts.index(row["control_shift"]), shifts.index(row["treatment_shift"])
        cells[y, x] = row[column]
        panel.axes.text(x, y, format_probability(row[column]), ha="center", va="center", size=SIZE - 1)
    edges, largest = np.arange(len(shifts) + 1) - 0.5, max(map(abs, shifts))
    colours = ListedColormap(_COLOURS)
    panel.axes.pcolormesh(edges, edges, cells, cmap=colours, norm=BoundaryNorm(_BANDS, colours.N), edgecolor="white")
    ticks = {float(i): format_number(s if abs(s) > 1e-9 * largest else 0, digits=2) for i, s in enumerate(shifts)}
    for at in (at for at, text in ticks.items() if text == "0"):
        panel.axes.add_patch(Rectangle((at - 0.5, at - 0.5), 1, 1, fill=False, edgecolor=INK, zorder=3))
    limits = edges[0], edges[-1]
    ruler = Ruler(f"Shift among the missing in {results.arms[0]}", limits, ticks=ticks)
    set_x(panel, ruler)
    set_y(page, panel, f"Shift among the missing in {arm}", limits, ticks=ticks)
    name_x(page, panel, ruler)
    page.key(_colour_key())


def missing_drawings(results: Results) -> Iterator[Drawing]:
    rows = results.rows("missing_tipping")
    if not rows or rows[0]["prior"] not in results.fitted:
        return
    units = "log rate" if results.scale.measure == "rate_ratio" else "log odds"
    caption = (
        "What if those whose outcome is missing fared differently from similar people who stayed? Each cell shifts "
        f"their outcomes in the two arms, in {units if results.scale.is_ratio else 'the units of the outcome'}, and "
        f"gives the probability of {leading_claim(margin_of(rows))} under the prior “{rows[0]['prior']}”. A positive "
        f"shift is a {'better' if results.scale.benefit > 0 else 'worse'} outcome. No shift in either arm is the main "
        "analysis. The conclusion is fragile if the colour changes at shifts that are plausible."
    )
    blocks = [partial(_missing_map, results, arm) for arm in results.arms[1:]]
    yield from results.drawings("missing_outcomes", caption, blocks)
