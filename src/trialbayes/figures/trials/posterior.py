"""The posterior of the effect under each prior, as a density and as the probability of exceeding each size."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

from trialbayes.core.formatting import format_probability
from trialbayes.core.scale import Scale
from trialbayes.figures.style import BENEFIT, GREY, HARM, INK, PALE, Drawing
from trialbayes.figures.trials.axes import PERCENTAGES, Limits, marked_panel, name_x, set_y, span, tick_text
from trialbayes.figures.trials.page import RIGHT, Block, Page, Style, block_of, followed_by
from trialbayes.figures.trials.results import Results, effect_text
from trialbayes.figures.trials.rows import Chart, Line, table_blocks, withheld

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
_MOST_ANSWERS = 6  # beside a density; the table under the curves of exceedance has them all


def regions(scale: Scale, important: float | None) -> dict[str, Limits]:
    """On the link scale."""
    far = scale.benefit * np.inf
    near = far if important is None else scale.to_link(important)
    ends: dict[str, Limits] = {"benefit": (0, near), "harm": (0, -near)}
    if important is not None:
        ends |= {"important benefit": (near, far), "important harm": (-near, -far)}
    return {name: (min(pair), max(pair)) for name, pair in ends.items()}


def _limits(results: Results, arm: str) -> Limits:
    grids = [curve["x"] for curve in results.curves["arms"][arm]["densities"].values()]
    ends, marks = [end for x in grids for end in (x[0], x[-1])], results.marks(thresholds=True)
    inside = all(min(ends) < mark < max(ends) for mark in marks)
    return (min(ends), max(ends)) if inside else span([*ends, *marks], results.scale.is_ratio)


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
        answers = [f"{question}: {answer}" for question, _, answer in _answers(results, arm, name)]
        words = [effect_text(effect, scale.is_ratio), *answers[:_MOST_ANSWERS]]
        yield Line(name, ["\n".join(words)], partial(_paint_densities, results, densities[name]), height)


def _legend(results: Results, arm: str, page: Page) -> None:
    densities = results.curves["arms"][arm]["densities"].values()
    curves = [(name, style) for name, style in _CURVES.items() if any(curve[name] for curve in densities)]
    page.key(curves + [(n, block_of(_SHADES[n])) for n in regions(results.scale, results.curves["important"])])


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
            [f"Median ({results.level} interval)\nand probabilities"],
        )
        lines, marks = list(_density_lines(results, arm)), results.marks(thresholds=True)
        chart = Chart(lines, ruler, headers, results.comparison(arm), marks)
        blocks += followed_by(chart.blocks(), partial(_legend, results, arm))
    caption = (
        f"What to believe about the {results.scale.name}, with a row for each prior. The prior is the belief before "
        "the trial (a flat one has no curve), the likelihood is what the trial alone supports, and the posterior "
        "combines the two. The blue share of the area under the posterior is the probability of benefit, and the "
        "orange share that of harm."
        + " Darker parts are effects large enough to matter."
        * (results.curves["important"] is not None)
    )
    yield from results.drawings("posterior", caption + _restated_note(results), blocks)


def _answers(results: Results, arm: str, prior: str) -> Iterator[tuple[str, str, str]]:
    """Each question, what it means and its probability. Thresholds are read towards benefit, as the curves are."""
    scale = results.scale
    side = "above" if scale.benefit > 0 else "below"
    rows = results.against_control("probabilities", arm, prior=prior)
    for row in sorted(rows, key=lambda row: row["question"] not in _QUESTIONS):
        question, probability = row["question"], row["probability"]
        measure = "risk difference " * (row["measure"] != scale.measure)
        ends = [tick_text(end) for end in (row["from"], row["to"]) if end is not None]
        if question in _QUESTIONS:
            yield _QUESTIONS[question], f"({measure}{side} {ends[0]})", format_probability(probability)
        elif question == "above":
            towards_benefit = probability if scale.benefit > 0 else 1 - probability
            yield f"{measure}{side} {ends[0]}", "", format_probability(towards_benefit)
        elif question == "band" and len(ends) == 2:
            yield measure + " to ".join(ends), "", format_probability(probability)


def _exceedance(results: Results, arm: str, page: Page) -> None:
    scale, densities = results.scale, results.curves["arms"][arm]["densities"]
    if heading := results.comparison(arm):
        page.paragraph(heading)
    ruler = results.ruler(_limits(results, arm), arm)
    panel = marked_panel(page, ruler, results.marks(thresholds=True), 1.0, RIGHT - 0.9, 2.2)
    side = "above" if scale.benefit > 0 else "below"
    set_y(page, panel, f"Probability that the {scale.name} is {side} this value", (-0.01, 1.01), ticks=PERCENTAGES)
    panel.axes.grid(axis="y", color=PALE, linewidth=0.5)
    for name, curve in densities.items():
        # The grid spans all but a sliver of the posterior, so the curve is level from there to the edges.
        x, above = [ruler.limits[0], *curve["x"], ruler.limits[1]], np.pad(curve["above"], 1, "edge")
        panel.axes.plot(x, above if scale.benefit > 0 else 1 - above, label=name, **results.prior_style(name))
    name_x(page, panel, ruler)


def _exceedance_blocks(results: Results, arm: str) -> Iterator[Block]:
    answers = {name: list(_answers(results, arm, name)) for name in results.fitted}
    headings = [f"{question}\n{meaning}".strip() for question, meaning, _ in answers[results.fitted[0]]]
    lines = [
        Line(name, [answer for *_, answer in answers[name]], swatch=results.prior_style(name))
        if name in answers
        else withheld(name)
        for name in results.facts["priors"]
    ]
    legend, *others = table_blocks(Line("Prior" + f", for {arm}" * (len(results.arms) > 2), headings), lines)
    yield from followed_by([partial(_exceedance, results, arm)], legend)
    yield from others


def exceedance_drawings(results: Results) -> Iterator[Drawing]:
    caption = (
        f"The probability of an effect at least as favourable as each {results.scale.name}, by prior. "
        "Find the effect that would matter to you on the horizontal axis, and read its probability from the curve. "
        "Where the curves lie close together, the choice of prior matters little."
    )
    blocks = [block for arm in results.arms[1:] if results.fitted for block in _exceedance_blocks(results, arm)]
    yield from results.drawings("exceedance", caption + _restated_note(results), blocks)
