"""Cox's partial likelihood, with Efron's rule for ties."""

from collections.abc import Callable

import numpy as np

from trialbayes.core.scale import Array
from trialbayes.families.newton import Derivatives


def running_sums(rows: Array) -> Array:
    """Over the first 0, 1, 2 and so on of the last axis."""
    return np.insert(np.cumsum(rows, axis=-1), 0, 0, axis=-1)


class RiskSets:
    """Rows must run from the latest time to the earliest, events last among ties, so a risk set is a running sum.

    Everyone is at risk at time 0, so an event then counts like any other.
    """

    def __init__(self, time: Array, y: Array) -> None:
        self.time, self.events = time, np.flatnonzero(y)
        self.event_times = time[self.events]
        # For each event: how many rows are at risk, how many remain without its ties, and its share of the way through.
        self.with_ties = self.at_risk(self.event_times)
        self.ties = np.bincount(self.with_ties)[self.with_ties]
        self.without_ties = self.with_ties - self.ties
        self.through = (self.events - self.without_ties) / self.ties

    def at_risk(self, moments: Array) -> Array:
        return np.searchsorted(-self.time, -moments, side="right")

    def sums(self, rows: Array, gone: Array | float = 0.0) -> Array:
        """For each event, the sum over those at risk. `gone` is how much of the event's own row has already left."""
        running, through = running_sums(rows), self.through + gone / self.ties
        return (1 - through) * running[..., self.with_ties] + through * running[..., self.without_ties]

    def accrued(self, jumps: Array) -> Array:
        """For each row, the sum of the jumps for which it was at risk."""
        size = len(self.time) + 1
        ends = np.bincount(self.with_ties, jumps * (1 - self.through), size)
        ends += np.bincount(self.without_ties, jumps * self.through, size)
        return np.cumsum(ends[::-1])[::-1][1:]

    def log_likelihood(self, eta: Array) -> float:
        return float(eta[self.events].sum() - np.log(self.sums(np.exp(eta))).sum())

    def derivatives(
        self, x: Array, eta: Array, gram: Callable[[Array], Array], emphasis: Array | None = None
    ) -> Derivatives:
        """`gram` gives X' diag(weight) X. With an `emphasis` for each event, its score and information are weighted."""
        risk = np.exp(eta)
        sums = self.sums(risk)
        emphasis = np.ones(len(sums)) if emphasis is None else emphasis
        means = self.sums(x.T * risk) / sums
        information = gram(risk * self.accrued(emphasis / sums)) - (means * emphasis) @ means.T
        return (x[self.events].T - means) @ emphasis, information
