"""Stopping rules as questions put to a posterior. Effects are on the link scale."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from trialbayes.core.scale import Array

VERDICTS = ("undecided", "success", "harm", "equivalence", "futility")
UNDECIDED, SUCCESS, HARM, EQUIVALENCE, FUTILITY = range(len(VERDICTS))
_VERDICT_OF = {
    "benefit": SUCCESS,
    "non_inferiority": SUCCESS,
    "harm": HARM,
    "equivalence": EQUIVALENCE,
    "futility": FUTILITY,
    "predictive_futility": FUTILITY,
}


@dataclass(frozen=True)
class Rules:
    thresholds: dict[str, list[float]]  # by rule, in order of precedence, with one for each look
    benefit: int  # the sign of a beneficial effect
    important: float | None = None
    margin: float | None = None

    @property
    def success_rule(self) -> str:
        return "non_inferiority" if "non_inferiority" in self.thresholds else "benefit"

    @property
    def success_thresholds(self) -> list[float]:
        return self.thresholds[self.success_rule]

    @property
    def null(self) -> float:
        """The effect that a successful treatment claims to beat."""
        return (self.margin or 0.0) if self.success_rule == "non_inferiority" else 0.0

    def with_success(self, thresholds: list[float]) -> "Rules":
        return replace(self, thresholds=self.thresholds | {self.success_rule: thresholds})

    def success_only(self) -> "Rules":
        return replace(self, thresholds={self.success_rule: self.success_thresholds})

    def probabilities(self, look: int, better: Callable[[float], Any], predict: Callable[[], Any]) -> dict[str, Any]:
        """What each rule in force at this look compares with its threshold.

        `better(x)` is the probability of an effect on the beneficial side of x, and `predict()` that of final success.
        """
        width = self.benefit * abs(self.margin or self.important or 0.0)
        questions: dict[str, Callable[[], Any]] = {
            "benefit": lambda: better(0.0),
            "non_inferiority": lambda: better(self.null),
            "harm": lambda: 1 - better(0.0),
            "equivalence": lambda: better(-width) - better(width),
            "futility": lambda: better(self.important or 0.0),
            "predictive_futility": predict,
        }
        return {
            rule: questions[rule]()
            for rule, thresholds in self.thresholds.items()
            if _VERDICT_OF[rule] != FUTILITY or look < len(thresholds) - 1
        }

    def is_met(self, rule: str, look: int, probability: Any) -> Any:
        """A withheld probability is NaN, and meets no rule."""
        threshold = self.thresholds[rule][look]
        probability = np.clip(probability, 0, 1)
        return probability < threshold if _VERDICT_OF[rule] == FUTILITY else probability > threshold

    def verdicts(self, look: int, probabilities: dict[str, Any]) -> Array:
        met = [self.is_met(rule, look, probability) for rule, probability in probabilities.items()]
        return np.select(met, [_VERDICT_OF[rule] for rule in probabilities], UNDECIDED)
