import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trialbayes.core.formatting import (
    format_effect,
    format_level,
    format_number,
    format_p,
    format_parts,
    format_probability,
    format_rough,
    format_share,
    shared_decimals,
)
from trialbayes.core.row_text import effect_text, with_decimals


def read(text):
    return float(text.replace("−", "-").replace(",", "").strip("%"))


@pytest.mark.parametrize(
    ("probability", "text"),
    [(0.99996, ">99.9%"), (1.0, ">99.9%"), (0.999, "99.9%"), (0.0, "<0.1%"), (0.9734, "97.3%"), (math.nan, "–")],
)
def test_probabilities(probability, text):
    assert format_probability(probability) == text


@given(st.floats(0, 1))
def test_no_probability_is_certain(probability):
    assert 0 < float(format_probability(probability).strip("<>%")) < 100


@pytest.mark.parametrize(
    ("events", "n", "text"),
    [(8, 17411, "0.046%"), (44, 124, "35.5%"), (4, 100, "4.0%"), (0, 20, "0.0%"), (17410, 17411, "99.994%")],
)
def test_only_none_is_no_share_and_only_all_is_the_whole(events, n, text):
    assert format_share(events / n) == text


@pytest.mark.parametrize(
    ("p_value", "text"),
    [
        *[(0.00096, "P<.001"), (0.004, "P=.004"), (0.00987, "P=.01"), (0.12, "P=.12"), (0.999, "P>.99")],
        *[(0.047, "P=.047"), (0.0497, "P=.0497"), (0.04999, "P<.05"), (0.052, "P=.052")],
    ],
)
def test_p_values_stay_on_their_side_of_five_per_cent(p_value, text):
    assert format_p(p_value) == text


def test_a_level_keeps_its_digits():
    assert [format_level(level) for level in (0.995, 0.95, 0.9921)] == ["99.5%", "95%", "99.21%"]


@pytest.mark.parametrize(
    ("value", "text"), [(9.996, "10.0"), (2590.2, "2,590"), (3.14e-7, "3.1e−07"), (-1e-3, "−0.00100")]
)
def test_numbers(value, text):
    assert format_number(value) == text


@pytest.mark.parametrize(
    ("parts", "ratio", "text"),
    [
        ((0.72, 0.49, 0.998), True, "0.720 (0.490 to 0.998)"),
        ((1.0, 0.5, 2.0), True, "1.00 (0.50 to 2.00)"),
        ((4.0, 1.2, None), True, "4.00 (1.20 to ∞)"),
        ((2.051, 1.58, 2.7), True, "2.05 (1.58 to 2.70)"),
        ((0.0497, 0.0244, 0.101), True, "0.050 (0.024 to 0.101)"),
        ((0.12, 0.00003, 0.9), True, "0.12 (0.00003 to 0.90)"),
        ((0.0032, 0.0000033, 0.1205), True, "0.0032 (0.000003 to 0.1205)"),
        ((36.7, -57.5, 127.6), False, "36.7 (−57.5 to 127.6)"),
        ((-0.9, -3.06, 1.53), False, "−0.90 (−3.06 to 1.53)"),
        ((-2.0, -4.0, -0.003), False, "−2.000 (−4.000 to −0.003)"),
        ((1e-17, -4.0, 4.0), False, "0.00 (−4.00 to 4.00)"),
        ((2.0, 1.0, math.inf), False, "2.00 (1.00 to ∞)"),
    ],
)
def test_a_row_has_one_number_of_decimals_that_shows_on_which_side_a_limit_lies(parts, ratio, text):
    assert format_effect(*parts, ratio=ratio) == text


def test_rows_side_by_side_take_the_decimals_of_the_narrowest():
    rows = [(111.4, 9.3, 213.6), (130.2, 50.1, 210.3)]
    assert format_effect(*rows[0]) == "111 (9 to 214)"
    assert format_effect(*rows[0], decimals=shared_decimals(rows)) == "111.4 (9.3 to 213.6)"


@given(st.floats(-1e4, 1e4), st.floats(1e-3, 1e3))
def test_nothing_prints_as_zero_or_strays_by_a_hundredth_of_the_interval(estimate, half):
    values = (estimate, estimate - half, estimate + half)
    for value, text in zip(values, format_parts(*values), strict=True):
        assert abs(read(text) - value) <= half / 100
        assert read(text) or abs(value) < half * 1e-6


def column(measure, *rows):
    keys = ("arm", "estimate", "lower", "upper", "mcse")
    effects = [{"measure": measure} | dict(zip(keys, row, strict=False)) for row in rows]
    return [effect_text(row) for row in with_decimals({"effects": effects})["effects"]]


def test_monte_carlo_noise_adds_no_places_and_the_arms_share_theirs():
    rows = [("low", 0.00003, -0.09437, 0.09377, 0.0005), ("high", 0.35, 0.1612, 0.5218)]
    assert column("risk_difference", *rows) == ["0.00% (−9.44% to 9.38%)", "35.00% (16.12% to 52.18%)"]
    assert column("risk_difference", rows[0][:4]) == ["0.003% (−9.437% to 9.377%)"]


def test_a_ratios_tiny_limit_or_great_width_leaves_other_rows_alone():
    rows = [("t", 0.12, 0.0004, 0.9), ("t", 2.22, 1.45, 3.4), ("t", 167.46, 32.4, 1317.99)]
    assert column("odds_ratio", *rows) == ["0.12 (0.0004 to 0.90)", "2.22 (1.45 to 3.40)", "167 (32 to 1,318)"]


def test_a_limit_beside_the_margin_shows_its_side():
    row = {"measure": "hazard_ratio", "estimate": 1.1, "lower": 0.932, "upper": 1.298}
    assert (effect_text(row), effect_text(row | {"margin": 1.3})) == ("1.10 (0.93 to 1.30)", "1.100 (0.932 to 1.298)")


def test_a_great_many_participants_have_no_exponent():
    assert format_rough(10_234_567) == "10,000,000"


def test_an_earlier_trial_with_no_finite_estimate_shows_only_its_limits():
    row = {"measure": "odds_ratio", "estimate": None, "lower": 0.62, "upper": None}
    assert effect_text(row) == "– (0.62 to ∞)"
    assert effect_text(row | {"lower": None}) == "–"
