"""Non-inferiority, and questions that are put as risk differences."""

import numpy as np
from pytest import approx
from scipy import stats
from studies import counts, estimate


def test_the_sceptic_about_non_inferiority_expects_the_margin(study):
    study.trial({"y": estimate("hazard_ratio", 1.0, 0.8, 1.25, margin=1.3)}).build()
    assert study.row("priors", prior="sceptical")["centre"] == approx(1.3)
    answers = study.table("probabilities", question="non_inferior").set_index("prior")["probability"]
    se = np.log(1.25) / 1.959964
    assert answers["flat"] == approx(stats.norm.cdf(np.log(1.3) / se)) and answers["sceptical"] < answers["flat"]
    assert study.row("probabilities", question="equivalent", prior="flat")["probability"] == approx(
        2 * answers["flat"] - 1
    )


def test_questions_may_be_put_as_risk_differences(study):
    asked = {
        "important": {"risk_difference": -0.05},
        "margin": {"risk_difference": 0.02},
        "thresholds": [{"risk_difference": -0.1}],
    }
    study.trial({"y": counts(44, 124, 57, 125, priors=["flat", "sceptical"], **asked)}).build()
    rng = np.random.default_rng(0)
    difference = rng.beta(44, 80, 10**6) - rng.beta(57, 68, 10**6)
    expected = {"important_benefit": difference < -0.05, "non_inferior": difference < 0.02, "above": difference > -0.1}
    for question, inside in expected.items():
        row = study.row("probabilities", prior="flat", question=question, measure="risk_difference")
        assert row["probability"] == approx(inside.mean(), abs=4 * row["mcse"])
    assert study.row("priors", prior="sceptical")["centre"] == approx((0.476 / 0.524) / (0.456 / 0.544))
