"""Classical group-sequential boundaries, by recursive numerical integration (Armitage, McPherson and Rowe, 1969)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import ndtr, ndtri

from trialbayes.core.scale import Array
from trialbayes.sequential.blueprint import Blueprint

_FURTHEST = 8.0  # a deviate beyond which there is no probability to speak of
_PANEL = np.polynomial.legendre.leggauss(6)


@dataclass(frozen=True)
class _Walk:
    """Where the score of a trial without effect may be, given that it has crossed no boundary."""

    time: float = 0.0
    points: Array = field(default_factory=lambda: np.zeros(1))
    masses: Array = field(default_factory=lambda: np.ones(1))

    def crossing(self, time: float, bound: float) -> float:
        """The chance of first crossing the upper boundary at the next look."""
        return float(self.masses @ ndtr((self.points - bound * np.sqrt(time)) / np.sqrt(time - self.time)))

    def past(self, time: float, bound: float, finest: float) -> "_Walk":
        edge, step = min(bound, _FURTHEST) * np.sqrt(time), np.sqrt(time - self.time)
        panels = min(300, int(np.ceil(edge / np.sqrt(finest))))
        half = edge / panels
        points = (np.linspace(half - edge, edge - half, panels)[:, None] + half * _PANEL[0]).ravel()
        density = np.exp(-0.5 * ((points[:, None] - self.points) / step) ** 2) @ self.masses
        masses = density * np.tile(_PANEL[1], panels)
        # Scaled to what must be left, which also holds where two looks almost coincide.
        left = self.masses.sum() - 2 * self.crossing(time, bound)
        return _Walk(time, points, masses * left / masses.sum())


def _steps(fractions: Array) -> Array:
    """For each look, the shorter of the steps to it and from it."""
    steps = np.diff(fractions, prepend=0)
    return np.minimum(steps, np.append(steps[1:], 1))


def one_sided_error(fractions: Array, bounds: Array) -> float:
    """Of boundaries at plus and minus these deviates, at these fractions of the information."""
    walk, error = _Walk(), 0.0
    for time, bound, finest in zip(fractions, bounds, _steps(fractions), strict=True):
        error += walk.crossing(time, bound)
        walk = walk.past(time, bound, finest)
    return error


def _solve(error: Callable[[float], float], wanted: float) -> float:
    """The deviate at which a falling error is the wanted one."""
    low, high = 0.5, _FURTHEST
    for _ in range(24):
        middle = (low + high) / 2
        low, high = (middle, high) if error(middle) > wanted else (low, middle)
    return (low + high) / 2


def boundary(method: str, looks: Sequence[int], error: float) -> Array:
    """The critical normal deviate at each look, for this one-sided type I error."""
    fractions = np.array(looks) / looks[-1]
    if method in ("pocock", "obrien_fleming"):
        shape = np.ones(len(looks)) if method == "pocock" else fractions**-0.5
        return shape * _solve(lambda constant: one_sided_error(fractions, constant * shape), error)
    if method == "pocock_spending":
        spent = error * np.log1p((np.e - 1) * fractions)
    else:
        spent = 2 * ndtr(ndtri(error / 2) / np.sqrt(fractions))
    walk, bounds = _Walk(), []
    for time, allowed, finest in zip(fractions, np.diff(spent, prepend=0), _steps(fractions), strict=True):
        bounds.append(_solve(lambda bound: walk.crossing(time, bound), allowed))  # noqa: B023
        walk = walk.past(time, bounds[-1], finest)
    return np.array(bounds)


def comparator(blueprint: Blueprint, method: str) -> Blueprint:
    """A frequentist design of the same size. Several treatments share the error by Bonferroni's rule."""
    design, rules = blueprint.design, blueprint.rules
    error = design.type_1_error / (len(design.arms) - 1)
    if method == "fixed":
        design, levels = design.model_copy(update={"looks": design.looks[-1:]}), [1 - error]
    else:
        levels = ndtr(boundary(method, design.looks, error)).tolist()
    thresholds = {rule: levels for rule in (rules.success_rule, "harm") if rule in rules.thresholds}
    return replace(blueprint, design=design, rules=replace(rules, thresholds=thresholds), is_frequentist=True)
