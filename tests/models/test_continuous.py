"""Continuous outcomes, at one visit or several."""

import numpy as np
import pandas as pd
import public_data
import pytest
import simulated
from agreement import assert_agrees, example
from pytest import approx
from scipy import stats

from trialbayes.evidence.frequentist import fit_classically


def test_sites_in_a_continuous_trial(study):
    outcome = {
        "type": "continuous",
        "column": "Birthweight",
        "more_is": "better",
        "covariates": ["Age"],
        "site": "Clinic",
    }
    study.quickly().trial(
        {"y": outcome | {"priors": ["flat"]}}, example("periodontal"), arm={"column": "Group", "control": "C"}
    )
    assert_agrees(study.build(), 35.525775, 47.935112)


def test_continuous_clusters(study):
    rows = public_data.load("nlme", "MathAchieve").merge(
        public_data.load("nlme", "MathAchSchool")[["School", "Sector"]]
    )
    outcome = {
        "type": "continuous",
        "column": "MathAch",
        "more_is": "better",
        "covariates": ["SES"],
        "priors": ["flat"],
    }
    study.quickly().trial({"y": outcome}, rows, arm={"column": "Sector", "control": "Public"}, cluster="School")
    assert assert_agrees(study.build(), 2.1008365, 0.3411243)["df"] == 158
    icc = study.table("groups", quantity="icc")["estimate"].tolist()
    assert icc == approx([1.91965**2 / (1.91965**2 + 6.0858**2)] * 2, rel=0.03)


def test_clusters_keep_the_type_one_error():
    rng, outcome, site = np.random.default_rng(1), simulated.outcome("continuous"), np.repeat(np.arange(20), 50)
    rejected = {"cluster": 0, "": 0}
    for _ in range(200):
        y = rng.normal(0, 0.05**0.5, 20)[site] + rng.normal(0, 0.95**0.5, 1000)
        for grouping in rejected:
            data = simulated.dataset(pd.DataFrame({"arm": site % 2, "site": site, "y": y}), False, grouping)
            fit, _ = fit_classically(outcome, outcome.model(data))
            rejected[grouping] += abs(fit.parameters[0]) > stats.t.ppf(0.975, fit.df) * fit.covariance[0, 0] ** 0.5
    assert rejected["cluster"] <= stats.binom.ppf(0.995, 200, 0.05) and rejected[""] > 40


@pytest.mark.parametrize("long", [False, True])
def test_repeated_visits(study, long):
    rows, names = example("periodontal"), ["V3.PD.avg", "V5.PD.avg"]
    outcome = {
        "type": "continuous",
        "more_is": "worse",
        "covariates": ["BL.PD.avg"],
        "factors": ["Clinic"],
        "priors": ["flat"],
    }
    if long:
        rows = rows.melt(rows.columns.difference(names), names, "visit", "depth")
    outcome |= (
        {"column": "depth", "visits": {"column": "visit", "levels": names}} if long else {"visits": {"columns": names}}
    )
    study.quickly().trial({"y": outcome}, rows, arm={"column": "Group", "control": "C"}, id="PID")
    assert assert_agrees(study.build(), -0.38528, 0.025378)["n"] == 722
    classical, flat = study.table("visits", visit=names[0]).to_dict("records")
    assert [classical["estimate"], classical["se"]] == approx([-0.34700, 0.023132], rel=1e-3)
    assert flat["estimate"] == approx(-0.347, abs=0.003)
