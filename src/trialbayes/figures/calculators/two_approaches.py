"""The confidence interval beside the credible interval, and the reasoning behind each."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from trialbayes.core.scale import Scale
from trialbayes.figures.calculators.parts import LIKELIHOOD, POSTERIOR, PRIOR, Plot, density_axis, shade
from trialbayes.figures.style import GREY, INK, Drawing, effect_axis, new_figure, wrap
from trialbayes.priors.mixture import Mixture

_BESIDE = {"loc": "upper left", "bbox_to_anchor": (1, 1)}


def draw(plot: Plot, numbers: Plot) -> Iterator[Drawing]:
    scale, densities = Scale(plot["measure"], plot["benefit"]), plot["curves"]["arms"][plot["arm"]]["densities"]
    densities = {name: densities[name] for name in plot["rows"] if name in densities}
    densities = {name: curves for name, curves in densities.items() if curves["measure"] == scale.measure}
    if densities and "frequentist" in plot["rows"]:
        yield _intervals(plot, numbers, scale, densities)
    if densities:
        yield _reasoning(plot, numbers, scale, densities)


def _interval(axes: Axes, numbers: Plot, name: str, colour: str) -> list[float]:
    estimate, *limits = (numbers[f"{name}.{key}"]["value"] for key in ("estimate", "lower", "upper"))
    axes.plot(limits, [0, 0], "|-", color=colour, linewidth=2, markersize=8)
    axes.plot(estimate, 0, "o", color=colour)
    return limits


def _intervals(plot: Plot, numbers: Plot, scale: Scale, densities: Plot) -> Drawing:
    figure, (left, right) = new_figure(1, 2, height=3.1, sharey=True, gridspec_kw={"wspace": 0.1})
    (name, curves), level = next(iter(densities.items())), plot["level"]
    posterior = {"x": curves["x"], "y": np.array(curves["posterior"]) / max(curves["posterior"])}
    ends = [*_interval(left, numbers, "frequentist", INK), curves["x"][0], curves["x"][-1]]
    right.plot(posterior["x"], posterior["y"], color=POSTERIOR, linewidth=1)
    lower, upper = _interval(right, numbers, name, POSTERIOR)
    shade(right, posterior, lower, upper, POSTERIOR)
    if threshold := plot["thresholds"].get(name):
        right.vlines(threshold["at"], 0, 1, color=INK, linewidth=1, linestyle="--", label=threshold["words"])
        right.legend(loc="upper left", bbox_to_anchor=(0, 0.8), borderaxespad=0, borderpad=0)
    words = (
        (
            f"Confidence interval: {plot['rows']['frequentist']}",
            f"{level} of such intervals hold the truth.\nThis one does or does not.",
        ),
        (f"Credible interval: {plot['rows'][name]}", f"The effect lies in this interval\nwith probability {level}."),
    )
    for axes, (title, meaning) in zip((left, right), words, strict=True):
        effect_axis(axes, scale, (min(ends), max(ends)), plot["arm"], plot["versus"])
        axes.set(title=title, ylim=(-0.15, 1.75), yticks=[])
        axes.spines["left"].set_visible(False)
        axes.text(0, 0.97, meaning, transform=axes.transAxes, va="top", color=GREY, backgroundcolor="white")
    return Drawing(
        "intervals",
        f"The {level} confidence interval, and the {level} credible interval under the prior '{name}' with the "
        "posterior from which it comes. The two can look alike, but only the second gives the probability that the "
        "effect lies within it.",
        figure,
    )


def _reasoning(plot: Plot, numbers: Plot, scale: Scale, densities: Plot) -> Drawing:
    sampling, first = plot.get("sampling"), next(iter(densities.values()))
    rows = bool(sampling) + bool(first["likelihood"]) + len(densities)
    figure, panels = new_figure(rows, height=0.7 + 1.2 * rows, sharex=True)
    remaining = iter(panels)
    if sampling:
        _sampling(next(remaining), sampling, numbers)
    if first["likelihood"]:
        axes = next(remaining)
        axes.plot(first["x"], first["likelihood"], color=LIKELIHOOD, label="Likelihood")
        axes.set_title("Bayesian: how well each effect explains the data that were seen")
    across = np.unique([x for curve in (*densities.values(), sampling) if curve for x in curve["x"]])
    for axes, (name, curves) in zip(remaining, densities.items(), strict=True):
        if prior := plot["curves"]["priors"].get(name):
            heights = np.exp(Mixture.load(prior).log_density(scale.to_link(across)))
            axes.plot(across, heights, color=PRIOR, linestyle="--", label="Prior")
        _posterior(axes, plot, numbers, name, curves)
    for axes in panels:
        arms = (plot["arm"], plot["versus"]) if axes is panels[-1] else ()
        effect_axis(axes, scale, (across[0], across[-1]), *arms)
        density_axis(axes, label="")
        axes.spines["left"].set_visible(False)
        axes.label_outer()
        axes.legend(**_BESIDE)
    frequentist = (
        "The frequentist fixes the effect at none, and asks how often repeated trials would give an estimate as far "
        "out as this one: the grey area, which depends on the plan for stopping. "
    )
    return Drawing(
        "reasoning",
        f"Two readings of the same data. {frequentist * bool(sampling)}The Bayesian fixes the data, and multiplies "
        "their likelihood by a prior to get a posterior, whose areas are probabilities of the effect.",
        figure,
    )


def _sampling(axes: Axes, curve: Plot, numbers: Plot) -> None:
    estimate, (low, high) = numbers["frequentist.estimate"], curve["tails"]
    axes.plot(curve["x"], curve["y"], color=GREY, label="Sampling distribution")
    axes.axvline(estimate["value"], color=INK, label=f"Estimate, {estimate['text']}")
    shade(axes, curve, -np.inf, low, GREY, f"As far out: {numbers['frequentist.p_value']['text']}")
    shade(axes, curve, high, np.inf, GREY)
    axes.set_title("Frequentist: the estimates to expect if there is no effect")


def _posterior(axes: Axes, plot: Plot, numbers: Plot, name: str, curves: Plot) -> None:
    axes.plot(curves["x"], curves["posterior"], color=POSTERIOR, label="Posterior")
    if name in plot["important"]:
        edge, label = curves["important"], f"Important benefit: {plot['important'][name]}"
    else:
        edge = Scale(plot["measure"], plot["benefit"]).null
        label = f"Benefit: {numbers[f'{name}.benefit']['text']}"
    low, high = sorted((edge, plot["benefit"] * np.inf))
    shade(axes, {"x": curves["x"], "y": curves["posterior"]}, low, high, POSTERIOR, label)
    axes.set_title(wrap(f"Under the prior '{name}': {plot['rows'][name]}", 70))
