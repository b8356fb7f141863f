"""Reverse-Bayes figures from an estimate and its SE (Held, Matthews, Ott and Pawel, Res Synth Methods 2022;13:295)."""

import numpy as np
from scipy.special import ndtr, ndtri

_ON_THE_LINE = 1e-3


def credibility(estimate: float, se: float, level: float) -> dict[str, float | None]:
    """Limits are on the link scale.

    A significant result has a `scepticism_limit`: it stands unless prior evidence holds the effect within that distance
    of none. Any other has an `advocacy_limit`: a believer who expects effects no larger than that is not refuted.
    """
    z, critical = abs(estimate) / se, ndtri((1 + level) / 2)
    lower, upper = estimate - critical * se, estimate + critical * se
    # Both limits run to infinity as the interval comes to end at no effect.
    significant, falls_short = z > critical * (1 + _ON_THE_LINE), z < critical * (1 - _ON_THE_LINE)
    return {
        "scepticism_limit": (upper - lower) ** 2 / (4 * np.sqrt(upper * lower)) if significant else None,
        "relative_prior_variance": 1 / (z**2 / critical**2 - 1) if significant else None,
        "advocacy_limit": -(upper + lower) * (upper - lower) ** 2 / (2 * upper * lower) if falls_short else None,
        "intrinsic_p": 2 * ndtr(-z / np.sqrt(2)),
        "minimum_bf01": z * np.exp((1 - z**2) / 2) if z > 1 else 1.0,
    }
