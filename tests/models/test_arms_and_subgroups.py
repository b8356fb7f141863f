"""Several arms, and subgroups. Expected values are from tests/reference/scripts/arms_and_subgroups.R."""

import numpy as np
import public_data
import simulated
from agreement import example
from pytest import approx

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
