"""Frequentist estimates of one quantity in every arm, from which each measure then gets its own interval."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from trialbayes.core.scale import Array
from trialbayes.families.classical import ClassicalFit
from trialbayes.families.model import Model, Quantity

# The most that a quantity can be. One that is not listed may be any number.
_MOST = {"risk": 1.0, "probability": 1.0, "rate": np.inf}


@dataclass(frozen=True)
class ByArm:
    estimates: Array
    covariance: Array
    method: str = ""
    # The degrees of freedom of a combination of the arms' estimates.
    df: Callable[[Array], float] = lambda _: np.inf
    # The quantity lies between 0 and `most`, and varies as a share of that, or as a rate where it is infinite.
    # With None it is normal.
    most: float | None = None
    sizes: Array = field(default_factory=lambda: np.zeros(0))  # participants or exposure, for an arm with no variance
    # Set where every estimate rests on so many events that Wald's intervals will do.
    plentiful: bool = False
    chance: Array | None = None  # the covariance of the estimates' Monte Carlo error

    @property
    def unit(self) -> float:
        return self.most if self.most and np.isfinite(self.most) else 1.0

    @property
    def shares(self) -> Array:
        """The estimates as risks, or as rates."""
        return (self.estimates / self.unit).clip(0, np.inf if self.most == np.inf else 1)

    @property
    def _spreads(self) -> Array:
        return self.shares if self.most == np.inf else self.shares * (1 - self.shares)

    @property
    def effective_sizes(self) -> Array:
        """The participants, or exposure, that would give each arm's variance if all were independent and alike."""
        spread, variances = self._spreads, np.diag(self.covariance) / self.unit**2
        known = (spread > 1e-12) & (variances > 0)
        return np.where(known, spread / np.where(known, variances, 1), self.sizes)

    def moved_to(self, estimates: Array, sizes: Array) -> "ByArm":
        """With these effective sizes, and its own correlations."""
        moved = replace(self, estimates=estimates, sizes=sizes)
        sds, before = self.unit * np.sqrt(moved._spreads / sizes), np.sqrt(np.diag(self.covariance))
        stretch = np.divide(sds, before, out=np.zeros(len(sds)), where=before > 0)
        covariance = self.covariance * np.outer(stretch, stretch)
        np.fill_diagonal(covariance, sds**2)
        return replace(moved, covariance=covariance)

    def sizes_for(self, slopes: Array) -> Array:
        """The effective sizes that also give this combination of the arms its variance, since they may covary."""
        apart = slopes**2 @ np.diag(self.covariance)
        together = slopes @ self.covariance @ slopes
        return self.effective_sizes * (apart / together if together > 0 else 1)


def linearised(function: Callable[[Array], Array], at: Array, step: float) -> tuple[Array, Array]:
    """The values of a function that takes a stack of points, and their gradients as rows."""
    steps = step * np.eye(len(at))
    with np.errstate(all="ignore"):
        values = function(at + np.vstack([np.zeros(len(at)), steps, -steps]))
        return values[0], (values[1 : len(at) + 1] - values[len(at) + 1 :]).T / (2 * step)


def of_parameters(fit: ClassicalFit, values: Array, gradients: Array) -> ByArm:
    """By the delta method."""
    covariance = gradients @ fit.covariance @ gradients.T
    return ByArm(values, covariance, fit.method, lambda weights: fit.df_along(weights @ gradients))


def model_effects(model: Model, fit: ClassicalFit) -> ByArm:
    """On the link scale, with 0 for the control."""
    gradients = model.unit * np.eye(model.n_effects + 1, model.size, -1)
    return of_parameters(fit, gradients @ fit.parameters, gradients)


def visit_effects(model: Model, fit: ClassicalFit) -> dict[str, ByArm]:
    def at(visit: str) -> ByArm:
        values, gradients = linearised(lambda points: model.visit_effects(points)[visit], fit.parameters, 1e-3)
        return of_parameters(fit, np.insert(values, 0, 0), np.insert(gradients, 0, 0, axis=0))

    return {visit: at(visit) for visit in model.visit_effects(fit.parameters[None])}


def standardised(model: Model, fit: ClassicalFit) -> dict[Quantity, ByArm]:
    at = partial(model.absolute_at, scale=fit.scale)
    values, gradients = linearised(lambda points: np.hstack([*at(points).values()]), fit.parameters, 1e-5)
    blocks = np.arange(len(values)).reshape(-1, len(model.data.arms))
    return {
        quantity: replace(
            of_parameters(fit, values[arms], gradients[arms]),
            method=f"standardised from {fit.method}",
            most=_MOST.get(quantity[0]),
            sizes=model.exposures,
        )
        for quantity, arms in zip(at(fit.parameters[None]), blocks, strict=True)
    }
