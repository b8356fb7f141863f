"""The figures that show single participants."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from trialbayes.families.dataset import Dataset
from trialbayes.families.kaplan_meier import Curve, at_risk
from trialbayes.families.spread import by_visit, moments
from trialbayes.figures.style import Drawing
from trialbayes.figures.trials.axes import round_ticks
from trialbayes.figures.trials.observed import estimation_blocks, horizon_note, survival_block
from trialbayes.figures.trials.results import Results


def _kaplan_meier(results: Results, arms: list[Dataset]) -> Iterator[Drawing]:
    def paint(axes: Axes, index: int) -> None:
        time, event, style = arms[index].outcome["time"], arms[index].outcome["y"], results.arm_style(index)
        curve, censored = Curve.of(time, event), np.unique(time[event == 0])
        axes.step([0, *curve.times, time.max()], [*curve.steps, curve.steps[-1]], where="post", **style)
        axes.plot(censored, curve.survival(censored), "|", color=style["color"], markersize=6)

    end = 1.02 * max(arm.outcome["time"].max() for arm in arms) or 1.0
    caption = (
        "Kaplan-Meier curves of the share still without the event. Each step down is an event, and each tick is a "
        "participant whose follow-up ended without one." + horizon_note(results, end)
    )
    times = np.array(list(round_ticks((0, end))))
    exposed = np.array([at_risk(arm.outcome["time"], times) for arm in arms])
    yield from results.drawings("kaplan_meier", caption, [partial(survival_block, results, paint, end, times, exposed)])


def _estimation(results: Results, arms: list[Dataset]) -> Iterator[Drawing]:
    visits = results.curves["data"].get("visits")
    name = results.label + (f", at {visits[-1]}" if visits else "")
    values = [by_visit(arm.outcome["y"])[:, -1] for arm in arms]
    points = [np.sort(y[~np.isnan(y)]) for y in values]
    n, mean, sd = np.array([moments(y, np.ones(len(y))) for y in points]).T
    caption = (
        "From whether the arms differ to how much. A shows the observed means. B shows the same means among the "
        "participants, with a point for each: even where the means clearly differ, the arms may overlap widely. C "
        "shows the size of the effect and its uncertainty, after any adjustment."
        + " The counts in A and B take no account of exposure."
        * any(np.any(arm.outcome.get("exposure", 1) != 1) for arm in arms)
    )
    yield from results.drawings("estimation", caption, estimation_blocks(results, n, mean, sd, points, name))


def individual_drawings(results: Results, data: Dataset) -> Iterator[Drawing]:
    """None for an outcome in categories, whose shares already say everything."""
    if "time" in data.outcome:
        yield from _kaplan_meier(results, data.known_by_arm())
    elif "exposure" in data.outcome or results.curves["data"]["kind"] == "means":
        yield from _estimation(results, data.known_by_arm())
