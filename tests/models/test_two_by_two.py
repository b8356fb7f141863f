"""Sparse and lopsided 2 x 2 tables. Score limits are from tests/reference/scripts/two_by_two.R."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from scipy.special import expit, log_expit
from studies import counts

from trialbayes.evidence.frequentist import frequentist_analysis
from trialbayes.evidence.quick import quick_analysis
from trialbayes.families.registry import load_outcome

# Events and sizes, treated first; the limits of the risk difference; those of the risk ratio.
SCORE_LIMITS = [
    ((0, 100, 30, 100), (-0.3961, -0.218769), (0, 0.124303)),
    ((12, 150, 0, 150), (0.0463119, 0.134731), (3.17487, np.inf)),
    ((60, 60, 45, 60), (0.157453, 0.37287), (1.18688, 1.59457)),
    ((30, 30, 29, 30), (-0.0838881, 0.168362), (0.91348, 1.20245)),
    ((1, 10, 9, 10), (-0.945896, -0.385017), (0.0190123, 0.480438)),
    ((0, 30, 0, 30), (-0.115216, 0.115216), None),
    ((5, 100, 1, 100), (-0.0100679, 0.103272), (0.790462, 32.1288)),
    ((96, 100, 99, 100), (-0.0898564, 0.0188093), (0.909424, 1.01982)),
    ((138, 150, 150, 150), (-0.134731, -0.0463119), (0.865268, 0.953688)),
]


def frequentist(*table, **keys):
    outcome = load_outcome(counts(*table, **keys))
    return frequentist_analysis(outcome, [outcome.totals(["c", "t"])], 0.95).tables


def quick(treated, n_treated, control, n_control, **keys):
    arms = {"treatment": {"events": treated, "n": n_treated}, "control": {"events": control, "n": n_control}}
    return quick_analysis(counts=arms, event_is="bad", **keys)


@pytest.mark.parametrize(("table", "difference", "ratio"), SCORE_LIMITS)
def test_differences_and_ratios_have_score_intervals(table, difference, ratio):
    rows = {row["measure"]: row for row in frequentist(*table)["effects"]}
    found = rows["risk_difference"]
    assert found["estimate"] == approx(table[0] / table[1] - table[2] / table[3])
    assert (found["lower"], found["upper"]) == approx(difference, abs=2e-6)
    assert (found["p_value"] < 0.05) == (found["lower"] * found["upper"] > 0)
    if ratio:
        assert (rows["risk_ratio"]["lower"], rows["risk_ratio"]["upper"]) == approx(ratio, rel=1e-5)
    else:
        assert rows["risk_ratio"]["status"] == "withheld"


@pytest.mark.parametrize(
    ("table", "limits"),
    [
        ((0, 1000, 1, 333), (0, 3.9855)),
        ((2, 300, 3, 100), (0.0298418, 1.35971)),
        ((5, 100, 1, 100), (0.760541, 98.2775)),
        ((44, 45, 15, 15), (0.883115, 1.23388)),
    ],
)
def test_with_few_events_a_margin_on_the_risk_ratio_has_the_score_corrected_for_skewness(table, limits):
    row = frequentist(*table, measure="risk_ratio", margin=limits[1])["effects"][0]
    assert (row["lower"], row["upper"]) == approx(limits, rel=1e-5)
    assert row["non_inferiority_p"] == approx(0.025, rel=1e-3)


def test_one_event_in_a_small_control_does_not_show_non_inferiority_on_the_adjusted_odds_ratio(study):
    rows = pd.DataFrame({"arm": np.repeat([0, 1], [15, 45]), "y": 1 * (np.arange(60) == 7), "x": np.arange(60) % 15})
    keys = {"type": "binary", "column": "y", "event": 1, "event_is": "bad", "covariates": ["x"], "priors": ["flat"]}
    study.trial({"plain": keys, "judged": keys | {"margin": 2.19}}, rows).build()
    plain, judged = study.table("effects", prior="frequentist", measure="odds_ratio").to_dict("records")
    wald = judged["estimate"] * np.exp(stats.norm.ppf(0.975) * judged["se"])
    assert plain["upper"] < 2.19 < judged["upper"] == approx(wald)


@pytest.mark.parametrize("table", [(0, 3000, 0, 1500), (100, 100, 50, 50)])
def test_arms_that_are_alike_at_a_boundary_get_no_odds_ratio_from_their_sizes(table):
    rows = {row["measure"]: row for row in frequentist(*table)["effects"]}
    assert rows["odds_ratio"]["status"] == "withheld" and rows["risk_difference"]["estimate"] == 0


def test_with_ten_events_an_arm_a_margin_leaves_the_interval_alone():
    plain, judged = (frequentist(10, 300, 10, 100, measure="risk_ratio", **keys) for keys in ({}, {"margin": 2}))
    assert judged["effects"][0].items() > plain["effects"][0].items()


def test_the_score_test_is_the_chi_squared_test_with_n_less_one():
    statistic = stats.chi2_contingency([[44, 80], [57, 68]], correction=False).statistic * 248 / 249
    for row in frequentist(44, 124, 57, 125)["effects"][1:]:
        assert row["p_value"] == approx(stats.chi2.sf(statistic, 1))


@pytest.mark.parametrize(("events", "n"), [(0, 30), (3, 45), (30, 30)])
def test_an_arms_risk_has_clopper_and_pearsons_interval(events, n):
    row = frequentist(5, 20, events, n)["arms"][0]
    assert [row["lower"], row["upper"]] == approx(list(stats.binomtest(events, n).proportion_ci()))


def test_limits_hold_for_a_billion_an_arm():
    row = frequentist(400, 10**9, 200, 10**9)["effects"][2]
    assert [row["lower"], row["upper"]] == approx(1e-9 * (200 + np.array([-1, 1]) * 1.96 * 600**0.5), rel=0.01)


def exact_posterior(treated, n_treated, control, n_control, prior):
    """Weights on a grid of log odds ratios, with the overall risk uniform, and the risk difference there."""
    axis = np.sinh(np.linspace(-4, 4, 900))
    first, second = np.meshgrid(axis, axis)
    log_likelihood = treated * first + n_treated * log_expit(-first) + control * second + n_control * log_expit(-second)
    stretch = n_treated * expit(first) * expit(-first) + n_control * expit(second) * expit(-second)
    weights = np.exp(log_likelihood - log_likelihood.max()) * stretch * prior(first - second)
    weights *= np.outer(np.gradient(axis), np.gradient(axis))
    return weights / weights.sum(), first - second, expit(first) - expit(second)


def weak(effect):
    return 0.9 * stats.norm.pdf(effect) + 0.1 * stats.norm.pdf(effect, 0, 5)


@pytest.mark.parametrize("table", [(32, 40, 1, 40), (138, 150, 150, 150), (0, 20, 5, 20), (1, 8, 4, 27)])
def test_stan_and_quick_give_the_exact_posterior_under_weak(study, table):
    weights, effect, difference = exact_posterior(*table, weak)
    study.quickly().trial({"y": counts(*table, priors=["weak"])}).build()
    unsampled = quick(*table).tables["effects"]
    for measure, values in (("odds_ratio", np.exp(effect.clip(-50, 50))), ("risk_difference", difference)):
        (own,) = (row for row in unsampled if (row["measure"], row["prior"]) == (measure, "weak"))
        for key, share in (("lower", 0.025), ("estimate", 0.5), ("upper", 0.975)):
            assert weights[values < own[key]].sum() == approx(share, abs=0.005)
            sampled = study.row("effects", measure=measure, prior="weak")[key]
            assert weights[values < sampled].sum() == approx(share, abs=4 * np.sqrt(share * (1 - share) / 1000))
    assert study.row("sensitivity")["status"] == "ok"


def test_weak_yields_to_a_large_effect_and_leaves_an_ordinary_one():
    assert 130 < quick(32, 40, 1, 40)["weak.estimate"] < 156
    assert quick(8, 18198, 162, 18325)["weak.estimate"] < 0.057
    plain = quick(44, 124, 57, 125, priors={"weak": "weak", "normal": {"centre": 1, "log_sd": 1}})
    assert plain["weak.benefit"] == approx(plain["normal.benefit"], abs=0.001)


@pytest.mark.parametrize("measure", ["odds_ratio", "risk_ratio"])
def test_no_events_leave_the_prior_and_are_no_proof_of_no_risk(measure):
    found = quick(0, 30, 0, 30, measure=measure, thresholds=[2, {"risk_difference": 0.03}])
    prior = 0.9 * stats.norm.sf(np.log(2)) + 0.1 * stats.norm.sf(np.log(2), 0, 5)
    assert found["weak.above_2"] == approx(prior, abs=0.01)
    assert found["weak.risk_difference.upper"] > 0.04 and found["weak.risk_difference.above_0.03"] > 0.05


def test_a_rare_risk_ratio_has_the_conditional_likelihood():
    """Given ten events, the treated arm's share of them is beta distributed."""
    for measure in ("odds_ratio", "risk_ratio"):
        found = quick(8, 1000, 2, 1000, measure=measure)
        assert found["flat.harm"] == approx(stats.beta.sf(0.5, 8, 2), abs=0.002)
        assert found["flat.estimate"] == approx(1 / (1 / stats.beta.median(8, 2) - 1), rel=0.02)


def test_absolute_effects_at_other_risks_come_from_the_marginal_effect(study):
    # Two equal strata at 20% and 80% control risk, with an odds ratio of 0.25 in each.
    cells = [(0, 0, 34), (1, 0, 10), (0, 1, 136), (1, 1, 85)]
    rows = pd.DataFrame([(a, f, int(i < y)) for a, f, y in cells for i in range(170)], columns=["arm", "f", "y"])
    outcome = {"type": "binary", "column": "y", "event": 1, "event_is": "bad", "factors": ["f"], "priors": ["flat"]}
    restated = study.quickly().trial({"y": outcome | {"control_risks": [0.5]}}, rows).build().table("absolute_effects")
    assert restated["estimate"].tolist() == approx([95 / 340 - 0.5] * 2, abs=0.003)
