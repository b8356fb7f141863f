"""Distributions as shapes."""

from collections.abc import Iterator

import numpy as np
from matplotlib.ticker import MaxNLocator

from trialbayes.figures.calculators.parts import POSTERIOR, Plot, range_label, shade
from trialbayes.figures.style import COLUMN, PAGE, Drawing, new_figure, wrap


def draw(plot: Plot, numbers: Plot) -> Iterator[Drawing]:
    rows, columns = (len(plot) + 1) // 2, min(2, len(plot))
    figure, panels = new_figure(rows, columns, height=2.2 * rows, width=PAGE if columns == 2 else COLUMN)
    for axes, (name, curve) in zip(panels, plot.items(), strict=False):
        x = np.array(curve["x"])
        if curve["discrete"]:
            axes.bar(x, curve["y"], 0.7 * np.diff(x).min(), color=POSTERIOR, alpha=0.35 if curve["ranges"] else 1)
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        else:
            axes.plot(x, curve["y"], color=POSTERIOR)
        for part in curve["ranges"]:
            low, high = part["ends"]
            label = range_label(numbers, name, part)
            if curve["discrete"]:
                heights = np.where((x > low) & (x < high), curve["y"], 0)
                axes.bar(x, heights, 0.7 * np.diff(x).min(), color=POSTERIOR, label=label)
            else:
                shade(axes, curve, low, high, POSTERIOR, label)
            axes.legend(loc="upper right")
        axes.set_ylim(0, 1.25 * max(curve["y"]))
        axes.set(title=wrap(curve["title"], 50), xlabel=wrap(curve["label"], 50))
        axes.set_ylabel("Probability" if curve["discrete"] else "Density")
    for unused in panels[len(plot) :]:
        unused.remove()
    yield Drawing(
        "distributions",
        "Probability distributions as shapes. Where a curve or a bar is higher, the value is more likely. The area "
        "under a curve, like the sum of the bars, is 1, and the part of it over a range is that range's probability.",
        figure,
    )
