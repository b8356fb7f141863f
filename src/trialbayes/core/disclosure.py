"""The one rule for what may be published: no number, alone or with others, speaks of fewer than three people."""

import numpy as np

from trialbayes.core.scale import Array

FEWEST = 3
_ALL_OF_IT = 1 - 1e-9


def singles_out(totals: Array) -> bool:
    """Whether these totals can be added and subtracted to give a total over one value, or two.

    Each row is a total, and has the whole-number weight of each value in it.
    """
    # Values that have the same weight in every total cannot be told apart.
    weights = np.ascontiguousarray(totals.T, np.int8)
    _, first, sizes = np.unique(weights.view(f"V{len(totals)}"), return_index=True, return_counts=True)
    _, values, axes = np.linalg.svd(totals[:, first].astype(float), full_matrices=False)
    basis = axes[values > 1e-9]
    # A total follows from these if it lies in their span: if projecting it there keeps all of it.
    kept = (basis**2).sum(axis=0)
    if (kept[sizes < FEWEST] > _ALL_OF_IT).any():
        return True
    alone = np.flatnonzero(sizes == 1)
    for one in alone[kept[alone] > _ALL_OF_IT / 2]:
        others = alone[alone != one]
        shared = basis[:, one] @ basis[:, others]
        largest = (kept[one] + kept[others]) / 2 + np.hypot((kept[one] - kept[others]) / 2, shared)
        if (largest > _ALL_OF_IT).any():
            return True
    return False
