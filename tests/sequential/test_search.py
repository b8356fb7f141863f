import numpy as np
import pytest
from scipy import stats

from trialbayes.sequential.search import calibrate, find_size

FIVE = [2000, 4000, 6000, 8000, 10_000]


def test_five_looks_need_pococks_threshold(planned, agrees):
    _, row = calibrate(planned("continuous", 0, 0, looks=FIVE, calibrate="truth", simulations=200_000), 1)
    agrees(row, "threshold", 0.9921, slack=0.0001)
    agrees(row, "type_1_error", 0.025, slack=0.0003)


def test_listed_thresholds_keep_their_shape(planned):
    stop = {"benefit": stats.norm.cdf(1.5 * np.sqrt([3, 1.5, 1])).tolist()}
    thresholds, _ = calibrate(planned("continuous", 0, 0, looks=FIVE[:3], stop=stop, calibrate="truth"), 1)
    # O'Brien and Fleming's boundary, as rpact gives it. A deviate's Monte Carlo error here is 1% of it.
    assert stats.norm.ppf(thresholds) == pytest.approx([3.4711, 2.4544, 2.0040], rel=0.03)


def test_binding_futility_buys_a_lower_threshold(planned, agrees):
    keys = {"looks": FIVE, "stop": {"benefit": 0.975, "predictive_futility": 0.4}, "simulations": 50_000}
    _, bound = calibrate(planned("continuous", 0, 0, **keys, calibrate="truth"), 1)
    _, free = calibrate(planned("continuous", 0, 0, **keys, calibrate={"scenario": "truth", "binding": False}), 1)
    agrees(free, "threshold", 0.9921, slack=0.0001)
    assert bound["threshold"] < 0.99
    agrees(bound, "type_1_error", 0.025)


@pytest.mark.parametrize("start", [20, 5000])
def test_size_of_a_t_test(planned, agrees, start):
    row = find_size(planned("continuous", 0, 0.5, looks=start, sample_size={"scenario": "truth", "power": 0.9}), 1)
    # R: power.t.test(delta = 0.5, power = 0.9) gives 85.03 an arm. Sizes are rounded up to a block of two.
    agrees(row, "size", 170.06 + 1, slack=1)
    agrees(row, "p_success", 0.9, slack=0.004)


def test_size_of_a_calibrated_design_has_pococks_inflation(planned, agrees):
    scenarios = {"truth": {"control": 0, "a": 0}, "hope": {"control": 0, "a": 0.1}}
    keys = {"scenarios": scenarios, "calibrate": "truth", "sample_size": {"scenario": "hope", "power": 0.9}}
    row = find_size(planned("continuous", looks=FIVE, stop={"benefit": 0.992}, **keys, simulations=50_000), 1)
    fixed = 4 * (stats.norm.ppf(0.975) + stats.norm.ppf(0.9)) ** 2 / 0.1**2
    # Jennison and Turnbull (2000), table 2.2. The threshold's own error adds to that of the size.
    assert row["size"] / fixed == pytest.approx(1.207, rel=0.025)
    agrees(row, "type_1_error", 0.025, slack=0.001)


def test_events_of_a_survival_design(planned, agrees):
    keys = {"looks": 200, "sample_size": {"scenario": "truth", "power": 0.8}, "simulations": 4000}
    row = find_size(planned("survival", {"median": 12}, {"effect": 0.7}, **keys), 1)
    agrees(row, "size", 4 * (stats.norm.ppf(0.975) + stats.norm.ppf(0.8)) ** 2 / np.log(0.7) ** 2, slack=1)
    assert row["max_n"] == 2 * row["size"]


def test_an_assurance_beyond_the_prior_is_not_reached(planned):
    keys = {"looks": 100, "sample_size": {"scenario": "truth", "power": 0.9}, "simulations": 2000}
    row = find_size(planned("continuous", 0, {"effect": {"centre": 0.1, "sd": 1}}, **keys), 1)
    assert (row["status"], row["size_mcse"]) == ("not_reached", None)
