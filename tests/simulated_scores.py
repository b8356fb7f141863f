"""Simulated trials with a continuous outcome and awkward variances. Run with a name, it prints that trial's rows."""

import sys

import numpy as np
import pandas as pd

VISITS = ["v1", "v2", "v3"]


def lopsided(rng):
    """Three arms, the smallest with the widest spread."""
    arm = np.repeat([0, 1, 2], [12, 36, 20])
    x, site = rng.normal(size=len(arm)), rng.integers(6, size=len(arm))
    y = 0.5 * arm + x + rng.normal(0, 1.5, 6)[site] + rng.normal(0, np.array([3, 1, 1.5])[arm])
    return pd.DataFrame({"arm": arm, "x": x, "f": rng.integers(3, size=len(arm)), "site": site, "y": y})


def clusters(rng):
    """Four pairs of clusters, of unequal sizes."""
    site = np.repeat(np.arange(8), [4, 30, 12, 6, 25, 9, 40, 15])
    y = 50 + site % 2 + rng.normal(0, 3, 8)[site] + rng.normal(0, 6, len(site))
    return pd.DataFrame({"arm": site % 2, "site": site, "pair": site // 2, "y": y})


def _with_visits(rng, arm, means):
    correlation = 0.7 ** np.abs(np.subtract.outer(range(3), range(3)))
    errors = rng.multivariate_normal(np.zeros(3), correlation, len(arm), method="cholesky")
    return pd.DataFrame(means + errors * [1, 1.3, 1.6], columns=VISITS).assign(arm=arm)


def few_completers(rng):
    """Of 30 people, 10 reach the last visit."""
    arm = np.arange(30) % 2
    rows = _with_visits(rng, arm, np.outer(arm, [0.5, 1, 2]))
    rows.loc[22:, "v2"] = rows.loc[10:, "v3"] = np.nan
    return rows


def late_interaction(rng):
    """Nobody misses a visit. The effect differs between subgroups at the last only, and the baseline's slope fades."""
    arm, f, x = np.arange(160) % 2, np.arange(160) // 2 % 2, rng.normal(size=160)
    return _with_visits(rng, arm, np.outer(arm * f, [0, 0, -3]) + np.outer(x, [2, 1, 0.3])).assign(f=f, x=x)


def fading_baseline(rng):
    """There is no effect, and controls with a high baseline drop out."""
    arm, x = np.arange(300) % 2, rng.normal(size=300)
    rows = _with_visits(rng, arm, np.outer(x, [3, 1.5, 0])).assign(x=x)
    rows.loc[(arm == 0) & (x > 0.3), "v3"] = np.nan
    rows.loc[rng.random(300) < 0.1, "v2"] = np.nan
    return rows


def clusters_by_visit(rng):
    """The clusters' effects grow, and are only partly shared between visits."""
    site = np.repeat(np.arange(16), 8 + np.arange(16) // 2)
    effects = (rng.normal(size=(16, 1)) + rng.normal(size=(16, 3))) * [0.4, 0.6, 0.9]
    rows = _with_visits(rng, site % 2, effects[site]).assign(site=site)
    rows.loc[rng.random(len(site)) < 0.2, "v3"] = np.nan
    return rows


def rows(name):
    return globals()[name](np.random.default_rng(1))


if __name__ == "__main__":
    rows(sys.argv[1]).to_csv(sys.stdout, index=False)
