"""The posterior of the effect under each prior, as a density and as the probability of exceeding each size."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

from trialbayes.core.formatting import format_probability
from trialbayes.core.measure_text import mixes_measures
from trialbayes.core.row_text import effect_text, typed_text
from trialbayes.core.scale import Scale
from trialbayes.figures.style import BENEFIT, GREY, HARM, INK, PALE, Drawing
from trialbayes.figures.trials.axes import PERCENTAGES, Limits, Ruler, marked_panel, name_x, set_y, span
from trialbayes.figures.trials.page import RIGHT, Block, Page, Style, block_of, followed_by
from trialbayes.figures.trials.results import Results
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
_QUESTIONS = {"non_inferior": "non-inferior", "benefit": "benefit", "important_benefit": "important benefit"}
_MOST_ANSWERS = 6  # beside a density; the table under the curves of exceedance has them all


def regions(scale: Scale, important: float | None) -> dict[str, Limits]:
    """On the link scale."""
    far = scale.benefit * np.inf
    near = far if important is None else scale.to_link(important)
    ends: dict[str, Limits] = {"benefit": (0, near), "harm": (0, -near)}
    if important is not None:
        ends |= {"important benefit": (near, far), "important harm": (-near, -far)}
    return {name: (min(pair), max(pair)) for name, pair in ends.items()}


def _densities(results: Results, arm: str) -> dict[Scale, dict[str, Any]]:
    """By the measure that each prior is on, and then by prior."""
    found: dict[Scale, dict[str, Any]] = {}
    for name, curve in results.curves["arms"][arm]["densities"].items():
        found.setdefault(results.scale.on(curve["measure"]), {})[name] = curve
    return found


def _listed(results: Results, arm: str, scale: Scale) -> list[str]:
    """The priors that are drawn on this measure. Those that are withheld go with the first."""
    drawn = _densities(results, arm)[scale]
    absent = results.facts["withheld"] if results.fitted[0] in drawn else {}
    return [name for name in results.facts["priors"] if name in drawn or name in absent]


def _ruler(results: Results, arm: str, scale: Scale) -> Ruler:
    ends = [curve["x"][end] for curve in _densities(results, arm)[scale].values() for end in (0, -1)]
    marks = results.marks(scale, thresholds=True)
    inside = all(min(ends) < mark < max(ends) for mark in marks)
    return results.ruler(scale, (min(ends), max(ends)) if inside else span([*ends, *marks], scale.is_ratio), arm)


def _paint_densities(
    scale: Scale, important: float | None, curve: dict[str, Any], axes: Axes, middle: float, height: float
) -> None:
    floor = middle - height / 2
    link, drawn = scale.to_link(np.array(curve["x"])), {n: np.array(curve[n]) for n in _CURVES if curve[n]}
    stretch = (height - 0.08) / max(density.max() for density in drawn.values())
    for name, (low, high) in regions(scale, important).items():
        x = np.unique(np.clip(link, low, high))
        top = floor + stretch * np.interp(x, link, drawn["posterior"])
        axes.fill_between(scale.from_link(x), floor, top, color=_SHADES[name], linewidth=0, label=name)
    axes.axhline(floor, color=PALE, linewidth=0.8, zorder=0)
    for name, density in drawn.items():
        axes.plot(curve["x"], floor + stretch * density, **_CURVES[name])


def _density_lines(results: Results, arm: str, scale: Scale) -> Iterator[Line]:
    densities = _densities(results, arm)[scale]
    height = float(np.clip(3.6 / len(results.fitted), 0.62, 1.9))
    for name in _listed(results, arm, scale):
        if name in densities:
            (effect,) = results.against_control("effects", arm, prior=name, measure=scale.measure)
            answers = [f"{question}: {answer}" for question, _, answer in _answers(results, arm, name, scale)]
            words = [effect_text(effect), *answers[:_MOST_ANSWERS]]
            paint = partial(_paint_densities, scale, results.important(scale), densities[name])
            yield Line(results.named(name), ["\n".join(words)], paint, height)
        else:
            yield withheld(name)


def _legend(results: Results, arm: str, scale: Scale, page: Page) -> None:
    densities = _densities(results, arm)[scale].values()
    curves = [(name, style) for name, style in _CURVES.items() if any(curve[name] for curve in densities)]
    page.key(curves + [(n, block_of(_SHADES[n])) for n in regions(scale, results.important(scale))])


def _closing_notes(results: Results, scales: list[Scale]) -> str:
    asked = [row for row in results.rows("probabilities") if row["question"] in ("important_benefit", "non_inferior")]
    elsewhere = any(row["measure"] != scale.measure for row in asked for scale in scales)
    note = " A limit is marked only on the measure on which it was set, and its probability is on that measure."
    return note * elsewhere + results.prior_notes


def posterior_drawings(results: Results) -> Iterator[Drawing]:
    blocks, scales = list[Block](), list(_densities(results, results.arms[1]))
    headers = [f"Median ({results.level} interval)\nand probabilities"]
    for arm, scale in product(results.arms[1:], scales):
        lines, marks = list(_density_lines(results, arm, scale)), results.marks(scale, thresholds=True)
        chart = Chart(lines, _ruler(results, arm, scale), headers, results.comparison(arm), marks)
        blocks += followed_by(chart.blocks(), partial(_legend, results, arm, scale))
    caption = (
        f"What to believe about the {' and the '.join(scale.name for scale in scales)}, with a row for each prior. The "
        "prior is the belief before the trial (a flat one has no curve), the likelihood is what the trial alone "
        "supports, and the posterior combines the two. The blue share of the area under the posterior is the "
        "probability of benefit, and the orange share that of harm."
    )
    if any(results.important(scale) is not None for scale in scales):
        caption += " Darker parts are effects large enough to matter."
    yield from results.drawings("posterior", caption + _closing_notes(results, scales), blocks)


def _answers(results: Results, arm: str, prior: str, drawn: Scale) -> Iterator[tuple[str, str, str]]:
    """Each question, what it means and its probability. Thresholds are read towards benefit, as the curves are."""
    rows, is_mixed = results.against_control("probabilities", arm, prior=prior), mixes_measures(results.tables)
    order = {question: place for place, question in enumerate(_QUESTIONS)}
    for row in sorted(rows, key=lambda row: order.get(row["question"], len(order))):
        if row["question"] == "benefit":
            # On the measure that is drawn, so that it is the share that is shaded.
            (effect,) = results.against_control("effects", arm, prior=prior, measure=drawn.measure)
            row = row | {"measure": drawn.measure, "from": drawn.null, "to": None, "probability": effect["p_benefit"]}
        question, probability, scale = row["question"], row["probability"], results.scale.on(row["measure"])
        side, measure = scale.better, f"{scale.name} " * (scale != drawn)
        ends = [typed_text(scale.measure, end) for end in (row["from"], row["to"]) if end is not None]
        if question in _QUESTIONS:
            name = _QUESTIONS[question] + f", {scale.name}" * is_mixed
            yield name, f"({side} {ends[0]})", format_probability(probability)
        elif question == "above":
            towards_benefit = probability if scale.benefit > 0 else 1 - probability
            yield f"{measure}{side} {ends[0]}", "", format_probability(towards_benefit)
        elif question == "band" and len(ends) == 2:
            yield measure + " to ".join(ends), "", format_probability(probability)


def _exceedance(results: Results, arm: str, scale: Scale, page: Page) -> None:
    if heading := results.comparison(arm):
        page.paragraph(heading)
    ruler = _ruler(results, arm, scale)
    panel = marked_panel(page, ruler, results.marks(scale, thresholds=True), 1.0, RIGHT - 0.9, 2.2)
    side = scale.better
    set_y(page, panel, f"Probability that the {scale.name} is {side} this value", (-0.01, 1.01), ticks=PERCENTAGES)
    panel.axes.grid(axis="y", color=PALE, linewidth=0.5)
    for name, curve in _densities(results, arm)[scale].items():
        # The grid spans all but a sliver of the posterior, so the curve is level from there to the edges.
        x, above = [ruler.limits[0], *curve["x"], ruler.limits[1]], np.pad(curve["above"], 1, "edge")
        panel.axes.plot(x, above if scale.benefit > 0 else 1 - above, label=name, **results.prior_style(name))
    name_x(page, panel, ruler)


def _exceedance_blocks(results: Results, arm: str, scale: Scale) -> Iterator[Block]:
    answers = {name: list(_answers(results, arm, name, scale)) for name in _densities(results, arm)[scale]}
    headings = [f"{question}\n{meaning}".strip() for question, meaning, _ in next(iter(answers.values()))]
    lines = [
        Line(results.named(name), [answer for *_, answer in answers[name]], swatch=results.prior_style(name))
        if name in answers
        else withheld(name)
        for name in _listed(results, arm, scale)
    ]
    legend, *others = table_blocks(Line("Prior" + f", for {arm}" * (len(results.arms) > 2), headings), lines)
    yield from followed_by([partial(_exceedance, results, arm, scale)], legend)
    yield from others


def exceedance_drawings(results: Results) -> Iterator[Drawing]:
    scales = list(_densities(results, results.arms[1]))
    caption = (
        f"The probability of an effect at least as favourable as each {' or '.join(scale.name for scale in scales)}, "
        "by prior. Find the effect that would matter to you on the horizontal axis, and read its probability from the "
        "curve. Where the curves lie close together, the choice of prior matters little."
    )
    blocks = [block for each in product(results.arms[1:], scales) for block in _exceedance_blocks(results, *each)]
    yield from results.drawings("exceedance", caption + _closing_notes(results, scales), blocks)
