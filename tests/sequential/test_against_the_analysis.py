"""The simulator's posterior beside that of the real analysis, on the same small or sparse trials."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, logit

from trialbayes.evidence.likelihood import effect_likelihood
from trialbayes.families.context import Survey
from trialbayes.families.dataset import Dataset
from trialbayes.families.registry import load_modelled
from trialbayes.priors.mixture import FLAT, VAGUE_RISKS, Mixture
from trialbayes.priors.resolve import WEAK
from trialbayes.sequential.dispersion import EstimatedDispersion
from trialbayes.sequential.likelihoods import Binomial
from trialbayes.sequential.posterior import Posterior
from trialbayes.sequential.risk_sets import like_cox
from trialbayes.sequential.spreads import Normal

PRIORS = {
    "flat": FLAT,
    "weak": WEAK,
    "enthusiastic": Mixture.normal(-0.5, 0.3),
    "robust": Mixture.of([0.8, 0.2], [-0.5, 0], [0.15, 2]),
}


def binary(rng, arm, risks):
    y = 1.0 * (rng.random(len(arm)) < np.array(risks)[arm])
    totals = Binomial(np.bincount(arm, y)[:, None], 1.0 * np.bincount(arm)[:, None])
    return {"type": "binary", "event": "1", "event_is": "bad"}, {"y": y}, totals


def continuous(rng, arm, means):
    y = rng.normal(np.array(means)[arm])
    sums, n = np.bincount(arm, y), 1.0 * np.bincount(arm)
    variances = np.bincount(arm, np.square(y - (sums / n)[arm])) / (n - 1)
    totals = Normal(sums[:, None], n[:, None], variances[:, None])
    return {"type": "continuous", "more_is": "worse"}, {"y": y}, totals


def count(rng, arm, rates, dispersion):
    y = rng.poisson(np.array(rates)[arm] * rng.gamma(1 / dispersion, dispersion, len(arm)))
    sums, n = np.bincount(arm, y)[:, None], np.bincount(arm)[:, None]
    totals = EstimatedDispersion.of(sums, n, np.bincount(y, minlength=2)[None], dispersion)
    return {"type": "count", "more_is": "worse"}, {"y": 1.0 * y, "exposure": np.ones(len(arm))}, totals


def survival(rng, arm, hazards):
    wait, followed = rng.exponential(1 / np.array(hazards)[arm]), rng.random(len(arm))
    y, time = 1.0 * (wait < followed), np.minimum(wait, followed)
    totals = like_cox(arm[None], time[None], y[None] > 0, len(hazards))
    return {"type": "survival", "time": "t", "event": "1", "event_is": "bad"}, {"y": y, "time": time}, totals


def paired(draw, n, truth, trials, priors=PRIORS):
    """For each trial, prior and treatment: P(benefit) from both, and the gap between their medians in SDs."""
    rng, arm, found = np.random.default_rng(1), np.repeat(np.arange(len(truth[0])), n), []
    for _ in range(trials):
        keys, columns, totals = draw(rng, arm, *truth)
        data = Dataset(list("abc"[: len(truth[0])]), arm, np.ones(len(arm)), columns)
        survey = Survey.of(load_modelled(keys | {"column": "y"}).model(data))
        likelihoods = effect_likelihood(survey)
        for prior in priors.values():
            quick = Posterior(totals, prior, -1)
            assert quick.withheld[0] == (prior.is_flat and (survey.separation.effects or not columns["y"].any()))
            for index, likelihood in enumerate(likelihoods * (not quick.withheld[0])):
                real = likelihood.posterior(prior)
                low, median, high = real.quantile([0.16, 0.5, 0.84])
                gap = (quick.medians()[index, 0] - median) / ((high - low) / 2)
                found.append((real.cdf(0), quick.better(0.0)[index, 0], gap))
    return np.array(found).T


@pytest.mark.parametrize(
    ("draw", "n", "truth"),
    [
        pytest.param(binary, 15, [(0.5, 0.25)], id="binary, small"),
        pytest.param(binary, 200, [(0.015, 0.005)], id="binary, rare"),
        pytest.param(binary, 20, [(0.4, 0.15, 0.4)], id="binary, three arms"),
        pytest.param(continuous, 15, [(0, -0.7)], id="continuous, small"),
        pytest.param(continuous, [25, 75], [(0, -0.5)], id="continuous, lopsided"),
        pytest.param(binary, [20, 60], [(0.3, 0.08)], id="binary, lopsided"),
        pytest.param(count, 15, [(2, 1), 0.5], id="count, small"),
        pytest.param(count, 15, [(2, 1), 1e-5], id="count, small and Poisson"),
        pytest.param(count, 100, [(0.05, 0.02), 1], id="count, rare"),
        pytest.param(count, 100, [(2, 1.5, 2), 0.5], id="count, three arms"),
    ],
)
def test_each_trials_posterior(draw, n, truth):
    real, quick, gaps = paired(draw, n, truth, 30)
    assert quick == pytest.approx(real, abs=0.01)
    assert (real > 0.95).any() and quick[real > 0.95] == pytest.approx(real[real > 0.95], abs=0.003)
    assert np.abs(gaps).max() < 0.1


def test_empty_cells_under_a_nearly_flat_prior():
    real, quick, _ = paired(binary, 200, [(0.015, 0.005)], 30, {"wide": Mixture.normal(0, 10)})
    assert quick == pytest.approx(real, abs=0.05)
    assert quick[real > 0.95] == pytest.approx(real[real > 0.95], abs=0.01)


def test_no_events_at_all_leave_the_prior():
    real, quick, _ = paired(binary, 20, [(0, 0)], 1)
    assert len(real) == 3 and quick == pytest.approx(real, abs=0.01)


def benefit_by_quadrature(totals, prior):
    """Each mean's likelihood is Student's. Given the mean about which they scatter, the arms are independent."""
    x, total, below = np.linspace(-7, 7, 701), 0, 0
    likelihoods = stats.t.pdf(x, totals.size - 1, totals.y / totals.size, np.sqrt(totals.variance / totals.size))
    for weight, centre, sd in zip(prior.weights, prior.means, prior.sds, strict=True):
        common, step = np.linspace(-4, 4, 161, retstep=True)
        shifted = x + centre * (np.arange(len(likelihoods)) == 0)[:, None]
        densities = likelihoods[:, None] * stats.norm.pdf(shifted[:, None], max(1, sd) * common[:, None], sd / 2**0.5)
        areas = densities.sum(axis=2)
        shares, weights = densities / areas[..., None], weight * step * max(1, sd) * areas.prod(axis=0)
        below += ((shares[1:].cumsum(axis=2) - shares[1:] / 2) * shares[0]).sum(axis=2) @ weights
        total += weights.sum()
    return below / total


@pytest.mark.parametrize(("n", "means"), [(5, (0, -1)), (8, (0, -1, 0.5))])
def test_tiny_continuous_arms_against_quadrature(n, means):
    """Laplace's method, on which `paired` rests, is too rough for an SD from so few."""
    rng, arm, found = np.random.default_rng(1), np.repeat(np.arange(len(means)), n), []
    for _ in range(15):
        *_, totals = continuous(rng, arm, means)
        for prior in (prior for prior in PRIORS.values() if not prior.is_flat):
            found += zip(
                benefit_by_quadrature(totals, prior), Posterior(totals, prior, -1).better(0.0)[:, 0], strict=True
            )
    real, quick = np.array(found).T
    assert quick == pytest.approx(real, abs=0.01)
    assert (real > 0.95).any() and quick[real > 0.95] == pytest.approx(real[real > 0.95], abs=0.003)


def test_three_small_continuous_arms_give_behrens_and_fishers_distribution():
    rng, arm = np.random.default_rng(1), np.repeat(np.arange(3), 4)
    noise = stats.t.ppf((np.arange(20_000) + 0.5) / 20_000, 3)[:, None]
    for _ in range(20):
        _, columns, totals = continuous(rng, arm, (0, -1, 0.3))
        y = columns["y"].reshape(3, 4)
        means, errors = y.mean(axis=1), stats.sem(y, axis=1)
        expected = stats.t.cdf((means[0] + errors[0] * noise - means[1:]) / errors[1:], 3).mean(axis=0)
        assert Posterior(totals, FLAT, -1).better(0.0)[:, 0] == pytest.approx(expected, abs=2e-4)


@pytest.mark.parametrize(
    ("events", "n"), [((0, 0), (50, 50)), ((3, 0), (200, 200)), ((1, 4), (30, 90)), ((15, 12), (15, 15))]
)
def test_uniform_risks_give_beta_posteriors(events, n):
    control, treated = (stats.beta(y + 1, size - y + 1) for y, size in zip(events, n, strict=True))
    log_odds = logit(control.ppf((np.arange(20_000) + 0.5) / 20_000))
    quick = Posterior(Binomial(1.0 * np.array(events)[:, None], 1.0 * np.array(n)[:, None]), VAGUE_RISKS, -1)
    for cut in (-1, 0, 0.7, 3):
        real = treated.cdf(expit(log_odds + cut)).mean()
        assert quick.better(cut)[0, 0] == pytest.approx(real, abs=0.003 if real > 0.95 else 0.01)


@pytest.mark.parametrize(("n", "hazards"), [(20, (2, 0.8)), (20, (2, 2)), (200, (0.06, 0.015))])
def test_survival_decides_as_cox_regression_does(n, hazards):
    real, quick, _ = paired(survival, n, [hazards], 100)
    assert quick[real > 0.95] == pytest.approx(real[real > 0.95], abs=0.005)
    assert np.mean((quick > 0.975) == (real > 0.975)) > 0.99
