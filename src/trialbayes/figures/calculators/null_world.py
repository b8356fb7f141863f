"""The results of simulated trials with no effect, and their intervals."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from trialbayes.core.formatting import format_level
from trialbayes.figures.calculators.parts import Plot
from trialbayes.figures.style import GREY, HARM, INK, PALE, Drawing, new_figure, wrap


def draw(plot: Plot, numbers: Plot) -> Iterator[Drawing]:
    alpha, limit = format_level(plot["alpha"]), numbers["limit"]["value"]
    figure, panels = new_figure(1, 2 if plot["one_sided"] else 1, sharey=True)
    _histogram(panels[0], plot, numbers, (-limit, limit), "rejected")
    panels[0].set(title=f"Two-sided test at {alpha}", ylabel="Simulated trials")
    if plot["one_sided"]:
        post = numbers["one_sided_limit"]["value"]
        _histogram(panels[1], plot, numbers, (post, np.inf) if post < 0 else (-np.inf, post), "one_sided_rejected")
        panels[1].set_title(f"One-sided test at {alpha}")
    yield Drawing(
        "null_world",
        f"The results of {plot['simulations']:,} simulated trials of a treatment with no effect, with "
        f"{numbers['per_arm']['text']} participants an arm. Beyond a dashed line the test rejects the null, wrongly.",
        figure,
    )
    yield _coverage(plot, numbers)


def _histogram(axes: Axes, plot: Plot, numbers: Plot, kept: tuple[float, float], rejected: str) -> None:
    edges, counts = np.array(plot["edges"]), np.array(plot["counts"])
    axes.stairs(counts, edges, fill=True, color=PALE)
    # A bar that straddles a limit is cut there, so that the colour changes exactly at the line.
    cuts = np.union1d(edges, np.clip(kept, edges[0], edges[-1]))
    middles = (cuts[1:] + cuts[:-1]) / 2
    heights = counts[np.searchsorted(edges, middles) - 1] * ((middles < kept[0]) | (middles > kept[1]))
    axes.stairs(heights, cuts, fill=True, color=HARM, label=f"Rejected: {numbers[rejected]['text']} of trials")
    axes.vlines(list(filter(np.isfinite, kept)), 0, counts.max(), color=HARM, linestyle="--", linewidth=1)
    if observed := numbers.get("observed"):
        label = f"Observed, {observed['text']}: {numbers['percentile']['text']} lie at or below"
        axes.vlines(observed["value"], 0, counts.max(), color=INK, label=label)
    axes.set(xlabel=wrap(plot["label"], 50), ylim=(0, 1.3 * counts.max()))
    axes.legend(loc="upper left")


def _coverage(plot: Plot, numbers: Plot) -> Drawing:
    figure, (axes,) = new_figure(height=2.8)
    centre, half, covered = (np.array(plot["intervals"][key]) for key in ("centre", "half", "covered"))
    trial, level = np.arange(1, len(centre) + 1), format_level(plot["level"])
    for which, colour, marker, words in ((covered, GREY, ".", "hold the truth"), (~covered, HARM, "x", "miss it")):
        style = {"color": colour, "fmt": marker, "markersize": 4, "linewidth": 1, "label": f"{which.sum()} {words}"}
        axes.errorbar(trial[which], centre[which], half[which], **style)
    axes.axhline(0, color=INK, linewidth=0.8)
    axes.set(xlabel="Simulated trial", ylabel=wrap(plot["label"], 30), xlim=(0, len(trial) + 1))
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
    return Drawing(
        "coverage",
        f"The {level} confidence intervals of the first {len(trial)} simulated trials, whose true effect is 0. Over "
        f"all {plot['simulations']:,}, {numbers['coverage']['text']} hold it. Nothing in one trial shows whether its "
        "own interval does.",
        figure,
    )
