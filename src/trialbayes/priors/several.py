"""A mixture prior on several contrasts meets a normal likelihood for them, in closed form."""

from itertools import product

import numpy as np
from scipy.special import logsumexp, softmax

from trialbayes.core.scale import Array
from trialbayes.priors.mixture import Mixture, exchangeable


def _log_normal(away: Array, covariance: Array) -> float:
    return -(away @ np.linalg.solve(covariance, away) + np.linalg.slogdet(2 * np.pi * covariance)[1]) / 2


def posterior_moments(prior: Mixture, estimates: Array, covariance: Array) -> tuple[Array, Array]:
    """The mean and covariance of the contrasts."""
    log_weights, means, covariances = [], [], []
    for weight, centre, sd in zip(prior.weights, prior.means, prior.sds, strict=True):
        spread = sd**2 * exchangeable(len(estimates))
        trust = spread @ np.linalg.inv(spread + covariance)
        log_weights.append(np.log(weight) + _log_normal(estimates - centre, spread + covariance))
        means.append(centre + trust @ (estimates - centre))
        covariances.append(trust @ covariance)
    weights = softmax(log_weights)
    mean = weights @ means
    away = np.array(means) - mean
    return mean, np.tensordot(weights, covariances, 1) + (away.T * weights) @ away


def kept_by_reweighting(prior: Mixture, estimates: Array, covariance: Array) -> float:
    """The share of draws from this normal distribution that remain effective once the prior weights them."""
    if prior.is_flat:
        return 1.0
    count = len(estimates)
    shape, parts = exchangeable(count), list(zip(np.log(prior.weights), prior.means, np.square(prior.sds), strict=True))
    log_mean = [log_weight + _log_normal(estimates - centre, v * shape + covariance) for log_weight, centre, v in parts]
    log_square = []
    for (log_first, first, u), (log_second, second, v) in product(parts, repeat=2):
        # The product of two normal densities is a third.
        overlap = log_first + log_second + _log_normal(np.full(count, first - second), (u + v) * shape)
        centre, variance = (first * v + second * u) / (u + v), u * v / (u + v)
        log_square.append(overlap + _log_normal(estimates - centre, variance * shape + covariance))
    return float(np.exp(2 * logsumexp(log_mean) - logsumexp(log_square)))
