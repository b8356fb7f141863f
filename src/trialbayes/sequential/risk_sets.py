"""Cox's partial likelihood for many trials at once, as totals that have nearly its peak and its curvature."""

import numpy as np

from trialbayes.core.scale import Array
from trialbayes.sequential.likelihoods import TimeAtRisk

_TINY, _PASSES = 1e-9, 2


def like_cox(arm: Array, time: Array, event: Array, arms: int) -> TimeAtRisk:
    """The arrays have a row for each trial and a column for each participant.

    Time is measured on the pooled cumulative hazard, which is Breslow's estimate near the best hazard ratios. Events
    and times then shrink together, by the information that is lost as the risk sets grow lopsided.
    """
    trials = len(arm)
    cells = (arm + arms * np.arange(trials)[:, None]).ravel()
    events, exposure = (np.bincount(cells, part.ravel(), arms * trials).reshape(-1, arms).T for part in (event, time))
    latest_first = np.argsort(-time, axis=1) + time.shape[1] * np.arange(trials)[:, None]
    arm, places = arm.ravel()[latest_first], np.flatnonzero(event.ravel()[latest_first])
    trial = places // time.shape[1]
    at_risk = np.array([np.cumsum(arm == k, axis=1, dtype=np.int32).ravel()[places] for k in range(arms)])
    for _ in range(_PASSES):
        # The half only keeps this point of expansion finite.
        hazards = (events + 0.5) / np.maximum(exposure, _TINY * exposure.max(axis=0))
        shares = at_risk * hazards[:, trial]
        shares /= shares.sum(axis=0)
        expected = np.array([np.bincount(trial, share, trials) for share in shares]) + _TINY
        exposure = expected / hazards
    information = np.bincount(trial, (shares * (1 - shares)).sum(axis=0), trials) + _TINY
    kept = information / (expected * (1 - expected / expected.sum(axis=0))).sum(axis=0)
    return TimeAtRisk(kept * events, kept * exposure)
