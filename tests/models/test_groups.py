"""Sites and clusters. Expected values are from R: `glmer` and `clmm` with `nAGQ = 15`, and `coxme`."""

import numpy as np
import public_data
from agreement import assert_agrees, example
from pytest import approx
from scipy import stats

INDO = {"type": "binary", "column": "outcome", "event": "1_yes", "event_is": "bad", "priors": ["flat"]}
INDO |= {"covariates": ["risk", "age"], "factors": ["gender"]}


def test_sites_in_a_binary_trial(study):
    study.quickly().trial(
        {"y": INDO | {"site": "site"}}, example("indomethacin"), arm={"column": "rx", "control": "0_placebo"}
    )
    assert_agrees(study.build(), -0.7659472, 0.2610492, ratio=True)
    assert study.row("groups", prior="frequentist", quantity="between_sd")["estimate"] == approx(0.542224, rel=1e-3)
    # Over the observed sites. At a site effect of zero these would be a quarter higher.
    assert study.table("arms", prior="frequentist")["estimate"].tolist() == approx([0.1705995, 0.0904378], rel=1e-3)
    assert study.table("arms", prior="flat")["estimate"].tolist() == approx([0.1705995, 0.0904378], abs=0.004)


def test_binary_clusters(study):
    outcome = {
        "type": "binary",
        "column": "y",
        "event": "y",
        "event_is": "bad",
        "covariates": ["week"],
        "priors": ["flat"],
    }
    study.quickly().trial(
        {"y": outcome}, public_data.load("MASS", "bacteria"), arm={"column": "ap", "control": "a"}, cluster="ID"
    )
    row = assert_agrees(study.build(), 1.0815729, 0.5807752, ratio=True)
    assert row["df"] == 48 and np.log(row["upper"] / row["estimate"]) == approx(stats.t.ppf(0.975, 48) * row["se"])
    icc = study.row("groups", prior="frequentist", quantity="icc")["estimate"]
    assert icc == approx(1.24101**2 / (1.24101**2 + np.pi**2 / 3), rel=2e-3)


def test_count_clusters(study):
    """From `dnbinom`, summed over a grid of 801 intercepts and maximised by `optim`."""
    outcome = {"type": "count", "column": "y", "more_is": "worse", "covariates": ["lbase", "lage"], "priors": ["flat"]}
    rows, arm = public_data.load("MASS", "epil"), {"column": "trt", "control": "placebo"}
    assert_agrees(
        study.quickly().trial({"y": outcome}, rows, arm=arm, cluster="subject").build(),
        -0.3145167,
        0.1512087,
        ratio=True,
    )
    assert study.row("groups", prior="frequentist", quantity="between_sd")["estimate"] == approx(0.4824656, rel=1e-3)


def test_ordinal_clusters(study):
    outcome = {"type": "ordinal", "column": "y", "levels": [1, 2, 3], "more_is": "worse", "covariates": ["day"]}
    rows, arm = public_data.load("geepack", "koch"), {"column": "trt", "control": 0}
    study.quickly().trial({"y": outcome | {"priors": ["flat"]}}, rows, arm=arm, cluster="id")
    assert_agrees(study.build(), -1.6336901, 0.4711509, ratio=True)
    assert study.row("groups", prior="frequentist", quantity="between_sd")["estimate"] == approx(1.5813583, rel=1e-3)


def test_survival_with_a_frailty(study):
    """`coxme` finds the SD by maximum likelihood, which gives a little less than integrating the coefficients out."""
    outcome = {"type": "survival", "column": "status", "event": 1, "time": "time", "event_is": "bad"}
    outcome |= {"covariates": ["risk"], "site": "id", "priors": ["flat"]}
    rows, arm = public_data.load("survival", "diabetic"), {"column": "trt", "control": 0}
    row = study.quickly().trial({"y": outcome}, rows, arm=arm).build().row("effects", prior="frequentist")
    assert [np.log(row["estimate"]), row["se"]] == approx([-0.8994860, 0.1746721], rel=5e-3)
    assert 1 < study.row("groups", prior="frequentist", quantity="between_sd")["estimate"] / 0.8731271 < 1.02
