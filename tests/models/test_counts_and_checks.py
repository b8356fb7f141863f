"""Counts as totals, small-sample intervals and model checks. R's values are from `reference/scripts/groups.R`."""

import numpy as np
import pandas as pd
import pytest
import simulated
from pytest import approx
from simulated_groups import many_levels, unequal_dispersion

from trialbayes.core.errors import UserError
from trialbayes.evidence.frequentist import frequentist_analysis
from trialbayes.families.registry import load_modelled

PERSON_YEARS = {"c": {"events": 162, "exposure": 2222}, "t": {"events": 8, "exposure": 2214}}
LEVELS = [str(level) for level in range(91)]


def test_events_and_exposure_by_arm_get_the_poisson_likelihood(study):
    outcome = {"type": "count", "more_is": "worse", "counts": PERSON_YEARS, "priors": ["flat"]}
    study.quickly(ess_bulk=4000, ess_tail=2000).trial({"y": outcome}).build()
    classical, flat = study.table("effects", measure="rate_ratio").to_dict("records")
    assert [np.log(classical["estimate"]), classical["se"]] == approx([-3.0045479, 0.3621779], rel=1e-5)
    assert [flat["estimate"], flat["lower"], flat["upper"]] == approx([0.0476104, 0.0211674, 0.0914089], rel=0.06)
    assert study.table("arms", prior="flat")["estimate"].tolist() == approx([162 / 2222, 8 / 2214], rel=0.06)
    assert "cannot be judged" in study.row("model_checks")["advice"]
    assert np.isnan(classical["n"])


def test_one_row_an_arm_is_pointed_to_counts():
    rows = pd.DataFrame({"arm": [0, 1], "y": [162, 8], "exposure": [2222, 2214]})
    with pytest.raises(UserError, match=r"has one row.*`counts: "):
        simulated.outcome("count").check_data(simulated.dataset(rows, adjusted=False))


def test_a_rate_ratio_covers_when_the_smaller_arm_is_more_dispersed():
    sets = (simulated.dataset(unequal_dispersion(seed), adjusted=False) for seed in range(400))
    rows = [frequentist_analysis(simulated.outcome("count"), [data], 0.95).tables["effects"][0] for data in sets]
    assert np.mean([row["lower"] < 0.5 < row["upper"] for row in rows]) > 0.91


def proportional_odds(rows, grouping=""):
    model = simulated.outcome("ordinal", levels=LEVELS).model(simulated.dataset(rows, False, grouping))
    return model.checks(model.start())[0]


def test_the_proportional_odds_statistic_is_pearsons():
    assert proportional_odds(many_levels(n=1000, levels=5)).statistic == approx(4.5433383, rel=1e-4)


@pytest.mark.parametrize(("n", "levels", "clusters"), [(200, 29, 0), (500, 91, 0), (600, 29, 12)])
def test_proportional_odds_is_doubted_in_one_trial_of_twenty_and_when_it_fails(n, levels, clusters):
    def doubted(spread, trials):
        sets = (many_levels(seed, n, levels, spread, clusters) for seed in range(trials))
        return np.mean([not proportional_odds(rows, "cluster" * bool(clusters)).passed for rows in sets])

    assert 0.025 < doubted(1, 400) < 0.075
    assert doubted(2.5, 20) > 0.6


def test_excess_zeros_are_found_and_seldom_imagined():
    def found(never_at_risk, trials):
        rng, alarms = np.random.default_rng(1), 0
        for _ in range(trials):
            y = rng.poisson(4 * rng.gamma(2, 0.5, 200)) * (rng.random(200) > never_at_risk)
            rows = pd.DataFrame({"arm": np.arange(200) % 2, "y": y, "exposure": 1.0})
            model = simulated.outcome("count").model(simulated.dataset(rows, adjusted=False))
            alarms += not model.checks(model.start())[1].passed
        return alarms / trials

    assert 0.015 < found(0, 300) < 0.075
    assert found(0.3, 20) > 0.7


@pytest.mark.parametrize(("control", "treated", "enough"), [(4, 1, False), (30, 2, False), (12, 8, True)])
def test_few_events_in_either_arm_are_not_called_enough(control, treated, enough):
    counts = {"c": {"events": control, "n": 100}, "t": {"events": treated, "n": 100}}
    outcome = load_modelled({"type": "binary", "event_is": "bad", "counts": counts})
    model = outcome.model(outcome.totals(["c", "t"]))
    (check,) = model.checks(model.start())
    assert check.passed == enough == ("enough" in check.advice)
