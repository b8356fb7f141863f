"""Simulation-based calibration of one case under the default sampler (Talts et al., arXiv:1804.06788).

Every parameter is drawn from the product's own prior, the data from a simulator written apart from the Stan program,
and the true effect's place in its posterior is recorded. Those places are uniform if the posterior is right. The vague
nuisance priors mostly give absurd data, so only plausible data sets are kept: choosing by the data alone keeps the
places uniform.
"""

import json
import sys
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy import stats
from scipy.optimize import brentq
from scipy.special import expit
from trials import as_dataset, outcome_of, stan_program

from trialbayes.core.digests import derive_seed
from trialbayes.families.context import Survey
from trialbayes.families.dataset import Dataset
from trialbayes.priors.mixture import Mixture
from trialbayes.priors.resolve import WEAK
from trialbayes.sampling.diagnostics import Fit, Gate
from trialbayes.sampling.fitting import Fitter

SIMULATIONS = 100
NORMAL = Mixture.normal(-0.2, 0.5)
ON_RISK_DIFFERENCE = replace(Mixture.normal(-0.05, 0.1), absolute=True)


@dataclass(frozen=True)
class Case:
    kind: str
    n: int
    rare: bool = False
    sites: int = 0
    arms: int = 2
    prior: Mixture = NORMAL


# Between them, these sizes lead the default sampler down each of its ways.
SIZES = {"regular": (300, 0), "small": (24, 0), "rare": (300, 0), "sites": (120, 8), "large_with_sites": (1000, 12)}
CASES = {
    f"{kind}-{name}": Case(kind, n, name == "rare", sites)
    for kind in ("binary", "risk_ratio", "count", "continuous", "ordinal", "survival")
    for name, (n, sites) in SIZES.items()
    if (kind, name) != ("continuous", "rare") and not (kind == "risk_ratio" and sites)
}
CASES |= {f"{kind}-three_arms": Case(kind, 60, arms=3, prior=WEAK) for kind in ("binary", "risk_ratio", "count")}
CASES |= {f"{kind}-risk_difference": Case(kind, 60, prior=ON_RISK_DIFFERENCE) for kind in ("binary", "risk_ratio")}


def vague(rng: np.random.Generator, low: float = -9, high: float = 9) -> float:
    """From the N(0, 10) prior, leaving out values whose data would never be kept."""
    while not low < (value := rng.normal(0, 10)) < high:
        pass
    return value


def exchangeable_effects(case: Case, rng: np.random.Generator) -> np.ndarray:
    """Each arm's against control, with 0 for the control itself."""
    part = rng.choice(len(case.prior.weights), p=case.prior.weights)
    own = rng.normal(0, case.prior.sds[part] / np.sqrt(2), case.arms)
    return own - own[0] + case.prior.means[part] * (np.arange(case.arms) > 0)


def intercept_for(risk: float, eta: np.ndarray, weights: np.ndarray | None = None) -> float:
    """That which gives these linear predictors this mean risk."""
    return brentq(lambda intercept: np.average(expit(intercept + eta), weights=weights) - risk, -80, 80, xtol=1e-6)


def by_risk_difference(case: Case, rest: np.ndarray, rng: np.random.Generator) -> tuple[float, np.ndarray]:
    """The model's effect and everyone's risk, where each arm's mean risk is uniform but for the case's prior."""
    while not 0 < (risks := rng.random() + exchangeable_effects(case, rng))[1] < 1:
        pass
    levels = np.array([intercept_for(risk, rest) for risk in risks])
    effect = np.log(risks[1] / risks[0]) if case.kind == "risk_ratio" else levels[1] - levels[0]
    return effect, expit(levels[np.arange(case.n) % 2] + rest)


def outcomes(
    case: Case, by_arm: np.ndarray, eta: np.ndarray, rng: np.random.Generator
) -> tuple[dict[str, np.ndarray], bool]:
    """The outcome's columns, and whether they are like this case's. `by_arm` is the part of `eta` that the arm adds."""
    n = case.n
    if case.kind == "continuous":
        sds = np.exp([vague(rng, -3, 1), vague(rng, -3, 1)])[np.arange(n) % 2]
        y = vague(rng, -4, 4) + eta + sds * rng.normal(size=n)
        # The nuisance priors are in pooled SDs, so these must be near the simulator's unit.
        return {"y": y}, 0.93 < np.sqrt((y[::2].var(ddof=1) + y[1::2].var(ddof=1)) / 2) < 1.07 and abs(y.mean()) < 2
    if case.kind == "binary":
        columns = {"y": 1.0 * (intercept_for(rng.random(), by_arm) + eta + rng.logistic(size=n) > 0)}
    elif case.kind == "risk_ratio":
        columns = {"y": 1.0 * (rng.random(n) < rng.random() * np.exp(eta - eta.max()))}
    elif case.kind == "count":
        exposure, dispersion = rng.uniform(0.5, 2, n), rng.normal() ** 2 + 1e-6
        log_mean = np.minimum(intercept_for(rng.random(), by_arm, exposure) + eta, 20)
        mean = exposure / exposure.mean() * np.exp(log_mean) * rng.gamma(1 / dispersion, dispersion, n)
        columns = {"y": 1.0 * rng.poisson(mean), "exposure": exposure}
    elif case.kind == "ordinal":
        columns = {"y": 1.0 * np.digitize(eta + rng.logistic(size=n), sorted(vague(rng) for _ in range(4)))}
        if len(np.unique(columns["y"])) < 5:
            return columns, False
    else:
        time, end = (
            rng.exponential(size=n) ** 0.7 * np.exp(-0.7 * eta),
            rng.uniform(1, 2, n) * (0.04 if case.rare else 1),
        )
        columns = {"y": 1.0 * (time < end), "time": np.minimum(time, end)}
    events = np.count_nonzero(columns["y"])
    return columns, (3 <= events <= 20 if case.rare else events > 0.2 * n) and 0 < np.ptp(columns["y"]) < 200


def draw_trial(case: Case, rng: np.random.Generator) -> tuple[float, Dataset]:
    """With the first treatment's true effect."""
    arm, site = np.arange(case.n) % case.arms, np.arange(case.n) // case.arms % max(case.sites, 1)
    x = stats.zscore(rng.normal(size=case.n))
    adjusted = case.kind != "risk_ratio"
    while True:
        between = abs(rng.normal()) * bool(case.sites)
        rest = adjusted * vague(rng) * x + between * rng.normal(size=site.max() + 1)[site]
        if case.prior.absolute:
            effect, risks = by_risk_difference(case, rest, rng)
            columns = {"y": 1.0 * (rng.random(case.n) < risks)}
            plausible = 0.2 < columns["y"].mean() < 0.8
        else:
            effects = exchangeable_effects(case, rng)
            effect, by_arm = effects[1], (effects - effects.mean())[arm]
            columns, plausible = outcomes(case, by_arm, by_arm + rest, rng)
        if plausible and abs(stats.spearmanr(x, columns.get("time", columns["y"])).statistic) < (
            0.15 if case.rare else 0.4
        ):
            return effect, as_dataset(arm, columns, {"x": x} if adjusted else {}, site if case.sites else None, "site")


def way_of(fit: Fit) -> str:
    if fit.reason or not (found := fit.diagnostics):
        return "withheld"
    return "reweighted nuts" if found.sampler == "nuts" and found.pareto_k is not None else found.sampler


def calibrate(name: str) -> dict[str, object]:
    case, program, places, ran = CASES[name], stan_program(), [], Counter[str]()
    outcome = outcome_of("binary", measure="risk_ratio") if case.kind == "risk_ratio" else outcome_of(case.kind)
    for number in range(SIMULATIONS):
        seed = derive_seed(1, name, number)
        effect, data = draw_trial(case, np.random.default_rng(seed))
        survey = Survey.of(outcome.model(data))
        fit = Fitter(program, survey, Gate("auto", 1000, 500), seed).fit("prior", case.prior)
        ran[way_of(fit)] += 1
        if fit.parameters is not None:
            places.append(np.mean(fit.parameters[..., 0] * survey.model.unit < effect))
    inside = np.mean(np.abs(np.array(places) - 0.5) < 0.475)
    uniformity = stats.kstest(places, "uniform").pvalue
    return {"case": name, "fits": dict(ran), "covered": inside.round(3), "uniformity_p": uniformity.round(4)}


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(json.dumps(calibrate(sys.argv[1])))
