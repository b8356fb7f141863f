"""Missing outcomes."""

import numpy as np
import pandas as pd
import pytest
import simulated
from pytest import approx
from scipy import stats

from trialbayes.evidence.pooling import pooled
from trialbayes.families.by_arm import ByArm


def test_imputation_removes_the_bias_of_complete_cases(study):
    rng, rows = np.random.default_rng(5), simulated.rows("continuous", 1500, site_sd=0.3)
    rows["early"] = rows["y"] + rng.normal(0, 0.4, len(rows))
    full = np.polyfit(rows["arm"], rows["y"], 1)[0]
    rows.loc[(rows["arm"] == 1) & (rows["early"] + rng.normal(0, 0.7, len(rows)) > 10), "y"] = np.nan
    rows.loc[rng.random(len(rows)) < 0.05, ["y", "early"]] = np.nan
    outcome = {"type": "continuous", **simulated.KEYS["continuous"], "priors": ["flat"]}
    imputed = {
        "missing_outcomes": "impute",
        "imputation": {"imputations": 5, "auxiliary": ["early"], "shifts": [-1, 0, 2]},
    }
    study.quickly().trial({"y": outcome | {"variants": {"imputed": imputed}}}, rows).build()
    assert study.row("effects", variant="primary", prior="frequentist")["estimate"] < full - 0.3
    assert study.table("effects", variant="imputed")["estimate"].tolist() == approx([full] * 2, abs=0.08)
    assert set(study.table("effects", variant="imputed")["n"]) == {1500}
    diagnostics = study.table("diagnostics", variant="imputed")
    assert diagnostics["imputation"].tolist() == [1, 2, 3, 4, 5] and (diagnostics["rhat"] < 1.01).all()
    tipping = study.table("missing_tipping", control_shift=0).set_index("treatment_shift")
    assert tipping["estimate"][0] == approx(
        study.row("effects", variant="imputed", prior="frequentist")["estimate"], abs=0.002
    )
    assert tipping["estimate"][2] - tipping["estimate"][0] == approx(
        2 * rows["y"][rows["arm"] == 1].isna().mean(), abs=0.005
    )
    assert tipping["p_benefit"][2] < 0.5 < tipping["p_benefit"][0]


@pytest.mark.parametrize("kind", ["binary", "count", "ordinal"])
def test_imputing_at_random_with_sites_changes_little(study, kind):
    rows = simulated.rows(kind, 400, site_sd=0.3)
    rows.loc[::7, "y"] = np.nan
    outcome = {"type": kind, **simulated.KEYS[kind], "covariates": ["x"], "site": "site", "priors": ["weak"]}
    imputed = {"missing_outcomes": "impute", "imputation": {"imputations": 3, "shifts": [-1, 1]}}
    effects = study.quickly().trial({"y": outcome | {"variants": {"imputed": imputed}}}, rows).build().table("effects")
    complete, pooled = (effects[effects["variant"] == variant].iloc[:2] for variant in ("primary", "imputed"))
    assert np.log(pooled["estimate"]).tolist() == approx(
        np.log(complete["estimate"]).tolist(), abs=0.7 * complete["se"].iloc[0]
    )


def test_an_imputed_risk_ratio_has_the_bayes_factor_of_its_pooled_estimate(study):
    rows = simulated.rows("binary", 600)
    rows.loc[::7, "y"] = np.nan
    outcome = {"type": "binary", **simulated.KEYS["binary"], "measure": "risk_ratio", "missing_outcomes": "impute"}
    own = {"priors": {"own": {"centre": 1, "log_sd": 0.3}}, "imputation": {"imputations": 5, "shifts": [-1, 1]}}
    pooled = (
        study.quickly()
        .trial({"y": outcome | own}, rows)
        .build()
        .row("effects", prior="frequentist", measure="risk_ratio")
    )
    estimate, se = np.log(pooled["estimate"]), pooled["se"]
    expected = stats.norm.pdf(estimate, 0, np.hypot(se, 0.3)) / stats.norm.pdf(estimate, 0, se)
    assert study.row("bayes_factors", prior="own")["bf10"] == approx(expected, rel=0.1)


def test_rubins_rules_by_hand():
    found = pooled([ByArm(np.array([value]), np.array([[4.0]])) for value in (1.0, 2.0, 3.0)])
    assert (found.estimates[0], found.covariance[0, 0], found.df(np.ones(1))) == approx((2, 4 + 4 / 3, 2 * 4**2))


@pytest.mark.parametrize(("event_is", "best"), [("bad", (10 / 50) / (30 / 50)), ("good", (20 / 50) / (20 / 50))])
def test_best_and_worst_cases_follow_the_direction_of_benefit(study, event_is, best):
    rows = pd.DataFrame(
        {"arm": [1] * 50 + [0] * 50, "y": [1] * 10 + [0] * 30 + [None] * 10 + [1] * 20 + [0] * 20 + [None] * 10}
    )
    variants = {case: {"missing_outcomes": case} for case in ("best_case", "worst_case")}
    outcome = {
        "type": "binary",
        "column": "y",
        "event": 1,
        "event_is": event_is,
        "priors": ["weak"],
        "variants": variants,
    }
    ratios = (
        study.quickly().trial({"y": outcome}, rows).build().table("effects", prior="frequentist", measure="risk_ratio")
    )
    assert ratios["estimate"].tolist() == approx([0.5, best, 1 + 1 / 3 - best], rel=1e-5)
