"""Survival outcomes. Values from R come from tests/reference/scripts/survival.R."""

import numpy as np
import pandas as pd
import public_data
import pytest
import simulated
import simulated_survival
from agreement import example
from pytest import approx
from scipy.stats import beta, norm

from trialbayes.core.errors import UserError
from trialbayes.evidence.frequentist import frequentist_analysis
from trialbayes.evidence.intervals import arm_limits, compare
from trialbayes.families.classical import maximum_likelihood

KEYS = {"type": "survival", "time": "time", "column": "y", "event": 1, "event_is": "bad"}
LIMITS = ["estimate", "lower", "upper"]


def veterans():
    return example("veterans").assign(arm=lambda rows: rows["trt"] - 1, y=lambda rows: rows["status"])


def built(study, rows, trial=None, ess=1500, **keys):
    return study.quickly(ess_bulk=ess).trial({"y": KEYS | {"priors": ["flat"]} | keys}, rows, **trial or {}).build()


def effect(study, prior, measure, table="effects"):
    return pd.Series(study.row(table, prior=prior, measure=measure))


def assert_posterior_matches(study, measure, estimate, se):
    row = effect(study, "flat", measure)
    assert row["estimate"] == approx(estimate, abs=0.15 * se)
    assert row["upper"] - row["lower"] == approx(3.92 * se, rel=0.1)


def unadjusted(rows, horizon):
    return simulated.outcome("survival", horizon=horizon), simulated.dataset(rows, adjusted=False)


def frequentist(rows, horizon, table):
    outcome, data = unadjusted(rows, horizon)
    return pd.DataFrame(frequentist_analysis(outcome, [data], 0.95).tables[table])


def drawn(rows, horizon, log_hazard_ratios=None):
    """Absolute effects at these hazard ratios, or else at draws from the normal approximation to the likelihood."""
    outcome, data = unadjusted(rows, horizon)
    model, rng = outcome.model(data), np.random.default_rng(1)
    if log_hazard_ratios is None:
        fit = maximum_likelihood(model)
        log_hazard_ratios = rng.multivariate_normal(fit.parameters, fit.covariance, 8000)
    absolute = model.absolute(log_hazard_ratios, rng)
    return absolute["risk", ""], absolute["rmst", ""]


def test_crossing_hazards_give_kaplan_meiers_answer_on_both_sides(study):
    built(study, simulated_survival.crossing(), horizon=12)
    classical = effect(study, "frequentist", "rmst_difference")
    assert classical[[*LIMITS, "p_value"]].tolist() == approx([-0.8420782, -1.5444156, -0.1397408, 0.018777], rel=1e-4)
    assert_posterior_matches(study, "rmst_difference", -0.8420782, 0.358342)
    assert_posterior_matches(study, "risk_difference", -0.0534354, 0.04061933)
    assert effect(study, "flat", "hazard_ratio")["upper"] < 1
    assert "do not assume" in study.row("model_checks")["advice"]


def test_events_after_the_horizon_do_not_set_the_risk_before_it(study):
    built(study, veterans(), horizon=90)
    classical = effect(study, "frequentist", "risk_difference")
    assert classical[LIMITS].tolist() == approx([0.166578167, 0.001075361, 0.332080974], rel=1e-5)
    assert_posterior_matches(study, "risk_difference", 0.166578167, 0.084441759)


def test_adjusted_survival_is_standardised_on_both_sides(study):
    built(study, veterans(), ess=20_000, horizon=365, covariates=["karno", "age"], factors=["celltype"])
    risks, means = (study.table("arms", quantity=quantity)["estimate"].tolist() for quantity in ("risk", "rmst"))
    assert risks[:2] == approx([0.8595025, 0.9242315], rel=1e-4) and risks[2:] == approx(risks[:2], abs=0.01)
    assert means[:2] == approx([126.7639533, 103.1107028], rel=1e-4)
    assert means[3] - means[2] == approx(103.1107028 - 126.7639533, abs=1)
    beside = effect(study, "frequentist", "rmst_difference", "kaplan_meier")
    assert beside[LIMITS].tolist() == approx([-6.5674084, -45.3127249, 32.1779081], rel=1e-5)


def test_adjustment_assumes_no_proportional_hazards_between_arms(study):
    """The standard errors are R's bootstrap."""
    built(study, simulated_survival.crossing(), horizon=12, covariates=["x"])
    expected = {"risk_difference": (0.4004799 - 0.4688191, 0.03909655), "rmst_difference": (-0.7282004, 0.34072871)}
    for measure, (estimate, se) in expected.items():
        classical = effect(study, "frequentist", measure)
        assert classical["estimate"] == approx(estimate, rel=1e-4) and classical["se"] == approx(se, rel=0.05)
        assert_posterior_matches(study, measure, estimate, se)


def test_intervals_allow_for_clusters(study):
    """The yardstick is the true spread of a cluster's observed risk. Ignoring clusters gives a third of it."""
    rows = simulated_survival.clustered()
    built(study, rows, {"cluster": "cluster"}, horizon=1)
    estimate = (rows["time"] <= 1).groupby(rows["arm"]).mean().diff().iloc[1]
    risks = -np.expm1(-np.exp(norm.ppf(np.arange(0.5, 1000) / 1000, scale=0.8)))
    se = np.sqrt((risks.var() + np.mean(risks * (1 - risks)) / 30) * 2 / 10)
    for prior in ("frequentist", "flat"):
        row = effect(study, prior, "risk_difference")
        assert row["estimate"] == approx(estimate, abs=0.3 * se)
        assert row["upper"] - row["lower"] == approx(2 * 2.1 * se, rel=0.15)
    assert not (study.root / "results/tables/model_checks.csv").exists()


def test_nobody_has_the_event_by_the_horizon(study):
    built(study, simulated_survival.late_events(), horizon=30, priors=["weak"])
    assert effect(study, "weak", "hazard_ratio")["lower"] > 1
    for measure in ("risk_difference", "rmst_difference"):
        assert effect(study, "weak", measure)["p_benefit"] == approx(0.5, abs=0.04)
        assert effect(study, "frequentist", measure)["p_value"] == approx(1)
    # Jeffreys's interval for 0/60, and Miettinen and Nurminen's for 0/60 against 0/60.
    assert study.table("arms", prior="weak", quantity="risk")["upper"].tolist() == approx(
        [beta.ppf(0.975, 0.5, 60.5)] * 2, rel=0.15
    )
    critical = 1.959964**2 * 120 / 119
    assert effect(study, "frequentist", "risk_difference")["upper"] == approx(critical / (60 + critical), rel=1e-4)


@pytest.mark.parametrize("horizon", [1, 2, 30])
def test_without_censoring_the_posterior_risk_is_jeffreyss(horizon):
    """Ties are heavy, the arms are three and far apart, and by the last horizon every curve has reached zero."""
    rng, arm = np.random.default_rng(2), np.arange(150) % 3
    rows = pd.DataFrame({"arm": arm, "y": 1, "time": np.ceil(rng.exponential(2, 150) / 2.0 ** (arm - 1))})
    events = (rows["time"] <= horizon).groupby(rows["arm"]).sum().to_numpy()
    found = np.quantile(drawn(rows, horizon)[0], [0.025, 0.5, 0.975], axis=0)
    assert found == approx(beta.ppf([[0.025], [0.5], [0.975]], events + 0.5, 50 - events + 0.5), abs=0.015)


def test_identical_arms_are_equally_likely_to_be_better_whatever_a_third_shows():
    rows = simulated_survival.crossing(80)
    rows = pd.concat([rows, rows[rows["arm"] == 0].assign(arm=2)])
    for values in drawn(rows, 12):
        assert (values[:, 2] > values[:, 0]).mean() == approx(0.5, abs=0.02)


def test_a_hazard_ratio_that_is_known_carries_one_arms_risk_to_the_other():
    rows = simulated.rows("survival", 2000, effects=(-0.3,))
    hazards = -np.log1p(-drawn(rows, 1, np.full((2000, 1), np.log(0.5)))[0])
    assert np.median(hazards[:, 1] / hazards[:, 0]) == approx(0.5, rel=0.08)


def test_an_arm_with_no_events_at_all_has_an_uncertain_risk(study):
    rows = simulated.rows("survival", 30).assign(y=lambda rows: rows["y"] * (1 - rows["arm"]))
    rows.loc[rows["arm"] == 1, "time"] = 2
    built(study, rows, horizon=1, priors=["weak"])
    classical, weak = study.table("arms", quantity="risk", arm="1")["upper"]
    assert classical == approx(1 - 0.025 ** (1 / 15)) and 0.15 < weak < 0.35


@pytest.mark.parametrize(("risk", "ratio"), [(0.08, 4), (0.97, 0.25)])
def test_intervals_cover_with_fifteen_an_arm_and_stay_possible(risk, ratio):
    rng, arm, rates = np.random.default_rng(7), np.arange(30) % 2, -np.log1p(-risk) * np.array([1, ratio])
    risks, means = -np.expm1(-rates), -np.expm1(-rates) / rates
    truth, covered = [np.diff(means)[0], np.diff(risks)[0], *risks, *means], []
    for _ in range(150):
        time = rng.exponential(1 / rates[arm])
        outcome, data = unadjusted(pd.DataFrame({"arm": arm, "y": time < 3, "time": np.minimum(time, 3)}), 1)
        by_arm = outcome.direct_absolute(data)
        limits = [
            compare(by_arm[name, ""], f"{name}_difference", (1, 0)).pivot.limits(0.95) for name in ("rmst", "risk")
        ]
        limits += [arm_limits(each, which, 0.95) for each in by_arm.values() for which in (0, 1)]
        lower, upper = np.transpose(limits)
        assert (lower >= [-1, -1, 0, 0, 0, 0]).all() and (upper <= 1).all()
        covered.append((lower <= truth) & (truth <= upper))
    assert np.mean(covered, axis=0).min() >= 0.92


def test_each_absolute_measure_has_its_own_p_value_and_so_has_a_margin():
    """Without censoring, 2/15 against 0/15 is a binomial comparison, with Miettinen and Nurminen's test."""
    rows = pd.DataFrame({"arm": np.arange(30) % 2, "y": [1, 0, 1] + [0] * 27, "time": [0.1, 2, 0.9] + [2] * 27})
    effects = frequentist(rows, 1, "effects").set_index("measure")
    pooled = 2 / 30
    z = 2 / 15 / np.sqrt(pooled * (1 - pooled) * (2 / 15) * 30 / 29)
    assert effects.loc["risk_difference", "p_value"] == approx(2 * norm.sf(z), rel=1e-6)
    assert effects["p_value"].nunique() == 3
    outcome = simulated.outcome("survival", margin={"risk_difference": effects.loc["risk_difference", "upper"]})
    found = frequentist_analysis(outcome, [simulated.dataset(rows, adjusted=False)], 0.95).tables["effects"]
    assert found[2]["non_inferiority_p"] == approx(0.025, rel=1e-3)


def test_one_event_just_before_the_horizon_does_not_make_a_restricted_mean_certain():
    """15 who outlast the horizon cannot rule out that one in ten has the event at once."""
    rows = pd.DataFrame({"arm": np.arange(30) % 2, "y": [1, 1] + [0] * 28, "time": [0.99, 0.98] + [2] * 28})
    assert (frequentist(rows, 1, "arms").query("quantity == 'rmst'")["lower"] < 0.9).all()


@pytest.mark.parametrize("unit", [1, 1e-9, 1e9])
def test_times_that_differ_by_rounding_error_are_tied(study, unit):
    rows = simulated_survival.near_ties()
    assert rows["time"].nunique() > 1.5 * rows["time"].round(1).nunique()
    built(study, rows.assign(time=rows["time"] * unit), horizon=0.3 * unit)
    assert effect(study, "frequentist", "hazard_ratio")["estimate"] == approx(0.4368135, rel=1e-5)
    assert study.row("tests")["statistic"] == approx(7.122455, rel=1e-5)
    risks = study.table("arms", prior="frequentist", quantity="risk")["estimate"]
    assert risks.tolist() == approx([0.2414716, 0.1333333], rel=1e-5)


@pytest.mark.parametrize(("column", "event"), [("y", 1), ("y", 0), ("CNSR", 1)])
def test_a_third_status_code_is_not_censored_in_silence(study, column, event):
    rows = pd.DataFrame({"arm": np.arange(30) % 2, column: np.arange(30) % 3, "time": np.arange(30)})
    with pytest.raises(UserError, match=r"`censored`(.|\n)*competing risks are not supported"):
        built(study, rows, column=column, event=event)
    built(study, rows, column=column, event=event, censored=[1 - event, 2])
    assert study.table("observed")["events"].sum() == 10


def test_the_median_has_survfits_interval_and_its_unit():
    colon = public_data.load("survival", "colon").query("etype == 2 and rx != 'Lev'")
    outcome, data = unadjusted(colon.assign(arm=1 * (colon["rx"] != "Obs"), y=colon["status"]), 1826)
    control, treated = outcome.describe(data)
    assert [control[key] for key in ("median", "median_lower", "median_upper")] == [2083, 1656, 2789]
    assert control["text"] == "168/315; median 2,083 (95% CI 1,656 to 2,789) in units of 'time'"
    assert treated["text"] == "123/304; median not reached (95% CI 2,725 to not reached) in units of 'time'"
    resting_at_a_half = outcome.describe(unadjusted(veterans(), 90)[1])[1]
    assert "median 52.5 (95% CI 44 to 95)" in resting_at_a_half["text"]


def test_a_median_does_not_give_away_a_participants_exact_time():
    rows = pd.DataFrame({"arm": [0, 0, 0, 1], "y": 1, "time": [1, 417.293847, 500, 2]})
    outcome, data = unadjusted(rows, 1)
    control = outcome.describe(data)[0]
    assert control["median"] == 417.3 and control["text"].endswith("rounded") and "417.29" not in str(control)


def test_proportional_hazards_is_tested_only_where_false_alarms_are_one_in_twenty():
    def alarms(risk, trials):
        rng, found = np.random.default_rng(8), []
        for _ in range(trials):
            time = rng.exponential(-1 / np.log1p(-risk), 30)
            outcome, data = unadjusted(pd.DataFrame({"arm": np.arange(30) % 2, "y": time < 1, "time": time}), 1)
            model = outcome.model(data)
            found += [not check.passed for check in model.checks(maximum_likelihood(model).parameters)]
        return found

    assert np.mean(alarms(0.7, 600)) == approx(0.05, abs=0.025)
    assert alarms(0.1, 20) == []
