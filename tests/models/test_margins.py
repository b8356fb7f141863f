"""Non-inferiority, and questions that are put as risk differences."""

import numpy as np
import pandas as pd
import pytest
import simulated
from pytest import approx
from scipy import stats
from scipy.special import betaln
from studies import counts, estimate

from trialbayes.evidence.frequentist import frequentist_analysis
from trialbayes.evidence.quick import quick_analysis
from trialbayes.families.context import prior_context
from trialbayes.families.registry import load_modelled
from trialbayes.priors.mixture import Mixture
from trialbayes.priors.resolve import default_priors


def documented_shapes(*sizes):
    return 2 * (np.array(sizes) / stats.hmean(sorted(sizes)[:2])) ** 0.8


def beta_differences(treated, n_treated, control, n_control, shapes=(2, 2)):
    """The posterior of the risk difference under a symmetric beta prior on each risk, the treated arm's first."""
    rng, arms = np.random.default_rng(0), zip((treated, control), (n_treated, n_control), shapes, strict=True)
    return np.subtract(*(rng.beta(events + shape, n - events + shape, 10**6) for events, n, shape in arms))


def bayes_factor(table, shapes, belief):
    """Against one common risk, by Savage and Dickey's ratio of the difference's densities at 0."""

    def at_none(events, others):
        return np.exp(betaln(events.sum() - 1, others.sum() - 1) - betaln(events, others).sum())

    events, sizes, shapes = np.array(table[::2]), np.array(table[1::2]), np.array(shapes)
    after, before = (belief.pdf(beta_differences(*each, shapes)).mean() for each in (table, (0, 0, 0, 0)))
    return after / before * at_none(shapes, shapes) / at_none(events + shapes, sizes - events + shapes)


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
    study.trial({"y": counts(44, 124, 57, 125, priors=["vague_risks", "sceptical"], **asked)}).build()
    difference = beta_differences(44, 124, 57, 125)
    expected = {"important_benefit": difference < -0.05, "non_inferior": difference < 0.02, "above": difference > -0.1}
    for question, inside in expected.items():
        row = study.row("probabilities", prior="vague_risks", question=question, measure="risk_difference")
        assert row["probability"] == approx(inside.mean(), abs=4 * row["mcse"])
    assert study.row("priors", prior="sceptical", measure="risk_difference")["centre"] == approx(0.02)


@pytest.mark.parametrize("measure", ["odds_ratio", "risk_ratio"])
@pytest.mark.parametrize("table", [(5, 100, 1, 100), (12, 150, 0, 150)])
def test_priors_built_on_a_margin_in_points_are_on_the_risk_difference(study, table, measure):
    outcome = counts(*table, margin={"risk_difference": 0.1}, measure=measure, priors=["vague_risks", "sceptical"])
    study.quickly().trial({"y": outcome}).build()
    difference, sceptic = beta_differences(*table), stats.norm(0.1, 0.1 / stats.norm.ppf(0.95))
    for prior, weights in (("vague_risks", None), ("sceptical", sceptic.pdf(difference))):
        row = study.row("effects", prior=prior, measure="risk_difference")
        expected = np.average(difference < 0.1, weights=weights)
        assert row["p_non_inferior"] == approx(expected, abs=4 * row["p_non_inferior_mcse"])
    factor = bayes_factor(table, (2, 2), sceptic)
    assert study.row("bayes_factors", prior="sceptical")["bf10"] == approx(factor, rel=0.02)


@pytest.mark.parametrize(("table", "margin"), [((96, 100, 99, 100), -0.075), ((138, 150, 150, 150), -0.1)])
def test_the_default_does_not_favour_non_inferiority(study, table, margin):
    outcome = counts(*table, event_is="good", margin={"risk_difference": margin})
    rows = study.quickly().trial({"y": outcome}).build().table("effects", measure="risk_difference")
    classical, primary = rows.to_dict("records")[:2]
    assert classical["lower"] < margin and classical["non_inferiority_p"] > 0.025
    assert primary["prior"] == "vague_risks" and primary["p_non_inferior"] < 0.975


@pytest.mark.parametrize("kind", simulated.KEYS)
def test_the_p_value_for_non_inferiority_is_that_of_the_interval(kind):
    data = simulated.dataset(simulated.rows(kind, 80, effects=(0.3,)))
    for row in frequentist_analysis(simulated.outcome(kind), [data], 0.9).tables["effects"]:
        if row["measure"] in (simulated.outcome(kind).scale.measure, "risk_difference"):
            margin = {"risk_difference": row["upper"]} if row["measure"] == "risk_difference" else row["upper"]
            rows = frequentist_analysis(simulated.outcome(kind, margin=margin), [data], 0.95).tables["effects"]
            tested = {each["measure"]: each["non_inferiority_p"] for each in rows if "non_inferiority_p" in each}
            assert tested == {row["measure"]: approx(0.05)}


@pytest.mark.parametrize(
    ("kind", "margin", "primary"),
    [
        *((kind, 1.3, "at_margin") for kind in ("binary", "count", "ordinal", "survival")),
        ("continuous", 0.3, "flat"),
        ("binary", {"risk_difference": 0.05}, "vague_risks"),
        ("survival", {"risk_difference": 0.05}, "neutral_weak"),
    ],
)
def test_a_margin_works_when_control_has_no_events(study, kind, margin, primary):
    rows = simulated.rows(kind, 60)
    rows.loc[rows["arm"] == 0, "y"] *= kind == "continuous"
    assert next(iter(default_priors(prior_context(simulated.outcome(kind, margin=margin), None)))) == primary
    outcome = {"type": kind, **simulated.KEYS[kind], "margin": margin, "priors": [primary]}
    study.quickly().trial({"y": outcome}, rows).build()
    assert (study.row("probabilities", question="non_inferior")["probability"] < 0.1) == (kind != "continuous")


@pytest.mark.parametrize("prior", ["flat", "vague_risks", "sceptical"])
def test_a_replay_quick_and_the_tables_give_one_answer(study, prior):
    keys = {"margin": {"risk_difference": 0.03}, "important": 0.7, "priors": [prior]}
    looks = [{"c": {"events": 1, "n": 100}, "t": {"events": 2, "n": 100}}]
    stop = {"non_inferiority": 0.975, "equivalence": 0.99, "futility": 0.01, "predictive_futility": 0.01}
    study.trial({"y": counts(4, 200, 2, 200, replay={"cumulative": looks, "stop": stop}, **keys)}).build()
    arms = {"treatment": {"events": 4, "n": 200}, "control": {"events": 2, "n": 200}}
    quick, (first, last) = quick_analysis(counts=arms, event_is="bad", **keys), study.table("replay").to_dict("records")
    for question in ("non_inferior", "equivalent", "benefit"):
        row = study.row("probabilities", question=question)
        answers = [last[f"p_{question}"], quick[f"{prior}.{question}"]]
        assert answers == approx([row["probability"]] * 2, abs=4 * row["mcse"])
    assert 0 < first["p_final_success"] < first["p_non_inferior"] and 0 < first["p_important_benefit"] < 0.5
    answer = study.row("probabilities", question="non_inferior")["probability"]
    tipping = study.row("sensitivity", measure="risk_difference", conclusion="non-inferiority")
    assert "centred on the margin" in tipping["words"]
    assert prior == "sceptical" or f"under '{prior}' it is {100 * answer:.1f}%" in tipping["words"]


def test_adjusted_priors_on_the_risk_difference_are_on_the_standardised_one(study):
    outcome = {"type": "binary", **simulated.KEYS["binary"], "covariates": ["x"], "margin": {"risk_difference": 0.05}}
    study.trial({"y": outcome | {"priors": ["vague_risks", "pessimistic"]}}, simulated.rows("binary", 600)).build()
    _, vague, pessimistic = study.table("effects", measure="risk_difference").to_dict("records")
    se = (vague["upper"] - vague["lower"]) / 3.92
    expected = Mixture.normal(0.1, 0.05 / 1.645).update(vague["estimate"], se)
    assert pessimistic["estimate"] == approx(expected.mean, abs=0.15 * expected.sd)
    assert study.row("bayes_factors")["status"] == study.row("sensitivity")["status"] == "ok"


def test_a_small_important_difference_is_marked_and_hoped_for_replaces_it(study):
    small = counts(74, 212, 92, 212, important={"risk_difference": -0.02}, priors=["weak", "sceptical"])
    study.quickly().trial({"small": small, "sized": small | {"hoped_for": {"risk_difference": -0.15}}}).build()
    marked = study.table("priors", prior="sceptical").set_index("outcome")
    assert marked["outweighs"].to_dict() == {"small": True, "sized": False}
    assert marked["sd"].tolist() == approx(np.array([0.02, 0.15]) / stats.norm.ppf(0.95))
    row = study.row("effects", outcome="sized", prior="sceptical", measure="risk_difference")
    assert row["p_benefit"] == approx(0.945, abs=4 * row["p_benefit_mcse"])
    said = study.command("check").stdout
    assert said.count("'sceptical' outweighs the trial. Give `hoped_for`") == 1


@pytest.mark.parametrize("measure", ["odds_ratio", "risk_ratio"])
@pytest.mark.parametrize(
    ("table", "margin"), [((0, 100, 0, 100), 0.031), ((8, 300, 0, 100), 0.048), ((100, 100, 292, 300), 0.048)]
)
def test_the_default_claims_no_more_than_the_score_test_where_uniform_priors_would(study, measure, table, margin):
    shapes = documented_shapes(*table[1::2])
    keys = {"margin": {"risk_difference": margin}, "measure": measure, "priors": ["vague_risks", "sceptical"]}
    rows = study.trial({"y": counts(*table, **keys)}).build().table("effects", measure="risk_difference")
    difference, sceptic = beta_differences(*table, shapes), stats.norm(margin, margin / stats.norm.ppf(0.95))
    assert (beta_differences(*table, (1, 1)) < margin).mean() > 0.975 > (difference < margin).mean()
    classical, *bayesian = rows.to_dict("records")
    assert classical["non_inferiority_p"] > 0.025
    for row, weights in zip(bayesian, (None, sceptic.pdf(difference)), strict=True):
        expected = np.average(difference < margin, weights=weights)
        assert row["p_non_inferior"] == approx(expected, abs=4 * row["p_non_inferior_mcse"])
    assert study.row("bayes_factors")["bf10"] == approx(bayes_factor(table, shapes, sceptic), rel=0.02)
    assert study.row("sensitivity")["status"] == "ok"


def test_a_risk_ratios_margin_is_not_favoured_near_a_risk_of_one(study):
    outcome = counts(44, 45, 15, 15, event_is="good", measure="risk_ratio", margin=0.9, priors=["at_margin"])
    classical, primary = study.trial({"y": outcome}).build().table("effects", measure="risk_ratio").to_dict("records")
    risks = (np.arange(2000) + 0.5) / 2000
    (treated, control), shapes = np.meshgrid(risks, risks), documented_shapes(45, 15)
    larger, overall = np.maximum(treated, control), (3 * treated + control) / 4
    weights = stats.norm.pdf(np.log(treated / control), np.log(0.9), 2) * (overall + 2 * larger * (larger - overall))
    weights *= treated**43 * (1 - treated) ** shapes[0] * control**14 * (1 - control) ** (shapes[1] - 1)
    expected = weights[treated / control > 0.9].sum() / weights.sum()
    assert classical["non_inferiority_p"] > 0.025 and expected < 0.975
    assert primary["p_non_inferior"] == approx(expected, abs=4 * primary["p_non_inferior_mcse"])


@pytest.mark.parametrize("event_is", ["bad", "good"])
@pytest.mark.parametrize(("control", "treated", "failures"), [(60, 60, 2), (30, 90, 4)])
def test_a_survival_margin_in_points_is_not_favoured(study, control, treated, failures, event_is):
    """With no censoring this is a 2 x 2 table. Events come early, so most of the prior's own come after them."""
    arm, failed = np.repeat([0, 1], [control, treated]), np.arange(control + treated)[::-1] < failures
    event, times = failed == (event_is == "bad"), np.random.default_rng(0).integers(1, 8, len(arm)) / 28
    rows = pd.DataFrame({"arm": arm, "y": 1 * event, "time": np.where(event, times, 2.0)})
    keys = {"event_is": event_is, "margin": {"risk_difference": 0.1 if event_is == "bad" else -0.1}}
    study.trial({"y": {"type": "survival", **simulated.KEYS["survival"], **keys, "priors": ["neutral_weak"]}}, rows)
    classical, primary = study.build().table("effects", measure="risk_difference").to_dict("records")
    expected = beta_differences(failures, treated, 0, control, documented_shapes(treated, control)) < 0.1
    assert classical["non_inferiority_p"] > 0.025 and primary["p_non_inferior"] < 0.975
    assert primary["p_non_inferior"] == approx(expected.mean(), abs=0.015)


def test_with_three_arms_the_tipping_prior_gives_the_probability_that_it_says(study):
    events, sizes = np.array([0, 4, 6]), np.array([100, 100, 300])
    arms = {arm: {"events": int(y), "n": int(n)} for arm, y, n in zip("ctu", events, sizes, strict=True)}
    outcome = counts(0, 1, 0, 1, margin={"risk_difference": 0.1}, priors=["vague_risks"]) | {"counts": arms}
    sd = study.quickly().trial({"y": outcome}, arm={"control": "c"}).build().row("sensitivity", arm="t")["tipping_sd"]
    shapes = documented_shapes(*sizes)
    control, *treated = map(stats.beta, events + shapes, sizes - events + shapes)
    risks, z = np.linspace(0, 0.2, 400), np.linspace(-9.99, 9.99, 1000)
    first, second = (arm.pdf(0.1 + sd * z[:, None] + risks) for arm in treated)
    joint = (first * control.pdf(risks)) @ second.T * np.exp(-(z[:, None] ** 2 + z**2 - np.outer(z, z)) / 1.5)
    assert joint[z < 0].sum() / joint.sum() == approx(0.95, abs=0.015)


def test_an_adjusted_trial_whose_controls_are_all_cured_has_its_tipping_point(study):
    rng, arm = np.random.default_rng(0), np.repeat([0, 1], [100, 200])
    rows = pd.DataFrame(
        {"arm": arm, "y": 1 * (np.arange(300) < 294), "x": rng.normal(size=300), "f": np.arange(300) % 2}
    )
    keys = {"covariates": ["x"], "factors": ["f"], "event_is": "good", "margin": {"risk_difference": -0.1}}
    outcome = {"type": "binary", **simulated.KEYS["binary"], **keys, "priors": ["vague_risks", "sceptical"]}
    study.trial({"y": outcome}, rows).build()
    assert study.row("sensitivity")["status"] == study.row("bayes_factors")["status"] == "ok"
    assert {0.5, 0.99} < set(study.table("absolute_effects")["control_risk"])


def test_a_critical_prior_interval_needs_a_significant_t(study):
    summaries = {"c": {"n": 3, "mean": 0, "sd": 1}, "t": {"n": 3, "mean": 1.9, "sd": 1}}
    study.quickly().trial({"y": {"type": "continuous", "more_is": "better", "summaries": summaries}}).build()
    classical = study.row("effects", prior="frequentist")
    assert classical["estimate"] / classical["se"] > 2 and classical["p_value"] > 0.05
    assert "critical_lower" not in study.row("sensitivity")


@pytest.mark.parametrize(
    ("table", "upper", "p_value"), [((0, 45, 1, 15), 6.33333, 0.05), ((2, 45, 2, 15), 3.21837, 0.0282007)]
)
def test_a_sparse_odds_ratio_claims_no_more_than_the_exact_test(table, upper, p_value):
    """From tests/reference/scripts/two_by_two.R."""
    outcome = load_modelled(counts(*table, margin=3.0))
    row = frequentist_analysis(outcome, [outcome.totals(["c", "t"])], 0.95).tables["effects"][0]
    assert (row["upper"], row["non_inferiority_p"]) == approx((upper, p_value), rel=1e-5)


def test_a_large_third_arm_does_not_move_a_pair(study):
    outcome = counts(1, 60, 0, 60, margin={"risk_difference": 0.075}, priors=["vague_risks"])
    outcome["counts"]["u"] = {"events": 3, "n": 180}
    study.trial({"y": outcome}, arm={"control": "c"}).build()
    row = study.row("probabilities", question="non_inferior", arm="t")
    assert row["probability"] == approx((beta_differences(1, 60, 0, 60) < 0.075).mean(), abs=4 * row["mcse"])
