"""One trial of a scenario, from simulators that share no code with the product's models."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit
from trials import as_dataset, categories

from error_map.scenario import CUTS, HORIZON, VISITS, Scenario
from trialbayes.families.dataset import Dataset

# Follow-up is uniform between these. It ends before the horizon for a quarter of participants.
FOLLOW_UP = (0.5 * HORIZON, 2.5 * HORIZON)
_CORRELATION = 0.6  # of successive visits


def _visits(scenario: Scenario, eta: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The effect grows evenly to its full size. Those who score high are the likeliest to leave, and stay away."""
    count, arm = len(VISITS), scenario.arm
    lags = np.abs(np.subtract.outer(np.arange(count), np.arange(count)))
    noise = rng.normal(size=(len(arm), count)) @ np.linalg.cholesky(_CORRELATION**lags).T
    effect = scenario.effects[arm]
    y = (eta - effect)[:, None] + np.outer(effect, np.arange(1, count + 1) / count)
    y += scenario.arm_spreads[arm, None] * noise
    if scenario.drop_out:
        leaves = rng.random((len(arm), count - 1)) < expit(-1.8 + 0.8 * y[:, :-1])
        y[:, 1:][leaves.cumsum(axis=1) > 0] = np.nan
    return y


def _outcome(scenario: Scenario, eta: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
    n, base, spread = len(eta), scenario.base, scenario.arm_spreads[scenario.arm]
    match scenario.type:
        case "binary":
            return {"y": rng.random(n) < expit(logit(base) + eta)}
        case "count":
            exposure = rng.uniform(0.5, 1.5, n)
            mean = base * exposure * np.exp(eta) * rng.gamma(1 / spread, spread)
            return {"y": rng.poisson(mean), "exposure": exposure}
        case "continuous":
            return {"y": eta + spread * rng.normal(size=n)}
        case "visits":
            return {"y": _visits(scenario, eta, rng)}
        case "ordinal":
            return {"y": np.digitize(base + eta + spread * rng.logistic(size=n), CUTS)}
    time = HORIZON * (rng.exponential(size=n) / -np.log1p(-base) / np.exp(eta)) ** (1 / spread)
    end = rng.uniform(*FOLLOW_UP, n)
    return {"y": time < end, "time": np.minimum(time, end)}


def _with_drop_out(data: Dataset, rng: np.random.Generator) -> Dataset:
    """The treated who look bad early on tend to leave, and a tenth of controls leave by chance."""
    y = data.outcome["y"]
    early = (y - y.mean()) / (y.std() or 1) + rng.normal(0, 0.8, len(y))
    leaves = rng.random(len(y)) < expit(np.where(data.arm, 1.2 * early - 1, -2.2))
    return replace(data.with_outcome(y=np.where(leaves, np.nan, y)), auxiliary={"early": early})


def simulate(scenario: Scenario, rng: np.random.Generator) -> Dataset:
    scores, by_stratum = scenario.baseline
    x = rng.permutation(scores)
    eta = scenario.effects[scenario.arm] + scenario.slope * x + by_stratum
    if scenario.clusters:
        eta += rng.normal(0, scenario.between, scenario.clusters)[scenario.cluster]
    data = as_dataset(scenario.arm, _outcome(scenario, eta, rng), {"x": x} if scenario.slope else {})
    if scenario.clusters:
        data = replace(data, group=categories(scenario.cluster), grouping="cluster")
    if scenario.strata and scenario.strata_as == "site":
        data = replace(data, group=categories(scenario.stratum), grouping="site")
    elif scenario.strata:
        data = replace(data, factors={"stratum": categories(scenario.stratum)})
    return _with_drop_out(data, rng) if scenario.drop_out and scenario.type != "visits" else data
