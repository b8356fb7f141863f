"""Constants for a two-sided 5%, as in Jennison and Turnbull (2000), chapters 2 and 7, and Armitage et al. (1969)."""

import numpy as np
import pytest
from scipy import stats

from trialbayes.sequential.blueprint import truth_of
from trialbayes.sequential.boundaries import boundary, comparator, one_sided_error
from trialbayes.sequential.operating import headline


@pytest.mark.parametrize(
    ("looks", "pocock", "obrien_fleming"),
    [(2, 2.1783, 1.9774), (3, 2.2895, 2.0040), (4, 2.3613, 2.0243), (5, 2.4132, 2.0401), (10, 2.5550, 2.0865)],
)
def test_classical_constants(looks, pocock, obrien_fleming):
    sizes = np.arange(1, looks + 1)
    assert boundary("pocock", sizes, 0.025) == pytest.approx([pocock] * looks, abs=1e-4)
    assert boundary("obrien_fleming", sizes, 0.025) * np.sqrt(sizes / looks) == pytest.approx(obrien_fleming, abs=1e-4)


@pytest.mark.parametrize(
    ("method", "bounds"),
    [
        ("obrien_fleming_spending", [3.7103, 2.5114, 1.9930]),
        ("obrien_fleming_spending", [4.8769, 3.3570, 2.6803, 2.2898, 2.0310]),
        ("pocock_spending", [2.1570, 2.2010]),
        ("pocock_spending", [2.4380, 2.4268, 2.4102, 2.3966, 2.3860]),
    ],
)
def test_spending_constants(method, bounds):
    assert boundary(method, range(1, len(bounds) + 1), 0.025) == pytest.approx(bounds, abs=1e-4)


@pytest.mark.parametrize(("looks", "error"), [(2, 0.0831), (5, 0.1417), (20, 0.2479), (100, 0.3736)])
def test_error_of_repeated_testing(looks, error):
    fractions = np.arange(1, looks + 1) / looks
    assert 2 * one_sided_error(fractions, np.full(looks, stats.norm.isf(0.025))) == pytest.approx(error, abs=1e-4)


@pytest.mark.parametrize("looks", [[100, 150, 900], [500, 999, 1000]])
def test_unequal_looks_against_the_multivariate_normal(looks):
    bounds, times = boundary("pocock", looks, 0.025), np.array(looks)
    correlation = np.sqrt(np.minimum.outer(times, times) / np.maximum.outer(times, times))
    inside = stats.multivariate_normal(cov=correlation, seed=1).cdf(bounds, lower_limit=-bounds)
    assert inside == pytest.approx(0.95, abs=1e-4)


@pytest.mark.parametrize("method", ["fixed", "pocock", "obrien_fleming"])
@pytest.mark.parametrize(("kind", "arm"), [("continuous", 3), ("count", 2), ("survival", {"median": 10})])
def test_frequentist_designs_keep_their_error(planned, agrees, method, kind, arm):
    blueprint = planned(kind, arm, arm, looks=[100, 200, 300])
    found = headline(comparator(blueprint, method), truth_of(blueprint.design, "truth"), 20_000, 2)
    agrees(found, "p_success", 0.025)


def test_a_margin_moves_the_frequentist_null(planned, agrees):
    keys = {"looks": [1000, 2000], "margin": 1.5, "stop": {"non_inferiority": 0.975}}
    blueprint = planned("binary", 0.3, {"effect": 1.5}, **keys)
    found = headline(comparator(blueprint, "pocock"), truth_of(blueprint.design, "truth"), 50_000, 2)
    agrees(found, "p_success", 0.025)
