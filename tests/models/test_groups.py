"""Sites, clusters and small strata. Expected values are from `reference/scripts/groups.R`."""

import numpy as np
import pandas as pd
import public_data
import pytest
import simulated
import statsmodels.api as sm
from agreement import assert_agrees, example
from pytest import approx
from scipy import stats
from simulated_groups import matched_clusters, small_strata, uneven_strata

from trialbayes.evidence.frequentist import fit_classically, frequentist_analysis
from trialbayes.families.design import Design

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


BINARY = {"type": "binary", **simulated.KEYS["binary"], "priors": ["flat"]}


def classical(kind, rows):
    outcome = simulated.outcome(kind)
    fit, reason = fit_classically(outcome, outcome.model(simulated.dataset(rows)))
    assert not reason
    return fit


def effect_and_se(fit):
    return [fit.parameters[0], fit.covariance[0, 0] ** 0.5]


def test_matched_clusters_agree_with_reml_and_the_paired_t_test(study):
    study.quickly().trial({"y": BINARY | {"site": "f"}}, matched_clusters(), cluster="site").build()
    row = study.row("effects", prior="frequentist", measure="odds_ratio")
    assert (row["df"], row["se"]) == (9, approx(0.2350970, rel=0.02))
    assert study.row("groups", prior="frequentist", quantity="between_sd")["estimate"] == approx(0.4634868, rel=0.02)
    assert np.log([row["lower"], row["upper"]]) == approx([-0.5058355, 0.5094131], abs=0.04)


def test_a_pair_of_clusters_with_no_events_leaves_the_estimate_alone():
    rows, outcome = matched_clusters(pairs=6, size=50), simulated.outcome("binary")
    empty = rows.assign(y=rows["y"] * (rows["f"] < 5), x=0.0)
    with_pair, without = (
        fit_classically(outcome, outcome.model(simulated.dataset(each, grouping="cluster")))
        for each in (empty, empty[empty["f"] < 5])
    )
    assert not with_pair[1] and effect_and_se(with_pair[0]) == approx(effect_and_se(without[0]), abs=0.01)


def test_small_strata_bias_neither_row(study):
    study.quickly().trial({"y": BINARY | {"covariates": ["x"], "factors": ["f"]}}, small_strata()).build()
    assert "conditional" in assert_agrees(study, 0.7721488, 0.3250911, ratio=True)["method"]
    difference = study.row("effects", prior="frequentist", measure="risk_difference")
    assert [difference["estimate"], difference["se"]] == approx([0.1501756, 0.0695736], rel=1e-3)
    assert study.row("effects", prior="flat", measure="risk_difference")["estimate"] == approx(0.150, abs=0.01)


@pytest.mark.parametrize(
    ("kind", "rows", "expected"),
    [
        ("binary", small_strata(size=2), [0.5113632, 0.5847039]),
        ("binary", uneven_strata(), [0.7287766, 0.2188617]),
        ("ordinal", small_strata("ordinal"), [0.8560626, 0.2811169]),
        ("binary", small_strata(strata=8, size=20), [0.7953193, 0.3571516]),
    ],
    ids=["pairs", "uneven", "ordinal", "an ordinary factor keeps its coefficients"],
)
def test_strata_agree_with_r(kind, rows, expected):
    assert effect_and_se(classical(kind, rows)) == approx(expected, rel=1e-4)


def test_least_squares_keeps_a_coefficient_for_each_small_stratum():
    rows = small_strata("continuous")
    model = simulated.outcome("continuous").model(simulated.dataset(rows))
    assert not model.design.n_groups
    assert classical("continuous", rows).parameters[0] * model.unit == approx(0.8795044, rel=1e-6)


@pytest.mark.parametrize("kind", ["count", "ordinal", "survival"])
def test_matched_pairs_do_not_exaggerate_a_ratio(kind):
    """A coefficient for each pair would about double the ordinal and survival effects."""
    estimate, se = effect_and_se(classical(kind, small_strata(kind, strata=300, size=2, effect=1.0)))
    assert abs(estimate - 1) < 2.5 * se < 0.45


def test_pairs_that_all_favour_one_arm_get_a_penalised_estimate():
    """With 12 discordant pairs against none, Firth's odds ratio is 12.5 / 0.5."""
    rows = small_strata(strata=30, size=2).assign(x=0.0)
    fit = classical("binary", rows.assign(y=1.0 * np.where(rows["f"] < 12, rows["arm"], rows["f"] % 2)))
    assert np.exp(fit.parameters[0]) == approx(25, rel=1e-3) and fit.profile(np.ones(1)).limits(0.95)[0] > 0


def test_every_two_levels_of_a_factor_have_the_same_prior_on_their_difference():
    rows = small_strata(strata=4, size=20).assign(x=0.0)
    levels = Design(simulated.dataset(rows), intercept=True).x[::20, 2:]
    assert ((levels[:, None] - levels) ** 2).sum(axis=-1) == approx(1 - np.eye(4))


def allocated_differently(kind):
    """Three in four are treated where the risk is high, and half elsewhere, so the crude effect has the wrong sign."""
    number, centre = np.arange(960), np.repeat(np.arange(24), 40)
    arm = 1 * np.where(centre < 12, number % 4 > 0, number % 2 > 0)
    eta = np.where(centre < 12, 1.5, -1.5) - 0.3 * arm
    return pd.DataFrame({"arm": arm, "f": centre, **simulated.outcome_columns(kind, eta, np.random.default_rng(1))})


@pytest.mark.parametrize(("kind", "measure"), [("binary", "risk_difference"), ("count", "rate_difference")])
def test_blocks_that_were_allocated_differently_do_not_confound_the_arms(study, kind, measure):
    rows = allocated_differently(kind)
    outcome = {"type": kind, **simulated.KEYS[kind], "factors": ["f"], "priors": ["flat"]}
    classical, flat = (
        study.quickly().trial({"y": outcome}, rows).build().table("effects", measure=measure).to_dict("records")
    )
    family = sm.families.Binomial() if kind == "binary" else sm.families.NegativeBinomial(alpha=0.5)
    x = np.column_stack([rows["arm"], pd.get_dummies(rows["f"])])
    fit = sm.GLM(rows["y"], x, family, exposure=rows.get("exposure")).fit().params.to_numpy()
    expected = np.diff([family.link.inverse(fit[1:] + shift).mean() for shift in (0, fit[0])])[0]
    assert rows.groupby("arm")["y"].mean().diff()[1] > 0 > expected
    assert [classical["estimate"], flat["estimate"]] == approx([expected] * 2, abs=0.3 * classical["se"])


def test_an_arm_with_no_events_does_not_take_the_sites_from_the_others():
    rows = allocated_differently("binary")
    expected = sm.Logit(rows["y"], np.column_stack([rows["arm"], pd.get_dummies(rows["f"])])).fit(disp=0)
    rows = pd.concat([rows, pd.DataFrame({"arm": 2, "f": range(24), "y": 0.0})]).rename(columns={"f": "site"})
    data = simulated.dataset(rows, adjusted=False, grouping="site")
    row = frequentist_analysis(simulated.outcome("binary"), [data], 0.95).tables["effects"][0]
    assert "Firth" in row["method"]
    assert np.log(row["estimate"]) == approx(expected.params.iloc[0], abs=0.25 * expected.bse.iloc[0])


@pytest.mark.parametrize(("kind", "measure"), [("binary", "risk_difference"), ("count", "rate_difference")])
def test_firths_penalty_adds_no_events_to_the_arms_of_a_trial_with_many_sites(kind, measure):
    """The sites are balanced, so standardising changes nothing. DescTools gives 3/225 v 0/225 -0.36% to 3.85%."""
    place = np.arange(450)
    rows = pd.DataFrame({"arm": place // 225, "site": place % 15, "y": 1.0 * (place >= 447), "exposure": 1.0})
    data = simulated.dataset(rows, adjusted=False, grouping="site")
    row = frequentist_analysis(simulated.outcome(kind), [data], 0.95).tables["effects"][-1 - (kind == "binary")]
    assert row["measure"] == measure and row["estimate"] == approx(3 / 225)
    assert (row["lower"], row["upper"]) == approx((-0.0036, 0.0385), abs=0.003)
