"""Normal approximations to the posterior, with the SD of varying coefficients integrated over a grid."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import softmax

from trialbayes.core.scale import Array
from trialbayes.families.model import NUISANCE_SD, Model
from trialbayes.families.newton import Derivatives, Peak, climb
from trialbayes.priors.mixture import Mixture

_SCALE_NODES = 10


@dataclass(frozen=True)
class Target:
    """A model under normal priors: `mean` and `precision` are the effects', in the model's own units."""

    model: Model
    mean: float | Array = 0.0
    precision: float | Array = 0.0
    scale: float = 0.3  # the SD of the varying coefficients
    nuisance_sd: float = NUISANCE_SD

    @cached_property
    def _normal(self) -> tuple[Array, Array]:
        model = self.model
        means, precisions = np.zeros(model.design.size), model.nuisance_precision(self.nuisance_sd)
        means[: model.n_effects], precisions[: model.n_effects] = self.mean, self.precision
        precisions[model.varying] = self.scale**-2
        return means, precisions

    def value(self, parameters: Array) -> float:
        model, (means, precisions) = self.model, self._normal
        log_prior = -(precisions @ (parameters[: len(means)] - means) ** 2) / 2 - len(model.varying) * np.log(
            self.scale
        )
        return model.log_likelihood(parameters) + log_prior + model.extra_prior(model.extra(parameters))[0]

    def derivatives(self, parameters: Array) -> Derivatives:
        means, precisions = self._normal
        gradient, precision = self.model.derivatives(parameters)
        _, extra_gradient, extra_precision = self.model.extra_prior(self.model.extra(parameters))
        precision[np.diag_indices(len(means))] += precisions
        precision[len(means) :, len(means) :] += extra_precision
        return gradient + np.append(precisions * (means - parameters[: len(means)]), extra_gradient), precision

    def peak(self, start: Array | None = None, free: Array | None = None, tolerance: float = 1e-7) -> Peak:
        return climb(self.value, self.derivatives, self.model.start() if start is None else start, free, tolerance)

    def log_evidence(self, peak: Peak) -> float:
        """With the prior on the scale, where there is one."""
        return peak.log_area - len(self.model.varying[:1]) * (self.scale / self.model.scale_prior) ** 2 / 2


@dataclass(frozen=True)
class Approximation:
    """One normal distribution for each scale of an even grid, or a single one where nothing varies."""

    targets: list[Target]
    peaks: list[Peak]

    @cached_property
    def weights(self) -> Array:
        return softmax([target.log_evidence(peak) for target, peak in zip(self.targets, self.peaks, strict=True)])

    @property
    def scales(self) -> Array:
        return np.array([target.scale for target in self.targets])

    @property
    def typical(self) -> tuple[Target, Peak]:
        median = int(np.searchsorted(np.cumsum(self.weights), 0.5))
        return self.targets[median], self.peaks[median]

    def effect_moments(self) -> tuple[Array, Array]:
        """The effects' means and SDs."""
        count = self.targets[0].model.n_effects
        means = np.array([peak.at[:count] for peak in self.peaks])
        variances = np.array([np.diag(peak.covariance)[:count] for peak in self.peaks])
        mean = self.weights @ means
        return mean, np.sqrt(self.weights @ (variances + (means - mean) ** 2))


def _along(target: Target, scales: Array, start: Array | None) -> Approximation:
    targets, peaks = [replace(target, scale=scale) for scale in scales], list[Peak]()
    for each in targets:
        peaks.append(each.peak(peaks[-1].at if peaks else start, tolerance=1e-5))
    return Approximation(targets, peaks)


def approximate(target: Target, start: Array | None = None) -> Approximation:
    if not len(target.model.varying):
        return Approximation([target], [target.peak(start)])
    coarse = _along(target, np.geomspace(0.004, 6, 16), start)
    log_density = np.log(coarse.weights + 1e-300)
    inside = np.flatnonzero(log_density > log_density.max() - 7)
    low = coarse.scales[inside[0] - 1] if inside[0] else 0.0
    high = coarse.scales[min(int(inside[-1]) + 1, len(log_density) - 1)]
    midpoints = low + (high - low) * (np.arange(_SCALE_NODES) + 0.5) / _SCALE_NODES
    return _along(target, midpoints, coarse.peaks[inside[0]].at)


def under_prior(model: Model, prior: Mixture, start: Array | None = None, nuisance_sd: float = NUISANCE_SD) -> Target:
    """A mixture is stood in for by the normal prior that gives about the same posterior mean and SD."""
    prior = prior.scaled(1 / model.unit)
    if prior.is_flat:
        return Target(model, nuisance_sd=nuisance_sd)
    if len(prior.weights) == 1:
        return Target(model, prior.mean, prior.sd**-2, nuisance_sd=nuisance_sd)
    estimates, ses = approximate(Target(model, precision=0.01), start).effect_moments()
    means, sds = np.array([(p.mean, p.sd) for p in map(prior.update, estimates, ses)]).T
    precision = np.maximum(sds**-2 - ses**-2, 0.1 * prior.sd**-2)
    return Target(model, means + (means - estimates) / ses**2 / precision, precision, nuisance_sd=nuisance_sd)


def approximate_draws(
    model: Model, prior: Mixture, rng: np.random.Generator, size: int, nuisance_sd: float = NUISANCE_SD
) -> Array:
    """Draws of all parameters without Stan, by importance resampling. For imputation and pictures, not for results."""
    fitted = approximate(under_prior(model, prior, nuisance_sd=nuisance_sd))
    own_prior, proposals, log_ratios = prior.scaled(1 / model.unit), [], []
    counts = rng.multinomial(max(size, 1000), fitted.weights)
    for target, peak, count in zip(fitted.targets, fitted.peaks, counts, strict=True):
        z = rng.standard_normal((count, model.size))
        draws = peak.at + z @ np.linalg.inv(np.linalg.cholesky(peak.precision))
        without_effects = replace(target, precision=0.0)
        with np.errstate(all="ignore"):
            log_density = np.array([without_effects.value(draw) for draw in draws]) - peak.height
        proposals.append(draws)
        log_ratios.append(log_density + own_prior.log_density(draws[:, : model.n_effects]).sum(1) + (z**2).sum(1) / 2)
    weights = softmax(np.nan_to_num(np.concatenate(log_ratios), nan=-np.inf))
    # Truncated, so that a few draws cannot take over (Ionides, J Comput Graph Stat 2008;17:295).
    weights = np.minimum(weights, len(weights) ** -0.5)
    return rng.choice(np.vstack(proposals), size, p=weights / weights.sum())
