"""A random-effects meta-analysis by quadrature, and its prediction for a new trial.

Given the heterogeneity tau everything is normal, so each result is a normal mixture over a grid of tau
(Röver, J Stat Softw 2020;93(6)).
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, softmax

from trialbayes.core.errors import UserError
from trialbayes.core.scale import Array, Scale
from trialbayes.priors.forms import EarlierTrial, Heterogeneity
from trialbayes.priors.mixture import Mixture
from trialbayes.priors.published import from_counts, from_interval
from trialbayes.priors.turner import log_variance_prior

# The prior on the mean log ratio, as in the source above. A mean difference gets a flat one.
MEAN_LOG_SD = 4.0
_COMPONENTS = 12


@dataclass(frozen=True)
class MetaAnalysis:
    estimates: Array
    ses: Array
    tau: Array
    tau_weights: Array
    mean: Mixture
    prediction: Mixture


def trial_estimate(scale: Scale, trial: EarlierTrial) -> tuple[float, float]:
    if trial.treatment and trial.control:
        return from_counts(scale, trial.treatment, trial.control)
    assert trial.estimate is not None and trial.interval and trial.level
    return from_interval(scale, trial.estimate, trial.interval, trial.level)


def _tau_grid(scale: Scale, heterogeneity: Heterogeneity) -> tuple[Array, Array]:
    """Values of tau and their log prior masses, far enough out for trials that disagree strongly."""
    if heterogeneity.turner:
        if scale.measure != "odds_ratio":
            raise UserError(f"Turner's priors are for odds ratios, not the {scale.name}. Use `half_normal`.")
        mean, sd = log_variance_prior(heterogeneity.turner, heterogeneity.comparison)
        z = np.linspace(-7, 9, 800)
        return np.exp((mean + sd * z) / 2), -(z**2) / 2
    assert heterogeneity.half_normal
    u = (np.arange(800) + 0.5) / 200
    return heterogeneity.half_normal * u**2, -(u**4) / 2 + np.log(u)


def meta_analyse(scale: Scale, trials: dict[str, EarlierTrial], heterogeneity: Heterogeneity) -> MetaAnalysis:
    estimates, ses = np.array([trial_estimate(scale, trial) for trial in trials.values()]).T
    tau, log_prior = _tau_grid(scale, heterogeneity)
    precisions = 1 / (ses**2 + tau[:, None] ** 2)
    total = precisions.sum(axis=1) + (MEAN_LOG_SD**-2 if scale.is_ratio else 0)
    means = precisions @ estimates / total
    log_evidence = (np.log(precisions).sum(axis=1) - np.log(total) - precisions @ estimates**2 + total * means**2) / 2
    weights = softmax(log_prior + log_evidence)
    return MetaAnalysis(
        estimates,
        ses,
        tau,
        weights,
        Mixture.of(weights, means, total**-0.5),
        Mixture.of(weights, means, np.sqrt(1 / total + tau**2)),
    )


def condense(mixture: Mixture) -> Mixture:
    """Merges neighbouring components into a few with the same mean and variance, keeping the tail apart."""
    weights, means, sds = np.array(mixture.weights), np.array(mixture.means), np.array(mixture.sds)
    rank = ndtri(np.clip(np.cumsum(weights) - weights / 2, 1e-12, 1 - 1e-12))
    block = np.digitize(rank, np.linspace(-1, 2.8, _COMPONENTS - 1))
    merged = [Mixture.of(weights[block == b], means[block == b], sds[block == b]) for b in np.unique(block)]
    shares = [weights[block == b].sum() for b in np.unique(block)]
    return Mixture.of(shares, [part.mean for part in merged], [part.sd for part in merged])
