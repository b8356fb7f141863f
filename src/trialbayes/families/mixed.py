"""Maximum likelihood with a random intercept, by adaptive Gauss-Hermite quadrature, as lme4's `nAGQ = 15`.

With few clusters, or many strata of them, the SD comes from the restricted likelihood.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import logsumexp, softmax

from trialbayes.core.scale import Array
from trialbayes.families.classical import ClassicalFit, embed, penalised_peak, ungrouped
from trialbayes.families.model import RowModel
from trialbayes.families.newton import Derivatives, Peak, climb

_NODES, _WEIGHTS = hermegauss(15)
_MANY_CLUSTERS = 30
_FAINT_SD = 30.0
# The SD is sought on the scale of log(SD + _SHIFT), which reaches 0.
_SHIFT, _LARGEST_SD = 0.1, 6.0


class _Quadrature:
    """Over each group's standardised intercept z. A point is the fixed coefficients, the SD, then the extras.

    The SD is then simply the coefficient of z, and may be 0.
    """

    def __init__(self, model: RowModel, point: Array, modes: Array) -> None:
        self.model, self.design = model, model.design
        self.modes, curvature = self._find_modes(point, modes)
        self.nodes = self.modes + _NODES[:, None] / np.sqrt(curvature)
        self.log_weights = (np.log(_WEIGHTS) + _NODES**2 / 2)[:, None] - (self.nodes**2 + np.log(curvature)) / 2

    def _split(self, point: Array) -> tuple[Array, float, Array]:
        count = self.design.n_fixed
        return self.design.x @ point[:count], float(point[count]), point[count + 1 :]

    def _sum(self, rows: Array) -> Array:
        return np.bincount(self.design.group, self.model.weight * rows)

    def _find_modes(self, point: Array, z: Array) -> tuple[Array, Array]:
        eta, sd, extra = self._split(point)
        for _ in range(50):
            slopes = self.model.slopes(eta + sd * z[self.design.group], extra)
            curvature = 1 - sd**2 * self._sum(slopes.eta_eta)
            step = (sd * self._sum(slopes.eta) - z) / curvature
            z = z + step / np.maximum(1, np.abs(sd * step))
            if np.abs(step).max() < 1e-7:
                break
        return z, curvature

    def _terms(self, point: Array) -> Array:
        eta, sd, extra = self._split(point)
        rows = (self.model.log_densities(eta + sd * z[self.design.group], extra) for z in self.nodes)
        return self.log_weights + np.array([self._sum(row) for row in rows])

    def value(self, point: Array) -> float:
        return float(logsumexp(self._terms(point), axis=0).sum())

    def shares(self, point: Array) -> Array:
        """The chance of each node, given each group's data."""
        return softmax(self._terms(point), axis=0)

    def derivatives(self, point: Array) -> Derivatives:
        """Louis's formula: the expected Hessian of the complete data, plus the variance of each group's score."""
        (eta, sd, extra), group = self._split(point), self.design.group
        shares, scores, hessian = self.shares(point), [], np.zeros((len(point), len(point)))
        for z, share in zip(self.nodes, shares, strict=True):
            slopes, x = self.model.slopes(eta + sd * z[group], extra), np.column_stack([self.design.x, z[group]])
            weight = self.model.weight * share[group]
            cross = x.T @ (slopes.eta_extra * weight[:, None])
            hessian += np.block(
                [[x.T @ (x * (weight * slopes.eta_eta)[:, None]), cross], [cross.T, slopes.extra_extra(weight)]]
            )
            rows = np.hstack([x * slopes.eta[:, None], slopes.extra]) * self.model.weight[:, None]
            scores.append(self.design.group_sums(rows))
        mean = np.einsum("qg,qgp->gp", shares, scores)
        spread = ((np.array(scores) - mean) * np.sqrt(shares)[..., None]).reshape(-1, len(point))
        return mean.sum(axis=0), -(hessian + spread.T @ spread) + 1e-9 * np.eye(len(point))


def _climb_adapting(
    model: RowModel, point: Array, modes: Array, ridge: Array, free: Array | None = None
) -> tuple[Peak, Array]:
    """The nodes follow the estimates at every step, and stay put within its line search."""
    quadrature = _Quadrature(model, point, modes)
    offset = 0.0

    def derivatives(at: Array) -> Derivatives:
        nonlocal quadrature, offset
        before = quadrature.value(at) + offset
        quadrature = _Quadrature(model, at, quadrature.modes)
        offset = before - quadrature.value(at)
        gradient, precision = quadrature.derivatives(at)
        return gradient - ridge * at, precision + np.diag(ridge)

    peak = climb(lambda at: quadrature.value(at) + offset - ridge @ at**2 / 2, derivatives, point, free, 1e-9)
    return replace(peak, height=peak.height - offset), quadrature.modes


def _restricted_peak(model: RowModel, point: Array) -> tuple[Peak, Array]:
    """At the SD that is likeliest with the coefficients integrated out. Its precision is that of all but the SD."""
    from scipy.optimize import minimize_scalar

    count, modes = model.design.n_fixed, np.zeros(model.design.n_groups)
    free, ridge = np.arange(len(point)) != count, np.zeros(len(point))
    # Keeps the integral finite where a stratum has no events.
    ridge[model.n_effects + model.has_intercept : count] = _FAINT_SD**-2
    integrated = slice(None if model.extra_can_separate else count)
    peak = Peak(point, 0.0, np.eye(1), False)

    def loss(log_shifted: float) -> float:
        nonlocal peak, modes
        start = peak.at.copy() if peak.converged else point.copy()
        start[count] = np.exp(log_shifted) - _SHIFT
        # A dispersion that has run to its limit would never come back.
        if not model.extra_can_separate:
            start[count + 1 :] = np.maximum(start[count + 1 :], -2)
        peak, modes = _climb_adapting(model, start, modes, ridge, free)
        return np.linalg.slogdet(peak.precision[integrated, integrated])[1] / 2 - peak.height

    bounds = np.log([_SHIFT, _SHIFT + _LARGEST_SD])
    loss(minimize_scalar(loss, bounds=bounds, method="bounded", options={"xatol": 1e-3}).x)
    return peak, modes


def expected_given_data(model: RowModel, fit: ClassicalFit, function: Callable[[Array], Array]) -> Array:
    """A function of each row's linear predictor, averaged over what its group's intercept may be."""
    design, parameters = model.design, fit.parameters
    if not fit.scale:
        return function(design.predict(parameters))
    fixed = parameters[: design.n_fixed]
    point = np.concatenate([fixed, [fit.scale], model.extra(parameters)])
    quadrature = _Quadrature(model, point, np.zeros(design.n_groups))
    values = function(design.x @ fixed + fit.scale * quadrature.nodes[:, design.group])
    return (quadrature.shares(point)[:, design.group] * values).sum(axis=0)


def _needs_restriction(model: RowModel) -> bool:
    """Maximum likelihood shrinks the variance between clusters by the share of them that the coefficients use up."""
    clusters = model.design.n_groups
    return model.data.grouping == "cluster" and clusters < max(_MANY_CLUSTERS, 8 * model.design.n_cluster_level())


def mixed_fit(model: RowModel, start: Array) -> ClassicalFit:
    count, groups = model.design.n_fixed, np.arange(model.design.n_fixed, model.design.size)
    rough = penalised_peak(model, start, 0.5).at
    extra = model.extra(rough if model.extra_can_separate else model.start())
    first = np.concatenate([rough[:count], [max(rough[groups].std(), 0.1)], extra])
    if _needs_restriction(model):
        (peak, modes), how = _restricted_peak(model, first), "adaptive quadrature, restricted likelihood"
        covariance = peak.covariance
    else:
        peak, modes = _climb_adapting(model, first, np.zeros(len(groups)), np.zeros(len(first)))
        covariance, how = np.delete(np.delete(peak.covariance, count, 0), count, 1), "adaptive quadrature"
    sd, fixed = float(peak.at[count]), ungrouped(model)
    parameters = np.concatenate([peak.at[:count], sd * modes, peak.at[count + 1 :]])
    # For standardising over the observed groups: their intercepts move with the fixed coefficients, and by themselves.
    information = model.derivatives(parameters)[1]
    variances = sd**2 / (1 + sd**2 * np.diag(information)[groups])
    follows = np.eye(model.size)[:, fixed]
    follows[groups] = -variances[:, None] * information[np.ix_(groups, fixed)]
    whole = follows @ covariance @ follows.T + embed(np.diag(variances), groups, model.size)
    method = f"{model.name} with a random intercept for each {model.data.grouping} ({how})"
    return ClassicalFit(parameters, whole, method, peak.converged, scale=abs(sd))
