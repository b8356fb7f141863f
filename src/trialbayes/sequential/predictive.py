"""The predictive probability that a trial will end in success."""

from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri, softmax

from trialbayes.core.scale import Array


def predictive_success(weights: Array, leads: Array, sds: Array, variance: Any, threshold: float) -> Array:
    """The chance that P(lead > 0) will exceed the threshold after one more normal estimate with this variance.

    The present posterior of the lead is a normal mixture, with its components along the first axis.
    """
    if threshold >= 1:
        return np.zeros(leads.shape[1:])
    spread = np.sqrt(sds**2 + variance)
    trust = (sds / spread) ** 2
    final_sds = np.sqrt(trust * variance)
    # The estimate that would just succeed lies between those that the components need on their own.
    needed = leads + (ndtri(threshold) * final_sds - leads) / trust
    low, high = needed.min(axis=0), needed.max(axis=0)
    log_weights = np.log(np.maximum(weights, 1e-300) / spread)
    if len(leads) > 1:
        low, high = (np.clip(end, (leads - 8 * spread).min(0), (leads + 8 * spread).max(0)) for end in (low, high))
        for _ in range(16):
            middle = (low + high) / 2
            updated = softmax(log_weights - 0.5 * ((middle - leads) / spread) ** 2, axis=0)
            short = (updated * ndtr((leads + trust * (middle - leads)) / final_sds)).sum(axis=0) < threshold
            low, high = np.where(short, middle, low), np.where(short, high, middle)
    return (weights * ndtr((leads - (low + high) / 2) / spread)).sum(axis=0)
