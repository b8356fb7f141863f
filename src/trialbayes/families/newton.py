"""Newton's method with a line search, for likelihoods that give their own derivatives."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from trialbayes.core.scale import Array

Derivatives = tuple[Array, Array]  # the gradient, and minus the Hessian


@dataclass(frozen=True)
class Peak:
    at: Array
    height: float
    precision: Array  # positive definite, over the parameters that were free
    converged: bool

    @property
    def covariance(self) -> Array:
        return np.linalg.inv(self.precision)

    @property
    def log_area(self) -> float:
        """Laplace's approximation to the integral, less a constant that depends only on the dimension."""
        return self.height - np.linalg.slogdet(self.precision)[1] / 2


def positive_definite(matrix: Array) -> Array:
    try:
        np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        values, vectors = np.linalg.eigh(matrix)
        return (vectors * np.maximum(np.abs(values), 1e-9 + 1e-14 * np.abs(values).max())) @ vectors.T
    return matrix


def climb(
    value: Callable[[Array], float],
    derivatives: Callable[[Array], Derivatives],
    start: Array,
    free: Array | None = None,
    tolerance: float = 1e-11,
) -> Peak:
    """Stops when a full step promises a gain under `tolerance`. Parameters outside the mask `free` stay put."""
    index = np.arange(len(start)) if free is None else np.flatnonzero(free)
    at = start.astype(float)
    with np.errstate(all="ignore"):
        height = value(at)
        for _ in range(200):
            gradient, precision = derivatives(at)
            gradient, precision = gradient[index], precision[np.ix_(index, index)]
            if not (np.isfinite(gradient).all() and np.isfinite(precision).all()):
                return Peak(at, height, np.eye(len(index)), False)
            precision = positive_definite(precision)
            step = np.linalg.solve(precision, gradient)
            gain = float(gradient @ step) / 2
            if gain < tolerance:
                return Peak(at, height, precision, True)
            step *= min(1, 5 / np.abs(step).max())
            for _ in range(25):
                trial = at.copy()
                trial[index] += step
                if (reached := value(trial)) > height:
                    break
                step /= 2
            else:
                # No step gains anything: rounding hides what is left, unless much was promised.
                return Peak(at, height, precision, gain < 1e-5)
            at, height = trial, reached
    return Peak(at, height, precision, False)
