"""A likelihood's power, for arms of unequal size whose outcomes vary otherwise than the model expects.

One dispersion, one latent spread or one hazard ratio is harmless between arms of a size, as one SD is to a t test.
Between others it may understate the variance. The likelihood is then raised to the ratio of the model's variance to the
sandwich estimate (Royall and Tsou, JRSS B 2003;65:391).
"""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from trialbayes.core.scale import Array
from trialbayes.families.dataset import Dataset
from trialbayes.families.newton import Peak

_LOPSIDED = 4 / 3
_FINITE_VARIANCE = 100.0


def is_lopsided(data: Dataset) -> bool:
    return bool(data.sizes().max() > _LOPSIDED * data.sizes().min())


def robust_power(data: Dataset, peak: Peak, row_scores: Callable[[Array], Array]) -> float:
    """For the contrast that needs it most, and never above 1. `peak` is the likelihood's, with the effects first."""
    count, sizes, covariance = len(data.arms), data.sizes(), peak.covariance
    if not (peak.converged and (np.diag(covariance)[: count - 1] < _FINITE_VARIANCE).all()):
        return 1.0
    influence, weight = row_scores(peak.at) @ covariance, data.weight * (sizes / np.maximum(sizes - 1, 1))[data.arm]
    arms = np.eye(count, len(covariance), -1)
    contrasts = (first - second for first, second in combinations(arms, 2))
    return float(
        min(1, *(each @ covariance @ each / (weight @ (influence @ each) ** 2 + 1e-300) for each in contrasts))
    )
