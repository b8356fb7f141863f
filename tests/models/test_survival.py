"""Survival outcomes."""

from agreement import example
from pytest import approx


def test_adjusted_survival_is_standardised_on_both_sides(study):
    outcome = {"type": "survival", "time": "time", "column": "status", "event": 1, "event_is": "bad", "horizon": 365}
    outcome |= {"covariates": ["karno", "age"], "factors": ["celltype"], "priors": ["flat"]}
    study.quickly().trial({"y": outcome}, example("veterans"), arm={"column": "trt", "control": 1}).build()
    risks, means = (study.table("arms", quantity=quantity)["estimate"].tolist() for quantity in ("risk", "rmst"))
    assert risks[:2] == approx([0.8733025, 0.9198221], rel=1e-4) and risks[2:] == approx(risks[:2], abs=0.01)
    # The baseline is in 24 pieces where R has a step at each of 90 times.
    assert means[:2] == approx([125.5278, 102.1858], rel=2e-3)
    assert means[3] - means[2] == approx(102.1858 - 125.5278, abs=1)
    assert study.row("kaplan_meier", measure="rmst_difference")["estimate"] == approx(-6.5674, rel=1e-4)
