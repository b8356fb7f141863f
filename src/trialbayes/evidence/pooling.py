"""Rubin's rules."""

from dataclasses import replace

import numpy as np

from trialbayes.core.scale import Array
from trialbayes.families.by_arm import ByArm


def rubin(estimates: Array, covariances: Array) -> tuple[Array, Array, Array]:
    """Pools imputations: the estimates, their total covariance, and the part of it that is between imputations."""
    between = (1 + 1 / len(estimates)) * np.atleast_2d(np.cov(estimates.T))
    return estimates.mean(axis=0), covariances.mean(axis=0) + between, between


def pooled(parts: list[ByArm]) -> ByArm:
    """With Barnard and Rubin's degrees of freedom (Biometrika 1999;86:948)."""
    if len(parts) == 1:
        return parts[0]
    estimates, total, between = rubin(np.array([p.estimates for p in parts]), np.array([p.covariance for p in parts]))

    def df(weights: Array) -> float:
        lost = weights @ between @ weights / (weights @ total @ weights or 1)
        complete = np.mean([part.df(weights) for part in parts])
        with np.errstate(divide="ignore"):
            return float(1 / (lost**2 / (len(parts) - 1) + 1 / (complete * (1 - lost) * (1 - 2 / (complete + 3)))))

    return replace(
        parts[0],
        estimates=estimates,
        covariance=total,
        df=df,
        method=f"{parts[0].method}; {len(parts)} imputations, Rubin's rules",
        plentiful=all(part.plentiful for part in parts),
        chance=between / (len(parts) + 1),
    )
