"""One kind of simulated trial, and who takes part in it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

HORIZON = 1.0
CUTS = np.array([-1.5, -0.5, 0.5, 1.5])  # between an ordinal outcome's levels
VISITS = ("first", "second", "last")


def normal_scores(count: int) -> np.ndarray:
    return ndtri((np.arange(count) + 0.5) / count)


@dataclass(frozen=True)
class Scenario:
    type: str
    name: str
    sizes: tuple[int, ...]  # control first
    ratios: tuple[float, ...]  # each treatment's on the model's measure; for a mean difference, exp of it
    base: float = 0.3  # under control: the risk, the mean count, or the shift of an ordinal outcome
    spreads: tuple[float, float] = (1, 1)  # in control and treatment: the SD, a count's 1/θ, or the Weibull shape
    slope: float = 0  # of a standard normal covariate, which is adjusted for
    clusters: int = 0  # over all arms
    strata: int = 0  # of participants, or of clusters where there are any
    strata_as: str = "factor"  # or "site"
    between: float = 0.4  # the SD between clusters, and that between strata
    drop_out: bool = False
    margin: str = ""  # the measure whose true value is also the non-inferiority margin
    effort: float = 1  # its share of the usual number of trials
    with_posterior: float = 0.25  # the share of its trials whose posterior is found too, which costs far more

    @cached_property
    def arm(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @cached_property
    def _place(self) -> np.ndarray:
        """Each participant's in their own arm, from 0 to 1."""
        return np.concatenate([(np.arange(size) + 0.5) / size for size in self.sizes])

    @cached_property
    def cluster(self) -> np.ndarray:
        """Their number follows the allocation, and an arm's largest is about twice its smallest."""
        counts = np.array(self.sizes) * self.clusters // sum(self.sizes)
        within = (np.log2(1 + self._place) * counts[self.arm]).astype(int)
        return within + (np.cumsum(counts) - counts)[self.arm]

    @cached_property
    def stratum(self) -> np.ndarray:
        return self.cluster % self.strata if self.clusters else (self._place * self.strata).astype(int)

    @cached_property
    def baseline(self) -> tuple[np.ndarray, np.ndarray]:
        """The covariate's values, in no order, and what each participant's stratum adds to the linear predictor."""
        by_stratum = self.between * normal_scores(self.strata)[self.stratum] if self.strata else 0.0 * self.arm
        return normal_scores(len(self.arm)), by_stratum

    @property
    def effects(self) -> np.ndarray:
        return np.log([1, *self.ratios])

    @property
    def arm_spreads(self) -> np.ndarray:
        return np.array([self.spreads[0], *[self.spreads[1]] * len(self.ratios)], dtype=float)
