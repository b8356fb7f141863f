"""Simulated trials for the benchmarks and the validation."""

import json
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from trialbayes.core.columns import Categories
from trialbayes.families.dataset import Dataset
from trialbayes.families.outcome import Modelled
from trialbayes.families.registry import load_modelled
from trialbayes.sampling.stan import Program
from trialbayes.sampling.toolchain import provide_program, provide_toolchain

COVARIATES = [f"x{number}" for number in range(1, 7)]
# Centres and SDs on the link scale: one vague prior, two sceptics, an enthusiast and a pessimist.
PRIORS = {"vague": (0, 2.5), "sceptic": (0, 0.355), "doubter": (0, 0.2), "hopeful": (-0.3, 0.3), "gloomy": (0.3, 0.3)}
KEYS: dict[str, dict[str, object]] = {
    "binary": {"event": 1, "event_is": "bad"},
    "count": {"more_is": "worse"},
    "continuous": {"more_is": "worse"},
    "ordinal": {"levels": [0, 1, 2, 3, 4], "more_is": "worse"},
    "survival": {"time": "time", "event": 1, "event_is": "bad", "horizon": 1},
}


def outcome_columns(kind: str, eta: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
    n = len(eta)
    if kind == "binary":
        return {"y": (eta + rng.logistic(size=n) > 0.8).astype(int)}
    if kind == "count":
        return {"y": rng.poisson(2 * np.exp(eta) * rng.gamma(2, 0.5, n)), "exposure": np.ones(n)}
    if kind == "continuous":
        return {"y": (eta + rng.normal(size=n)).round(3)}
    if kind == "ordinal":
        return {"y": np.digitize(eta + rng.logistic(size=n), [-1.5, -0.5, 0.5, 1.5])}
    time, end = rng.exponential(2, n) * np.exp(-eta), rng.uniform(1, 3, n)
    return {"y": (time < end).astype(int), "time": np.minimum(time, end).round(3)}


def simulate(n: int, sites: int, seed: int) -> pd.DataFrame:
    """One column for each outcome type, named after it."""
    rng = np.random.default_rng(seed)
    x, arm, site = rng.normal(size=(n, 6)).round(3), rng.permutation(n) % 2, rng.integers(max(sites, 1), size=n)
    eta = -0.25 * arm + x @ rng.normal(0, 0.25, 6) + rng.normal(0, 0.3 * bool(sites), max(sites, 1))[site]
    columns = {"arm": arm, "site": site, **dict(zip(COVARIATES, x.T, strict=True))}
    for kind in KEYS:
        columns |= {kind if name == "y" else name: values for name, values in outcome_columns(kind, eta, rng).items()}
    return pd.DataFrame(columns)


def outcome_of(kind: str, **keys: object) -> Modelled:
    own = {key: value for key, value in KEYS[kind].items() if key != "horizon"}
    return load_modelled({"type": kind, "column": "y", **own, **keys})


def categories(codes: np.ndarray) -> Categories:
    return Categories(codes, [*map(str, np.unique(codes))])


def as_dataset(
    arm: np.ndarray,
    outcome: dict[str, np.ndarray],
    covariates: dict[str, np.ndarray],
    group: np.ndarray | None = None,
    grouping: str = "",
) -> Dataset:
    columns = {name: values.astype(float) for name, values in outcome.items()}
    data = Dataset(categories(arm).names, arm, np.ones(len(arm)), columns, covariates)
    return data if group is None else replace(data, group=categories(group), grouping=grouping)


def stan_program(threads: int = 1) -> Program:
    toolchain = provide_toolchain(os.environ.get("CMDSTAN", ""))
    return Program(toolchain | {"program": str(provide_program(toolchain))}, threads)


def write_study(
    folder: Path, kinds: list[str], n: int, sites: int = 0, trials: int = 1, priors: int = 5, seed: int = 1
) -> None:
    def outcome(kind: str) -> dict[str, object]:
        written = {
            name: {"centre": centre, "sd": sd} if kind == "continuous" else {"centre": np.exp(centre), "log_sd": sd}
            for name, (centre, sd) in list(PRIORS.items())[:priors]
        }
        own = {"type": kind, "column": kind, "covariates": COVARIATES, "priors": written}
        return own | KEYS[kind] | ({"site": "site"} if sites else {})

    for name in ("config/trials", "data"):
        (folder / name).mkdir(parents=True)
    for number in range(trials):
        simulate(n, sites, seed + number).to_csv(folder / f"data/trial{number}.csv", index=False)
        trial = {"simulated": True, "data": f"data/trial{number}.csv", "arm": {"column": "arm", "control": 0}}
        text = json.dumps(trial | {"outcomes": {kind: outcome(kind) for kind in kinds}}, indent=1)
        (folder / f"config/trials/trial{number}.yaml").write_text(text)
