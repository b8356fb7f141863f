"""From draws with importance weights to plain draws, and what the weights leave of their number."""

import numpy as np
from scipy.special import ndtr, ndtri

from trialbayes.core.scale import Array

_STRATUM_EDGES = np.linspace(-3.3, 3.3, 67)  # in SDs
_LEAST_IN_STRATUM = 5


def weighted_ess(effects: Array, weights: Array) -> tuple[float, float]:
    """The least bulk and tail ESS over the effects, for independent draws (Vehtari et al., JMLR 2024;25:72).

    As for chains, the bulk is that of the normal scores, and the tails are the 5% and 95% quantiles.
    """

    def ess(values: Array, weight: Array) -> float:
        squares = (values - weight @ values) ** 2
        return float(min((weight @ squares) / (weight**2 @ squares + 1e-300), len(weight)))

    bulk, tail = [], []
    for effect in effects.T:
        weight = weights[np.argsort(effect)]
        below = (np.cumsum(weight) - weight / 2).clip(1e-12, 1 - 1e-12)
        bulk.append(ess(ndtri(below), weight))
        tail += [ess(1.0 * (below < share), weight) for share in (0.05, 0.95)]
    return min(bulk), min(tail)


def stratum_weights(scores: Array) -> Array:
    """Weights that give each narrow range of these standard normal draws its exact share, in every column.

    That takes most of the chance out of an effect's quantiles. The ranges are cut by rank, so none is empty.
    """
    size = len(scores)
    starts = np.unique((ndtr(_STRATUM_EDGES) * size / _LEAST_IN_STRATUM).round().astype(int)) * _LEAST_IN_STRATUM
    starts = starts[(starts > 0) & (starts <= size - _LEAST_IN_STRATUM)]
    columns = []
    for score in scores.T:
        ordered = np.sort(score)
        edges = (ordered[starts - 1] + ordered[starts]) / 2
        columns.append((np.searchsorted(edges, score), np.diff(ndtr(edges), prepend=0, append=1)))
    weights = np.ones(size)
    for stratum, shares in columns * 3:
        weights *= (shares / np.bincount(stratum, weights))[stratum]
    return weights


def resample(effects: Array, weights: Array, seed: int) -> Array:
    """Which draws stand for the weighted ones: as many, in their order, with repeats side by side.

    They are picked at even steps of weight along the effects, so the picking adds next to no error to their quantiles.
    """
    bands = np.floor(2 * (effects[:, 1:] - effects[:, 1:].mean(axis=0)) / effects[:, 1:].std(axis=0))
    order = np.lexsort([effects[:, 0], *bands.T])
    marks = (np.arange(len(weights)) + np.random.default_rng(seed).random()) / len(weights)
    picked = np.searchsorted(np.cumsum(weights[order]) / weights.sum(), marks).clip(max=len(weights) - 1)
    return np.sort(order[picked])
