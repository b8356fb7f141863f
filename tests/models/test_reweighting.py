"""Importance weights, against closed forms, and the draws that priors share."""

import numpy as np
import pytest
import simulated
from pytest import approx
from scipy.special import softmax
from scipy.stats import norm

from trialbayes.families.context import Survey
from trialbayes.priors.mixture import Mixture
from trialbayes.sampling.diagnostics import Gate
from trialbayes.sampling.fitting import Fitter
from trialbayes.sampling.reweighting import resample, stratum_weights, weighted_ess

SHARES = [0.025, 0.5, 0.975]


def test_the_ess_of_a_shifted_normal():
    size, shift = 400_000, 0.5
    z = np.random.default_rng(1).normal(size=(size, 1))
    bulk, tail = weighted_ess(z, softmax(shift * z[:, 0]))
    # The squared weights tilt the draws to N(2 shift, 1), and have the mean exp(shift^2).
    beyond = norm.sf(norm.ppf(0.95) - shift)
    assert bulk == approx(size / np.exp(shift**2) / (1 + shift**2), rel=0.02)
    assert tail == approx(size * 0.05 * 0.95 / np.exp(shift**2) / (beyond * 0.95**2 + (1 - beyond) * 0.05**2), rel=0.03)


@pytest.mark.parametrize("arms", [1, 2])
def test_strata_halve_the_error_of_quantiles_and_add_no_bias(arms):
    errors, shift = [], 0.3
    for seed in range(60):
        z = np.random.default_rng(seed).multivariate_normal(np.zeros(arms), (1 + np.eye(arms)) / 2, 10_000)
        chosen = resample(z, softmax(shift * z[:, 0]) * stratum_weights(z), seed)
        errors.append(
            np.quantile(z[chosen], SHARES, axis=0) - norm.ppf(SHARES)[:, None] - shift / (1 + np.arange(arms))
        )
    independent = np.sqrt(np.multiply(SHARES, SHARES[::-1]) / 10_000) / norm.pdf(norm.ppf(SHARES))
    assert (np.std(errors, axis=0) < 0.6 * independent[:, None]).all()
    assert np.mean(errors, axis=0) == approx(np.zeros((3, arms)), abs=0.006)


@pytest.fixture(scope="module")
def with_sites():
    rows = simulated.rows("continuous", 1200, sites=12, site_sd=0.3)
    return Survey.of(simulated.outcome("continuous").model(simulated.dataset(rows, grouping="site")))


def test_reweighted_chains_agree_with_a_run_of_the_priors_own(with_sites, program):
    prior = Mixture.normal(0, 0.22)
    shared, own = (Fitter(program, with_sites, Gate(sampler), 1).fit("prior", prior) for sampler in ("auto", "nuts"))
    assert shared.diagnostics.sampler == "nuts" and shared.diagnostics.pareto_k < 0.5
    assert own.diagnostics.pareto_k is None and shared.diagnostics.draws > own.diagnostics.draws
    # Two independent 10% quantiles at a tail ESS of 5,000 differ by 0.034 SD. The prior moves them by 0.5.
    for first, second in ((shared.parameters[..., 0], own.parameters[..., 0]), (shared.scale, own.scale)):
        assert np.quantile(first, [0.1, 0.5, 0.9]) == approx(
            np.quantile(second, [0.1, 0.5, 0.9]), abs=0.1 * second.std()
        )


@pytest.mark.parametrize("sites", [False, True])
def test_a_prior_that_needs_further_draws_changes_no_other(sites, with_sites, program):
    rows = simulated.rows("continuous", 1200)
    survey = with_sites if sites else Survey.of(simulated.outcome("continuous").model(simulated.dataset(rows)))
    alone, together = (Fitter(program, survey, Gate(), 1) for _ in range(2))
    demanding = together.fit("demanding", Mixture.normal(0, 0.24))
    first, second = (fitter.fit("weak", Mixture.normal(0, 2)) for fitter in (alone, together))
    assert demanding.diagnostics.pareto_k < 0.5 and demanding.diagnostics.draws > first.diagnostics.draws
    assert np.array_equal(first.parameters, second.parameters)
