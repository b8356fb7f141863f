"""Posterior draws without Stan, by importance sampling from the normal approximations."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, softmax

from trialbayes.core.scale import Array
from trialbayes.families.approximate import Target, approximate, under_prior
from trialbayes.families.model import NUISANCE_SD, Model
from trialbayes.families.newton import Peak
from trialbayes.priors.mixture import Mixture

_PRIMES = (2, 3, 5, 7, 11, 13)


@dataclass(frozen=True)
class WeightedDraws:
    parameters: Array
    scales: Array  # the SD of the varying coefficients, where there are any
    weights: Array

    def pick(self, rng: np.random.Generator, size: int) -> Array:
        """Which draws stand for the weighted ones."""
        return rng.choice(len(self.weights), size, p=self.weights)


def _proposals(rng: np.random.Generator, count: int, size: int, heavy: int) -> tuple[Array, Array]:
    """Points and their log density. They are standard normal, but the first `heavy` axes are stretched in the tails,
    and covered evenly by a randomly shifted lattice."""
    z = rng.standard_normal((count, size))
    steps = np.sqrt(_PRIMES[:heavy])
    z[:, : len(steps)] = ndtri((np.outer(np.arange(count), steps) + rng.random(len(steps))) % 1)
    log_density, stretch = -(z**2).sum(axis=1) / 2, 1 / np.sqrt(heavy)
    log_density -= np.log(np.cosh(stretch * z[:, :heavy])).sum(axis=1)
    z[:, :heavy] = np.sinh(stretch * z[:, :heavy]) / stretch
    return z, log_density


def _around_peak(
    target: Target, peak: Peak, prior: Mixture, rng: np.random.Generator, count: int
) -> tuple[Array, Array]:
    """Draws, and log weights whose sum estimates the evidence under this prior and the target's scale."""
    model, root = target.model, np.linalg.cholesky(peak.covariance)
    # Sparse data skew the effects and the intercept, which come first.
    z, log_proposal = _proposals(rng, count, model.size, min(model.n_effects + 1, model.size))
    draws = peak.at + z @ root.T
    with np.errstate(all="ignore"):
        log_density = model.power * model.log_likelihoods(draws)
        log_density += target.log_nuisance(draws) + model.log_prior(prior, draws)
    if model.n_extra:
        log_density += [model.extra_prior(extra)[0] for extra in model.extra(draws)]
    return draws, log_density + target.log_scale_prior - log_proposal + np.log(np.diag(root)).sum() - np.log(count)


def weighted_draws(
    model: Model, prior: Mixture, rng: np.random.Generator, size: int, nuisance_sd: float = NUISANCE_SD
) -> WeightedDraws:
    """Draws of all parameters without Stan, by importance sampling around each of the prior's components."""
    draws, log_weights, scales = [], [], []
    for share, component in (parts := prior.components()):
        fitted = approximate(under_prior(model, component, nuisance_sd=nuisance_sd))
        counts = np.ceil(size / len(parts) * fitted.weights).astype(int)
        step = np.ptp(fitted.scales) or 1.0
        for target, peak, count in zip(fitted.targets, fitted.peaks, np.maximum(counts, 1), strict=True):
            own, log_weight = _around_peak(target, peak, component, rng, count)
            draws.append(own)
            log_weights.append(log_weight + np.log(share * step))
            scales.append(np.full(count, target.scale))
    weights = softmax(np.nan_to_num(np.concatenate(log_weights), nan=-np.inf))
    # Truncated, so that a few draws cannot take over (Ionides, J Comput Graph Stat 2008;17:295).
    weights = np.minimum(weights, size**-0.5)
    kept = weights > 1e-12
    return WeightedDraws(np.vstack(draws)[kept], np.concatenate(scales)[kept], weights[kept] / weights[kept].sum())


def approximate_draws(
    model: Model, prior: Mixture, rng: np.random.Generator, size: int, nuisance_sd: float = NUISANCE_SD
) -> Array:
    """The same, resampled. For imputation and pictures, not for results."""
    found = weighted_draws(model, prior, rng, max(size, 1000), nuisance_sd)
    return found.parameters[found.pick(rng, size)]
