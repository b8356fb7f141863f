import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from trialbayes.calculators import DiagnosticTest, Distributions, FalsePositiveReport, NullWorld, PostStudy, Proportion


def test_the_coin():
    result = Proportion(events=540, n=1000, against=[0.5, 0.501], ranges={"above": 0.5}).calculate()
    expected = {"se": 0.015761, "against_0.5.se": 0.015811, "against_0.5.one_sided_p": 0.005706}
    expected |= {"against_0.5.p_value": 0.011412, "against_0.501.p_value": 0.013641, "uniform.above_0.5": 0.994292}
    assert {name: result[name] for name in expected} == pytest.approx(expected, abs=5e-7)
    assert result["against_0.5.exact_p"] == pytest.approx(0.01244, abs=5e-6)


@pytest.mark.parametrize(
    ("prior", "expected"),
    [("uniform", (0.3026, 0.2190, 0.3961, 0.7291)), ("jeffreys", (0.3007, 0.2168, 0.3945, 0.7279))],
)
def test_thirty_deaths(prior, expected):
    result = Proportion(events=30, n=100, priors={"p": prior}, ranges={"above": 0.25, "below": 0.35}).calculate()
    found = [result[f"p.{name}"] for name in ("estimate", "lower", "upper", "between_0.25_and_0.35")]
    assert found == pytest.approx(expected, abs=5e-5)


@given(st.integers(1, 5000), st.floats(0, 1), st.sampled_from([0.8, 0.95, 0.99]))
def test_the_interval_is_wilsons_and_inverts_the_test(n, share, level):
    events = round(n * share)
    result = Proportion(events=events, n=n).calculate(level)
    limits = result["lower"], result["upper"]
    assert limits == pytest.approx(tuple(stats.binomtest(events, n).proportion_ci(level, "wilson")), abs=1e-12)
    for limit in (limit for limit in limits if 0 < limit < 1):
        tests = Proportion(events=events, n=n, against=limit).calculate().tables["proportion_tests"]
        assert tests[0]["p_value"] == pytest.approx(1 - level)


@pytest.mark.parametrize(("shift", "words"), [(0, "draws agree"), (0.002, "do NOT agree")])
def test_the_check_on_draws_can_fail(shift, words):
    coin = Proportion(events=540, n=1000, ranges={"above": 0.5})
    result = coin.calculate()
    coin.compare_draws(result, np.random.default_rng(1).beta(541, 461, 10_000) + shift, 10_000, 0.95)
    assert words in result.findings[-1]


def test_mrs_jones():
    result = DiagnosticTest(prevalence=0.01, sensitivity=0.9, specificity=0.9, results=["positive"] * 3).calculate()
    assert [result[f"test_{n}.after"] for n in (1, 2, 3)] == pytest.approx([9 / 108, 81 / 180, 729 / 828])


def test_mixed_results_and_a_perfect_test():
    mixed = DiagnosticTest(prevalence=0.2, sensitivity=0.7, specificity=0.95, results=["negative", "positive"])
    present, absent = 0.2 * 0.3 * 0.7, 0.8 * 0.95 * 0.05
    assert mixed.calculate()["probability"] == pytest.approx(present / (present + absent))
    perfect = DiagnosticTest(prevalence=0.2, sensitivity=0.7, specificity=1, results=["positive", "negative"])
    assert perfect.calculate()["probability"] == 1


@pytest.mark.parametrize(
    ("power", "odds", "bias", "printed"),
    [
        (0.80, 1, 0.10, 0.85),
        (0.95, 2, 0.30, 0.85),
        (0.80, 1 / 3, 0.40, 0.41),
        (0.20, 1 / 5, 0.20, 0.23),
        (0.20, 1 / 5, 0.80, 0.17),
        (0.80, 1 / 10, 0.30, 0.20),
        (0.20, 1 / 10, 0.30, 0.12),
        (0.20, 1 / 1000, 0.80, 0.0010),
        (0.20, 1 / 1000, 0.20, 0.0015),
    ],
)
def test_ioannidis_table_4(power, odds, bias, printed):
    assert float(f"{PostStudy(power=power, prior_odds=odds, bias=bias).calculate()['study.ppv']:.2g}") == printed


def test_a_case_overrides_the_shared_prior_in_either_form():
    cases = {"shared": {}, "own": {"prior": 0.05}, "alone": {"prior_odds": 1 / 19, "studies": 1}}
    result = PostStudy(prior_odds=1 / 9, alpha=0.0491, power=0.4, studies=5, cases=cases).calculate()
    assert result["shared.ppv"] == pytest.approx(0.3153, abs=5e-5)
    assert [result["own.ppv"], result["alone.npv"]] == pytest.approx([0.179054, 0.967858], abs=5e-7)
    assert "not posterior probabilities of benefit" in result.findings[-1]


@pytest.mark.parametrize(
    ("effect", "expected"),
    [
        (1.2, [0.1773, 0.0905, 0.2299, 0.7665, 0.9707]),
        (1.5, [0.9054, 0.0191, 0.0552, 0.3914, 0.8665]),
        (2.0, [1.0000, 0.0173, 0.0503, 0.3680, 0.8546]),
    ],
)
@pytest.mark.parametrize("way", [1, -1])
def test_wacholders_table_and_its_mirror_image(effect, expected, way):
    keys = {"estimate": 1.316**way, "interval": sorted([1.08**way, 1.60**way]), "effects": effect**way}
    # The table was computed with 1.96 for the normal quantile.
    keys["level"] = 1 - 2 * stats.norm.sf(1.96)
    rows = FalsePositiveReport(measure="odds_ratio", **keys).calculate().tables["false_positive_reports"]
    assert [rows[0]["power"], *(row["fprp"] for row in rows)] == pytest.approx(expected, abs=5e-5)


def within_monte_carlo_error(number, expected):
    return abs(number.value - expected) < 3.5 * number.mcse


@pytest.mark.parametrize("n", [6, 332])
def test_the_null_world_keeps_its_error_rates(n):
    numbers = NullWorld(n=n, sd=10.7, observed=-3.8, one_sided="above", simulations=200_000).calculate(0.9).numbers
    below = stats.norm.cdf(-3.8 / (10.7 * np.sqrt(4 / n)))
    expected = {"rejected": 0.05, "one_sided_rejected": 0.05, "coverage": 0.9, "percentile": below}
    assert all(within_monte_carlo_error(numbers[name], value) for name, value in expected.items())
    assert numbers["one_sided_limit"].value > 0


def test_a_binary_null_world_matches_enumeration_with_its_ties():
    numbers = NullWorld(n=40, risk=0.3, observed={"treatment": 0.2, "control": 0.35}).calculate().numbers
    arm = stats.binom.pmf(np.arange(21), 20, 0.3)
    differences = np.convolve(arm, arm[::-1])  # from -20 to 20
    assert within_monte_carlo_error(numbers["percentile"], differences[: 20 - 3 + 1].sum())


def test_the_seed_decides_the_simulation():
    world = NullWorld(n=100, sd=1)
    assert world.calculate(seed=2)["coverage"] == world.calculate(seed=2)["coverage"] != world.calculate()["coverage"]


def test_distributions():
    shapes = {
        "height": {"shape": "normal", "mean": 165, "sd": 4, "ranges": {"above": 161, "below": 169}},
        # With a variance of mean + mean², the negative binomial is the geometric distribution.
        "drinks": {"shape": "negative_binomial", "mean": 1, "sd": np.sqrt(2), "ranges": {"above": 0, "below": 3}},
    }
    result = Distributions(distributions=shapes).calculate()
    assert result["height.between_161_and_169"] == pytest.approx(0.682689)
    assert result["drinks.between_0_and_3"] == pytest.approx(1 / 4 + 1 / 8)
