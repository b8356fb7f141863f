"""Normal approximations to the posterior, with the SD of varying coefficients integrated over a grid."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import softmax

from trialbayes.core.scale import Array
from trialbayes.families.logistic import Logistic
from trialbayes.families.model import NUISANCE_SD, Model
from trialbayes.families.newton import Derivatives, Peak, climb
from trialbayes.priors.mixture import Mixture, exchangeable
from trialbayes.priors.several import posterior_moments

_SCALE_NODES = 10


@dataclass(frozen=True)
class Target:
    """A model under normal priors. `mean` and `precision` are the effects', in the model's own units.

    A single precision is that of each contrast, with the arms exchangeable.
    """

    model: Model
    mean: float | Array = 0.0
    precision: float | Array = 0.0
    scale: float = 0.3  # the SD of the varying coefficients
    nuisance_sd: float = NUISANCE_SD
    absolute: bool = False  # the prior is on the risk differences instead, as a mixture's may be

    @cached_property
    def _nuisance_precision(self) -> Array:
        precisions = self.model.nuisance_precision(self.nuisance_sd)
        precisions[self.model.varying] = self.scale**-2
        return precisions

    @cached_property
    def effect_precision(self) -> Array:
        if isinstance(self.precision, np.ndarray):
            return self.precision
        return self.precision * np.linalg.inv(exchangeable(self.model.n_effects))

    @property
    def _binary(self) -> Logistic:
        assert isinstance(self.model, Logistic)
        return self.model

    def _risks(self, parameters: Array) -> Array | None:
        return self._binary.risks(parameters[None]) if self.absolute else None

    def _away(self, parameters: Array, risks: Array | None) -> Array:
        """From the prior's mean."""
        return (parameters[: self.model.n_effects] if risks is None else risks[0, 1:] - risks[0, 0]) - self.mean

    def log_nuisance(self, draws: Array) -> Array:
        """The log prior of all coefficients but the effects, for one set of parameters or a stack."""
        model = self.model
        normal = -(draws[..., : model.design.size] ** 2 @ self._nuisance_precision) / 2
        overall = model.overall_risk.log_density(draws) if model.overall_risk else 0
        return normal + overall - len(model.varying) * np.log(self.scale)

    def value(self, parameters: Array) -> float:
        model, risks = self.model, self._risks(parameters)
        away = self._away(parameters, risks)
        log_prior = self.log_nuisance(parameters) - away @ self.effect_precision @ away / 2
        if risks is not None:
            log_prior += self._binary.log_risks_prior(parameters[None], risks)[0]
        log_prior += model.extra_prior(model.extra(parameters))[0]
        return float(model.power * model.log_likelihood(parameters) + log_prior)

    def derivatives(self, parameters: Array) -> Derivatives:
        model, size, count = self.model, self.model.design.size, self.model.n_effects
        gradient, precision = (model.power * part for part in model.derivatives(parameters))
        _, extra_gradient, extra_precision = model.extra_prior(model.extra(parameters))
        gradient = gradient + np.append(-self._nuisance_precision * parameters[:size], extra_gradient)
        precision[np.diag_indices(size)] += self._nuisance_precision
        precision[size:, size:] += extra_precision
        if model.overall_risk:
            slope, bend = model.overall_risk.derivatives(parameters)
            gradient[: count + 1] += slope
            precision[: count + 1, : count + 1] += bend
        pull = self.effect_precision @ self._away(parameters, self._risks(parameters))
        if not self.absolute:
            gradient[:count] -= pull
            precision[:count, :count] += self.effect_precision
            return gradient, precision
        # The risks' own curvature is left out, which changes the steps but not where they end.
        slopes, (slope, bend) = self._binary.risk_slopes(parameters), self._binary.risks_prior_derivatives(parameters)
        slopes = slopes[1:] - slopes[0]
        return gradient + slope - pull @ slopes, precision + bend + slopes.T @ self.effect_precision @ slopes

    def peak(self, start: Array | None = None, free: Array | None = None, tolerance: float = 1e-7) -> Peak:
        return climb(self.value, self.derivatives, self.model.start() if start is None else start, free, tolerance)

    @property
    def log_scale_prior(self) -> float:
        return -((self.scale / self.model.scale_prior) ** 2) / 2 if len(self.model.varying) else 0.0

    def log_evidence(self, peak: Peak) -> float:
        return peak.log_area + self.log_scale_prior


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

    def effect_normal(self) -> tuple[Array, Array]:
        """The effects' means and covariance."""
        count = self.targets[0].model.n_effects
        means = np.array([peak.at[:count] for peak in self.peaks])
        within = np.tensordot(self.weights, [peak.covariance[:count, :count] for peak in self.peaks], 1)
        away = means - self.weights @ means
        return self.weights @ means, within + (away.T * self.weights) @ away

    def effect_moments(self) -> tuple[Array, Array]:
        """The effects' means and SDs."""
        means, covariance = self.effect_normal()
        return means, np.sqrt(np.diag(covariance))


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
        return Target(model, nuisance_sd=nuisance_sd, absolute=prior.absolute)
    if len(prior.weights) == 1:
        return Target(model, prior.mean, prior.sd**-2, nuisance_sd=nuisance_sd, absolute=prior.absolute)
    estimates, covariance = approximate(Target(model, precision=0.01), start).effect_normal()
    means, spread = posterior_moments(prior, estimates, covariance)
    information = np.linalg.inv(covariance)
    values, axes = np.linalg.eigh(np.linalg.inv(spread) - information)
    precision = (axes * np.maximum(values, 0.1 * prior.sd**-2)) @ axes.T
    centre = means + np.linalg.solve(precision, information @ (means - estimates))
    return Target(model, centre, precision, nuisance_sd=nuisance_sd)
