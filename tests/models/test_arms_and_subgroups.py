"""Several arms, and subgroups. Expected values are from tests/reference/scripts/arms_and_subgroups.R."""

import numpy as np
import pandas as pd
import public_data
import simulated
from agreement import example
from pytest import approx
from scipy import stats

from trialbayes.priors.mixture import Mixture
from trialbayes.priors.several import kept_by_reweighting, posterior_moments

INDO = {"type": "binary", "column": "outcome", "event": "1_yes", "event_is": "bad", "priors": ["flat"]}
INDO |= {"covariates": ["risk", "age"], "factors": ["gender"]}


def test_three_arms(study):
    outcome = {
        "type": "continuous",
        "column": "Postwt",
        "equal_variances": True,
        "more_is": "better",
        "priors": {"flat": "flat", "two": {"centre": 0, "sd": 2}},
    }
    rows = public_data.load("MASS", "anorexia")
    study.trial({"y": outcome}, rows, arm={"column": "Treat", "control": "Cont"}).build()
    between = study.row("effects", arm="FT", versus="CBT", prior="frequentist")
    assert [between["estimate"], between["se"]] == approx([4.797566, 2.226237], rel=1e-4)
    best = study.table("best_arm", prior="flat").set_index("arm")["probability"]
    assert best.sum() == approx(1) and best["FT"] == approx(1 - between["p_value"] / 2, abs=0.005)
    assert study.row("priors", prior="two", versus="CBT")["sd"] == approx(2)
    assert study.row("effects", arm="CBT", prior="two")["p_benefit"] == approx(0.9345, abs=0.015)


def test_subgroups_are_shrunk_towards_each_other(study):
    outcome = INDO | {"subgroups": ["sod"]}
    study.quickly().trial({"y": outcome}, example("indomethacin"), arm={"column": "rx", "control": "0_placebo"}).build()
    raw, shrunk = (study.table("subgroups", prior=prior) for prior in ("frequentist", "flat"))
    assert np.log(raw["estimate"]).tolist() == approx([-0.9658782, -0.7019467], rel=1e-4)
    assert raw["se"].tolist() == approx([0.6225521, 0.2842354], rel=1e-4)
    assert raw["interaction_p"].tolist() == approx([0.700446] * 2, rel=1e-4)
    assert np.ptp(shrunk["estimate"]) < np.ptp(raw["estimate"]) / 2
    assert shrunk["p_interaction"].sum() == approx(1) and 0.5 < shrunk["p_interaction"].iloc[0] < 0.65


def test_a_real_interaction_survives_shrinkage(study):
    rows = simulated.rows("continuous", 1200, site_sd=0.3)
    rows["y"] -= 1.0 * rows["arm"] * (rows["f"] == 2)
    outcome = {
        "type": "continuous",
        **simulated.KEYS["continuous"],
        "covariates": ["x"],
        "site": "site",
        "subgroups": ["f"],
    }
    shrunk = study.quickly().trial({"y": outcome}, rows).build().table("subgroups", prior="weak")
    assert (
        shrunk["estimate"].tolist() == approx([-0.5, -0.5, -1.5], abs=0.25) and shrunk["p_interaction"].iloc[2] > 0.99
    )


def test_one_arm_does_not_drag_another_through_their_control(study):
    def arms(n, **events):
        return {"type": "binary", "event_is": "good", "counts": {a: {"events": y, "n": n} for a, y in events.items()}}

    study.trial(
        {"y": arms(45, c=3, d1=5, d2=31, d3=34, d4=37) | {"priors": ["weak"]}}, name="doses", arm={"control": "c"}
    )
    doubted = {"important": 1.25, "priors": ["sceptical"]}
    study.trial({"y": arms(300, c=120, a=120, b=50) | doubted}, name="three", arm={"control": "c"})
    study.trial({"y": arms(300, c=120, a=120) | doubted}, name="two", arm={"control": "c"}).build()
    assert study.row("arms", trial="doses", arm="c", prior="weak")["estimate"] == approx(3 / 45, abs=0.01)
    assert 0.7 < study.row("effects", arm="d1", versus="c", prior="weak", measure="odds_ratio")["p_benefit"] < 0.8
    same = study.table("effects", arm="a", versus="c", prior="sceptical", measure="odds_ratio")
    assert same["p_benefit"].tolist() == approx([0.5, 0.5], abs=0.015)
    with_b, without = study.table("bayes_factors", arm="a")["bf10"]
    assert with_b == approx(without, rel=0.03)


def test_each_contrast_keeps_its_prior_and_any_two_are_correlated_by_a_half():
    prior, effects = Mixture.of([0.7, 0.3], [0.2, -0.1], [0.5, 2]), np.array([0.3, -1.0, 0.6])
    parts = zip(prior.weights, prior.means, prior.sds, strict=True)
    expected = sum(w * stats.multivariate_normal([m] * 3, s**2 * (np.eye(3) + 1) / 2).pdf(effects) for w, m, s in parts)
    assert np.exp(prior.joint_log_density(effects)) == approx(expected)
    draws = np.random.default_rng(1).multivariate_normal(effects, 0.2 * np.eye(3), 400_000)
    weights = np.exp(prior.joint_log_density(draws))
    kept = kept_by_reweighting(prior, effects, 0.2 * np.eye(3))
    assert kept == approx(weights.mean() ** 2 / (weights**2).mean(), rel=0.02)
    mean, covariance = posterior_moments(prior, effects, 0.2 * np.eye(3))
    assert mean == approx(np.average(draws, axis=0, weights=weights), abs=0.005)
    assert covariance == approx(np.cov(draws.T, aweights=weights), abs=0.005)


def test_a_subgroup_with_no_events_gets_no_odds_ratio_from_its_arms_sizes(study):
    place = np.arange(180)
    rows = pd.DataFrame({"arm": 1 * (place % 3 > 0), "f": place // 90, "y": 1 * (place < 40)})
    outcome = {"type": "binary", **simulated.KEYS["binary"], "subgroups": ["f"], "priors": ["weak"]}
    study.quickly().trial({"y": outcome}, rows).build("report")
    assert study.table("subgroups", prior="frequentist")["status"].tolist() == ["ok", "withheld"]
