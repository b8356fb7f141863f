"""The likelihood behind the sensitivity map, against each prior's own Stan fit."""

import numpy as np
import pytest
import simulated
from pytest import approx

from trialbayes.evidence.likelihood import effect_likelihood
from trialbayes.evidence.marginals import Sampled
from trialbayes.evidence.sensitivity import _agrees
from trialbayes.families.context import Survey
from trialbayes.priors.mixture import Mixture
from trialbayes.sampling.diagnostics import Gate
from trialbayes.sampling.fitting import Fitter

CONFLICTING = [Mixture.normal(0, 0.15), Mixture.normal(0.6, 0.25), Mixture.of([0.8, 0.2], [0.4, 0], [0.2, 1.5])]


@pytest.mark.parametrize("kind", simulated.KEYS)
@pytest.mark.parametrize("grouping", ["", "site"])
def test_three_arms_under_conflicting_priors(kind, grouping, program):
    rows = simulated.rows(kind, 90, effects=(-1.2, -0.7), site_sd=0.4 * bool(grouping))
    survey = Survey.of(simulated.outcome(kind).model(simulated.dataset(rows, grouping=grouping)))
    likelihoods = effect_likelihood(survey)
    for prior in CONFLICTING[1:2] if grouping else CONFLICTING:
        draws = Fitter(program, survey, Gate(), 1).fit("prior", prior).parameters * survey.model.unit
        for arm, likelihood in enumerate(likelihoods):
            fitted = Sampled(draws[..., arm])
            for x in (0, -0.3):
                share, error = fitted.between(-np.inf, x)
                assert likelihood.posterior(prior).cdf(x) == approx(share, abs=0.01 + 2 * error)


def test_a_likelihood_that_misses_the_fit_is_not_trusted():
    (likelihood,) = effect_likelihood(simulated.outcome("binary").model(simulated.dataset(simulated.rows("binary"))))
    integrated = likelihood.posterior(Mixture.normal(0, 1))
    draws = integrated.quantile(np.random.default_rng(0).random((4, 3000)))
    assert _agrees(integrated, Sampled(draws)) and not _agrees(integrated, Sampled(draws + 0.2 * likelihood.se))
