"""Simulated survival trials that are awkward in one way each."""

import numpy as np
import pandas as pd


def _followed(arm, time, end, **columns):
    return pd.DataFrame({"arm": arm, "time": np.minimum(time, end), "y": 1 * (time <= end), **columns})


def crossing(n=600):
    """Early harm and late benefit, with a covariate that foretells the outcome."""
    rng = np.random.default_rng(3)
    arm, x = np.arange(n) % 2, rng.normal(size=n)
    hazard = rng.exponential(size=n) * np.exp(-0.6 * x)
    time = np.where(arm, 45 * hazard**2, 22 * hazard)
    return _followed(arm, time.round(2), rng.uniform(10, 60, n).round(2), x=x)


def late_events(n=120):
    """Nobody has the event before time 50. After it, the hazard ratio is 2.5."""
    rng = np.random.default_rng(4)
    arm = np.arange(n) % 2
    return _followed(arm, 50 + rng.exponential(200, n) / 2.5**arm, 365)


def near_ties(n=60):
    """Times in tenths, each found as an end less a start."""
    rng = np.random.default_rng(5)
    arm, start = np.arange(n) % 2, rng.integers(1, 90, n) / 10
    tenths = np.ceil(rng.exponential(6, n) * 2**arm)
    return pd.DataFrame({"arm": arm, "time": (start + tenths / 10) - start, "y": 1 * (rng.random(n) < 0.85)})


def clustered(clusters=20, size=30, sd=0.8):
    rng = np.random.default_rng(6)
    cluster = np.repeat(np.arange(clusters), size)
    time = rng.exponential(size=len(cluster)) * np.exp(rng.normal(0, sd, clusters)[cluster])
    return _followed(cluster % 2, time, 2, cluster=cluster)
