"""Checks of the model against the data, and of the sampler."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from trialbayes.core.formatting import format_number
from trialbayes.figures.style import BENEFIT, GREY, INK, Drawing
from trialbayes.figures.trials.axes import Ruler, name_x, set_x, set_y, span
from trialbayes.figures.trials.page import RIGHT, Block, Page
from trialbayes.figures.trials.results import FEWEST, Results, series_style
from trialbayes.figures.trials.rows import Chart, Line

_STAGES = {"prior": ("#AAAAAA", 0.05), "posterior": (BENEFIT, -0.05)}  # colour, and inches above the row's middle


def _paint_check(check: dict[str, Any], axes: Axes, y: float, height: float) -> None:
    for stage, (colour, lift) in _STAGES.items():
        if stage in check:
            ends = np.array(check[stage], dtype=float)
            axes.hlines([y + lift] * 2, ends[[0, 1]], ends[[4, 3]], colors=colour, linewidths=[1.2, 4.5])
    if check["observed"] is not None:
        axes.plot([check["observed"]] * 2, [y - 0.11, y + 0.11], color=INK)


def predictive_drawings(results: Results) -> Iterator[Drawing]:
    predictive = results.curves["predictive"] or {"prior": "", "checks": []}
    sizes = {row["arm"]: row["n"] for row in results.rows("observed")}
    by_statistic: dict[str, list[dict[str, Any]]] = {}
    for check in predictive["checks"]:
        if sizes[check["arm"]] is None or sizes[check["arm"]] >= FEWEST:
            by_statistic.setdefault(check["statistic"], []).append(check)
    blocks: list[Block] = []
    # Statistics of one kind, such as the share at each level, go on one axis.
    for kind, group in groupby(by_statistic, lambda name: name.split()[0]):
        names, lines, values = list(group), [], []
        are_whole = all((check["observed"] or 0) % 1 == 0 for name in names for check in by_statistic[name])
        shown = partial(format_number, digits=1 if are_whole else 3)
        for name in names:
            lines += [Line(name)] * (len(names) > 1)
            for check in by_statistic[name]:
                lines.append(Line(check["arm"], [shown(check["observed"])], partial(_paint_check, check), 0.27))
                values += [check["observed"], *check["posterior"], *check.get("prior", [])]
        blocks += Chart(lines, Ruler(kind if len(names) > 1 else names[0], span(values)), ["Observed"]).blocks()
    before = " Grey bars are the same with the effect drawn from the prior alone, and all else as fitted." * any(
        "prior" in check for check in predictive["checks"]
    )
    caption = (
        "Does the model expect what was seen? The black line is what was seen in each arm. Blue bars hold the middle "
        "50% (thick) and 95% (thin) of trials simulated from the model as fitted under the prior "
        f"“{predictive['prior']}”.{before} A black line outside the blue bar is a feature that the model misses."
    )
    yield from results.drawings("predictive", caption, blocks, supplement=True)


def _chains(results: Results, arm: str, chains: dict[str, Any], page: Page) -> None:
    if heading := results.comparison(arm):
        page.paragraph(heading)
    page.y += 0.05
    trace, ranks, ratio = np.array(chains["trace"], dtype=float), np.array(chains["ranks"]), results.scale.is_ratio
    left, right = page.panel(1.0, 4.4, 1.4), page.panel(4.75, RIGHT - 0.25, 1.4)
    draws = chains["every"] * np.arange(trace.shape[1])
    rulers = Ruler("Draw", (0, draws[-1])), Ruler("Rank among all draws", (0, 1), ticks={0: "lowest", 1: "highest"})
    for index, (values, counts) in enumerate(zip(trace, ranks, strict=True)):
        colour, floor = series_style(index)["color"], len(ranks) - 1 - index
        left.axes.plot(draws, values, color=colour, linewidth=0.4)
        heights, edges = floor + 0.85 * counts / ranks.max(), np.linspace(0, 1, len(counts) + 1)
        right.axes.stairs(heights, edges, baseline=floor, fill=True, color=colour, alpha=0.6)
    right.axes.hlines(np.arange(len(ranks)) + 0.85 * ranks.mean() / ranks.max(), 0, 1, GREY, "--", linewidth=0.7)
    right.axes.set(yticks=[], ylim=(0, len(ranks)))
    set_y(page, left, results.scale.name.capitalize(), span(trace.flat, ratio), ratio)
    for panel, ruler in zip((left, right), rulers, strict=True):
        set_x(panel, ruler)
        name_x(page, panel, ruler)


def chain_drawings(results: Results) -> Iterator[Drawing]:
    prior = next(iter(results.curves["arms"][results.arms[1]]["chains"]), None)
    if prior is None:
        return
    caption = (
        f"Trace and rank plots of the effect under the prior “{prior}”. Each colour is a chain. Chains that "
        "have converged overlap in one level band on the left, and each has ranks that lie close to the dashed line on "
        "the right."
    )
    blocks = [partial(_chains, results, arm, own["chains"][prior]) for arm, own in results.curves["arms"].items()]
    yield from results.drawings("chains", caption, blocks, supplement=True)
