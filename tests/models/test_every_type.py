"""What must hold for every outcome type in the registry."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
import simulated
from pytest import approx
from scipy import stats
from scipy.special import expit

from trialbayes.evidence.frequentist import fit_classically, frequentist_analysis
from trialbayes.families.approximate import Target, approximate
from trialbayes.families.classical import maximum_likelihood
from trialbayes.families.context import Survey
from trialbayes.families.outcome import Modelled
from trialbayes.families.registry import FAMILIES
from trialbayes.priors.mixture import FLAT, VAGUE_RISKS, Mixture
from trialbayes.sampling.coordinates import Coordinates
from trialbayes.sampling.diagnostics import Gate
from trialbayes.sampling.fitting import Fitter
from trialbayes.sampling.stan import Sampler

KINDS = [name for name, family in FAMILIES.items() if issubclass(family, Modelled)]
every_type = pytest.mark.parametrize("kind", KINDS)


def lopsided(kind):
    """A small control arm, which varies more than the other."""
    frame = simulated.rows(kind, 400, effects=(0, 0, 0))
    frame["arm"] = np.minimum(frame["arm"], 1)
    small = frame["arm"] == 0
    eta = np.random.default_rng(0).normal(0, 1.5, small.sum())
    for name, values in simulated.outcome_columns(kind, eta, np.random.default_rng(1)).items():
        frame.loc[small, name] = values
    return frame


def models(kind):
    frame = simulated.rows(kind, 400, effects=(-0.5, 0.2), site_sd=0.4)
    outcome = simulated.outcome(kind)
    yield outcome.model(simulated.dataset(frame))
    yield outcome.model(simulated.dataset(frame, grouping="site"))
    yield outcome.model(simulated.dataset(frame.assign(exposure=1.0) if kind == "count" else frame, adjusted=False))
    yield outcome.model(simulated.dataset(lopsided(kind)))
    if kind == "binary":
        yield simulated.outcome(kind, margin={"risk_difference": 0.1}).model(simulated.dataset(lopsided(kind)))
        yield simulated.outcome(kind, measure="risk_ratio").model(simulated.dataset(frame, adjusted=False))
        for margin in (1.2, {"risk_difference": 0.1}):
            with_margin = simulated.outcome(kind, measure="risk_ratio", margin=margin)
            yield with_margin.model(simulated.dataset(lopsided(kind), adjusted=False))
    if kind == "continuous":
        rng, data = np.random.default_rng(0), simulated.dataset(frame, grouping="site")
        visits = data.outcome["y"][:, None] + rng.normal(size=(len(frame), 3))
        visits[rng.random(visits.shape) < 0.2] = np.nan
        repeated = {"column": None, "visits": {"columns": ["a", "b", "c"]}}
        yield simulated.outcome(kind, **repeated).model(data.with_outcome(y=visits))
        yield simulated.outcome(kind, **repeated, equal_variances=True).model(
            simulated.dataset(frame).with_outcome(y=visits)
        )
        # So many sites that the ratios of the arms' SDs are held.
        yield outcome.model(simulated.dataset(frame[:30].assign(site=np.arange(30) // 3), grouping="site"))


def scipy_log_likelihood(kind, model, parameters):
    eta, extra, y = model.design.predict(parameters), model.extra(parameters), model.y
    if kind == "binary":
        return stats.bernoulli.logpmf(y, expit(eta)).sum()
    if kind == "count":
        theta, mean = 1 / (np.exp(2 * extra[0]) + 1e-6), np.exp(eta + model.offset)
        return stats.nbinom.logpmf(y, theta, theta / (theta + mean)).sum()
    if kind == "continuous":
        return stats.norm.logpdf(y, model.centre + model.unit * eta, model.unit * np.exp(extra[model.data.arm])).sum()
    if kind == "ordinal":
        cuts = np.cumsum([0, *np.exp(extra[1:])])
        cuts = np.array([-np.inf, *(extra[0] + cuts - cuts[model.middle]), np.inf])
        return np.log(
            stats.logistic.cdf(cuts[y.astype(int) + 1] - eta) - stats.logistic.cdf(cuts[y.astype(int)] - eta)
        ).sum()
    total, time = 0, model.data.outcome["time"]
    for moment in np.unique(time[y == 1]):
        tied = (time == moment) & (y == 1)
        sums = np.exp(eta[time >= moment]).sum() - np.arange(tied.sum()) / tied.sum() * np.exp(eta[tied]).sum()
        total += eta[tied].sum() - np.log(sums).sum()
    return total


@every_type
def test_the_likelihood_is_scipys(kind):
    model, rng = next(models(kind)), np.random.default_rng(1)
    first, second = model.start() + rng.normal(0, 0.3, (2, model.size))
    expected = scipy_log_likelihood(kind, model, first) - scipy_log_likelihood(kind, model, second)
    assert model.log_likelihood(first) - model.log_likelihood(second) == approx(expected, rel=1e-9)


@every_type
def test_stan_has_the_same_log_density(kind, program):
    priors, rng = [Mixture.of([0.7, 0.3], [-0.2, 0], [0.3, 2])], np.random.default_rng(2)
    priors += [VAGUE_RISKS, replace(Mixture.normal(0.05, 0.1), absolute=True)] * simulated.outcome(
        kind
    ).takes_absolute_priors
    for model, prior in product(models(kind), priors):
        coordinates, gaps = Coordinates.of(approximate(Target(model))), []
        for z in rng.normal(0, 1.5, (2, model.size + bool(model.design.n_groups))):
            parameters, scale = coordinates.parameters(z)
            own = Target(model, scale=scale or 1).value(parameters) + model.log_prior(prior, parameters[None])[0]
            if scale:
                precision = coordinates.fixed_precision + coordinates.varying_precision / scale**2
                own += stats.halfnorm.logpdf(scale) - np.log(precision).sum() / 2
            gaps.append(Sampler(program, model).log_density(prior, coordinates, z) - own)
        assert gaps[0] == approx(gaps[1], abs=1e-6)


@every_type
def test_derivatives_match_finite_differences(kind):
    for model, absolute in product(models(kind), {False, simulated.outcome(kind).takes_absolute_priors}):
        target, steps = Target(model, precision=1.0 - absolute, absolute=absolute), 1e-5 * np.eye(model.size)
        at = model.start() + np.random.default_rng(3).normal(0, 0.2, model.size)
        gradient, precision = target.derivatives(at)
        assert gradient == approx(
            [(target.value(at + h) - target.value(at - h)) / 2e-5 for h in steps], abs=1e-4, rel=1e-6
        )
        numeric = np.array([(target.derivatives(at - h)[0] - target.derivatives(at + h)[0]) / 2e-5 for h in steps])
        assert (absolute and (model.risk_shapes != 1).any()) or precision == approx(numeric, abs=1e-4, rel=1e-5)


@every_type
@pytest.mark.parametrize("grouping", ["", "site"])
def test_a_vague_prior_agrees_with_the_frequentist_fit(kind, grouping, program):
    outcome = simulated.outcome(kind)
    model = outcome.model(simulated.dataset(simulated.rows(kind, 500, site_sd=0.4 * bool(grouping)), grouping=grouping))
    classical, reason = fit_classically(outcome, model)
    draws = (
        Fitter(program, Survey.of(model), Gate(ess_bulk=3000, ess_tail=1500), 1).fit("flat", FLAT).parameters[..., 0]
    )
    se = np.sqrt(classical.covariance[0, 0])
    assert not reason
    assert np.median(draws) == approx(classical.parameters[0], abs=0.15 * se)
    assert draws.std() == approx(se, rel=0.06)
    assert classical.parameters[0] * model.unit == approx(-0.5, abs=3 * se * model.unit)


@pytest.mark.parametrize("kind", ["count", "ordinal", "survival"])
def test_a_small_arm_that_varies_more_gets_the_jackknifes_variance(kind):
    outcome, data = simulated.outcome(kind), simulated.dataset(lopsided(kind), adjusted=False)
    model, rows = outcome.model(data), np.arange(len(data.arm))
    each = [maximum_likelihood(outcome.model(data.take(rows != row))).parameters[0] for row in rows]
    se = np.sqrt((len(rows) - 1) * np.var(each))
    row = frequentist_analysis(outcome, [data], 0.95).tables["effects"][0]
    assert np.sqrt(maximum_likelihood(model).covariance[0, 0]) < 0.93 * se
    assert np.log(row["upper"] / row["estimate"]) / stats.t.ppf(0.975, row["df"]) == approx(se, rel=0.04)
    assert Survey.of(model).shape.effect_moments()[1][0] == approx(se, rel=0.04)


@every_type
def test_standardising_by_bands_matches_the_sum_over_every_row(kind, monkeypatch):
    model = simulated.outcome(kind).model(simulated.dataset(simulated.rows(kind, 160)))
    peak, rng = Target(model).peak(), np.random.default_rng(4)
    points = rng.multivariate_normal(peak.at, peak.covariance, 1000)
    by_bands = model.absolute_at(points)
    monkeypatch.setattr("trialbayes.families.standardise._BANDS", model.n)  # too many to be worth using
    for quantity, exact in model.absolute_at(points).items():
        banded = by_bands[quantity]
        assert np.quantile(banded, [0.025, 0.5, 0.975], axis=0) == approx(
            np.quantile(exact, [0.025, 0.5, 0.975], axis=0), abs=0.03 * exact.std(axis=0).min()
        )


@every_type
def test_the_fast_sampler_agrees_with_nuts(kind, program):
    survey, prior = (
        Survey.of(simulated.outcome(kind).model(simulated.dataset(simulated.rows(kind, 600)))),
        Mixture.normal(0, 0.3),
    )
    fast, slow = (Fitter(program, survey, Gate(sampler), 1).fit("prior", prior) for sampler in ("auto", "nuts"))
    assert (fast.diagnostics.sampler, slow.diagnostics.sampler) == ("laplace", "nuts")
    assert fast.diagnostics.pareto_k < 0.5
    # Two independent medians at an ESS of 10,000 differ by 0.018 SD, and two 10% quantiles by 0.024.
    found, expected = (np.quantile(fit.parameters[..., 0], [0.1, 0.5, 0.9]) for fit in (fast, slow))
    assert found == approx(expected, abs=0.07 * slow.parameters[..., 0].std())


def test_a_small_wide_arm_leaves_the_others_their_own_variance():
    rng, arm = np.random.default_rng(1), np.repeat([0, 1, 2], [300, 300, 60])
    frame = pd.DataFrame({"arm": arm, "y": 1.0 * np.digitize(rng.logistic(0, np.where(arm == 2, 4, 1)), [-1, 0, 1.2])})
    outcome = simulated.outcome("ordinal")
    with_third, without = (
        frequentist_analysis(outcome, [simulated.dataset(rows, adjusted=False)], 0.95).tables["effects"][0]["se"]
        for rows in (frame, frame[arm < 2])
    )
    assert outcome.model(simulated.dataset(frame, adjusted=False)).power < 0.7 and with_third == approx(
        without, rel=0.05
    )
