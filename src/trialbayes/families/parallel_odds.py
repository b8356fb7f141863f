"""The score test that each arm has one odds ratio at every cut point."""

import numpy as np
from scipy.special import betainc, chdtrc, expit

from trialbayes.core.scale import Array
from trialbayes.families.dataset import Dataset
from trialbayes.families.model import Model

_MOST_BANDS = 7
_LEAST_EXPECTED = 3  # in a band, in the smallest arm
_CLUSTERS_A_TERM = 3


def banded(data: Dataset, rank: Array, n_groups: int) -> Array:
    """Each row's band of neighbouring levels. Sparse levels would make the test reject too often."""
    most, count = _MOST_BANDS, len(data.arms) - 1
    if data.grouping == "cluster":
        most = min(most, 2 + (n_groups - count) // (_CLUSTERS_A_TERM * count))
    least = _LEAST_EXPECTED * data.weight.sum() / data.sizes().min()
    band = np.arange(rank.max() + 1)
    while len(sizes := np.bincount(band[rank], data.weight)) > 1 and (len(sizes) > most or sizes.min() < least):
        pairs = sizes[:-1] + sizes[1:]
        has_smallest = np.minimum(sizes[:-1], sizes[1:]) == sizes.min()
        band -= band > np.where(has_smallest, pairs, np.inf).argmin()
    return band[rank]


def parallel_test(model: Model, eta: Array, cuts: Array) -> tuple[float, float]:
    """The statistic and its P value, at a fit without groups. With no covariates it is Pearson's chi-square."""
    x, level, count = model.design.x, model.y.astype(int), model.n_effects
    at_most = expit(cuts - eta[:, None])
    chances = np.diff(at_most, prepend=0, append=1).clip(1e-12)
    slopes = at_most * (1 - at_most)

    def shift(cut: int) -> Array:
        """How each parameter moves the chance of lying under a cut point: the model's own, then those to be tested."""
        own = np.tile(np.arange(len(cuts)) == cut, (len(x), 1))
        by_arm = (x[:, :count, None] * own[:, None, 1:]).reshape(len(x), -1)
        return np.hstack([x, own, by_arm]) * (slopes[:, [cut]] if 0 <= cut < len(cuts) else 0.0)

    kept, tested = x.shape[1] + len(cuts), count * (len(cuts) - 1)
    scores, information = np.zeros((len(x), kept + tested)), np.zeros((kept + tested, kept + tested))
    for band, chance in enumerate(chances.T):
        score = (shift(band) - shift(band - 1)) / chance[:, None]
        scores[level == band] = score[level == band]
        information += score.T @ (score * (model.weight * chance)[:, None])
    follows = np.linalg.pinv(information[:kept, :kept], hermitian=True) @ information[:kept, kept:]
    efficient = (scores[:, kept:] - scores[:, :kept] @ follows) * model.weight[:, None]
    if model.data.grouping == "cluster":
        return _between_clusters(model, efficient[:, : len(cuts) - 1] / x[:, :1])
    total, variance = efficient.sum(axis=0), information[kept:, kept:] - information[kept:, :kept] @ follows
    statistic = float(total @ np.linalg.pinv(variance, hermitian=True) @ total)
    return statistic, chdtrc(tested, statistic)


def _between_clusters(model: Model, residuals: Array) -> tuple[float, float]:
    """Pillai's test that the clusters' sums of residuals are alike in every arm."""
    design, count, terms = model.design, model.n_effects, residuals.shape[1]
    sums, arms = design.group_sums(residuals), design.x[np.unique(design.group, return_index=True)[1], :count]
    first, second = (np.linalg.qr(part - part.mean(axis=0))[0] for part in (sums, arms))
    trace, most = float(((first.T @ second) ** 2).sum()), min(terms, count)
    spare = most * (len(sums) - 1 - count - terms + most)
    return len(sums) * trace, betainc(spare / 2, terms * count / 2, max(1 - trace / most, 0))
