import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import interpolate, stats
from studies import estimate

from trialbayes.core.scale import Scale
from trialbayes.priors.forms import Prior
from trialbayes.priors.meta import meta_analyse
from trialbayes.priors.mixture import Mixture
from trialbayes.priors.resolve import COCHRANE, Context, resolve

ODDS = Scale("odds_ratio", -1)
CONTEXT = Context(ODDS, important=np.log(0.66), se=0.2, n=400)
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


def mixture(written):
    return resolve(Prior.model_validate(written), CONTEXT)


@pytest.mark.parametrize(
    ("written", "centre", "sd"),
    [
        ("weak", 1, 1),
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


def test_shared_priors_and_zampieris_nine(study):
    study.write("config/config.yaml", "priors: {panel: {centre: 0.9, log_sd: 0.2, rationale: Asked beforehand.}}")
    study.trial({"y": estimate("odds_ratio", 0.8, 0.6, 1.1, important=0.66, priors=["panel", "zampieri"])}).build()
    priors = study.table("priors")
    assert len(priors) == 10 and priors["rationale"].iloc[0] == "Asked beforehand."
    assert priors["p_benefit"].tolist()[1:] == approx([0.5] * 3 + [0.7, 0.85, 0.95, 0.3, 0.15, 0.05])


def test_the_crins_meta_analysis_agrees_with_bayesmeta():
    prior = Prior.model_validate(EARLIER)
    meta = meta_analyse(ODDS, prior.trials, prior.heterogeneity)
    assert (meta.mean.mean, meta.mean.sd) == approx((-1.5764366, 0.3295298), abs=2e-4)
    assert meta.tau_weights @ meta.tau == approx(0.3810562, abs=1e-5)
    edges, below = np.sqrt(meta.tau[1:] * meta.tau[:-1]), np.cumsum(meta.tau_weights)[:-1]
    assert 1 - interpolate.CubicSpline(edges, below)(1) == approx(0.020975, abs=3e-4)
    # The prior is the prediction for a new trial, far wider than the pooled mean.
    assert (mixture(EARLIER).quantile(0.5), mixture(EARLIER).sd) == approx((-1.5702, 0.5672), abs=1e-3)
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
