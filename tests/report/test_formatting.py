import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trialbayes.core.formatting import format_effect, format_level, format_number, format_p, format_probability


@pytest.mark.parametrize(
    ("probability", "mcse", "text"),
    [
        (0.99996, None, ">99.9%"),
        (1.0, 0.00007, ">99.9%"),
        (0.999, None, "99.9%"),
        (0.0, None, "<0.1%"),
        (0.9734, 0.0014, "97%"),
        (0.9734, 0.0009, "97.3%"),
        (0.996, 0.002, ">99%"),
        (math.nan, None, "–"),
    ],
)
def test_probabilities(probability, mcse, text):
    assert format_probability(probability, mcse) == text


@given(st.floats(0, 1), st.none() | st.floats(0, 0.5))
def test_no_probability_is_certain(probability, mcse):
    text = format_probability(probability, mcse)
    assert 0 < float(text.strip("<>%")) < 100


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
    ("value", "mcse", "text"),
    [
        (9.996, None, "10.0"),
        (1234.5, 20, "1,200"),
        (3e-6, 0.02, "0.0"),
        (3.14e-7, None, "3.1e−07"),
        (-1e-3, 0.02, "0.0"),
    ],
)
def test_numbers(value, mcse, text):
    assert format_number(value, mcse) == text


@given(st.floats(-1e6, 1e6), st.floats(1e-4, 10))
def test_no_digit_lies_beyond_the_monte_carlo_error(value, mcse):
    text = format_number(value, mcse)
    decimals = len(text.partition(".")[2])
    assert not decimals or 10**-decimals >= mcse * (1 - 1e-9)


@pytest.mark.parametrize(
    ("parts", "keys", "text"),
    [
        ((0.72, 0.49, 0.998), {"ratio": True}, "0.72 (0.49 to 0.998)"),
        ((0.72, 0.49, 1.0003), {"ratio": True}, "0.72 (0.49 to 1.0003)"),
        ((1.0, 0.5, 2.0), {"ratio": True}, "1.00 (0.50 to 2.00)"),
        ((4.0, 1.2, None), {"ratio": True}, "4.00 (1.20 to ∞)"),
        ((2.0, 1.5, 2.66), {"ratio": True, "mcse": 0.001, "limit_mcse": (0.002, 0.02)}, "2.00 (1.50 to 2.7)"),
        ((-7.57, -10.27, -4.86), {}, "−7.57 (−10.27 to −4.86)"),
        ((-2.0, -4.0, -0.003), {}, "−2.00 (−4.00 to −0.003)"),
        ((-2.0, -4.0, -0.003), {"mcse": 0.02}, "−2.0 (−4.0 to 0.0)"),
        ((2.0, 1.0, math.inf), {}, "2.00 (1.00 to ∞)"),
    ],
)
def test_effects_show_on_which_side_of_no_effect_a_limit_lies(parts, keys, text):
    assert format_effect(*parts, **keys) == text
