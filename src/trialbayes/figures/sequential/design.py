"""A design's power and its stopping."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from trialbayes.core.scale import Scale
from trialbayes.core.tables import Row
from trialbayes.figures.style import (
    BENEFIT,
    GREY,
    HARM,
    INK,
    PALE,
    SERIES,
    Drawing,
    effect_axis,
    mark_margin,
    new_figure,
    wrap,
)
from trialbayes.sequential.wording import MEANINGS, METHOD_NAMES, shown, whole

_LINES = {
    "bayesian": (BENEFIT, "-"),
    "calibrated": (SERIES[1], "-"),
    "fixed": (INK, ":"),
    "obrien_fleming": (SERIES[2], "--"),
    "pocock": (SERIES[3], "-."),
    "obrien_fleming_spending": (SERIES[4], "--"),
    "pocock_spending": (GREY, "-."),
}
_VERDICTS = {"success": BENEFIT, "harm": HARM, "equivalence": SERIES[2], "futility": SERIES[1], "undecided": PALE}
_PANELS = 12


def design_drawings(summary: dict[str, Any]) -> Iterator[Drawing]:
    yield _power(summary)
    scenarios = summary["tables"]["operating"]
    for page, start in enumerate(range(0, len(scenarios), _PANELS)):
        yield _stopping(summary, scenarios[start : start + _PANELS], f"stopping_{page + 1}" if page else "stopping")


def _column(rows: list[Row], name: str) -> Any:
    return np.array([row[name] for row in rows], float)


def _power(summary: dict[str, Any]) -> Drawing:
    tables, scale = summary["tables"], Scale(summary["measure"], summary["benefit"])
    figure, (power, size, bounds) = new_figure(1, 3, height=3.1)
    for method in dict.fromkeys(row["method"] for row in tables["design_power"]):
        curve, edge = ([r for r in tables[t] if r["method"] == method] for t in ("design_power", "design_boundaries"))
        colour, dashes = _LINES[method]
        line = {"color": colour, "linestyle": dashes}
        effects = _column(curve, "true_effect")
        for axes, name in ((power, "p_success"), (size, "mean_n")):
            value, error = _column(curve, name), 2 * _column(curve, f"{name}_mcse")
            axes.fill_between(effects, value - error, value + error, color=colour, alpha=0.15, linewidth=0)
            axes.plot(effects, value, label=METHOD_NAMES[method], **line)
        bounds.plot(_column(edge, "size"), _column(edge, "z"), marker="o", markersize=2.5, **line)
    for axes in (power, size):
        effect_axis(axes, scale, (effects.min(), effects.max()))
        axes.set_xlabel(f"True {scale.name}")
        ticks = axes.get_xticks()
        if scale.is_ratio and effects.max() / effects.min() < 3:
            axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]))
        elif scale.is_ratio and len(ticks) > 5:
            axes.set_xticks(ticks[int(np.argmin(np.abs(ticks - 1))) % 2 :: 2])
    if summary["margin"] is not None:
        mark_margin(power, scale, summary["margin"])
    power.set(title="A  Probability of success", ylim=(0, 1.01))
    power.yaxis.set_major_formatter(PercentFormatter(1))
    size.set(title="B  Mean participants", ylim=(0, None))
    bounds.set(title="C  Boundary of success", xlabel=summary["unit"].capitalize(), ylabel="Normal deviate")
    bounds.set(xlim=(0, None), ylim=(0, 1.1 * bounds.get_ylim()[1]))
    figure.legend(*power.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    figure.suptitle(wrap(f"{summary['title']} (simulated trials)", 100), x=0.01, ha="left")
    same = " Every treatment has the same effect, and success is that of any." if summary["arms"][2:] else ""
    caption = (
        f"{summary['title']}: the probability of success (A) and the mean number of participants (B) against the true "
        f"{scale.name}, with control as in the first scenario.{same} Each point rests on "
        f"{whole(curve[0]['simulations'])} simulated trials, and bands span two Monte Carlo standard errors either "
        "way. C shows each threshold of success as a normal deviate."
    )
    return Drawing("power", caption, figure)


def _stopping(summary: dict[str, Any], scenarios: list[Row], name: str) -> Drawing:
    columns = 2 if len(scenarios) == 4 else min(3, len(scenarios))
    rows = -(-len(scenarios) // columns)
    figure, panels = new_figure(rows, columns, height=0.9 + 2.0 * rows, sharey=True)
    every_look = summary["tables"]["operating_looks"]
    verdicts = [verdict for verdict in _VERDICTS if any(look[f"p_{verdict}"] for look in every_look)]
    for axes, row in zip(panels, scenarios, strict=False):
        _stack(axes, [look for look in every_look if look["scenario"] == row["scenario"]], verdicts)
        meaning = MEANINGS[row["meaning"]]
        axes.set_title(f"{wrap(row['scenario'], 30)}\n{meaning[0].upper()}{meaning[1:]} {shown(row, 'p_success')}")
        axes.set_xlabel(summary["unit"].capitalize())
    for axes in panels[::columns]:
        axes.set_ylabel("Trials ended by then")
    for axes in panels[len(scenarios) :]:
        axes.set_visible(False)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    figure.suptitle(wrap(f"{summary['title']} (simulated trials)", 100), x=0.01, ha="left")
    caption = (
        f"{summary['title']}: the share of simulated trials that have ended by each look, and why, under the planned "
        f"thresholds. Each scenario rests on {whole(scenarios[0]['simulations'])} trials."
    )
    return Drawing(name, caption, figure)


def _stack(axes: Axes, looks: list[Row], verdicts: list[str]) -> None:
    places, bottom = np.arange(len(looks)), np.zeros(len(looks))
    for verdict in verdicts:
        share = np.cumsum(_column(looks, f"p_{verdict}"))
        axes.bar(places, share, 0.8, bottom, color=_VERDICTS[verdict], label=verdict.capitalize())
        bottom = bottom + share
    labelled = places[:: -math.ceil(len(places) / 5)]
    axes.set_xticks(labelled, [whole(looks[place]["size"]) for place in labelled])
    axes.set(ylim=(0, 1), xlim=(-0.7, len(looks) - 0.3))
    axes.yaxis.set_major_locator(MaxNLocator(5))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
