"""Continuous outcomes at one visit. R's values come from tests/reference/scripts/continuous.R."""

import numpy as np
import pandas as pd
import public_data
import pytest
import simulated
import simulated_scores
from agreement import assert_agrees, example
from pytest import approx
from scipy import stats

from trialbayes.core.errors import UserError
from trialbayes.evidence.frequentist import fit_classically

SCORE = {"type": "continuous", "column": "y", "more_is": "better", "priors": ["flat"]}
TOTALS = {"c": {"n": 30, "mean": 10, "sd": 12}, "t": {"n": 90, "mean": 13.8, "sd": 6}}
SUMMARIES = {"type": "continuous", "more_is": "better", "summaries": TOTALS, "priors": ["flat"]}


def frequentist(study, **where):
    row = study.row("effects", prior="frequentist", **where)
    return [row["estimate"], row["se"], row["df"]]


def rejects(outcome, data):
    model = outcome.model(data)
    fit, reason = fit_classically(outcome, model)
    assert not reason
    critical = stats.t.ppf(0.975, fit.df_along(np.eye(model.size)[0]))
    return abs(fit.parameters[0]) > critical * fit.covariance[0, 0] ** 0.5


@pytest.mark.parametrize("equal", [False, True])
def test_summaries_give_welchs_test_unless_variances_are_equal(study, equal):
    study.quickly().trial({"y": SUMMARIES | {"equal_variances": equal}}).build()
    classical, flat = study.table("effects").to_dict("records")
    expected = stats.ttest_ind_from_stats(13.8, 6, 90, 10, 12, 30, equal_var=equal)
    assert [classical["estimate"] / classical["se"], classical["p_value"]] == approx(list(expected), rel=1e-5)
    assert flat["p_benefit"] == approx(1 - expected.pvalue / 2, abs=0.015)
    if equal:
        assert "remove `equal_variances`" in study.row("model_checks", check="Equal spread")["advice"]
    else:
        assert "Welch" in classical["method"]


def test_every_pair_of_arms_gets_welchs_interval(study):
    rows = simulated_scores.rows("lopsided")
    study.quickly().trial({"y": SCORE}, rows).build()
    scores = [rows["y"][rows["arm"] == arm] for arm in range(3)]
    for arm, versus in ((1, 0), (2, 0), (2, 1)):
        row = study.row("effects", prior="frequentist", arm=str(arm), versus=str(versus))
        expected = stats.ttest_ind(scores[arm], scores[versus], equal_var=False)
        assert [row["lower"], row["upper"], row["df"]] == approx(
            [*expected.confidence_interval(), expected.df], rel=1e-5
        )
    control = study.row("arms", prior="frequentist", arm="0")
    assert [control["lower"], control["upper"]] == approx(
        stats.ttest_1samp(scores[0], 0).confidence_interval(), rel=1e-5
    )


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"factors": ["f"]}, [0.19743797, 0.86905069, 14.468403]),
        ({"factors": ["f"], "equal_variances": True}, [0.19743797, 0.68685233, 62]),
        ({"site": "site"}, [0.11184765, 0.69086301, 13.158635]),
        ({"site": "site", "equal_variances": True}, [0.11675927, 0.50443363, 59.939044]),
    ],
)
def test_adjusted_fits_with_unequal_spread(study, keys, expected):
    study.quickly().trial({"y": SCORE | {"covariates": ["x"]} | keys}, simulated_scores.rows("lopsided")).build()
    found = frequentist(study, arm="1", versus="0")
    assert found[:2] == approx(expected[:2], rel=1e-5) and found[2] == approx(expected[2], rel=1e-3)
    flat = study.row("effects", prior="flat", arm="1", versus="0")
    assert flat["upper"] - flat["lower"] == approx(2 * stats.t.ppf(0.975, expected[2]) * expected[1], rel=0.15)


def test_an_arm_without_spread_needs_equal_variances():
    data = simulated.dataset(pd.DataFrame({"arm": [0, 0, 0, 1, 1], "y": [1, 2, 5, 4, 4]}), adjusted=False)
    with pytest.raises(UserError, match=r"Everybody in '1' has the same outcome.*equal_variances: true"):
        simulated.outcome("continuous").check_data(data)
    simulated.outcome("continuous", equal_variances=True).check_data(data)


def test_an_arm_of_one_takes_the_others_sd_and_says_so():
    data = simulated.dataset(pd.DataFrame({"arm": [0, 0, 0, 0, 1], "y": [1, 2, 3, 5, 9]}), adjusted=False)
    outcome = simulated.outcome("continuous")
    fit, reason = fit_classically(outcome, outcome.model(data))
    assert not reason and fit.df == 3 and "share one SD" in fit.method
    assert fit.parameters[0] / fit.covariance[0, 0] ** 0.5 == approx(stats.ttest_ind([9], [1, 2, 3, 5]).statistic)


def test_strata_that_could_fit_one_arm_exactly(study):
    """One control and three treated in each stratum, whose contrasts are the data of a t test."""
    rng, arm = np.random.default_rng(1), np.tile([0, 1, 1, 1], 20)
    y = rng.normal(0, 2, 20).repeat(4) + rng.normal(0, np.where(arm, 1, 2))
    rows = pd.DataFrame({"arm": arm, "stratum": np.arange(80) // 4, "y": y})
    study.quickly().trial({"y": SCORE | {"factors": ["stratum"]}}, rows).build()
    expected = stats.ttest_1samp(y.reshape(20, 4) @ [-1, 1 / 3, 1 / 3, 1 / 3], 0).confidence_interval()
    for row in study.table("effects").to_dict("records"):
        assert [row["lower"], row["upper"]] == approx(expected, abs=0.08 * np.ptp(expected))


def test_the_check_of_equal_spread_keeps_its_false_alarm_rate_under_skew():
    rng, arm = np.random.default_rng(1), np.repeat([0, 1], [30, 90])

    def alarm(sds, equal_variances=True):
        data = simulated.dataset(pd.DataFrame({"arm": arm, "y": rng.exponential(np.take(sds, arm))}), adjusted=False)
        model = simulated.outcome("continuous", equal_variances=equal_variances).model(data)
        return sum(not check.passed for check in model.checks(model.start()))

    assert (
        stats.binom.ppf(0.005, 600, 0.05) <= sum(alarm([1, 1]) for _ in range(600)) <= stats.binom.ppf(0.995, 600, 0.05)
    )
    assert alarm([4, 1]) and not alarm([4, 1], equal_variances=False)


def test_sites_in_a_continuous_trial(study):
    outcome = SCORE | {"column": "Birthweight", "covariates": ["Age"], "site": "Clinic", "equal_variances": True}
    study.quickly().trial({"y": outcome}, example("periodontal"), arm={"column": "Group", "control": "C"})
    assert assert_agrees(study.build(), 35.525775, 47.935112)["df"] == approx(803.158, rel=1e-3)


def test_continuous_clusters(study):
    rows = public_data.load("nlme", "MathAchieve").merge(
        public_data.load("nlme", "MathAchSchool")[["School", "Sector"]]
    )
    outcome = SCORE | {"column": "MathAch", "covariates": ["SES"], "equal_variances": True}
    study.quickly().trial({"y": outcome}, rows, arm={"column": "Sector", "control": "Public"}, cluster="School")
    assert assert_agrees(study.build(), 2.1008365, 0.3411243)["df"] == approx(147.357, rel=1e-3)
    icc = study.table("groups", quantity="icc")["estimate"].tolist()
    assert icc == approx([1.91965**2 / (1.91965**2 + 6.0858**2)] * 2, rel=0.03)


def test_few_clusters_of_unequal_sizes(study):
    outcome = SCORE | {"equal_variances": True, "variants": {"matched": {"site": "pair"}}}
    study.quickly().trial({"y": outcome}, simulated_scores.rows("clusters"), cluster="site").build()
    assert frequentist(study, variant="primary") == approx([0.96546756, 1.7388321, 4.7658618], rel=2e-4)
    assert frequentist(study, variant="matched") == approx([0.57788962, 1.8100118, 2.8564117], rel=2e-4)
    # An arm's mean is that of all such clusters, not only of those observed.
    classical, flat = study.table("arms", arm="0", variant="primary")[["estimate", "lower", "upper"]].to_numpy()
    assert classical == approx([50.428320, 47.164834, 53.691806], abs=1e-3)
    assert flat == approx(classical, abs=0.6)


def test_clusters_that_do_not_differ_still_set_the_degrees_of_freedom():
    rows = simulated_scores.rows("clusters")
    rows["y"] -= rows.groupby("site")["y"].transform("mean")
    outcome = simulated.outcome("continuous")
    model = outcome.model(simulated.dataset(rows, False, "cluster"))
    fit, reason = fit_classically(outcome, model)
    assert not reason and fit.scale < 1e-3 and fit.df_along(np.eye(model.size)[0]) == 6


def test_clusters_keep_the_type_one_error():
    rng, outcome, site = np.random.default_rng(1), simulated.outcome("continuous"), np.repeat(np.arange(20), 50)
    rejected = {"cluster": 0, "": 0}
    for _ in range(200):
        y = rng.normal(0, 0.05**0.5, 20)[site] + rng.normal(0, 0.95**0.5, 1000)
        for grouping in rejected:
            rows = pd.DataFrame({"arm": site % 2, "site": site, "y": y})
            rejected[grouping] += rejects(outcome, simulated.dataset(rows, False, grouping))
    assert rejected["cluster"] <= stats.binom.ppf(0.995, 200, 0.05) and rejected[""] > 40
