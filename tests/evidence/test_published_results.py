"""Published re-analyses. Each test says which likelihood it uses: the binomial, or a normal one from an estimate.

Values from R come from tests/reference/scripts/reanalyses.R and published.R.
"""

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from studies import CHECKOUT, counts, estimate

from trialbayes.core.errors import UserError
from trialbayes.evidence.credibility import credibility
from trialbayes.evidence.fragility import fisher_p, fragility_index


def from_se(measure, log_ratio, se, **keys):
    return estimate(measure, *np.exp(log_ratio + se * np.array([0, -1.959964, 1.959964])), **keys)


def normal(log_centre, sd):
    return {"centre": np.exp(log_centre), "log_sd": sd}


def benefit(study, **where):
    return study.table("probabilities", question="benefit", **where)["probability"].tolist()


def test_nexit_by_the_binomial_likelihood(study):
    study.trial({"y": counts(203, 783, 105, 719, event_is="good", priors=["flat"], thresholds=[2.5])}).build()
    row = study.row("effects", prior="frequentist", measure="odds_ratio")
    assert [row["estimate"], row["lower"], row["upper"]] == approx([2.047, 1.576, 2.658], abs=5e-4)
    above = study.row("probabilities", question="above")
    assert above["probability"] == approx(0.069159, abs=3 * above["mcse"]) and above["mcse"] < 0.0035


def test_hap_and_lappe_by_the_normal_likelihood(study):
    hap = estimate("mean_difference", -7.57, -10.27, -4.86, important=-6)
    study.trial({"hap": hap, "lappe": estimate("hazard_ratio", 0.70, 0.47, 1.02)}).build()
    assert study.table("effects", outcome="hap")["prior"].tolist()[:2] == ["frequentist", "flat"]
    assert study.row("probabilities", prior="flat", question="important_benefit")["probability"] == approx(
        0.8724, abs=1e-4
    )
    assert benefit(study, outcome="lappe", prior="flat") == approx([0.964], abs=5e-4)


def test_eolia_by_the_binomial_likelihood(study):
    """Goligher et al., JAMA 2018;320:2251: their priors, with the posteriors recomputed by quadrature."""
    study.write("config/trials/eolia.yaml", (CHECKOUT / "config/trials/eolia.yaml").read_text())
    above = study.build().table("probabilities", question="above")
    expected = [[18.8, 59.6, 84.2], [22.6, 71.9, 93.0], [8.8, 61.3, 91.7], [4.9, 38.0, 72.6], [0.5, 18.3, 57.5]]
    assert (np.abs(1 - above["probability"] - np.ravel(expected) / 100) < 4 * above["mcse"] + 5e-4).all()
    rows = study.table("probabilities", question="benefit")
    assert (np.abs(rows["probability"] - [0.953, 0.988, 0.991, 0.919, 0.877]) < 4 * rows["mcse"] + 5e-4).all()
    assert study.table("priors")["worth"].tolist()[1:] == approx([100, 264, 100, 264], rel=0.06)
    assert study.table("priors")["p_benefit"].tolist() == approx([0.5, 0.95, 0.95, 0.5, 0.5], abs=0.005)


def test_eolia_on_the_odds_ratio_and_by_the_normal_likelihood_differ(study):
    doubter = {"priors": {"doubter": {"centre": 1, "log_sd": 0.15}}}
    study.trial(
        {
            "odds": counts(44, 124, 57, 125, **doubter),
            "normal": estimate("risk_ratio", 0.7782, 0.5736, 1.0557, **doubter),
        }
    )
    odds, approximate = benefit(study.build())
    assert odds == approx(0.793, abs=0.014) and approximate == approx(0.868, abs=1e-3)


def test_art_by_the_normal_likelihood(study):
    log_or, se = np.log(277 / 224 * 258 / 251), np.sqrt(1 / 277 + 1 / 224 + 1 / 251 + 1 / 258)
    priors = {"flat": "flat", "neutral": normal(0, 0.355), "hopeful": normal(-0.41, 0.4), "gloomy": normal(0.41, 0.8)}
    study.trial({"y": from_se("odds_ratio", log_or, se, priors=priors, thresholds=[1.25], important=1 / 1.1)}).build()
    expected = {"harm": [0.971, 0.963, 0.934, 0.975], "above": [0.553, 0.466, 0.363, 0.566]}
    for question, values in (expected | {"no_important_difference": [0.122, 0.157, 0.227, 0.113]}).items():
        assert study.table("probabilities", question=question)["probability"].tolist() == approx(values, abs=6e-4)


def test_great_by_the_normal_likelihood(study):
    """Spiegelhalter, Abrams and Myles (2004), chapter 3."""
    priors = {"expert": normal(-0.255, 0.13), "doubter": {"interval": [0.5, 2]}}
    study.trial({"y": from_se("odds_ratio", -0.73597, 0.36227, priors=priors)}).build()
    expert = study.row("effects", prior="expert")
    assert [expert["estimate"], expert["lower"], expert["upper"]] == approx([0.734, 0.577, 0.932], abs=6e-4)
    assert benefit(study) == approx([0.9943, 1 - 0.0779], abs=1e-4)
    assert study.row("sensitivity")["critical_lower"] == approx(0.074, abs=1e-3)
    conflict = 2 * stats.norm.cdf((-0.73597 + 0.255) / np.hypot(0.13, 0.36227))
    assert study.row("priors", prior="expert")["conflict_p"] == approx(conflict, rel=1e-4)


def test_recovery_and_remap_cap_credibility():
    """Held et al., Res Synth Methods 2022;13:295, by the normal likelihood."""
    found = credibility(np.log(95 / 229 * 400 / 283), np.sqrt(1 / 95 + 1 / 229 + 1 / 283 + 1 / 400), 0.95)
    assert [found["scepticism_limit"], found["relative_prior_variance"]] == approx([0.17773, 0.3929], rel=1e-3)
    assert [found["intrinsic_p"], 1 / found["minimum_bf01"]] == approx([0.00907, 148.88], rel=1e-3)
    found = credibility(np.log(26 / 79 * 63 / 29), np.sqrt(1 / 26 + 1 / 79 + 1 / 29 + 1 / 63), 0.95)
    assert found["advocacy_limit"] == approx(-1.887, abs=1e-3) and found["scepticism_limit"] is None


def test_the_tipping_point_is_matthewss_limit_for_a_normal_likelihood(study):
    study.trial({"y": from_se("odds_ratio", -0.5338, 0.1447, credible=0.975, n=1007)}).build()
    row = study.row("sensitivity")
    assert np.log(row["tipping_upper"]) == approx(0.17773, rel=2e-3)
    assert "benefit stays above 97.5%" in row["words"] and "0.84 to 1.19" in row["words"]


@pytest.mark.parametrize(
    ("first", "second", "p_value", "index"),
    [
        ((15, 40), (6, 40), 0.04060921, 1),
        ((15, 40), (5, 40), 0.01877, 2),
        ((1, 100), (9, 100), 0.01849, 1),
        ((15, 40), (7, 40), 0.07836101, None),
    ],
)
def test_fragility(first, second, p_value, index):
    assert fisher_p(first, second) == approx(p_value, rel=1e-3)
    assert fragility_index(first, second) == fragility_index(second, first) == index


def test_a_ratios_centre_is_a_ratio_and_the_level_counts(study):
    hopeful = estimate("hazard_ratio", 0.75, 0.55, 1.02, priors={"own": {"centre": 0.78, "log_sd": 0.15}})
    study.trial({"a": hopeful, "b": estimate("risk_ratio", 0.86, 0.68, 1.08, level=0.99, priors=["flat"])})
    assert benefit(study.build()) == approx([0.993, 0.953], abs=6e-4)


def test_a_trailing_zero_changes_no_result(study):
    keys = "type: estimate, measure: odds_ratio, event_is: bad, interval: [0.02, 0.95], level: 0.95, priors: [flat]"
    outcomes = f"{{short: {{{keys}, estimate: 0.2}}, long: {{{keys}, estimate: 0.20}}}}"
    study.write("config/trials/t.yaml", f"arm: {{control: c, treatment: t}}\noutcomes: {outcomes}")
    assert study.build().table("effects", prior="flat")["estimate"].tolist() == approx([0.2, 0.2], abs=1e-3)


def test_an_estimate_on_the_side_of_harm(study):
    study.trial({"y": estimate("odds_ratio", 1.27, 0.99, 1.63, important=0.8, control_risk=0.49)}).build()
    assert study.table("effects", measure="odds_ratio")["prior"].tolist()[1:] == [
        "weak",
        "flat",
        "sceptical",
        "enthusiastic",
        "pessimistic",
    ]
    assert benefit(study, prior="flat") == approx([0.03], abs=1e-3)
    assert study.table("priors")["p_benefit"].tolist()[2:] == approx([0.5, 0.95, 0.05])
    ratio, difference = study.table("effects", prior="flat").to_dict("records")
    assert ratio["lower"] * ratio["upper"] == approx(1.27**2), "equal tails"
    assert difference["estimate"] == approx(1.27 * 0.49 / (0.51 + 1.27 * 0.49) - 0.49)
    assert difference["p_benefit"] == approx(ratio["p_benefit"])
    assert study.row("numbers_needed", prior="frequentist")["text"] == "NNTH 17 (NNTB 398 to ∞ to NNTH 8.3)"
    at_one_in_ten = study.row("absolute_effects", prior="flat", control_risk=0.1)
    assert at_one_in_ten["estimate"] == approx(0.127 / 1.027 - 0.1)


def test_bayes_factors_by_the_normal_likelihood(study):
    priors = {"flat": "flat", "weak": "weak"} | {f"sd{sd}": normal(0, sd) for sd in (0.355, 1, 10, 1000)}
    far = from_se("odds_ratio", -0.5, 0.1, priors={"own": normal(0, 0.355)})
    study.trial({"y": estimate("hazard_ratio", 0.75, 0.55, 1.02, priors=priors), "far": far}).build()
    assert (1 / study.table("bayes_factors", outcome="y")["bf10"]).tolist() == approx(
        [0.612, 1.263, 11.99, 1199], rel=0.01
    )
    expected = stats.norm.pdf(-0.5, 0, np.hypot(0.355, 0.1)) / stats.norm.pdf(-0.5, 0, 0.1)
    assert study.row("bayes_factors", outcome="far")["bf10"] == approx(expected, rel=1e-4)


def test_a_binomial_bayes_factor_with_the_null_five_sds_out(study):
    study.quickly().trial({"y": counts(203, 783, 105, 719, priors={"own": normal(0, 0.355)})}).build()
    control, effect = np.meshgrid(np.linspace(-2.6, -0.6, 500), np.linspace(0, 1.6, 801))
    risks = [1 / (1 + np.exp(-x)) for x in (control + effect, control)]
    uniform_overall_risk = 783 * risks[0] * (1 - risks[0]) + 719 * risks[1] * (1 - risks[1])
    likelihood = stats.binom.pmf(203, 783, risks[0]) * stats.binom.pmf(105, 719, risks[1]) * uniform_overall_risk
    likelihood = likelihood.sum(axis=1)
    expected = likelihood @ stats.norm.pdf(effect[:, 0], 0, 0.355) * 0.002 / likelihood[0]
    assert study.row("bayes_factors")["bf10"] == approx(expected, rel=0.01)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"estimate": 1.1}, "lies outside its interval"),
        ({"important": 1.2}, "must lie on the side of benefit"),
        ({"margin": 0.8}, "must lie on the side of harm"),
        ({"priors": {"own": {"centre": 0, "log_sd": 1}}}, "not its logarithm"),
        ({"priors": {"own": {"centre": 1, "sd": 1}}}, "`log_sd`"),
        ({"priors": ["sceptical"]}, "built from `important`"),
        ({"priors": {"flat": {"centre": 1, "log_sd": 1}}}, "fixed meaning"),
        ({"more_is": "worse"}, "not `more_is`"),
        ({"level": None}, "level"),
        ({"type": "competing_risks"}, "Competing risks are out of scope"),
        ({"design": "crossover"}, "Crossover trials are out of scope"),
    ],
)
def test_mistakes_stop_with_the_place_and_the_remedy(study, changes, message):
    study.trial({"y": estimate("hazard_ratio", 0.75, 0.55, 1.02) | changes})
    with pytest.raises(UserError, match=rf"config/trials/trial\.yaml, line 1.*{message}"):
        study.build()


def test_a_lopsided_interval_is_reported_not_refused(study):
    study.trial({"y": estimate("hazard_ratio", 0.6, 0.55, 1.02)}).build()
    assert "lopsided" in (study.root / "results/work/trials/trial/y/primary/summary.json").read_text()


@pytest.mark.parametrize(
    "typed", [(0.11, 0.002, 0.88), (9.1, 1.14, 500), (0.6, 0.55, 1.02), (0.1, 0.004, 0.9), (0.02, 0.02, 0.99)]
)
def test_a_lopsided_interval_keeps_its_limits(study, typed):
    study.trial({"y": estimate("odds_ratio", *typed, priors=["flat"])}).build()
    published, flat = study.table("effects").to_dict("records")
    assert [flat["lower"], flat["upper"]] == approx(typed[1:], rel=2e-3)
    assert published["p_derived"] and (published["p_value"] < 0.05) == (not typed[1] < 1 < typed[2])
    assert published["p_value"] == approx(2 * min(flat["p_benefit"], 1 - flat["p_benefit"]), rel=2e-3)


def test_every_prior_meets_the_same_lopsided_likelihood(study):
    """The flat posterior is the likelihood, so its bands give any other prior's posterior and Bayes factor."""
    edges = np.arange(-4, 4.01, 0.1)
    keys = {"priors": {"flat": "flat", "own": normal(0, 1)}, "thresholds": np.exp(edges).tolist()}
    study.trial({"y": estimate("odds_ratio", 0.11, 0.002, 0.88, **keys)}).build()
    assert study.row("effects", prior="flat")["estimate"] == approx(0.11, rel=1e-3)
    bands = study.table("probabilities", prior="flat", question="band")["probability"].to_numpy()[1:-1]
    joint = bands * stats.norm.pdf(edges[1:] - 0.05)
    assert benefit(study, prior="own") == approx([joint[:40].sum() / joint.sum()], abs=1e-3)
    assert study.row("bayes_factors")["bf10"] == approx(joint.sum() / (10 * bands[39:41].mean()), rel=0.01)


@pytest.mark.parametrize("typed", [(0.75, 0.55, 1.02), (0.70, 0.47, 1.02), (0.11, 0.002, 0.88)])
def test_a_margin_at_the_published_limit_has_the_p_value_of_that_limit(study, typed):
    ratio, lower, upper = (1.5 * value for value in typed)
    study.trial({"y": estimate("risk_ratio", ratio, lower, upper, margin=upper, priors=["flat"])}).build()
    row = study.row("effects", prior="frequentist")
    assert (row["margin"], row["non_inferiority_p"]) == approx((upper, 0.025))


def test_a_restated_risk_difference_is_possible_and_borrows_no_p_value(study):
    keys = {"control_risk": 0.8, "margin": {"risk_difference": 0.04}, "priors": ["flat"]}
    study.trial({"y": estimate("risk_ratio", 1.2, 0.9, 1.6, thresholds=[{"risk_difference": 0.25}], **keys)}).build()
    assert study.table("effects", measure="risk_difference")["upper"].tolist() == approx([0.2, 0.2])
    assert study.row("probabilities", question="above")["probability"] == 0
    row = study.row("effects", prior="frequentist", measure="risk_difference")
    assert np.isnan(row["p_value"]) and row["margin"] == 0.04
    assert row["non_inferiority_p"] == approx(stats.norm.cdf(np.log(1.2 / 1.05) / np.log(1.6 / 1.2) * 1.959964))
