"""The ranges of effect whose probabilities are reported."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from trialbayes.core.scale import Scale
from trialbayes.core.tables import Row
from trialbayes.evidence.marginals import Marginal
from trialbayes.families.outcome import Outcome


@dataclass(frozen=True)
class Question:
    """Is the effect between `low` and `high`? They are on the measure itself, and None is no limit."""

    name: str
    scale: Scale
    low: float | None
    high: float | None

    def answer(self, posterior: Marginal) -> Row:
        low = -np.inf if self.low is None else self.scale.to_link(self.low)
        high = np.inf if self.high is None else self.scale.to_link(self.high)
        probability, mcse = posterior.between(low, high)
        return {"question": self.name, "from": self.low, "to": self.high, "probability": probability, "mcse": mcse}


def _beyond(name: str, scale: Scale, value: float, side: int) -> Question:
    return Question(name, scale, value, None) if side * scale.benefit > 0 else Question(name, scale, None, value)


def _mirrored(scale: Scale, value: float) -> float:
    return 1 / value if scale.is_ratio else -value


def _within(name: str, scale: Scale, value: float) -> Question:
    return Question(name, scale, min(value, _mirrored(scale, value)), max(value, _mirrored(scale, value)))


def questions(outcome: Outcome) -> Iterator[Question]:
    yield _beyond("benefit", outcome.scale, outcome.scale.null, 1)
    yield _beyond("harm", outcome.scale, outcome.scale.null, -1)
    if outcome.important is not None:
        scale, value = outcome.on_scale(outcome.important)
        yield _beyond("important_benefit", scale, value, 1)
        yield _within("no_important_difference", scale, value)
        yield _beyond("important_harm", scale, _mirrored(scale, value), -1)
    if outcome.margin is not None:
        scale, value = outcome.on_scale(outcome.margin)
        yield _beyond("non_inferior", scale, value, 1)
        yield _within("equivalent", scale, value)
    thresholds = [outcome.on_scale(threshold) for threshold in outcome.thresholds]
    for scale in dict.fromkeys(scale for scale, _ in thresholds):
        values = sorted({value for own, value in thresholds if own == scale})
        yield from (Question("above", scale, value, None) for value in values)
        yield from (Question("band", scale, low, high) for low, high in pairwise([None, *values, None]))
