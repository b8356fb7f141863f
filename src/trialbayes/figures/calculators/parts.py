"""What the calculators' figures have in common."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator, FuncFormatter, NullLocator, PercentFormatter

from trialbayes.core.formatting import format_level
from trialbayes.figures.style import SERIES

Plot = dict[str, Any]
POSTERIOR, LIKELIHOOD, PRIOR = SERIES[:3]


def shade(axes: Axes, curve: Plot, low: float, high: float, colour: str, label: str = "") -> None:
    """The area under a curve between two values."""
    x = np.array(curve["x"])
    inside = np.unique(x.clip(low, high))
    heights = np.interp(inside, x, curve["y"])
    axes.fill_between(inside, heights, color=colour, alpha=0.3, linewidth=0, label=label)


def range_label(numbers: Plot, row: str, part: Plot) -> str:
    chance = numbers[f"{row}.{part['name']}"]["text"]
    return f"Probability {part['words']}: {chance}"


def density_axis(axes: Axes, headroom: float = 1.0, label: str = "Density") -> None:
    """Starts at 0 and has no ticks, because a density is read by its shape and its areas."""
    axes.set_ylim(0, axes.get_ylim()[1] * headroom)
    axes.set_yticks([])
    axes.set_ylabel(label)


def percent_axis(axes: Axes, label: str) -> None:
    axes.set_ylim(0, 1.02)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_ylabel(label)


def prior_axis(axes: Axes, priors: list[float]) -> None:
    """Log odds, so that small priors have room."""
    axes.set_xscale("logit")
    tails = 10.0 ** -np.arange(1, 10)
    ticks = [tick for tick in (*tails[::-1], 0.5, *(1 - tails)) if priors[0] <= tick <= priors[-1]]
    axes.xaxis.set_major_locator(FixedLocator(ticks[:: 1 + len(ticks) // 9]))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: format_level(value)))
    axes.set_xlim(priors[0], priors[-1])
    axes.set_xlabel("Prior probability that the hypothesis is true")
