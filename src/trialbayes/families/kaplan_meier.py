"""Kaplan-Meier estimates, restricted mean survival and the log-rank test."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from trialbayes.core.scale import Array


def at_risk(time: Array, moments: Array) -> Array:
    return len(time) - np.searchsorted(np.sort(time), moments)


@dataclass(frozen=True)
class Curve:
    times: Array  # at which events happen
    events: Array
    exposed: Array

    @classmethod
    def of(cls, time: Array, event: Array) -> "Curve":
        times, events = np.unique(time[event == 1], return_counts=True)
        return cls(times, events, at_risk(time, times).astype(float))

    @property
    def steps(self) -> Array:
        return np.cumprod(np.append(1, 1 - self.events / self.exposed))

    @property
    def _greenwood(self) -> Array:
        left = self.exposed - self.events
        return np.divide(self.events, self.exposed * left, out=np.zeros(len(left)), where=left > 0)

    def survival(self, time: Any) -> Any:
        return self.steps[np.searchsorted(self.times, time, side="right")]

    def variance(self, time: Any) -> Any:
        total = np.cumsum(np.append(0, self._greenwood))
        return self.survival(time) ** 2 * total[np.searchsorted(self.times, time, side="right")]

    def restricted_mean(self, horizon: float) -> tuple[float, float]:
        """The area under the curve up to the horizon, and its variance."""
        areas = self.steps * np.diff(np.minimum(self.times, horizon), prepend=0, append=horizon)
        still_to_come = np.cumsum(areas[::-1])[::-1][1:]
        return float(areas.sum()), float(still_to_come**2 @ self._greenwood)

    @property
    def median(self) -> float | None:
        """Where the curve rests at one half, the middle of that stretch."""
        steps = self.steps[1:]
        reached, passed = self.times[steps <= 0.5 + 1e-9], self.times[steps < 0.5 - 1e-9]
        return float((reached[0] + (passed[0] if len(passed) else reached[0])) / 2) if len(reached) else None


def log_rank(time: Array, event: Array, arm: Array) -> float:
    """The chi-squared statistic, on one degree of freedom fewer than there are arms."""
    whole, arms = Curve.of(time, event), np.unique(arm)
    shares = np.array([at_risk(time[arm == a], whole.times) for a in arms]) / whole.exposed
    excess = np.array([event[arm == a].sum() for a in arms]) - shares @ whole.events
    spread = whole.events * (whole.exposed - whole.events) / np.maximum(whole.exposed - 1, 1)
    covariance = np.diag(shares @ spread) - (shares * spread) @ shares.T
    return float(excess[1:] @ np.linalg.pinv(covariance[1:, 1:]) @ excess[1:])


def round_times(time: Array, steps: int) -> Array:
    """Up to about `steps` round times, ending while a few are still at risk. None is a participant's own."""
    last = np.sort(time)[-min(5, len(time))] or time.max() or 1.0
    power = 10 ** np.floor(np.log10(last / steps))
    step = next(power * size for size in (1, 2, 5, 10) if power * size >= last / steps)
    return step * np.arange(int(last / step + 1e-9) + 1)
