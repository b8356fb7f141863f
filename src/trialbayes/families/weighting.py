"""What imputations add to the known outcomes, as weights on those.

A completed data set is surer than the trial was, and it was drawn with no thought of the prior. So a prior never meets
one. It meets the known outcomes, weighted until each arm has the level and the variance that Rubin's rules give it.
Their likelihood keeps its own shape far into the tails, where a conflicting prior pulls.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from trialbayes.core.scale import Array
from trialbayes.families.dataset import Dataset
from trialbayes.families.design import Design
from trialbayes.families.outcome import Modelled
from trialbayes.families.quick_fits import QuickFits

# What the weights may miss by: in a level, in SEs, and in the log of an SE that they leave too small.
_LARGEST_MISS = 0.15


def _surprises(known: Dataset) -> Array:
    """How far each outcome lies from those like it in its arm, in SDs, and held back so that no outlier takes over."""
    found = np.zeros(len(known.arm))
    for arm, own in enumerate(known.known_by_arm()):
        design = Design(replace(own, arms=[known.arms[arm]], arm=0 * own.arm), intercept=True)
        y = own.outcome["y"] - own.outcome["y"].mean()
        residuals = y - design.dense @ np.linalg.lstsq(design.dense, y)[0]
        if residuals.std() <= 0.01 * y.std():
            residuals = y
        if np.ptp(y):
            found[known.arm == arm] = 3 * np.tanh(residuals / residuals.std() / 3)
    return found


@dataclass(frozen=True)
class Weighted:
    data: Dataset
    reason: str = ""  # why no posterior may be had from them


def imputations_inform(data: Dataset) -> bool:
    """Imputations that knew nothing but the arm have nothing to add, except their own chance."""
    return bool(data.auxiliary or data.covariates or data.factors or data.group)


def weighted_known(outcome: Modelled, data: Dataset, sets: list[Dataset]) -> Weighted:
    """In each arm, a tilt towards higher or lower outcomes sets the level, and the mean weight sets the variance."""
    known = data.take(data.known)
    if not imputations_inform(data):
        return Weighted(known)
    from scipy.optimize import least_squares

    fits, surprises = QuickFits(outcome, data), _surprises(known)
    # An arm whose known outcomes are all alike has nothing to tilt.
    free = np.unique(known.arm[surprises != 0])
    if not len(free):
        return Weighted(known)
    wanted = fits.pooled(sets).levels

    def weighted(settings: Array) -> Dataset:
        weight = known.weight.copy()
        for arm, (tilt, log_mean) in zip(free, settings.reshape(2, -1).T, strict=True):
            tilted = np.exp(tilt * surprises[known.arm == arm])
            weight[known.arm == arm] *= np.exp(log_mean) * tilted / tilted.mean()
        return replace(known, weight=weight)

    def misses(settings: Array) -> Array:
        found = fits.fit(weighted(settings)).levels
        in_level = (found.estimates - wanted.estimates) / np.sqrt(wanted.variances)
        return np.array([in_level, np.log(wanted.variances / found.variances) / 2])[:, free]

    def loss(settings: Array) -> Array:
        # The weights stay near 1 where they have little hold, as on the variance between clusters.
        return np.append(misses(settings), 0.05 * settings)

    most = np.log(data.sizes() / known.sizes())[free] + 0.3
    bounds = np.repeat([-4.0, -3.0], len(free)), np.append(np.full(len(free), 4.0), most)
    settings = least_squares(loss, np.zeros(2 * len(free)), _slopes(loss), bounds, xtol=1e-4, max_nfev=25).x
    in_level, in_se = misses(settings)
    if not max(np.abs(in_level).max(), in_se.max()) < _LARGEST_MISS:
        return Weighted(
            known, "The imputed outcomes lie too far from the known ones for any weights to stand for them."
        )
    return Weighted(weighted(settings))


def _slopes(function: Callable[[Array], Array]) -> Callable[[Array], Array]:
    """With a step that is large beside the error of a fit."""

    def slopes(at: Array) -> Array:
        here = function(at)
        return np.column_stack([(function(at + step) - here) / 0.01 for step in 0.01 * np.eye(len(at))])

    return slopes
