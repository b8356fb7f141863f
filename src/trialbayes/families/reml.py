"""Restricted maximum likelihood for the normal model, with Satterthwaite's degrees of freedom as in R's lmerTest."""

from functools import cached_property

import numpy as np

from trialbayes.core.scale import Array
from trialbayes.families.covariances import Covariances
from trialbayes.families.newton import Derivatives, climb
from trialbayes.families.normal import Normal, Patterns

# Too faint to move an estimate, yet it stops the logarithm of an SD that is estimated at 0.
_RIDGE = 1e-8
_FURTHEST = 12.0  # that the search moves a parameter
_STEP = 1e-5


def _unseen_directions(patterns: Patterns) -> Array:
    """Projects on the coefficients that no data inform, such as those of a category with nobody left at a visit."""
    count, visits = patterns.n_fixed, patterns.n_visits
    projection = np.zeros((count, visits, count, visits))
    for visit, gram in enumerate(np.tensordot(patterns.observed.T, patterns.products[:, :count, :count], 1)):
        values, vectors = np.linalg.eigh(gram)
        unseen = vectors[:, values < 1e-12 * values.max()]
        projection[:, visit, :, visit] = unseen @ unseen.T
    return projection.reshape(count * visits, -1)


class _LeastSquares:
    """The generalised least-squares fit at given covariances."""

    def __init__(self, normal: Normal, unseen: Array) -> None:
        self.normal, patterns = normal, normal.patterns
        self.shape = (patterns.n_fixed, patterns.n_visits)
        factor = np.linalg.cholesky(normal.coefficient_precision() + unseen)
        whiten = np.linalg.inv(factor)
        self.root = whiten - whiten @ unseen  # of the coefficients' covariance
        slope = normal.residuals(patterns.to_residuals(np.zeros(self.shape))).by_coefficients()
        self.coefficients = (self.root.T @ (self.root @ slope.ravel())).reshape(self.shape)
        self.residuals = normal.residuals(patterns.to_residuals(self.coefficients))
        self.value = self.residuals.log_likelihood - np.log(np.diag(factor)).sum()

    def variance_gradient(self, responses: Array, push: Array | float = 0.0) -> Array:
        """Of the variances of estimates, given each one's covariance with the coefficients."""
        to_residuals = self.normal.patterns.to_residuals(responses.reshape(-1, *self.shape), outcomes=0)
        return 2 * self.normal.residuals(to_residuals, push=push).squares_gradient().sum(axis=0)

    def gradient(self) -> Array:
        likelihood = self.normal.determinant_gradient() + self.residuals.squares_gradient()
        return likelihood + self.variance_gradient(self.root) / 2


class Reml:
    """Its estimates run: the coefficients by column and visit, then the groups' effects at the last visit."""

    def __init__(self, patterns: Patterns, covariances: Covariances, log_sds: Array) -> None:
        from scipy.optimize import minimize

        self.patterns, self.covariances, self.unseen = patterns, covariances, _unseen_directions(patterns)
        start = covariances.point(log_sds)
        bounds = np.column_stack([start - _FURTHEST, start + _FURTHEST])
        options = {"ftol": 1e-14, "gtol": 1e-8, "maxcor": 30}
        rough = minimize(self._loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
        self.peak = climb(self._value, self._derivatives, rough, tolerance=1e-7)
        self.point, self.fit = self.peak.at, self._at(self.peak.at)

    def _at(self, point: Array) -> _LeastSquares:
        return _LeastSquares(Normal(self.patterns, self.covariances, point), self.unseen)

    def _value_and_gradient(self, point: Array) -> tuple[float, Array]:
        try:
            fit = self._at(point)
        except np.linalg.LinAlgError:
            return -1e30, np.full(len(point), np.nan)
        return fit.value - _RIDGE * point @ point / 2, fit.gradient() - _RIDGE * point

    def _value(self, point: Array) -> float:
        return self._value_and_gradient(point)[0]

    def _loss(self, point: Array) -> tuple[float, Array]:
        """For each participant, so that the search's first step is a short one."""
        value, gradient = self._value_and_gradient(point)
        return -value / self.patterns.size.sum(), -np.nan_to_num(gradient) / self.patterns.size.sum()

    def _derivatives(self, point: Array) -> Derivatives:
        gradient = self._value_and_gradient(point)[1]
        changes = np.array([gradient - self._value_and_gradient(point + h)[1] for h in _STEP * np.eye(len(point))])
        return gradient, (changes + changes.T) / (2 * _STEP)

    @property
    def estimates(self) -> Array:
        return np.append(self.fit.coefficients, self.fit.residuals.effects[:, -1])

    @cached_property
    def _roots(self) -> Array:
        """How each estimate's error follows the independent errors of the coefficients."""
        normal = self.fit.normal
        follows = -np.einsum("gv,gvc->gc", normal.doubt[:, -1], normal.links)
        return np.vstack([self.fit.root.T, follows @ self.fit.root.T])

    @property
    def _own_variances(self) -> Array:
        return np.append(np.zeros(len(self.unseen)), self.fit.normal.doubt[:, -1, -1])

    @property
    def covariance(self) -> Array:
        return self._roots @ self._roots.T + np.diag(self._own_variances)

    def df_of(self, combination: Array) -> float:
        errors = combination @ self._roots
        variance = errors @ errors + combination**2 @ self._own_variances
        push = np.outer(combination[len(self.unseen) :], np.eye(self.patterns.n_visits)[-1])
        slope = self.fit.variance_gradient(errors @ self.fit.root, push)
        spread = slope @ np.linalg.solve(self.peak.precision, slope)
        return float(2 * variance**2 / spread) if spread > 0 else np.inf
