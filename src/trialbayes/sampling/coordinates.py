"""Coordinates in which a posterior is close to standard normal, so that a sampler has little to learn."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from trialbayes.core.scale import Array
from trialbayes.families.approximate import Approximation


@dataclass(frozen=True)
class Coordinates:
    """Along each axis of `basis` the precision is `fixed_precision + varying_precision / scale^2`.

    One basis makes the likelihood's precision and the varying coefficients' prior diagonal together, so the
    approximation holds at every scale. The fields are named as in the Stan program.
    """

    basis: Array
    centre: Array
    fixed_precision: Array
    varying_precision: Array
    scale_centre: float
    scale_spread: float

    @classmethod
    def of(cls, fitted: Approximation) -> "Coordinates":
        target, peak = fitted.typical
        root = np.linalg.cholesky(peak.precision)
        whiten = np.linalg.inv(root).T
        varying = whiten[target.model.varying]
        values, axes = np.linalg.eigh(varying.T @ varying) if len(varying) else (np.zeros(len(root)), np.eye(len(root)))
        values[: len(root) - len(varying)] = 0
        scale = float(fitted.weights @ fitted.scales)
        spread = np.sqrt(fitted.weights @ (fitted.scales - scale) ** 2)
        # A scale that may well be 0 has a posterior that runs on into its mirror image.
        centre, spread = (scale, spread) if scale > 2 * spread else (0.0, np.hypot(scale, spread))
        fixed = np.maximum(1 - values / target.scale**2, 0)
        return cls(whiten @ axes, axes.T @ root.T @ peak.at, fixed, values, centre, max(float(spread), 1e-3))

    def stan_data(self) -> dict[str, Any]:
        return vars(self)

    def parameters(self, z: Array) -> tuple[Array, Array | None]:
        """The model's parameters and the scale, if it has one, at Stan's draws."""
        size = len(self.centre)
        if z.shape[-1] == size:
            return (self.centre + z) @ self.basis.T, None
        scale = np.hypot(self.scale_centre + self.scale_spread * z[..., size], 1e-6)
        precision = self.fixed_precision + self.varying_precision / scale[..., None] ** 2
        return (self.centre / precision + z[..., :size] / np.sqrt(precision)) @ self.basis.T, scale
