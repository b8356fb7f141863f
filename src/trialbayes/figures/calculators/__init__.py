"""The figures of each calculator, drawn from its summary."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from trialbayes.core.errors import UserError
from trialbayes.figures.calculators import bayes_factor, distributions, null_world, proportion, two_approaches, updating
from trialbayes.figures.style import GREY, Drawing

_DRAWERS: dict[str, Callable[[dict[str, Any], dict[str, Any]], Iterator[Drawing]]] = {
    "bayes_factor": bayes_factor.draw,
    "diagnostic_test": updating.draw_test_results,
    "distributions": distributions.draw,
    "false_positive_report": updating.draw_false_positive_report,
    "null_world": null_world.draw,
    "post_study": updating.draw_predictive_values,
    "proportion": proportion.draw,
    "two_approaches": two_approaches.draw,
}


def draw_calculator(summary: dict[str, Any], simulated: bool = False) -> Iterator[Drawing]:
    if summary["type"] not in _DRAWERS:
        raise UserError("This result has no figure. Put its outcome in a trial file, and run that.")
    for drawing in _DRAWERS[summary["type"]](summary["plot"], summary["numbers"]):
        if simulated:
            drawing.figure.suptitle("Invented numbers, not real data", x=0.99, ha="right", size=7.5, color=GREY)
        yield replace(drawing, caption="Invented numbers. " * simulated + drawing.caption)
