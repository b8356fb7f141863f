"""Frequentist risks and restricted means, with what their intervals need where events or survivors are few."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from trialbayes.core.scale import Array
from trialbayes.families.by_arm import ByArm
from trialbayes.families.dataset import Dataset
from trialbayes.families.kaplan_meier import Curve
from trialbayes.families.model import Quantity

Moments = tuple[Array, Array]  # each arm's estimate, and their covariance

# Wald's intervals need so many events in every arm, and every estimate so many standard errors from its bounds.
_PLENTY, _CLEARANCE = 20, 3


@dataclass(frozen=True)
class _FromFewEvents(ByArm):
    """A variance from a few events is too small whenever they happen to be the ones that matter least.

    So one more is counted, of the kind that matters most. On its own it would give each arm its size in `sizes`.
    """

    counts: Array = field(default_factory=lambda: np.zeros(0))  # the events behind each arm's variance

    @property
    def effective_sizes(self) -> Array:
        return (self.counts + 1) / (self.counts / super().effective_sizes + 1 / self.sizes)


def _by_arm(moments: Moments, most: float, counts: Array, sizes: Array, method: str, df: float) -> ByArm:
    estimates, covariance = moments
    clear = np.minimum(estimates, most - estimates) > _CLEARANCE * np.sqrt(np.diag(covariance))
    plentiful = bool(clear.all() and counts.min() >= _PLENTY)
    kind = ByArm if plentiful else partial(_FromFewEvents, counts=counts)
    return kind(estimates, covariance, method, lambda _: df, most=most, sizes=sizes, plentiful=plentiful)


def _counts(arm: Dataset, horizon: float) -> tuple[int, int, float]:
    """The events that cost time, the fewer of events and known survivors, and Peto's effective size for the risk."""
    time, event = arm.outcome["time"], arm.outcome["y"] == 1
    by_horizon, last = event & (time <= horizon), min(horizon, time.max())
    fewer = min(by_horizon.sum(), (~by_horizon & (time >= horizon)).sum())
    size = (time >= last).sum() / Curve.of(time, event).survival(np.nextafter(last, -np.inf))
    return int((event & (time < horizon)).sum()), int(fewer), size


def at_horizon(
    data: Dataset, horizon: float, risks: Moments, means: Moments, method: str, df: float = np.inf
) -> dict[Quantity, ByArm]:
    """The event that matters most to a risk comes at the horizon, and to a restricted mean at the very start."""
    events, fewer, followed = np.transpose([_counts(arm, horizon) for arm in data.known_by_arm()])
    return {
        ("risk", ""): _by_arm(risks, 1.0, fewer, followed, method, df),
        ("rmst", ""): _by_arm(means, horizon, events, data.take(data.known).sizes(), method, df),
    }
