"""One proportion, from the null hypothesis to the posterior."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from trialbayes.core.formatting import format_level
from trialbayes.figures.calculators.parts import LIKELIHOOD, POSTERIOR, PRIOR, Plot, density_axis, range_label, shade
from trialbayes.figures.style import COLUMN, GREY, HARM, INK, Drawing, new_figure, wrap


def draw(plot: Plot, numbers: Plot) -> Iterator[Drawing]:
    if "sampling" in plot:
        yield _test(plot, numbers)
    if len(plot["priors"]) > 1:
        yield from (_priors(plot), _likelihood(plot), _updating(plot))
    yield _posterior(plot, numbers)


def _curve(axes: Axes, curve: Plot, colour: str) -> None:
    axes.plot(curve["x"], curve["y"], color=colour)
    axes.set_xlim(0, 1)
    axes.set_ylim(0, 1.15 * max(curve["y"]))


def _test(plot: Plot, numbers: Plot) -> Drawing:
    figure, (left, right) = new_figure(1, 2)
    curve, estimate, level = plot["sampling"], numbers["estimate"], plot["level"]
    null, p_value = (numbers[f"{curve['name']}.{key}"] for key in ("null", "p_value"))
    distance = abs(estimate["value"] - null["value"])
    left.plot(curve["x"], curve["y"], color=GREY)
    shade(left, curve, null["value"] + distance, np.inf, HARM, f"As far from the null: P = {p_value['text']}")
    shade(left, curve, -np.inf, null["value"] - distance, HARM)
    left.vlines(estimate["value"], 0, max(curve["y"]), color=INK, label=f"Estimate, {estimate['text']}")
    left.set(title=f"Estimates to expect if the truth is {null['value']:.12g}", xlabel=wrap(plot["label"], 50))
    density_axis(left, 1.25)
    left.legend(loc="upper left")
    for axes in (left, right):
        axes.locator_params(axis="x", nbins=6)

    lower, upper = numbers["lower"], numbers["upper"]
    right.plot(plot["inversion"]["x"], plot["inversion"]["y"], color=GREY)
    right.axhline(1 - level, color=INK, linewidth=0.8, linestyle=":")
    label = f"Not rejected: {lower['text']} to {upper['text']}"
    shade(right, plot["inversion"], lower["value"], upper["value"], POSTERIOR, label)
    right.set(title="The same test of every null value", xlabel="Null value", ylabel="Two-sided P value")
    right.set(ylim=(0, 1.25), yticks=np.linspace(0, 1, 6))
    right.legend(loc="upper left")
    return Drawing(
        "test",
        f"The test and the confidence interval for {plot['data']}. Left: the sampling distribution of the estimate if "
        "the null is true. The shaded tails together are the P value. Right: the P value for every other null value. "
        f"Those above the dotted line are not rejected, and make up the {format_level(level)} confidence interval.",
        figure,
    )


def _priors(plot: Plot) -> Drawing:
    count = len(plot["priors"])
    rows, columns = (count + 2) // 3, min(3, count)
    figure, panels = new_figure(rows, columns, height=2.3 * rows)
    for axes, (name, curves) in zip(panels, plot["priors"].items(), strict=False):
        _curve(axes, curves["prior"], PRIOR)
        axes.set(title=f"{wrap(name, 28)}\n{curves['shape']}", xlabel=wrap(plot["label"], 32), ylabel="Density")
    for unused in panels[count:]:
        unused.remove()
    caption = "The priors: what is believed before the data are seen. The narrower the shape, the firmer the belief."
    return Drawing("priors", caption, figure, supplement=True)


def _likelihood(plot: Plot) -> Drawing:
    figure, (axes,) = new_figure(height=2.4, width=COLUMN)
    _curve(axes, plot["likelihood"], LIKELIHOOD)
    axes.set(xlabel=wrap(plot["label"]), ylabel=f"Probability of {plot['data']}")
    caption = f"The likelihood: the probability of exactly {plot['data']}, for each value that the truth might take."
    return Drawing("likelihood", caption, figure, supplement=True)


def _updating(plot: Plot) -> Drawing:
    count = len(plot["priors"])
    figure, panels = new_figure(count, 3, height=0.6 + 1.2 * count, sharex=True)
    for row, (name, curves) in enumerate(plot["priors"].items()):
        parts = ((curves["prior"], PRIOR), (plot["likelihood"], LIKELIHOOD), (curves["posterior"], POSTERIOR))
        for axes, (curve, colour) in zip(panels[3 * row :], parts, strict=False):
            _curve(axes, curve, colour)
            shade(axes, curve, 0, 1, colour)
            density_axis(axes, label=wrap(name, 18) if colour == PRIOR else "")
    for axes, title in zip(panels, ("Prior", "× likelihood", "∝ posterior"), strict=False):
        axes.set_title(title)
    panels[-2].set_xlabel(wrap(plot["label"]))
    return Drawing(
        "updating",
        f"Bayes's theorem for {plot['data']}, one prior a row. Each prior, multiplied by the same likelihood, gives "
        "its posterior. The data overrule a wide prior, and a narrow one pulls the posterior towards itself.",
        figure,
    )


def _posterior(plot: Plot, numbers: Plot) -> Drawing:
    figure, (whole, close) = new_figure(1, 2, width_ratios=(2, 3))
    name, curves = next(iter(plot["priors"].items()))
    curve, level = curves["posterior"], format_level(plot["level"])
    median, lower, upper = (numbers[f"{name}.{key}"] for key in ("estimate", "lower", "upper"))
    for axes in (whole, close):
        _curve(axes, curve, POSTERIOR)
        axes.set_xlabel(wrap(plot["label"]))
        for part in plot["ranges"][:1]:
            shade(axes, curve, part["ends"][0], part["ends"][1], POSTERIOR, range_label(numbers, name, part))
    peak, limits = max(curve["y"]), [lower["value"], upper["value"]]
    close.vlines(median["value"], 0, peak, color=INK, linewidth=1, label=f"Median: {median['text']}")
    label = f"{level} credible interval: {lower['text']} to {upper['text']}"
    close.vlines(limits, 0, peak, color=INK, linewidth=1, linestyle="--", label=label)
    close.set(title="Where it lies", xlim=curves["bulk"], ylim=(0, 1.5 * peak))
    whole.set(title="The whole posterior", ylabel="Density", ylim=(0, 1.5 * peak))
    close.legend(loc="upper left")
    shaded = "".join(f" The shaded area is the probability of a value {part['words']}." for part in plot["ranges"][:1])
    return Drawing(
        "posterior",
        f"The posterior after {plot['data']}, under the prior '{name}', {curves['shape']}, with its median and "
        f"equal-tailed {level} credible interval.{shaded}",
        figure,
    )
