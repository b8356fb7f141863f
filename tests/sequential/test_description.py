"""A design's paragraph describes that design."""

import json

import pytest

from trialbayes.core.formatting import format_probability
from trialbayes.sequential.blueprint import Blueprint
from trialbayes.sequential.description import design_in_words
from trialbayes.sequential.design import Design

THREE_TARGETS = {
    "type": "continuous",
    "more_is": "better",
    "sd": 11,
    "control": "usual",
    "looks": [300, 600, 900, 1200, 1500],
    "enrolment_rate": 50,
    "lag": 1,
    "important": 1,
    "stop": {"benefit": 0.99, "harm": 0.99, "futility": 0.1},
    "scenarios": {
        "none": {"usual": 16.5, "low": 16.5, "high": 16.5},
        "low_works": {"usual": 16.5, "low": 18.5, "high": 16.5},
    },
    "calibrate": "none",
    "simulations": 2000,
    "compare": [],
}
COUNT = {"type": "count", "sd": None, "dispersion": 0.5, "important": 1.2}
SURVIVAL = {"type": "survival", "more_is": None, "event_is": "good", "sd": None, "lag": 0, "important": 1.2}
SURVIVAL |= {"participants": 2000, "scenarios": {"none": {"usual": {"median": 12}, "low": {"risk": 0.3, "by": 6}}}}
CHANGES = [
    ({}, {"more_is": "worse"}),
    ({}, {"looks": [300, 500, 900, 1200, 1500]}),
    ({"looks": [100, 200, 300, 400, 500, 600]}, {"looks": [100, 200, 350, 400, 500, 600]}),
    ({}, {"control": "low"}),
    ({}, {"allocation": {"usual": 2, "low": 1, "high": 1}}),
    ({}, {"prior": {"centre": 0, "sd": 2}}),
    ({}, {"important": 2}),
    ({}, {"hoped_for": 2}),
    ({}, {"margin": -2}),
    ({}, {"stop": {"benefit": 0.99, "harm": 0.99, "futility": 0.2}}),
    ({}, {"after_success": "continue"}),
    ({}, {"sd": 12}),
    ({}, {"enrolment_rate": 60}),
    ({}, {"lag": 2}),
    ({}, {"simulations": 3000}),
    ({}, {"type_1_error": 0.05}),
    ({}, {"calibrate": {"scenario": "none", "binding": False}}),
    ({}, {"sample_size": {"scenario": "low_works", "power": 0.9}}),
    ({}, {"compare": ["pocock"]}),
    (COUNT, {"dispersion": 1}),
    (COUNT, {"exposure": 2}),
    (SURVIVAL, {"participants": 3000}),
    (SURVIVAL, {"event_is": "bad"}),
    (SURVIVAL, {"scenarios": {"none": {"usual": {"median": 12}, "low": {"risk": 0.3, "by": 9}}}}),
]


def paragraph(keys):
    return " ".join(design_in_words(Blueprint.of(Design.model_validate(THREE_TARGETS | keys))))


@pytest.mark.parametrize(("base", "change"), CHANGES)
def test_every_setting_changes_the_words(base, change):
    assert paragraph(base) != paragraph(base | change)


def test_no_setting_is_left_untried():
    assert {key for _, change in CHANGES for key in change} == set(Design.model_fields) - {"type", "title", "note"}


def test_what_one_success_does():
    assert "ends the whole trial" in paragraph({}) and "go on" not in paragraph({})
    going_on = paragraph({"after_success": "continue"})
    assert "go on" in going_on and "whole trial" not in going_on


def test_futility_is_never_said_to_be_judged_at_the_last_look():
    assert "falls below 10% before the last look" in paragraph({})
    assert "falls below" not in paragraph({"looks": [300]})


def test_each_power_is_that_of_its_own_thresholds(study):
    study.write("config/designs/three.yaml", json.dumps(THREE_TARGETS))
    findings = json.loads((study.build().root / "results/work/designs/three/summary.json").read_text())["findings"]
    planned, calibrated = (
        study.row("design_comparison", scenario="low_works", method=method)["p_success"]
        for method in ("bayesian", "calibrated")
    )
    (sentence,) = (finding for finding in findings if "'low_works' the power" in finding)
    assert f"as planned, in the scenario 'low_works' the power is {format_probability(planned)}" in sentence
    assert f"calibrated thresholds the power is {format_probability(calibrated)}" in sentence
    assert all(words in " ".join(findings) for words in ("an SD of 11", "a lag of 1", "'usual' has a mean of 16.5"))
