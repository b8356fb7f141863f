"""How a prior probability is moved by a test result, or by a study's verdict."""

from collections.abc import Iterator

import numpy as np
from matplotlib.ticker import MaxNLocator

from trialbayes.core.formatting import format_level, format_number
from trialbayes.figures.calculators.parts import POSTERIOR, Plot, percent_axis, prior_axis
from trialbayes.figures.style import GREY, HARM, INK, PAGE, Drawing, new_figure

_DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 2)), (0, (1, 3)), (0, (3, 3)))


def draw_test_results(plot: Plot, numbers: Plot) -> Iterator[Drawing]:
    figure, (left, right) = new_figure(1, 2, width_ratios=(2, 3))
    bars = left.bar(["With the\ncondition", "Without it"], plot["groups"], 0.6, color=[HARM, GREY])
    left.bar_label(bars, [format_number(people, digits=1) for people in plot["groups"]], padding=2)
    left.set_title(f"Who tests {plot['results'][0]} among {plot['people']:,}", pad=12)
    left.set(ylabel="People", yticks=[])
    left.margins(y=0.1)

    steps = np.arange(len(plot["probabilities"]))
    right.plot(steps, plot["probabilities"], "o-", color=POSTERIOR, clip_on=False)
    percent_axis(right, "Probability of the condition")
    right.set_title("After each result", pad=12)
    right.set_xlim(-0.25 * steps[-1], 1.08 * steps[-1])
    if len(steps) <= 7:
        right.set_xticks(steps, ["Before", *(f"Test {n}\n{said}" for n, said in enumerate(plot["results"], 1))])
        for step, chance, text in zip(steps, plot["probabilities"], plot["labels"], strict=True):
            right.annotate(text, (step, chance), (-2, 5), textcoords="offset points", ha="right")
    else:
        right.xaxis.set_major_locator(MaxNLocator(integer=True))
        right.set_xlabel("Tests taken")
    yield Drawing(
        "updating",
        "Updating on test results. Left: the people expected to get the first result, by whether they have the "
        "condition. Right: the probability of the condition, with each posterior serving as the next test's prior.",
        figure,
    )


def draw_predictive_values(plot: Plot, numbers: Plot) -> Iterator[Drawing]:
    figure, panels = new_figure(2, 2, height=5, sharex=True, sharey=True)
    case = plot["case"]
    for column, (varied, held) in enumerate((("power", "bias"), ("bias", "power"))):
        top, bottom = panels[column], panels[column + 2]
        for line, dashes in zip(plot[varied], _DASHES, strict=False):
            top.plot(plot["priors"], line["ppv"], linestyle=dashes, label=format_level(line["value"]))
            bottom.plot(plot["priors"], line["npv"], linestyle=dashes)
        top.set_title(f"By {varied}, with {held} at {format_level(case[held])}")
        top.legend(title=varied.capitalize(), loc="lower right")
        prior_axis(bottom, plot["priors"])
    panels[3].annotate("Bias leaves this unchanged", (0.03, 0.05), xycoords="axes fraction", color=GREY)
    percent_axis(panels[0], "True, given a significant result\n(positive predictive value)")
    percent_axis(panels[2], "False, given no significant result\n(negative predictive value)")
    studies = "one study" if case["studies"] == 1 else f"{case['studies']:,} studies"
    yield Drawing(
        "predictive_values",
        f"Predictive values against the prior, for {studies} at a significance level of {format_level(case['alpha'])}. "
        "A significant result does little for an unlikely hypothesis, and less still with low power or with bias. "
        "These are probabilities that a hypothesis is true or false, not that a treatment gives benefit.",
        figure,
    )


def draw_false_positive_report(plot: Plot, numbers: Plot) -> Iterator[Drawing]:
    figure, (axes,) = new_figure(width=0.7 * PAGE)
    for line, dashes in zip(plot["lines"], _DASHES, strict=False):
        axes.plot(plot["priors"], line["fprp"], linestyle=dashes, label=f"{line['effect']:g}")
        axes.plot(plot["asked"], line["asked"], ".", color=INK)
    prior_axis(axes, plot["priors"])
    percent_axis(axes, "False-positive report probability")
    axes.legend(title=f"True {plot['name']}")
    yield Drawing(
        "false_positive_report",
        f"The probability that a result as significant as this one, with {numbers['p_value']['text']}, is a false "
        "positive, against the prior, for each size that a real effect might have. The dots are the tabulated values.",
        figure,
    )
