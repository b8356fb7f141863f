"""Kaplan-Meier estimates, restricted mean survival and the log-rank test."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtri

from trialbayes.core.scale import Array

_TOLERANCE = np.sqrt(np.finfo(float).eps)


def merge_near_ties(time: Array, landmarks: Array) -> Array:
    """Makes one time of those that differ only by floating-point error, as R's `aeqSurv` but in any units.

    They become the landmark that is among them, such as the horizon, or else the earliest of them.
    """
    known = ~np.isnan(time)
    if not known.any():
        return time
    distinct = np.unique(np.append(time[known], landmarks))
    tolerance = _TOLERANCE * np.abs(np.unique(time[known])).mean()
    firsts = distinct[np.diff(distinct, prepend=-np.inf) > tolerance]
    merged = firsts.copy()
    merged[np.searchsorted(firsts, landmarks, side="right") - 1] = landmarks
    return np.where(known, merged[np.searchsorted(firsts, time, side="right") - 1], np.nan)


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

    def _halfway(self, heights: Array) -> float | None:
        """When a curve falls to one half. Where it rests there, the middle of that stretch."""
        reached, passed = self.times[heights <= 0.5 + 1e-9], self.times[heights < 0.5 - 1e-9]
        return float((reached[0] + (passed[0] if len(passed) else reached[0])) / 2) if len(reached) else None

    def median(self) -> tuple[float | None, float | None, float | None]:
        """With its 95% limits, from the curve's own on the log scale as in R's `survfit`. None is not reached."""
        steps = self.steps[1:]
        factor = np.where(steps > 0, np.exp(ndtri(0.975) * np.sqrt(np.cumsum(self._greenwood))), np.nan)
        return self._halfway(steps), self._halfway(steps / factor), self._halfway(steps * factor)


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
