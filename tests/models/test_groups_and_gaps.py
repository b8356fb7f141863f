"""Sites, clusters, several arms, subgroups, missing outcomes and visits.

Expected values are from R: `glmer` and `clmm` with `nAGQ = 15`, `lmer`, `coxme`, `gls` with an unstructured covariance,
`glm` and `survfit`.
"""

import numpy as np
import pandas as pd
import public_data
import pytest
import simulated
from pytest import approx
from scipy import stats
from studies import CHECKOUT, counts, estimate

from trialbayes.evidence.frequentist import Term, _pooled, fit_classically

INDO = {"type": "binary", "column": "outcome", "event": "1_yes", "event_is": "bad", "priors": ["flat"]}
INDO |= {"covariates": ["risk", "age"], "factors": ["gender"]}


def example(name):
    return pd.read_csv(CHECKOUT / f"data/{name}.csv")


def assert_agrees(study, expected, se, ratio=False):
    """The frequentist row matches R, and the posterior under a vague prior lies close to it."""
    classical, flat = study.table("effects").to_dict("records")[:2]
    link = np.log if ratio else float
    assert [link(classical["estimate"]), classical["se"]] == approx([expected, se], rel=1e-3)
    assert link(flat["estimate"]) == approx(expected, abs=0.3 * se)
    assert link(flat["upper"]) - link(flat["lower"]) == approx(3.92 * se, rel=0.2)
    return classical


def test_sites_in_a_binary_trial(study):
    study.quickly().trial(
        {"y": INDO | {"site": "site"}}, example("indomethacin"), arm={"column": "rx", "control": "0_placebo"}
    )
    assert_agrees(study.build(), -0.7659472, 0.2610492, ratio=True)
    assert study.row("groups", prior="frequentist", quantity="between_sd")["estimate"] == approx(0.542224, rel=1e-3)
    # Over the observed sites. At a site effect of zero these would be a quarter higher.
    assert study.table("arms", prior="frequentist")["estimate"].tolist() == approx([0.1705995, 0.0904378], rel=1e-3)
    assert study.table("arms", prior="flat")["estimate"].tolist() == approx([0.1705995, 0.0904378], abs=0.004)


def test_sites_in_a_continuous_trial(study):
    outcome = {
        "type": "continuous",
        "column": "Birthweight",
        "more_is": "better",
        "covariates": ["Age"],
        "site": "Clinic",
    }
    study.quickly().trial(
        {"y": outcome | {"priors": ["flat"]}}, example("periodontal"), arm={"column": "Group", "control": "C"}
    )
    assert_agrees(study.build(), 35.525775, 47.935112)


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


def test_continuous_clusters(study):
    rows = public_data.load("nlme", "MathAchieve").merge(
        public_data.load("nlme", "MathAchSchool")[["School", "Sector"]]
    )
    outcome = {
        "type": "continuous",
        "column": "MathAch",
        "more_is": "better",
        "covariates": ["SES"],
        "priors": ["flat"],
    }
    study.quickly().trial({"y": outcome}, rows, arm={"column": "Sector", "control": "Public"}, cluster="School")
    assert assert_agrees(study.build(), 2.1008365, 0.3411243)["df"] == 158
    icc = study.table("groups", quantity="icc")["estimate"].tolist()
    assert icc == approx([1.91965**2 / (1.91965**2 + 6.0858**2)] * 2, rel=0.03)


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


def test_clusters_keep_the_type_one_error():
    rng, outcome, site = np.random.default_rng(1), simulated.outcome("continuous"), np.repeat(np.arange(20), 50)
    rejected = {"cluster": 0, "": 0}
    for _ in range(200):
        y = rng.normal(0, 0.05**0.5, 20)[site] + rng.normal(0, 0.95**0.5, 1000)
        for grouping in rejected:
            data = simulated.dataset(pd.DataFrame({"arm": site % 2, "site": site, "y": y}), False, grouping)
            fit, _ = fit_classically(outcome, outcome.model(data))
            rejected[grouping] += abs(fit.parameters[0]) > stats.t.ppf(0.975, fit.df) * fit.covariance[0, 0] ** 0.5
    assert rejected["cluster"] <= stats.binom.ppf(0.995, 200, 0.05) and rejected[""] > 40


@pytest.mark.parametrize("long", [False, True])
def test_repeated_visits(study, long):
    rows, names = example("periodontal"), ["V3.PD.avg", "V5.PD.avg"]
    outcome = {
        "type": "continuous",
        "more_is": "worse",
        "covariates": ["BL.PD.avg"],
        "factors": ["Clinic"],
        "priors": ["flat"],
    }
    if long:
        rows = rows.melt(rows.columns.difference(names), names, "visit", "depth")
    outcome |= (
        {"column": "depth", "visits": {"column": "visit", "levels": names}} if long else {"visits": {"columns": names}}
    )
    study.quickly().trial({"y": outcome}, rows, arm={"column": "Group", "control": "C"}, id="PID")
    assert assert_agrees(study.build(), -0.38528, 0.025378)["n"] == 722
    classical, flat = study.table("visits", visit=names[0]).to_dict("records")
    assert [classical["estimate"], classical["se"]] == approx([-0.34700, 0.023132], rel=1e-3)
    assert flat["estimate"] == approx(-0.347, abs=0.003)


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


def test_three_arms(study):
    outcome = {
        "type": "continuous",
        "column": "Postwt",
        "more_is": "better",
        "priors": {"flat": "flat", "two": {"centre": 0, "sd": 2}},
    }
    rows = public_data.load("MASS", "anorexia")
    study.trial({"y": outcome}, rows, arm={"column": "Treat", "control": "Cont"}).build()
    between = study.row("effects", arm="FT", versus="CBT", prior="frequentist")
    assert [between["estimate"], between["se"]] == approx(
        [9.3864 - 4.5889, 7.2881 * np.sqrt(1 / 29 + 1 / 17)], rel=1e-4
    )
    best = study.table("best_arm", prior="flat").set_index("arm")["probability"]
    assert best.sum() == approx(1) and best["FT"] == approx(1 - between["p_value"] / 2, abs=0.005)
    assert study.row("priors", prior="two", versus="CBT")["sd"] == approx(2 * np.sqrt(2))
    assert study.row("effects", arm="CBT", prior="two")["p_benefit"] == approx(0.82, abs=0.015)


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


def test_imputation_removes_the_bias_of_complete_cases(study):
    rng, rows = np.random.default_rng(5), simulated.rows("continuous", 1500, site_sd=0.3)
    rows["early"] = rows["y"] + rng.normal(0, 0.4, len(rows))
    full = np.polyfit(rows["arm"], rows["y"], 1)[0]
    rows.loc[(rows["arm"] == 1) & (rows["early"] + rng.normal(0, 0.7, len(rows)) > 10), "y"] = np.nan
    rows.loc[rng.random(len(rows)) < 0.05, ["y", "early"]] = np.nan
    outcome = {"type": "continuous", **simulated.KEYS["continuous"], "priors": ["flat"]}
    imputed = {
        "missing_outcomes": "impute",
        "imputation": {"imputations": 5, "auxiliary": ["early"], "shifts": [-1, 0, 2]},
    }
    study.quickly().trial({"y": outcome | {"variants": {"imputed": imputed}}}, rows).build()
    assert study.row("effects", variant="primary", prior="frequentist")["estimate"] < full - 0.3
    assert study.table("effects", variant="imputed")["estimate"].tolist() == approx([full] * 2, abs=0.08)
    assert set(study.table("effects", variant="imputed")["n"]) == {1500}
    diagnostics = study.table("diagnostics", variant="imputed")
    assert diagnostics["imputation"].tolist() == [1, 2, 3, 4, 5] and (diagnostics["rhat"] < 1.01).all()
    tipping = study.table("missing_tipping", control_shift=0).set_index("treatment_shift")
    assert tipping["estimate"][0] == approx(
        study.row("effects", variant="imputed", prior="frequentist")["estimate"], abs=0.002
    )
    assert tipping["estimate"][2] - tipping["estimate"][0] == approx(
        2 * rows["y"][rows["arm"] == 1].isna().mean(), abs=0.005
    )
    assert tipping["p_benefit"][2] < 0.5 < tipping["p_benefit"][0]


@pytest.mark.parametrize("kind", ["binary", "count", "ordinal"])
def test_imputing_at_random_with_sites_changes_little(study, kind):
    rows = simulated.rows(kind, 400, site_sd=0.3)
    rows.loc[::7, "y"] = np.nan
    outcome = {"type": kind, **simulated.KEYS[kind], "covariates": ["x"], "site": "site", "priors": ["weak"]}
    imputed = {"missing_outcomes": "impute", "imputation": {"imputations": 3, "shifts": [-1, 1]}}
    effects = study.quickly().trial({"y": outcome | {"variants": {"imputed": imputed}}}, rows).build().table("effects")
    complete, pooled = (effects[effects["variant"] == variant].iloc[:2] for variant in ("primary", "imputed"))
    assert np.log(pooled["estimate"]).tolist() == approx(
        np.log(complete["estimate"]).tolist(), abs=0.7 * complete["se"].iloc[0]
    )


def test_an_imputed_risk_ratio_has_the_bayes_factor_of_its_pooled_estimate(study):
    rows = simulated.rows("binary", 600)
    rows.loc[::7, "y"] = np.nan
    outcome = {"type": "binary", **simulated.KEYS["binary"], "measure": "risk_ratio", "missing_outcomes": "impute"}
    own = {"priors": {"own": {"centre": 1, "log_sd": 0.3}}, "imputation": {"imputations": 5, "shifts": [-1, 1]}}
    pooled = (
        study.quickly()
        .trial({"y": outcome | own}, rows)
        .build()
        .row("effects", prior="frequentist", measure="risk_ratio")
    )
    estimate, se = np.log(pooled["estimate"]), pooled["se"]
    expected = stats.norm.pdf(estimate, 0, np.hypot(se, 0.3)) / stats.norm.pdf(estimate, 0, se)
    assert study.row("bayes_factors", prior="own")["bf10"] == approx(expected, rel=0.1)


def test_rubins_rules_by_hand():
    terms = tuple(Term("arms", {}, value, 4.0, np.inf, float) for value in (1.0, 2.0, 3.0))
    pooled = _pooled(terms)
    assert (pooled.estimate, pooled.variance, pooled.df) == approx((2, 4 + 4 / 3, 2 * (1 + 3) ** 2))


@pytest.mark.parametrize(("event_is", "best"), [("bad", (10 / 50) / (30 / 50)), ("good", (20 / 50) / (20 / 50))])
def test_best_and_worst_cases_follow_the_direction_of_benefit(study, event_is, best):
    rows = pd.DataFrame(
        {"arm": [1] * 50 + [0] * 50, "y": [1] * 10 + [0] * 30 + [None] * 10 + [1] * 20 + [0] * 20 + [None] * 10}
    )
    variants = {case: {"missing_outcomes": case} for case in ("best_case", "worst_case")}
    outcome = {
        "type": "binary",
        "column": "y",
        "event": 1,
        "event_is": event_is,
        "priors": ["weak"],
        "variants": variants,
    }
    ratios = (
        study.quickly().trial({"y": outcome}, rows).build().table("effects", prior="frequentist", measure="risk_ratio")
    )
    assert ratios["estimate"].tolist() == approx([0.5, best, 1 + 1 / 3 - best], rel=1e-5)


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
