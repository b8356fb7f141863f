"""Averages over everyone analysed, for every draw, in bounded memory."""

from collections.abc import Callable, Iterator

import numpy as np

from trialbayes.core.scale import Array
from trialbayes.families.model import Model

_CELLS = 500_000
_BANDS = 16


def chunks(count: int, width: int) -> Iterator[slice]:
    step = max(1, _CELLS // width)
    return (slice(start, start + step) for start in range(0, count, step))


def _two_points_a_band(model: Model, draws: Array) -> tuple[Callable[[Array], Array], Array]:
    """Sorts rows into bands of similar risk, and stands two points in for each band.

    In every draw the two have the band's own mean and variance, so the error is of the third order.
    """
    eta = model.design.predict(draws.mean(axis=0))
    band = np.digitize(eta, np.linspace(eta.min(), eta.max(), _BANDS + 1)[1:-1])
    means, covariances, sizes = [], [], []
    for rows in (band == b for b in np.unique(band)):
        x, weight = model.design.dense[rows], model.weight[rows]
        means.append(np.average(x, axis=0, weights=weight))
        covariances.append((x - means[-1]).T @ ((x - means[-1]) * weight[:, None]) / weight.sum())
        sizes.append(weight.sum())

    def predict(part: Array) -> Array:
        centre = part @ np.transpose(means)
        sd = np.sqrt(np.abs([np.einsum("dp,dp->d", part @ c, part) for c in covariances])).T
        return np.hstack([centre - sd, centre + sd])

    return predict, np.tile(sizes, 2) / (2 * model.weight.sum())


def standardise(model: Model, draws: Array, response: Callable[[Array, slice], Array], width: int = 1) -> Array:
    """The mean `response` with everyone in each arm, as draws by arms by whatever the response adds.

    `response` gets linear predictors as draws by rows, and which draws these are. Rows stay its last axis.
    """
    design, count = model.design, model.n_effects
    shifts = np.insert(draws[:, :count], 0, 0, axis=1) - (draws[:, :count] @ design.arm_shares)[:, None]
    without_arm = draws[:, : design.size].copy()
    without_arm[:, :count] = 0
    rows, predict, shares = len(model.weight), design.predict, model.weight / model.weight.sum()
    # A frequentist fit brings few draws, and gets the exact sum.
    if len(draws) > 2 * model.size + 100 and rows > max(4 * _BANDS, 20 * design.size, design.size**2 / 4):
        predict, shares = _two_points_a_band(model, without_arm)  # type: ignore[assignment]
    parts = []
    for part in chunks(len(draws), len(shares) * width):
        eta = predict(without_arm[part])
        parts.append(np.stack([response(eta + shift[:, None], part) @ shares for shift in shifts[part].T], axis=1))
    return np.concatenate(parts)
