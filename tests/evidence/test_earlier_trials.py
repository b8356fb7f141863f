"""Earlier trials typed as counts. Expected values are from tests/reference/scripts/published.R."""

import numpy as np
import pytest
from pytest import approx
from studies import estimate

from trialbayes.core.scale import Scale
from trialbayes.priors.forms import Prior
from trialbayes.priors.meta import condense, meta_analyse

# Acute rejection in Crins et al., Pediatr Transplant 2014: treated, then control.
CRINS = [(14, 61, 15, 20), (16, 28, 19, 28), (3, 18, 8, 12), (9, 54, 29, 54), (4, 36, 11, 36), (0, 50, 3, 34)]
INVENTED_SPARSE = [
    *[(2, 357, 0, 176), (1, 391, 1, 207), (0, 774, 1, 185), (1, 213, 0, 109), (0, 232, 0, 116)],
    *[(5, 110, 2, 114), (3, 284, 0, 135), (0, 43, 0, 47), (15, 2635, 9, 2634), (1, 89, 0, 88)],
]


def written(tables, half_normal=0.5):
    trials = {
        f"T{i}": {"treatment": {"events": a, "n": n}, "control": {"events": c, "n": m}}
        for i, (a, n, c, m) in enumerate(tables)
    }
    return {"trials": trials, "heterogeneity": {"half_normal": half_normal}}


def analysed(measure, keys):
    prior = Prior.model_validate(keys)
    return meta_analyse(Scale(measure, -1), prior.trials, prior.heterogeneity)


@pytest.mark.parametrize(
    ("measure", "tables", "half_normal", "expected"),
    [
        ("odds_ratio", CRINS, 0.5, (-1.6280388, 0.3307035, 0.3871093)),
        ("odds_ratio", INVENTED_SPARSE, 0.5, (0.6883216, 0.4275500, 0.3469834)),
        ("risk_ratio", INVENTED_SPARSE, 0.5, (0.6851950, 0.4247833, 0.3457534)),
        ("risk_difference", CRINS, 0.1, (-0.26627171, 0.06830765, 0.11432358)),
    ],
)
def test_counts_agree_with_brute_force_and_mirror_with_the_arms(measure, tables, half_normal, expected):
    for side, each in ((1, tables), (-1, [(c, m, a, n) for a, n, c, m in tables])):
        meta = analysed(measure, written(each, half_normal))
        assert (side * meta.mean.mean, meta.mean.sd, meta.tau_weights @ meta.tau) == approx(expected, rel=2e-3)


def test_with_no_heterogeneity_the_peak_is_the_exact_conditional_estimate():
    mean, x = analysed("odds_ratio", written(INVENTED_SPARSE * 30, 1e-5)).mean, np.linspace(0.5, 0.8, 3001)
    assert np.exp(x[mean.log_density(x).argmax()]) == approx(1.878628, rel=2e-3)


@pytest.mark.parametrize("measure", ["odds_ratio", "risk_ratio"])
def test_trials_with_no_events_say_nothing_of_a_ratio(measure):
    prior = condense(analysed(measure, written([(0, 200, 0, 100)] * 12)).prediction)
    assert (prior.cdf(0), prior.sd) == approx((0.5, np.hypot(4, 0.5)), rel=2e-3)


def test_the_prior_keeps_the_skew_of_a_trial_with_an_empty_cell():
    prediction, shares = analysed("odds_ratio", written([(0, 20, 5, 20)])).prediction, [0.005, 0.025, 0.5, 0.975, 0.995]
    assert prediction.cdf(condense(prediction).quantile(shares)) == approx(shares, abs=1e-3)


def test_a_lopsided_earlier_estimate_keeps_its_limits():
    trial = {"estimate": -2.2, "interval": [-6.2, -0.13], "level": 0.95}
    meta = analysed("mean_difference", {"trials": {"one": trial}, "heterogeneity": {"half_normal": 1e-4}})
    assert meta.mean.quantile([0.025, 0.5, 0.975]) == approx([-6.2, -2.2, -0.13], abs=0.06)


def test_each_trials_row_has_its_own_interval_and_the_figure_draws(study):
    tables = [(0, 20, 5, 20), (14, 61, 15, 20), (5, 20, 0, 20), (0, 200, 0, 100)]
    odds = estimate("odds_ratio", 0.75, 0.55, 1.02, priors={"earlier": written(tables)})
    difference = estimate("risk_difference", -0.1, -0.2, 0, priors={"earlier": written(tables, 0.1)})
    study.trial({"odds": odds, "difference": difference}).build().build("figures")
    odds, difference = (
        study.table("earlier_trials", outcome=name, kind="trial")[["lower", "upper"]].to_numpy()
        for name in ("odds", "difference")
    )
    expected = [[0, 0.9764833], [0.02463766, 0.36169984], [1 / 0.9764833, np.nan], [0, np.nan]]
    assert odds == approx(np.array(expected), abs=1e-4, nan_ok=True)
    assert difference[:2] == approx(np.array([[-0.471563, -0.06559828], [-0.6961562, -0.2736622]]), abs=1e-6)
    assert study.row("earlier_trials", outcome="odds", source="T3")["note"] == "says nothing of the odds ratio"
    assert list((study.root / "results/figures").rglob("earlier_trials*.png"))
