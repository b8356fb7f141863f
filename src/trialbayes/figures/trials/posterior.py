"""The posterior of the effect under each prior, as a density and as the probability of exceeding each size."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

from trialbayes.core.formatting import format_level, format_probability
from trialbayes.core.scale import Scale
from trialbayes.core.tables import Row
from trialbayes.figures.style import BENEFIT, GREY, HARM, INK, PALE, Drawing
from trialbayes.figures.trials.axes import Limits, marked_panel, name_x, set_y, span, tick_text
from trialbayes.figures.trials.page import RIGHT, Block, Page, Style, block_of
from trialbayes.figures.trials.results import Results, effect_text, series_style
from trialbayes.figures.trials.rows import Chart, Line, table, withheld

_CURVES: dict[str, Style] = {
    "prior": {"color": GREY, "linestyle": "--", "linewidth": 1.1},
    "likelihood": {"color": "#009E73", "linestyle": "-.", "linewidth": 1.1},
    "posterior": {"color": INK, "linewidth": 1.2},
}
_SHADES = {
    "harm": to_rgba(HARM, 0.3),
    "important harm": to_rgba(HARM, 0.65),
    "benefit": to_rgba(BENEFIT, 0.3),
    "important benefit": to_rgba(BENEFIT, 0.65),
}
_QUESTIONS = {"benefit": "benefit", "important_benefit": "important benefit", "non_inferior": "non-inferior"}
PERCENTAGES = {share: format_level(share) for share in (0, 0.25, 0.5, 0.75, 1)}


def regions(scale: Scale, important: float | None) -> dict[str, Limits]:
    """On the link scale."""
    far = scale.benefit * np.inf
    near = far if important is None else scale.to_link(important)
    ends = {"harm": (0, -near), "benefit": (0, near)}
    if important is not None:
        ends |= {"important benefit": (near, far), "important harm": (-near, -far)}
    return {name: (min(pair), max(pair)) for name, pair in ends.items()}


def _limits(results: Results, arm: str) -> Limits:
    grids = [curve["x"] for curve in results.curves["arms"][arm]["densities"].values()]
    low, high = span([*results.marks(thresholds=True), results.scale.null], results.scale.is_ratio)
    ends = [*(x[0] for x in grids), *(x[-1] for x in grids)]
    return (min(low, *ends), max(high, *ends)) if results.marks(thresholds=True) else (min(ends), max(ends))


def _paint_densities(results: Results, curve: dict[str, Any], axes: Axes, middle: float, height: float) -> None:
    scale, floor = results.scale, middle - height / 2
    link, drawn = scale.to_link(np.array(curve["x"])), {n: np.array(curve[n]) for n in _CURVES if curve[n]}
    stretch = (height - 0.08) / max(density.max() for density in drawn.values())
    for name, (low, high) in regions(scale, results.curves["important"]).items():
        x = np.unique(np.clip(link, low, high))
        top = floor + stretch * np.interp(x, link, drawn["posterior"])
        axes.fill_between(scale.from_link(x), floor, top, color=_SHADES[name], linewidth=0, label=name)
    axes.axhline(floor, color=PALE, linewidth=0.8, zorder=0)
    for name, density in drawn.items():
        axes.plot(curve["x"], floor + stretch * density, **_CURVES[name])


def _density_lines(results: Results, arm: str) -> Iterator[Line]:
    scale, densities = results.scale, results.curves["arms"][arm]["densities"]
    height = float(np.clip(3.6 / len(densities), 0.62, 1.9))
    for name in results.facts["priors"]:
        if name not in densities:
            yield withheld(name)
            continue
        (effect,) = results.against_control("effects", arm, prior=name, measure=scale.measure)
        words = [effect_text(effect, scale.is_ratio)] + [
            f"{_QUESTIONS[row['question']]} {format_probability(row['probability'], row['mcse'])}"
            for row in results.against_control("probabilities", arm, prior=name)
            if row["question"] in _QUESTIONS
        ]
        yield Line(name, ["\n".join(words)], partial(_paint_densities, results, densities[name]), height)


def _with_key(results: Results, arm: str, block: Block, page: Page) -> None:
    block(page)
    densities = results.curves["arms"][arm]["densities"].values()
    curves = [(name, style) for name, style in _CURVES.items() if any(curve[name] for curve in densities)]
    page.key(curves + [(n, block_of(_SHADES[n])) for n in sorted(regions(results.scale, results.curves["important"]))])


def _restated_note(results: Results) -> str:
    asked = [row for row in results.rows("probabilities") if row["question"] in ("important_benefit", "non_inferior")]
    return (
        " A limit that was set as a risk difference is marked where it falls at the control arm's risk; its printed "
        "probability is that of the risk difference itself."
    ) * any(row["measure"] != results.scale.measure for row in asked)


def posterior_drawings(results: Results) -> Iterator[Drawing]:
    blocks: list[Block] = []
    for arm in results.arms[1:] if results.fitted else []:
        ruler, headers = (
            results.ruler(_limits(results, arm), arm),
            [f"Median ({results.level} interval), probabilities"],
        )
        lines, marks = list(_density_lines(results, arm)), results.marks(thresholds=True)
        chart = Chart(lines, ruler, headers, results.comparison(arm), marks)
        blocks += [partial(_with_key, results, arm, block) for block in chart.blocks()]
    caption = (
        f"What to believe about the {results.scale.name}, with a row for each prior. The prior is the belief before the "
        "trial (a flat one has no curve), the likelihood is what the trial alone supports, and the posterior combines "
        "the two. The blue share of the area under the posterior is the probability of benefit, and the orange share "
        "that of harm."
        + " Darker parts are effects large enough to matter."
        * (results.curves["important"] is not None)
    )
    yield from results.drawings("posterior", caption + _restated_note(results), blocks)


def _answer(results: Results, row: Row) -> tuple[str, str] | None:
    """A column's heading and its cell. Thresholds are read towards benefit, as the curves are."""
    scale, probability = results.scale, row["probability"]
    side = "above" if scale.benefit > 0 else "below"
    measure = "risk difference " * (row["measure"] != scale.measure)
    if row["question"] in _QUESTIONS:
        value = row["from"] if row["to"] is None else row["to"]
        heading = f"{_QUESTIONS[row['question']]}\n({measure}{side} {tick_text(value)})"
    elif row["question"] == "above":
        heading = f"{measure}{side} {tick_text(row['from'])}"
        probability = probability if scale.benefit > 0 else 1 - probability
    elif row["question"] == "band" and None not in (row["from"], row["to"]):
        heading = f"{measure}{tick_text(row['from'])} to {tick_text(row['to'])}"
    else:
        return None
    return heading, format_probability(probability, row["mcse"])


def _exceedance(results: Results, arm: str, page: Page) -> None:
    scale, densities = results.scale, results.curves["arms"][arm]["densities"]
    if heading := results.comparison(arm):
        page.paragraph(heading)
    ruler = results.ruler(_limits(results, arm), arm)
    panel = marked_panel(page, ruler, results.marks(thresholds=True), 1.0, RIGHT - 0.5, 2.2)
    side = "above" if scale.benefit > 0 else "below"
    set_y(page, panel, f"Probability that the {scale.name} is {side} this value", (-0.01, 1.01), ticks=PERCENTAGES)
    panel.axes.grid(axis="y", color=PALE, linewidth=0.5)
    lines, headings = [], []
    for index, name in enumerate(results.facts["priors"]):
        if name not in densities:
            lines.append(withheld(name, 1))
            continue
        above, style = np.array(densities[name]["above"]), series_style(index)
        panel.axes.plot(densities[name]["x"], above if scale.benefit > 0 else 1 - above, label=name, **style)
        answers = (_answer(results, row) for row in results.against_control("probabilities", arm, prior=name))
        headings, cells = map(list, zip(*filter(None, answers), strict=True))
        lines.append(Line(name, cells, swatch=style))
    name_x(page, panel, ruler)
    table(page, Line("Prior", headings), lines)


def exceedance_drawings(results: Results) -> Iterator[Drawing]:
    caption = (
        f"The probability of an effect at least as favourable as each {results.scale.name}, with a curve for each prior. "
        "Find the effect that would matter to you on the horizontal axis, and read its probability from the curve. "
        "Where the curves lie close together, the choice of prior matters little."
    )
    blocks = [partial(_exceedance, results, arm) for arm in results.arms[1:] if results.fitted]
    yield from results.drawings("exceedance", caption + _restated_note(results), blocks)
