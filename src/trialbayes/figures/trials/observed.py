"""The data by arm, as summaries."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from trialbayes.core.formatting import format_fixed, format_number, format_share, shared_decimals
from trialbayes.core.scale import Array
from trialbayes.figures.style import BENEFIT, HARM, INK, PALE, Drawing
from trialbayes.figures.trials.axes import PERCENTAGES, Ruler, name_x, set_x, set_y, span, tick_text
from trialbayes.figures.trials.forests import effect_headers, effect_line
from trialbayes.figures.trials.page import LEFT, RIGHT, SWATCH, Block, Page, Style, block_of, width_of
from trialbayes.figures.trials.results import FEWEST, Results, limits_of
from trialbayes.figures.trials.rows import Chart, Line, Painter, interval, row_of_cells, stacked, table_blocks


def _numbers(results: Results, *names: str) -> list[Array]:
    return [np.array(results.curves["data"][name], dtype=float) for name in names]


def _missing(results: Results) -> str:
    """A sentence on those whom the figure leaves out."""
    rows = results.rows("flow", stage="missing_outcome")
    counts = ", ".join(f"{row['n']:,} in {row['arm']}" for row in rows)
    when = " at the last visit" * bool(results.curves["data"].get("visits"))
    return f" The outcome is missing{when} for {counts}." * any(row["n"] for row in rows)


def _shares(results: Results) -> Iterator[Drawing]:
    levels, (counts,) = results.curves["data"]["levels"], _numbers(results, "counts")
    shares, benefit = counts / counts.sum(axis=1, keepdims=True), results.scale.benefit
    colours: list[Any] = list(colormaps["Blues" if benefit > 0 else "Oranges"](np.linspace(0.15, 0.9, len(levels))))
    if levels == ["Event", "No event"]:
        colours = [BENEFIT if benefit > 0 else HARM, PALE]
    lines = [
        Line(arm, [f"n={counts[index].sum():,.0f}"], stacked(shares[index], colours), 0.42)
        for index, arm in enumerate(results.arms)
    ]
    cells = [
        [f"{n:,.0f} ({format_share(share)})" for n, share in zip(*level, strict=True)]
        for level in zip(counts.T, shares.T, strict=True)
    ]
    legend = [Line(name, own, swatch=block_of(c)) for name, own, c in zip(levels, cells, colours, strict=True)]
    chart = Chart(lines, Ruler("Share of participants", (0, 1), ticks=PERCENTAGES), [""])
    caption = (
        "The outcome in each arm, before any adjustment. Each bar is one arm, divided by the share of its participants "
        f"with each outcome. A stronger colour is {'better' if benefit > 0 else 'worse'}."
    )
    blocks = [*chart.blocks(), *table_blocks(Line("Outcome", results.arms), legend)]
    yield from results.drawings("data", caption + _missing(results), blocks)


def _around(mean: float, spread: float) -> dict[str, float]:
    return {"estimate": mean, "lower": mean - spread, "upper": mean + spread}


def _decimals(means: Array, errors: Array) -> int:
    return shared_decimals((mean, mean - 2 * se, mean + 2 * se) for mean, se in zip(means, errors, strict=True))


def estimation_blocks(
    results: Results, n: Array, mean: Array, sd: Array, points: list[Array] | None = None, name: str = ""
) -> Iterator[Block]:
    """The means, the spread of the participants around them, and the effect. `points` are each arm's values."""
    shown, error = [index for index in range(len(n)) if n[index] >= FEWEST], sd / np.sqrt(n)
    styles = {i: {"color": results.arm_style(i)["color"], "marker": "o", "markersize": 5} for i in shown}
    limits = span([*(mean - sd)[shown], *(mean + sd)[shown], *(end(v) for v in points or [] for end in (min, max))])
    near = span([*(mean - 2 * error)[shown], *(mean + 2 * error)[shown]])
    decimals = _decimals(mean[shown], error[shown])
    means = [
        Line(
            results.arms[i],
            [f"{format_fixed(mean[i], decimals)} ({format_fixed(error[i], decimals)})"],
            interval(_around(mean[i], error[i]), styles[i]),
            0.24,
        )
        for i in shown
    ]

    def spread(index: int) -> Painter:
        def paint(axes: Axes, y: float, height: float) -> None:
            if points:
                scatter = y + 0.36 * height * np.random.default_rng(index).uniform(-1, 1, len(points[index]))
                dots: Style = {"markersize": 2.6, "markeredgewidth": 0, "alpha": 0.5, "rasterized": len(scatter) > 2000}
                axes.plot(points[index], scatter, linestyle="", **styles[index] | dots)
            interval(_around(mean[index], sd[index]), styles[index] | ({"color": INK} if points else {}))(axes, y, 0)

        return paint

    spreads = [
        Line(results.arms[i], [f"{format_number(sd[i])} (n={n[i]:,.0f})"], spread(i), 0.62 if points else 0.24)
        for i in shown
    ]
    name, width = name or results.label, max(map(width_of, [*results.arms, "frequentist", *results.fitted[:1]]))
    if shown:
        first, second = "A. The means, ± one standard error", "B. The spread of participants, as mean ± one SD"
        yield from Chart(means, Ruler(name, near), ["Mean (SE)"], first, names_width=width).blocks()
        yield from Chart(spreads, Ruler(name, limits), ["SD"], second, names_width=width).blocks()
    scale = results.lead
    margin, marks = results.margin(scale), results.marks(scale)
    for arm in results.arms[1:]:
        rows = results.against_control("effects", arm, measure=scale.measure)[:2]
        lines = [effect_line(results, row, margin) for row in rows]
        ruler = results.ruler(scale, limits_of(scale, rows, marks), arm)
        title = "C. The effect, from the model" + f": {results.comparison(arm)}" * (len(results.arms) > 2)
        yield from Chart(lines, ruler, effect_headers(results, margin), title, marks, names_width=width).blocks()


def _names_end(results: Results) -> float:
    """Where a plot may begin, if the arms' names and swatches are to stand to the left under it."""
    return LEFT + SWATCH + float(np.clip(max(map(width_of, results.arms)), 0.8, 1.5)) + 0.1


def _by_visit(results: Results, page: Page) -> None:
    visits, (n, mean, sd) = results.curves["data"]["visits"], _numbers(results, "n", "mean", "sd")
    mean, x = np.where(n >= FEWEST, mean, np.nan), np.arange(len(visits))
    panel = page.panel(_names_end(results), RIGHT, 2.2)
    set_x(panel, Ruler("", (-0.5, len(visits) - 0.5), ticks=dict.fromkeys(x, "")))
    set_y(page, panel, results.label, span([*(mean - sd).flat, *(mean + sd).flat]))
    page.y = panel.bottom + 0.08
    centres, width = [panel.inches(at) for at in range(len(visits))], (panel.right - panel.left) / len(visits) - 0.04
    decimals = _decimals(mean[n >= FEWEST], (sd / np.sqrt(n.clip(1)))[n >= FEWEST])
    row_of_cells(page, Line("Mean (n)", visits), centres, width)
    for index, arm in enumerate(results.arms):
        style, aside = results.arm_style(index), 0.25 * (index - (len(n) - 1) / 2) / len(n)
        panel.axes.errorbar(x + aside, mean[index], sd[index], marker="o", markersize=4, elinewidth=0.8, **style)
        cells = [f"{format_fixed(m, decimals)}\n({count:,.0f})" for m, count in zip(mean[index], n[index], strict=True)]
        row_of_cells(page, Line(arm, cells, swatch=style), centres, width)
    page.y += 0.08


def _means(results: Results) -> Iterator[Drawing]:
    if results.curves["data"]["visits"]:
        caption = (
            "The mean in each arm at each visit, before any adjustment. Bars reach one SD either side, so they show "
            "how much participants differ, not how uncertain the mean is."
        )
        yield from results.drawings("data", caption + _missing(results), [partial(_by_visit, results)])
        return
    caption = (
        "From whether the arms differ to how much. A shows the observed means. B shows the same means against the "
        "spread of the participants, which tells how far the arms overlap. C shows the size of the effect and its "
        "uncertainty, after any adjustment."
    )
    n, mean, sd = (part[:, 0] for part in _numbers(results, "n", "mean", "sd"))
    blocks = estimation_blocks(results, n, mean, sd)
    yield from results.drawings("data", caption + _missing(results), blocks)


def survival_block(
    results: Results, paint: Callable[[Axes, int], None], end: float, times: Array, at_risk: Array, page: Page
) -> None:
    """Curves up to `end`, with the numbers at risk at some of the `times` under them. `paint` draws one arm's."""
    picture, every = results.curves["data"], next(step for step in (1, 2, 5, 10) if len(times[::step]) <= 9)
    ticks = {time: tick_text(time) for time in times[::every]}
    half = max(0.2, width_of(f"{at_risk.max():,.0f}") / 2 + 0.02)
    panel = page.panel(_names_end(results) + half, RIGHT - half, 2.5)
    ruler = Ruler("Time" + f" ({picture['time']})" * (picture["time"].casefold() != "time"), (0, end), ticks=ticks)
    set_x(panel, ruler)
    set_y(page, panel, "Share without the event", (0, 1.02), ticks=PERCENTAGES)
    if picture["horizon"] and picture["horizon"] <= end:
        panel.axes.axvline(picture["horizon"], color=INK, linewidth=0.7, linestyle=":")
    name_x(page, panel, ruler)
    page.y -= 0.1
    page.paragraph("Number at risk")
    for index, arm in enumerate(results.arms):
        paint(panel.axes, index)
        line = Line(arm, [f"{n:,.0f}" for n in at_risk[index, ::every]], swatch=results.arm_style(index))
        row_of_cells(page, line, [panel.inches(time) for time in ticks], 2 * half)
    page.y += 0.08


def horizon_note(results: Results, end: float) -> str:
    horizon = results.curves["data"]["horizon"]
    return " The dotted line is the time at which risks are compared." * bool(horizon and horizon <= end)


def _survival(results: Results) -> Iterator[Drawing]:
    times, survival, se, at_risk = _numbers(results, "times", "survival", "se", "at_risk")

    def paint(axes: Axes, index: int) -> None:
        style, curve = results.arm_style(index), survival[index]
        axes.fill_between(times, curve - se[index], curve + se[index], color=style["color"], alpha=0.18, linewidth=0)
        axes.plot(times, curve, **style)

    caption = (
        "Kaplan-Meier estimates of the share still without the event, with bands of one standard error either side. "
        "They are read at evenly spaced times and joined, so that no participant's own time shows."
    )
    caption += horizon_note(results, times[-1]) + _missing(results)
    yield from results.drawings("data", caption, [partial(survival_block, results, paint, times[-1], times, at_risk)])


def data_drawings(results: Results) -> Iterator[Drawing]:
    if picture := results.curves["data"]:
        yield from {"shares": _shares, "means": _means, "survival": _survival}[picture["kind"]](results)
