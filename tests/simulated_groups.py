"""Simulated trials with clusters, small strata or sparse outcomes. `reference/scripts/groups.R` reads them too."""

import numpy as np
import pandas as pd
import simulated
from scipy.special import expit


def matched_clusters(seed=3, pairs=10, size=100):
    """Pairs of villages, with no effect."""
    rng = np.random.default_rng(seed)
    site = np.repeat(np.arange(2 * pairs), size)
    eta = -1 + rng.normal(0, 0.5, pairs)[site // 2] + rng.normal(0, 0.4, 2 * pairs)[site]
    return pd.DataFrame({"arm": site % 2, "f": site // 2, "site": site, "y": 1 * (rng.random(len(site)) < expit(eta))})


def small_strata(kind="binary", seed=1, strata=50, size=4, effect=0.7):
    rng = np.random.default_rng(seed)
    f, arm = np.repeat(np.arange(strata), size), np.arange(strata * size) % 2
    x = rng.normal(size=len(f)).round(3)
    eta = effect * arm + 0.4 * x + rng.normal(size=strata)[f]
    return pd.DataFrame({"arm": arm, "x": x, "f": f, **simulated.outcome_columns(kind, eta, rng)})


def uneven_strata():
    """One stratum of 240 among 40 of 4."""
    rows = small_strata(strata=100)
    return rows.assign(f=rows["f"].clip(upper=40))


def unequal_dispersion(seed=1, sizes=(15, 45)):
    """The rate ratio is a half, and the smaller arm is far more dispersed."""
    rng = np.random.default_rng(seed)
    arm = np.repeat([0, 1], sizes)
    theta = np.array([0.4, 3])[arm]
    return pd.DataFrame({"arm": arm, "y": rng.poisson(3 * 0.5**arm * rng.gamma(theta, 1 / theta)), "exposure": 1.0})


def many_levels(seed=1, n=200, levels=29, spread=1.0, clusters=0):
    """The odds are proportional unless `spread` stretches the treated arm."""
    rng = np.random.default_rng(seed)
    site = np.arange(n) % (clusters or 2)
    latent = rng.logistic(size=n) * spread ** (site % 2) + (rng.normal(size=clusters)[site] if clusters else 0)
    return pd.DataFrame({"arm": site % 2, "site": site, "y": np.digitize(latent, np.linspace(-3, 4, levels - 1))})
