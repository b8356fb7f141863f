"""Frequentist fits: maximum likelihood, Firth's penalty under separation, and restricted likelihood."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import stdtr, stdtrit

from trialbayes.core.scale import Array
from trialbayes.families.model import Model
from trialbayes.families.newton import Derivatives, Peak, climb, positive_definite

# So faint that it moves no finite estimate, yet it stops one that would run to infinity, with a huge SE.
_RIDGE = 1e-9
_INFINITE_SE = 100.0


@dataclass(frozen=True)
class Pivot:
    """All that a frequentist says of one effect on its link scale: a test of any value, and the interval it gives."""

    # Has a t distribution at the true effect, and is positive where the data show a larger one.
    statistic: Callable[[float], float]
    limits_at: Callable[[float], tuple[float, float]]  # where the statistic reaches a critical value
    df: float = np.inf

    def limits(self, level: float) -> tuple[float, float]:
        return self.limits_at(float(stdtrit(self.df, (1 + level) / 2)))

    def p_beyond(self, value: float, side: int) -> float:
        """The one-sided P value for an effect on this side of the value."""
        return float(stdtr(self.df, -side * self.statistic(value)))

    @property
    def p_value(self) -> float:
        return float(2 * stdtr(self.df, -abs(self.statistic(0.0))))

    def or_wider(self, other: "Pivot") -> "Pivot":
        """Rejects only what both reject."""

        def limits_at(critical: float) -> tuple[float, float]:
            lowers, uppers = zip(self.limits_at(critical), other.limits_at(critical), strict=True)
            return min(lowers), max(uppers)

        return Pivot(lambda x: min(self.statistic(x), other.statistic(x), key=abs), limits_at, self.df)


@dataclass(frozen=True)
class ClassicalFit:
    parameters: Array
    covariance: Array
    method: str
    converged: bool = True
    df: float = np.inf
    scale: float | None = None  # the SD between groups
    # For a contrast of the effects, where Wald's statistic would mislead.
    profile: Callable[[Array], Pivot] | None = None
    # Satterthwaite's degrees of freedom for a combination of all parameters, in place of `df`.
    df_of: Callable[[Array], float] | None = None
    # The fit to standardise for absolute effects, where this one cannot give them.
    marginal: "ClassicalFit | None" = None

    def df_along(self, weights: Array) -> float:
        return self.df_of(weights) if self.df_of else self.df


def wald(estimate: float, se: float, df: float = np.inf) -> Pivot:
    return Pivot(
        lambda value: (estimate - value) / se if se else np.nan,
        lambda critical: (estimate - critical * se, estimate + critical * se),
        df,
    )


def penalised_peak(model: Model, start: Array, scale: float | None = None, free: Array | None = None) -> Peak:
    """The maximum likelihood, given the SD between groups. With no such SD the groups are left out."""
    groups = slice(model.design.n_fixed, model.design.size)
    ridge = np.full(model.size, _RIDGE)
    ridge[groups] = (scale or 1) ** -2.0
    if scale is None:
        free = np.ones(model.size, dtype=bool) if free is None else free.copy()
        free[groups] = False

    def derivatives(at: Array) -> Derivatives:
        gradient, precision = model.derivatives(at)
        return gradient - ridge * at, precision + np.diag(ridge)

    return climb(lambda at: model.log_likelihood(at) - ridge @ at**2 / 2, derivatives, start, free)


def ungrouped(model: Model) -> Array:
    return np.r_[: model.design.n_fixed, model.design.size : model.size]


def embed(covariance: Array, index: Array, size: int) -> Array:
    whole = np.zeros((size, size))
    whole[np.ix_(index, index)] = covariance
    return whole


def maximum_likelihood(model: Model) -> ClassicalFit:
    peak = penalised_peak(model, model.start())
    return ClassicalFit(peak.at, embed(peak.covariance, ungrouped(model), model.size), model.name, peak.converged)


def with_sandwich(model: Model, fit: ClassicalFit) -> ClassicalFit:
    """Each contrast gets the larger of the model's variance and the sandwich estimate, where there is one."""
    if not model.sandwich or model.power == 1:
        return fit
    follows = fit.covariance[:, : model.n_effects] @ np.linalg.inv(model.sandwich.modelled)
    covariance = fit.covariance + follows @ model.sandwich.excess @ follows.T
    return replace(fit, covariance=covariance, method=f"{fit.method} with a sandwich variance")


@dataclass(frozen=True)
class Separation:
    effects: bool  # an effect's estimate is infinite
    anywhere: bool  # some coefficient's is

    @classmethod
    def of(cls, model: Model, fit: ClassicalFit) -> "Separation":
        if (known := model.infinite_effects()) is not None:
            return cls(known, known)
        infinite = model.can_separate & ~(np.diag(fit.covariance)[: model.design.n_fixed] < _INFINITE_SE**2)
        return cls(bool(infinite[: model.n_effects].any()), bool(infinite.any()))


def _firth_peak(model: Model, origin: Array, directions: Array, start: Array) -> Peak:
    """Maximises the penalised likelihood over `origin + directions @ position`."""
    index = ungrouped(model) if model.extra_can_separate else np.arange(model.design.n_fixed)

    def penalty(position: Array) -> float:
        information = model.derivatives(origin + directions @ position)[1][np.ix_(index, index)]
        return np.linalg.slogdet(information + _RIDGE * np.eye(len(index)))[1] / 2

    def derivatives(position: Array) -> Derivatives:
        gradient, precision = model.derivatives(origin + directions @ position)
        slope = [(penalty(position + h) - penalty(position - h)) / 2e-5 for h in 1e-5 * np.eye(len(position))]
        return directions.T @ gradient + slope, directions.T @ precision @ directions + _RIDGE * np.eye(len(position))

    return climb(lambda p: model.log_likelihood(origin + directions @ p) + penalty(p), derivatives, start, None, 1e-9)


def _firth_profile(model: Model, at: Array, height: float, contrast: Array) -> Pivot:
    from scipy.linalg import null_space
    from scipy.optimize import brentq

    axes = np.eye(model.size)[:, ungrouped(model)]
    contrast = np.append(contrast, np.zeros(model.size - len(contrast)))
    others, estimate = axes @ null_space((contrast @ axes)[None]), contrast @ at

    def statistic(value: float) -> float:
        """The signed root of the deviance."""
        origin = at + contrast * (value - estimate) / (contrast @ contrast)
        peak = _firth_peak(model, origin, others, np.zeros(others.shape[1]))
        return np.sign(estimate - value) * np.sqrt(2 * max(height - peak.height, 0))

    def limit(side: int, critical: float) -> float:
        near, far = estimate, estimate + side
        while abs(statistic(far)) < critical:
            if abs(far - estimate) > 20:
                return side * np.inf
            near, far = far, far + (far - estimate)
        return brentq(lambda value: abs(statistic(value)) - critical, near, far, xtol=1e-7)

    return Pivot(statistic, lambda critical: (limit(-1, critical), limit(1, critical)))


def firth(model: Model) -> ClassicalFit:
    """Jeffreys's prior as a penalty, with profile intervals (Heinze and Schemper, Stat Med 2002;21:2409)."""
    index = ungrouped(model)
    axes = np.eye(model.size)[:, index]
    peak = _firth_peak(model, np.zeros(model.size), axes, model.start()[index])
    at, method = axes @ peak.at, f"{model.name} with Firth's penalty, because the data are separated"
    profile = partial(_firth_profile, model, at, peak.height)
    finite = peak.converged and bool((np.diag(peak.covariance)[: model.n_effects] < _INFINITE_SE**2).all())
    return ClassicalFit(at, embed(peak.covariance, index, model.size), method, finite, profile=profile)


def restricted_fit(model: Model, method: str) -> ClassicalFit:
    """Estimates the SD between groups with all other parameters integrated out, by Laplace's method."""
    from scipy.optimize import minimize

    latest = penalised_peak(model, model.start(), 0.3)

    def sd(point: Array) -> float:
        # Only its square matters, so the search passes smoothly through its boundary at 0.
        return float(np.hypot(point[0], 1e-5))

    def loss(point: Array) -> float:
        nonlocal latest
        peak = penalised_peak(model, latest.at, sd(point))
        latest = peak if peak.converged else latest
        return model.design.n_groups * np.log(sd(point)) - peak.log_area if peak.converged else 1e100

    options = {"gtol": 1e-4, "finite_diff_rel_step": 1e-4}
    found: Any = minimize(loss, [0.3], method="BFGS", jac="3-point", options=options)
    # The gain that one more step would promise.
    converged = loss(found.x) < 1e100 and found.jac @ positive_definite(found.hess_inv) @ found.jac < 1e-3
    return ClassicalFit(latest.at, latest.covariance, method, converged, scale=sd(found.x))


def with_cluster_df(model: Model, fit: ClassicalFit) -> ClassicalFit:
    if model.data.grouping != "cluster":
        return fit
    return replace(fit, df=model.design.n_groups - model.design.n_cluster_level())
