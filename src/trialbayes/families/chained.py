"""Chained equations for the gaps in one arm's auxiliary columns.

The outcome and every auxiliary are drawn in turn, each from its normal regression on all the others and on the model's
terms. Many chains run side by side.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from trialbayes.core.errors import UserError
from trialbayes.core.scale import Array
from trialbayes.families.dataset import Dataset
from trialbayes.families.design import Design

_CHAINS = 100
_MOST_CELLS = 200_000  # chains times rows
_FIRST_ROUNDS = 20
_ROUNDS_APART = 3


class _Equation:
    """One column's regression. The model's terms are the same in every round, so they are taken out once."""

    def __init__(self, terms: Array, gaps: Array) -> None:
        self.gaps = gaps
        left, sizes, right = np.linalg.svd(terms[~gaps], full_matrices=False)
        kept = sizes > 1e-8 * sizes[0]
        self.seen, self.unseen = left[:, kept], terms[gaps] @ right[kept].T / sizes[kept]
        self.spare = len(self.seen) - int(kept.sum())

    def draw(self, column: Array, others: Array, rng: np.random.Generator) -> Array:
        """For its gaps, by chain. `column` is chains by rows, and `others` is chains by columns by rows."""
        y, x = column[:, ~self.gaps], others[..., ~self.gaps]
        y_on_terms, x_on_terms = y @ self.seen, x @ self.seen
        y, x = y - y_on_terms @ self.seen.T, x - x_on_terms @ self.seen.T
        sizes, axes = np.linalg.eigh(x @ x.mT)
        # A column that the others give away adds nothing.
        kept = sizes > 1e-8 * len(self.seen)
        whitening = (axes * (kept / np.sqrt(np.where(kept, sizes, 1)))[:, None]).mT
        fitted = (whitening @ x @ y[..., None])[..., 0]
        squares = np.maximum((y**2).sum(axis=1) - (fitted**2).sum(axis=1), 0)
        sd = np.sqrt(squares / rng.chisquare(np.maximum(self.spare - kept.sum(axis=1), 1)))[:, None]
        new_x = whitening @ (others[..., self.gaps] - x_on_terms @ self.unseen.T)
        by_others = (rng.normal(fitted, sd)[:, None] @ new_x)[:, 0]
        return rng.normal(rng.normal(y_on_terms, sd) @ self.unseen.T + by_others, sd)


def completed_auxiliaries(arm: Dataset, rng: np.random.Generator) -> Iterator[dict[str, Array]]:
    """Without end. The order in which the columns were listed plays no part."""
    for name, values in arm.auxiliary.items():
        if np.isnan(values).all():
            raise UserError(f"'{name}' is known for nobody in '{arm.arms[0]}'. Remove it from `auxiliary`.")
    names = sorted(arm.auxiliary)
    whole = {name: arm.auxiliary[name] for name in names if not np.isnan(arm.auxiliary[name]).any()}
    gapped = [name for name in names if name not in whole]
    while not gapped:
        yield whole
    design = Design(replace(arm, covariates=arm.covariates | whole), intercept=True)
    terms = design.dense if arm.grouping == "cluster" else design.x
    columns = np.array([*(arm.auxiliary[name] for name in gapped), arm.outcome["y"]])
    equations = [_Equation(terms, np.isnan(column)) for column in columns]
    for name, equation in zip(gapped, equations, strict=False):
        if equation.spare < len(gapped) + 2:
            raise UserError(f"'{name}' is known for too few in '{arm.arms[0]}'. Remove it from `auxiliary`.")
    sds = np.nanstd(columns, axis=1, keepdims=True)
    columns = (columns - np.nanmean(columns, axis=1, keepdims=True)) / np.where(sds > 0, sds, 1)
    for state in _states(columns, equations, rng):
        yield whole | dict(zip(gapped, state, strict=False))


def _states(columns: Array, equations: list[_Equation], rng: np.random.Generator) -> Iterator[Array]:
    chains = np.tile(columns, (np.clip(_MOST_CELLS // columns.shape[1], 1, _CHAINS), 1, 1))
    order = np.argsort(np.isnan(columns).sum(axis=1), kind="stable")

    def redraw(index: int, given: Array) -> None:
        chains[:, index, equations[index].gaps] = equations[index].draw(chains[:, index], chains[:, given], rng)

    # With the fullest column first, drop-out starts at its answer. Chains would reach that slowest of all patterns.
    for place, index in enumerate(order):
        redraw(index, order[:place])
    rounds = _FIRST_ROUNDS
    while True:
        for index in np.tile(order, rounds):
            redraw(index, order[order != index])
        yield from chains.copy()
        rounds = _ROUNDS_APART
