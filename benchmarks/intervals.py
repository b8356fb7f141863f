"""How often 95% intervals hold the true effect, with clusters and with outcomes missing at random."""

import json
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from trials import as_dataset, outcome_columns, outcome_of, stan_program

from trialbayes.core.digests import derive_seed
from trialbayes.evidence.frequentist import frequentist_analysis
from trialbayes.families.context import Survey
from trialbayes.families.dataset import Dataset
from trialbayes.families.missing import analysed_sets
from trialbayes.families.weighting import weighted_known
from trialbayes.priors.mixture import FLAT
from trialbayes.sampling.diagnostics import Gate
from trialbayes.sampling.posterior import sample_posteriors

EFFECT = -0.3
SIMULATIONS = 1000
CASES = [f"clusters-{kind}" for kind in ("binary", "count", "continuous", "ordinal", "survival")]
CASES += ["missing-binary", "missing-continuous"]
# Sampling a thousand trials of every type would take hours.
BAYESIAN = ("clusters-binary", "clusters-continuous", "missing-continuous")


def clustered(kind: str, rng: np.random.Generator) -> Dataset:
    """24 clusters of 10 to 40, with an SD of 0.4 between them."""
    cluster = np.repeat(np.arange(24), rng.integers(10, 41, 24))
    eta = EFFECT * (cluster % 2) + rng.normal(0, 0.4, 24)[cluster]
    return as_dataset(cluster % 2, outcome_columns(kind, eta, rng), {}, cluster, "cluster")


def with_gaps(kind: str, rng: np.random.Generator) -> Dataset:
    """400 participants. The treated who look bad early on tend to leave, and a tenth of controls leave by chance."""
    arm = np.arange(400) % 2
    y = outcome_columns(kind, EFFECT * arm, rng)["y"].astype(float)
    early = y / y.std() + rng.normal(0, 0.8, len(y))
    leaves = np.where(arm, 1.2 * (early - early.mean()) - 1, -2.2) + rng.logistic(size=len(y)) > 0
    data = as_dataset(arm, {"y": np.where(leaves, np.nan, y)}, {})
    data.auxiliary["early"] = early
    return data


def cover(name: str) -> list[dict[str, object]]:
    problem, kind = name.split("-")
    outcome = outcome_of(kind, missing_outcomes="impute" if problem == "missing" else "leave_out")
    program, found = stan_program(), defaultdict(list)
    for number in range(SIMULATIONS):
        seed = derive_seed(1, name, number)
        data = (clustered if problem == "clusters" else with_gaps)(kind, np.random.default_rng(seed))
        sets = analysed_sets(outcome, data, seed)
        naive = as_dataset(data.arm, data.outcome, {})
        for method, each in (("frequentist", sets), ("clusters ignored" if data.group else "complete cases", [naive])):
            row = frequentist_analysis(outcome, each, 0.95).tables["effects"][0]
            if row["status"] == "ok":
                found[method].append([outcome.scale.to_link(row[key]) for key in ("lower", "estimate", "upper")])
        if name in BAYESIAN:
            survey = Survey.of(outcome.model(weighted_known(outcome, data, sets).data if len(sets) > 1 else data))
            if draws := sample_posteriors(program, survey, {"flat": FLAT}, Gate("auto", 1000, 500), seed)["flat"].draws:
                found["Bayesian"].append(np.quantile(draws["effect"], [0.025, 0.5, 0.975]))
    results: list[dict[str, object]] = []
    for method, intervals in found.items():
        lower, estimate, upper = np.transpose(intervals)
        covered, bias = np.mean((lower < EFFECT) & (upper > EFFECT)), estimate.mean() - EFFECT
        results.append(
            {"case": name, "method": method, "fits": len(lower), "covered": covered.round(3), "bias": bias.round(3)}
        )
    return results


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(json.dumps(cover(sys.argv[1])))
