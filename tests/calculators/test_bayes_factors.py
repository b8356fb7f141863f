"""Expected values are those printed by bayesplay, bfrr, Wiens's calculator and the EAGLES re-analysis.

tests/reference/scripts/calculators.R recomputes them.
"""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from trialbayes.calculators import BayesFactor, Proportion


def run(alternative, **keys):
    keys = keys if "t" in keys else {"measure": "mean_difference"} | keys
    return BayesFactor(**keys, alternatives={"h": alternative}).calculate()


def half_normal(expected):
    return {"shape": "half_normal", "expected": expected}


def t_shape(centre, scale, df):
    return {"shape": "t", "centre": centre, "scale": scale, "df": df}


@pytest.mark.parametrize(
    ("data", "alternative", "printed"),
    [
        ({"estimate": 5, "se": 10}, {"shape": "uniform", "between": [0, 20]}, "0.8871298"),
        ({"estimate": 5.5, "se": 32.35}, half_normal(13.3), "0.9745934"),
        ({"estimate": 0.63, "se": 0.43}, half_normal(2.69), "0.83"),
        ({"estimate": 15, "se": 13}, {"shape": "normal", "centre": 50, "scale": 14}, "0.247"),
        ({"estimate": 5.47, "se": 32.2, "df": 119}, t_shape(13.3, 4.93, 72), "0.97"),
        ({"estimate": 12, "se": 5, "df": 81}, t_shape(11, 5.4, 29), "11.12"),
        ({"estimate": 0, "se": 0.1, "df": 99}, {"shape": "normal", "scale": 1}, "0.0997452"),
        ({"estimate": 0.3526918, "se": 0.3526918 / 2.9009, "df": 49}, half_normal(0.25), "20.6"),
        ({"t": 2.03, "n": 80}, {"shape": "cauchy", "scale": 1}, "0.642076"),
    ],
)
def test_published_bayes_factors(data, alternative, printed):
    assert f"{run(alternative, **data)['h.bf10']:.{len(printed.split('.')[1])}f}" == printed


def test_a_normal_alternative_on_the_standardised_difference():
    assert run({"shape": "normal", "scale": 1}, t=2.03, n=80)["h.bf01"] == pytest.approx(1.208093, abs=5e-7)


@pytest.mark.parametrize(("t", "n"), [(-2.4, [20, 30]), (12, [400, 300]), (9, [2, 2]), (1, [10**6, 10**6])])
def test_two_samples_match_the_closed_form_of_a_normal_alternative(t, n):
    # Under d ~ N(0, s), t is a central t stretched by sqrt(1 + s² n₁ n₂ / (n₁ + n₂)).
    stretch = np.sqrt(1 + 0.5**2 * n[0] * n[1] / sum(n))
    expected = stats.t.pdf(t, sum(n) - 2, scale=stretch) / stats.t.pdf(t, sum(n) - 2)
    assert run({"shape": "normal", "scale": 0.5}, t=t, n=n)["h.bf10"] == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize(
    ("events", "n", "beta", "name", "printed"),
    [(3, 12, [1, 1], "bf01", 0.6982422), (3, 12, [1, 2], "bf01", 0.4887695), (2, 10, [1, 2.5], "bf10", 3.3921325)],
)
def test_binomial_bayes_factors(events, n, beta, name, printed):
    result = Proportion(events=events, n=n, against=0.5, priors={"h": {"beta": beta}}).calculate()
    assert result[f"h.{name}"] == pytest.approx(printed, abs=5e-8)


@pytest.mark.parametrize(
    ("difference", "se", "centre", "printed", "edge"),
    [
        (0.0029, 0.0060, 0.039, 0.07, 0.0146),
        (0.0081, 0.0062, 0.039, 0.23, 0.0314),
        (0.0018, 0.0060, 0.039, 0.06, 0.0126),
        (-0.0109, 0.0060, 0.026, 0.08, 0.0037),
        (-0.0018, 0.0067, 0.026, 0.08, 0.0094),
        (0.0008, 0.0069, 0.026, 0.11, 0.0126),
        (0.0160, 0.0103, 0.053, 0.52, 0.0678),
        (0.0176, 0.0104, 0.053, 0.71, 0.0805),
        (0.0029, 0.0097, 0.053, 0.07, 0.0204),
    ],
)
def test_eagles_and_its_robustness_regions(difference, se, centre, printed, edge):
    alternative = {"shape": "normal", "centre": centre, "scale": centre / 2}
    result = run(alternative, measure="risk_difference", estimate=difference, se=se)
    assert round(result["h.bf10"], 2) == printed
    assert result["h.robust_from" if printed < 1 / 3 else "h.robust_to"] == pytest.approx(edge, abs=5e-5)


def test_an_inconclusive_region_also_ends_where_a_smaller_prediction_would_convince():
    alternative = {"shape": "normal", "centre": 0.053, "scale": 0.0265}
    edge = run(alternative, estimate=0.0176, se=0.0104)["h.robust_from"]
    predicted = stats.norm.pdf(0.0176, edge, np.hypot(edge / 2, 0.0104))
    assert predicted / stats.norm.pdf(0.0176, 0, 0.0104) == pytest.approx(3)


def test_the_regions_that_bfrr_finds_on_its_grid():
    null = run({"shape": "normal", "scale": 1}, estimate=0, se=0.1, df=99)
    assert 0.2 < null["h.robust_from"] <= 0.3
    effect = run(half_normal(0.25), estimate=0.3526918, se=0.3526918 / 2.9009, df=49, convincing=6)
    assert 0.05 < effect["h.robust_from"] <= 0.1
    assert 2 <= effect["h.robust_to"] < 2.2


@given(st.floats(-30, 30), st.floats(-30, 30), st.floats(-4, 4), st.floats(-6, 6))
def test_quadrature_matches_the_closed_form_in_any_units(z, centre, log_width, log_unit):
    unit, width = 10**log_unit, 10**log_width
    alternative = {"shape": "normal", "centre": centre * unit, "scale": width * unit}
    expected = stats.norm.logpdf(z, centre, np.hypot(1, width)) - stats.norm.logpdf(z)
    assert run(alternative, estimate=z * unit, se=unit)["h.log_bf10"] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("z", [-25, -3, 0, 3, 25])
def test_a_half_normal_on_either_side_of_the_data(z):
    both_sides = stats.norm.logpdf(z, 0, np.hypot(1, 2)) - stats.norm.logpdf(z)
    expected = both_sides + np.log(2) + stats.norm.logcdf(z * 2 / np.hypot(1, 2))
    assert run(half_normal(2), estimate=z, se=1)["h.log_bf10"] == pytest.approx(expected, abs=1e-6)
    assert run(half_normal(-2), estimate=-z, se=1)["h.log_bf10"] == pytest.approx(expected, abs=1e-6)


def test_a_ratio_is_analysed_on_the_log_scale():
    keys = {"measure": "hazard_ratio", "estimate": 0.75, "interval": [0.55, 1.02], "level": 0.95}
    assert round(run({"shape": "normal", "log_scale": 0.355}, **keys)["h.bf01"], 2) == 0.61
    on_logs = run(half_normal(np.log(0.7)), estimate=np.log(0.75), se=np.log(1.02 / 0.55) / (2 * 1.959964))
    as_ratio = run(half_normal(0.7), **keys)
    assert as_ratio["h.bf10"] == pytest.approx(on_logs["h.bf10"])
    assert as_ratio["h.robust_from"] == pytest.approx(np.exp(on_logs["h.robust_from"]))


def test_a_t_interval_gives_back_its_standard_error():
    half = 5 * stats.t.ppf(0.975, 81)
    result = run(t_shape(11, 5.4, 29), estimate=12, interval=[12 - half, 12 + half], level=0.95, df=81)
    assert round(result["h.bf10"], 2) == 11.12


def test_posterior_odds():
    result = run({"shape": "uniform", "between": [0, 20]}, estimate=5, se=10, prior_odds=0.25)
    assert result["h.posterior_odds"] == pytest.approx(0.8871298 / 4)
    assert result["h.posterior_probability"] == pytest.approx(0.8871298 / 4.8871298)
