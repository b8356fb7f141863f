"""Simulated trials of every outcome type, with a known effect."""

import numpy as np
import pandas as pd

from trialbayes.core.columns import Categories
from trialbayes.families.dataset import Dataset
from trialbayes.families.registry import load_modelled

KEYS = {
    "binary": {"column": "y", "event": "1", "event_is": "bad"},
    "count": {"column": "y", "exposure": "exposure", "more_is": "worse"},
    "continuous": {"column": "y", "more_is": "worse"},
    "ordinal": {"column": "y", "levels": ["0", "1", "2", "3"], "more_is": "worse"},
    "survival": {"column": "y", "time": "time", "event": "1", "event_is": "bad", "horizon": 1.0},
}


def outcome_columns(kind, eta, rng):
    n = len(eta)
    if kind == "binary":
        return {"y": 1.0 * (eta + rng.logistic(size=n) > 0.7)}
    if kind == "count":
        exposure = rng.uniform(0.5, 2, n)
        return {"y": 1.0 * rng.poisson(exposure * np.exp(eta) * rng.gamma(2, 0.5, n)), "exposure": exposure}
    if kind == "continuous":
        return {"y": 10 + eta + rng.normal(size=n)}
    if kind == "ordinal":
        return {"y": 1.0 * np.digitize(eta + rng.logistic(size=n), [-1, 0, 1.2])}
    time, end = rng.exponential(size=n) * np.exp(-eta), rng.uniform(0.5, 3, n)
    return {"y": 1.0 * (time < end), "time": np.minimum(time, end).round(2)}


def rows(kind, n=300, effects=(-0.5,), sites=6, site_sd=0.0, seed=1):
    rng = np.random.default_rng(seed)
    arm, x, f, site = (
        np.arange(n) % (len(effects) + 1),
        rng.normal(size=n),
        rng.integers(3, size=n),
        rng.integers(sites, size=n),
    )
    eta = np.append(0, effects)[arm] + 0.5 * x + 0.3 * (f == 1) + rng.normal(0, site_sd, sites)[site]
    return pd.DataFrame({"arm": arm, "x": x, "f": f, "site": site, **outcome_columns(kind, eta, rng)})


def outcome(kind, **keys):
    return load_modelled({"type": kind, **KEYS[kind], **keys})


def dataset(frame, adjusted=True, grouping=""):
    def categories(name):
        return Categories(frame[name].to_numpy(), [str(code) for code in range(frame[name].max() + 1)])

    return Dataset(
        categories("arm").names,
        frame["arm"].to_numpy(),
        np.ones(len(frame)),
        {name: frame[name].to_numpy(float) for name in ("y", "time", "exposure") if name in frame},
        {"x": frame["x"].to_numpy()} if adjusted else {},
        {"f": categories("f")} if adjusted else {},
        categories("site") if grouping else None,
        grouping,
    )
