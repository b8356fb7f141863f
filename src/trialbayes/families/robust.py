"""A likelihood's power, for arms of unequal size whose outcomes vary otherwise than the model expects.

One dispersion, one latent spread or one hazard ratio is harmless between arms of a size, as one SD is to a t test.
Between others it may understate the variance. The likelihood is then raised to the ratio of the model's variance to the
sandwich estimate (Royall and Tsou, JRSS B 2003;65:391).
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from trialbayes.core.scale import Array
from trialbayes.families.dataset import Dataset
from trialbayes.families.newton import Peak

_LOPSIDED = 4 / 3
_FINITE_VARIANCE = 100.0


def is_lopsided(data: Dataset) -> bool:
    return bool(data.sizes().max() > _LOPSIDED * data.sizes().min())


@dataclass(frozen=True)
class Sandwich:
    """Two covariances of the effects."""

    modelled: Array
    robust: Array

    @classmethod
    def of(cls, data: Dataset, peak: Peak, row_scores: Callable[[Array], Array]) -> "Sandwich | None":
        """`peak` is the likelihood's, with the effects first. There is none where it is not finite."""
        count, sizes, covariance = len(data.arms) - 1, data.sizes(), peak.covariance
        if not (peak.converged and (np.diag(covariance)[:count] < _FINITE_VARIANCE).all()):
            return None
        influence = row_scores(peak.at) @ covariance[:, :count]
        weight = data.weight * (sizes / np.maximum(sizes - 1, 1))[data.arm]
        return cls(covariance[:count, :count], influence.T @ (influence * weight[:, None]))

    @property
    def power(self) -> float:
        """For the contrast that needs it most, and never above 1."""
        arms = np.eye(len(self.robust) + 1, len(self.robust), -1)
        contrasts = [first - second for first, second in combinations(arms, 2)]
        ratios = [float(each @ self.robust @ each / (each @ self.modelled @ each)) for each in contrasts]
        return 1 / max(1.0, *ratios)

    @property
    def excess(self) -> Array:
        """What must be added to the model's covariance for no contrast to have less than its sandwich variance."""
        root = np.linalg.cholesky(self.modelled)
        ratios, axes = np.linalg.eigh(np.linalg.solve(root, np.linalg.solve(root, self.robust).T))
        return (root @ axes * np.maximum(ratios - 1, 0)) @ (root @ axes).T
