"""Values from R come from tests/reference/scripts/priors.R."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import interpolate, stats
from studies import counts, estimate

from trialbayes.core.errors import UserError
from trialbayes.core.scale import Scale
from trialbayes.priors.forms import Prior
from trialbayes.priors.meta import meta_analyse
from trialbayes.priors.mixture import Mixture
from trialbayes.priors.resolve import COCHRANE, Context, default_priors, resolve

ODDS = Scale("odds_ratio", -1)
CONTEXT = Context(ODDS, important=np.log(0.66), se=0.2, n=400)
RISKS = Context(Scale("risk_difference", -1))
# Acute rejection in Crins et al., Pediatr Transplant 2014: treated, then control.
CRINS = [(14, 61, 15, 20), (16, 28, 19, 28), (3, 18, 8, 12), (9, 54, 29, 54), (4, 36, 11, 36), (0, 50, 3, 34)]


def woolf(a, n, c, m):
    """The estimate that bayesmeta was given, which has 0.5 in each cell of a table with an empty one."""
    cells = np.array([a, n - a, c, m - c]) + 0.5 * (a == 0)
    middle, *limits = np.exp(
        np.log(cells) @ [1, -1, -1, 1] + stats.norm.ppf([0.5, 0.025, 0.975]) * np.sqrt(sum(1 / cells))
    )
    return {"estimate": middle, "interval": limits, "level": 0.95}


TRIALS = {str(i): woolf(*table) for i, table in enumerate(CRINS)}
EARLIER = {"trials": TRIALS, "heterogeneity": {"half_normal": 0.5}}


def mixture(written, context=CONTEXT):
    return resolve(Prior.model_validate(written), context)


@pytest.mark.parametrize(
    ("written", "centre", "sd"),
    [
        ("sceptical", 1, 0.2526),
        ("enthusiastic", 0.66, 0.2526),
        ("pessimistic", 1 / 0.66, 0.2526),
        ("neutral_weak", 1, 5),
        ("neutral_moderate", 1, 0.35365),
        ("neutral_strong", 1, 0.20687),
        ("optimistic_weak", 0.66, 0.7924),
        ("optimistic_moderate", 0.66, 0.4009),
        ("pessimistic_strong", 1 / 0.66, 0.2526),
        ({"interval": [0.5, 2]}, 1, 0.35365),
        ({"centre": 0.66, "probability": 0.15, "above": 1}, 0.66, 0.4009),
        ({"centre": 1, "probability": 0.05, "below": 0.66}, 1, 0.2526),
        ({"centre": 1, "worth": 100}, 1, 0.4),
    ],
)
def test_each_form(written, centre, sd):
    assert (np.exp(mixture(written).mean), mixture(written).sd) == approx((centre, sd), rel=2e-4)


@pytest.mark.parametrize(("context", "unit"), [(CONTEXT, 1), (Context(Scale("mean_difference", -1), unit=7), 7)])
def test_weak_has_a_tenth_of_its_weight_five_times_as_wide(context, unit):
    x = np.array([-12, -3, -1, 0, 0.5, 6])
    assert mixture("weak", context).cdf(unit * x) == approx(0.9 * stats.norm.cdf(x) + 0.1 * stats.norm.cdf(x / 5))


@pytest.mark.parametrize(("seen", "se", "median"), [(0.66, 0.26, 0.6771957), (156, 0.35, 152.1568)])
def test_weak_yields_to_a_very_large_effect(seen, se, median):
    assert np.exp(mixture("weak").update(np.log(seen), se).quantile(0.5)) == approx(median, rel=1e-6)


def test_vague_risks_gives_each_arms_risk_its_beta_posterior(study):
    study.trial({"y": counts(1, 12, 6, 30, priors=["vague_risks"])}).build()
    for arm, posterior in (("t", stats.beta(2, 12)), ("c", stats.beta(7, 25))):
        row = study.row("arms", prior="vague_risks", arm=arm)
        found = posterior.cdf([row["estimate"], row["lower"], row["upper"]])
        assert found == approx([0.5, 0.025, 0.975], abs=0.01)


def test_vague_risks_needs_risks():
    with pytest.raises(UserError, match="needs a binary outcome"):
        mixture("vague_risks")


def test_a_sceptic_is_never_centred_on_no_effect_beside_a_margin():
    context = replace(CONTEXT, has_margin=True)
    assert "sceptical" in default_priors(CONTEXT) and "sceptical" not in default_priors(context)
    with pytest.raises(UserError, match="is built from `margin`, on the odds ratio"):
        resolve(Prior(rule="sceptical"), context)


@pytest.mark.parametrize("important", [None, np.log(0.9)])
@pytest.mark.parametrize(
    ("rule", "centre", "sd"),
    [
        ("sceptical", 1, 0.2526155),
        ("enthusiastic", 0.66, 0.2526155),
        ("pessimistic", 1 / 0.66, 0.2526155),
        ("optimistic_moderate", 0.66, 0.400909),
    ],
)
def test_hoped_for_replaces_important(important, rule, centre, sd):
    prior = mixture(rule, Context(ODDS, important=important, hoped_for=np.log(0.66)))
    assert (np.exp(prior.mean), prior.sd) == approx((centre, sd)) and not prior.absolute


def test_a_hoped_for_risk_difference_gives_a_prior_on_the_risk_difference():
    prior = mixture("enthusiastic", replace(CONTEXT, absolute=replace(RISKS, hoped_for=-0.1)))
    assert prior.absolute and prior.cdf([-0.1, 0]) == approx([0.5, 0.95])


def test_hoped_for_widens_a_prior_that_outweighed_the_trial_and_leaves_the_question_alone(study):
    keys = {"important": 0.95, "priors": ["flat", "sceptical"]}
    published = estimate("odds_ratio", 0.8, 0.6, 1.07, **keys)
    study.trial({"small": published, "hoped": published | {"hoped_for": 0.66}}).build()
    sceptical = study.table("priors", prior="sceptical").set_index("outcome")
    assert sceptical["outweighs"].to_dict() == {"small": True, "hoped": False}
    assert sceptical["sd"]["hoped"] == approx(0.2526155, rel=1e-5)
    small, hoped = study.table("probabilities", prior="flat", question="important_benefit")["probability"]
    assert small == hoped


def test_shared_priors_and_zampieris_nine(study):
    study.write("config/config.yaml", "priors: {panel: {centre: 0.9, log_sd: 0.2, rationale: Asked beforehand.}}")
    study.trial({"y": estimate("odds_ratio", 0.8, 0.6, 1.1, important=0.66, priors=["panel", "zampieri"])}).build()
    priors = study.table("priors")
    assert len(priors) == 10 and priors["rationale"].iloc[0] == "Asked beforehand."
    assert priors["p_benefit"].tolist()[1:] == approx([0.5] * 3 + [0.7, 0.85, 0.95, 0.3, 0.15, 0.05])


def test_the_crins_meta_analysis_agrees_with_r():
    """The example of Röver (J Stat Softw 2020;93(6)). His bayesmeta's coarser grid gives SDs of 0.3295 and 0.5672."""
    prior = Prior.model_validate(EARLIER)
    meta = meta_analyse(ODDS, prior.trials, prior.heterogeneity)
    assert (meta.mean.mean, meta.mean.sd) == approx((-1.5764254, 0.3293682), abs=2e-5)
    assert meta.tau_weights @ meta.tau == approx(0.3810562, abs=1e-5)
    edges, below = np.sqrt(meta.tau[1:] * meta.tau[:-1]), np.cumsum(meta.tau_weights)[:-1]
    assert 1 - interpolate.CubicSpline(edges, below)(1) == approx(0.020975, abs=3e-4)
    # The prior is the prediction for a new trial, far wider than the pooled mean.
    assert (mixture(EARLIER).quantile(0.5), mixture(EARLIER).sd) == approx((-1.570217, 0.566532), abs=1e-3)
    shares = np.array([0.005, 0.025, 0.2, 0.8, 0.975, 0.995])
    assert meta.prediction.cdf(mixture(EARLIER).quantile(shares)) == approx(shares, abs=1e-3)


def test_turners_prior_alone_gives_its_published_median():
    vague = {"one": {"estimate": 1, "interval": [1e-90, 1e90], "level": 0.95}}
    prior = Prior.model_validate({"trials": vague, "heterogeneity": {"turner": "death", "comparison": "drug_v_drug"}})
    meta = meta_analyse(ODDS, prior.trials, prior.heterogeneity)
    assert meta.tau_weights @ np.log(meta.tau**2) == approx(-4.18, abs=1e-3)


def test_down_weighting_and_the_robust_component():
    plain, quarter, robust = (mixture(EARLIER | more) for more in ({}, {"weight": 0.25}, {"robust": 0.2}))
    assert (quarter.mean, quarter.sd) == approx((plain.mean, 2 * plain.sd))
    assert robust.cdf(0) == approx(0.8 * plain.cdf(0) + 0.1)
    assert abs(robust.update(1.5, 0.4).mean - 1.5) < abs(plain.update(1.5, 0.4).mean - 1.5) / 2


@pytest.mark.parametrize(
    ("p_range", "expected"),
    [
        ((0.05, 1), (0.715, 0.975, 0.715)),
        ((1e-300, 0.05), (0.285, 0.888, 0.979)),
        ((0.1, 0.5), (0.335, 0.973, 0.785)),
        ((0.05, 0.1), (0.074, 0.937, 0.907)),
        ((0.01, 0.05), (0.104, 0.901, 0.953)),
        ((0.005, 0.01), (0.028, 0.874, 0.981)),
        ((0.001, 0.005), (0.044, 0.869, 0.991)),
        ((1e-300, 0.001), (0.109, 0.886, 0.999)),
    ],
)
def test_van_zwets_table(p_range, expected):
    """The share of trials, the coverage and the chance of the right sign, by stratum of P (NEJM Evid 2024)."""
    edges = np.linspace(*stats.norm.isf(np.array(p_range[::-1]) / 2), 401)
    shares, zs = 2 * np.diff(COCHRANE.predictive(1).cdf(edges)), (edges[1:] + edges[:-1]) / 2
    cdfs = np.array([COCHRANE.update(z, 1).cdf([z - 1.96, z + 1.96, 0]) for z in zs])
    found = (
        shares.sum(),
        np.average(cdfs[:, 1] - cdfs[:, 0], weights=shares),
        np.average(1 - cdfs[:, 2], weights=shares),
    )
    assert found == approx(expected, abs=1e-3)


def test_the_cochrane_prior_shrinks_a_just_significant_result():
    posterior = mixture("cochrane").update(1.96 * 0.2, 0.2)
    assert (posterior.mean / (1.96 * 0.2), 1 - posterior.cdf(0)) == approx((0.633, 0.927), abs=1e-3)


@given(
    st.lists(st.tuples(st.floats(0.1, 1), st.floats(-3, 3), st.floats(0.1, 3)), min_size=1, max_size=4),
    st.floats(-3, 3),
)
def test_a_mixtures_update_is_bayess_rule(components, seen):
    prior, x = Mixture.of(*zip(*components, strict=True)), np.linspace(-9, 9, 6001)
    density = np.exp(prior.log_density(x)) * stats.norm.pdf(seen, x, 0.5)
    posterior = prior.update(seen, 0.5)
    assert posterior.mean == approx(np.average(x, weights=density), abs=1e-6)
    assert posterior.cdf(posterior.quantile(0.2)) == approx(0.2)
