"""The trial's own likelihood for each treatment effect, with everything else integrated out.

At each of some 30 values of one effect, the other parameters are integrated by Laplace's method (Tierney and Kadane,
JASA 1986;81:82), and the SD between groups over a grid. That follows the likelihood far into its tails, where a
conflicting prior pulls and where a Bayes factor is decided. The other arms' effects are kept as a quadratic, because
the prior ties them to this one.
"""

from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from trialbayes.core.scale import Array
from trialbayes.evidence.marginals import OnGrid
from trialbayes.families.approximate import Approximation, Target
from trialbayes.families.context import Survey
from trialbayes.families.model import Model
from trialbayes.families.newton import Peak
from trialbayes.priors.mixture import Mixture, exchangeable

# The quadratics are taken where priors on the other arms of these widths, in SEs, would leave them.
_ANCHORS = (5.0, 1.0, 0.3)


def interpolate(nodes: Array, values: Array, x: Array) -> Array:
    """By the cubic through four nodes nearby, which is exact for a normal likelihood's logarithm.

    They keep to one side of 0 where they can, because a risk ratio's likelihood has a kink there.
    """
    first, zero = np.searchsorted(nodes, x) - 2, np.abs(nodes).argmin()
    first = np.where(x < 0, np.minimum(first, zero - 3), np.maximum(first, zero))
    near = first.clip(0, len(nodes) - 4)[:, None] + np.arange(4)
    at, weights = nodes[near], np.ones(near.shape)
    for i, j in product(range(4), repeat=2):
        weights[:, i] *= (x - at[:, j]) / (at[:, i] - at[:, j]) if i != j else 1
    return (values[..., near] * weights).sum(axis=-1)


@dataclass(frozen=True)
class ArmLikelihood:
    """At each node, the log likelihood of the other effects x is `constant + linear'x - x'precision x / 2`.

    These are indexed by anchor and node, and `expanded_at` is where each quadratic was taken. One node is exactly 0.
    """

    estimate: float
    se: float
    nodes: Array
    constant: Array
    linear: Array
    precision: Array
    expanded_at: Array
    # For a risk difference, the log density at each node that the beta priors on the two risks give it by themselves.
    log_room: Array | None = None

    @classmethod
    def load(cls, saved: dict[str, Any]) -> "ArmLikelihood":
        parts: dict[str, Any] = saved | {k: np.array(v, float) for k, v in saved.items() if isinstance(v, list)}
        # With no other arm, JSON's empty lists have lost a dimension.
        shape = parts["linear"].shape
        return cls(**parts | {"precision": parts["precision"].reshape(*shape, shape[-1])})

    def _given_normal(self, centre: float, sd: float) -> Array:
        """At each node, integrates the other effects over their prior given this one, trusting near anchors most."""
        others = self.linear.shape[-1]
        means = np.repeat((centre + self.nodes[:, None]) / 2, others, axis=1)
        prior_precision = np.linalg.inv(exchangeable(others + 1))[1:, 1:] / sd**2
        precision, prior_pull = self.precision + prior_precision, means @ prior_precision
        pull = self.linear + prior_pull
        best = np.linalg.solve(precision, pull[..., None])[..., 0]
        narrowing = np.linalg.slogdet(precision)[1] - np.linalg.slogdet(prior_precision)[1]
        log_area = ((pull * best).sum(-1) - (prior_pull * means).sum(-1) - narrowing) / 2
        away = best - self.expanded_at
        trust = (0.05 + np.einsum("ani,anij,anj->an", away, self.precision + np.eye(others) / self.se**2, away)) ** -2
        return (trust * (self.constant + log_area)).sum(axis=0) / trust.sum(axis=0)

    def log_likelihood(self, x: Array, prior: Mixture) -> Array:
        """Of this effect when the other arms have the prior too, relative to that of no effect."""
        if prior.is_flat or not self.linear.shape[-1]:
            prior = Mixture.normal(0, 1e4 * self.se)
        x = np.append(0, x).clip(self.nodes[0], self.nodes[-1])
        at_nodes = np.array([self._given_normal(*part) for part in zip(prior.means, prior.sds, strict=True)])
        shares = prior.component_log_densities(x) - prior.log_density(x)[:, None]
        values = np.logaddexp.reduce(shares.T + interpolate(self.nodes, at_nodes, x), axis=0)
        return values[1:] - values[0]

    def posterior(self, prior: Mixture, points: int = 3001) -> OnGrid:
        ends = np.arcsinh((self.nodes[[0, -1]] - self.estimate) / self.se)
        grids = [self.estimate + self.se * np.sinh(np.linspace(ends[0], ends[1], points)), np.zeros(1)]
        grids += [
            m + s * np.linspace(-8, 8, points // 8) for m, s in zip(prior.means, prior.sds, strict=True) if s < self.se
        ]
        x = np.unique(np.concatenate(grids).clip(self.nodes[0], self.nodes[-1]))
        log_density = self.log_likelihood(x, prior) + prior.log_density(x)
        density = np.exp(log_density - log_density.max())
        area = np.append(0, np.cumsum((density[1:] + density[:-1]) * np.diff(x) / 2))
        log_evidence = np.log(area[-1]) + log_density.max()
        if self.log_room is not None and not prior.is_flat:
            # The larger a difference in risks, the fewer pairs of risks have it.
            differences = prior.quantile((np.arange(200) + 0.5) / 200)
            room = np.exp(self.log_room - self.log_room[np.abs(self.nodes).argmin()])
            log_evidence -= np.log(np.interp(differences, self.nodes, room, left=0, right=0).mean())
        return OnGrid(x, area / area[-1], float(log_evidence))


def _nodes(estimate: float, se: float, furthest: float = np.inf) -> Array:
    """Close together near the estimate, out to 30 SEs and past no effect, which is one of them."""
    low, high = min(-30 * se, -estimate - 8 * se), max(30 * se, -estimate + 8 * se)
    reach = max(furthest, abs(estimate) + 8 * se)
    ends = np.arcsinh(np.clip([low, high], -reach, reach) / se)
    nodes = estimate + se * np.sinh(np.linspace(ends[0], ends[1], 1 + int(np.ceil(np.ptp(ends) / 0.3))))
    nodes[np.abs(nodes[1:-1]).argmin() + 1] = 0
    return nodes


def normal_likelihood(estimates: Array, covariance: Array) -> list[ArmLikelihood]:
    precision, arms = np.linalg.inv(covariance), []
    for arm, (estimate, se) in enumerate(zip(estimates, np.sqrt(np.diag(covariance)), strict=True)):
        nodes, others = _nodes(estimate, se), np.arange(len(estimates)) != arm
        away = np.where(others, 0, nodes[:, None]) - estimates
        linear = -(away @ precision)[None, :, others]
        within = np.tile(precision[np.ix_(others, others)], (1, len(nodes), 1, 1))
        constant = -np.einsum("ni,ij,nj->n", away, precision, away)[None] / 2
        arms.append(ArmLikelihood(float(estimate), float(se), nodes, constant, linear, within, np.zeros_like(linear)))
    return arms


def _sweep(shape: Approximation, arm: int, nodes: Array, anchor_sd: float) -> list[Approximation]:
    """The best fit with this effect held at each node, working outwards so that each starts near its answer."""
    model = shape.targets[0].model
    precision, free = anchor_sd**-2, np.arange(model.size) != arm
    targets, peaks = [replace(target, precision=precision) for target in shape.targets], {}
    for index, (target, best) in enumerate(zip(targets, shape.peaks, strict=True)):
        middle = int(np.abs(nodes - best.at[arm]).argmin())
        for path in (range(middle, len(nodes)), range(middle - 1, -1, -1)):
            at, slope = best.at, best.covariance[arm] / best.covariance[arm, arm]
            for node in path:
                starts = [at + slope * (nodes[node] - at[arm]), np.where(free, at, nodes[node])]
                with np.errstate(all="ignore"):
                    start = starts[0] if target.value(starts[0]) > target.value(starts[1]) else starts[1]
                peaks[index, node] = peak = target.peak(start, free, tolerance=1e-4)
                slope = (
                    (peak.at - at) / (peak.at - at)[arm]
                    if abs((peak.at - at)[arm]) > 0.1 * np.diff(nodes).min()
                    else slope
                )
                at = peak.at
    return [Approximation(targets, [peaks[index, node] for index in range(len(targets))]) for node in range(len(nodes))]


def _beyond_laplace(target: Target, peak: Peak) -> float:
    """The log of what Laplace's method misses along the intercept, which is far from normal where events are few."""
    intercept = target.model.n_effects
    # One effect before it is held, and so has no place in the peak's precision.
    if not target.model.overall_risk or (sd := peak.precision[intercept - 1, intercept - 1] ** -0.5) < 0.1:
        return 0.0
    steps = np.linspace(-3, 3, 21)
    points = peak.at + np.outer(min(sd, 1) * np.sinh(steps), np.arange(len(peak.at)) == intercept)
    with np.errstate(all="ignore"):
        heights = np.exp(np.array([target.value(point) for point in points]) - peak.height)
    return float(
        np.log(np.trapezoid(np.nan_to_num(heights) * min(sd, 1) * np.cosh(steps), steps) / sd / np.sqrt(2 * np.pi))
    )


def _quadratic(fitted: Approximation, arm: int, floor: float) -> tuple[float, Array, Array, Array]:
    """Divides the anchor's prior out of the other effects' posterior, leaving their likelihood."""
    anchor, node = fitted.targets[0].effect_precision, fitted.peaks[0].at[arm]
    others = np.flatnonzero(np.arange(len(anchor)) != arm)
    means = np.array([peak.at[others] for peak in fitted.peaks])
    mean = fitted.weights @ means
    spreads = [
        peak.covariance[: len(others), : len(others)] + np.outer(m - mean, m - mean)
        for peak, m in zip(fitted.peaks, means, strict=True)
    ]
    of_others = anchor[np.ix_(others, others)]
    values, axes = np.linalg.eigh(np.linalg.inv(np.tensordot(fitted.weights, spreads, 1)) - of_others)
    # Far in a heavy tail the curvature vanishes, and a wide prior would follow the bare slope without end.
    precision = (axes * np.maximum(values, floor)) @ axes.T
    pull = (precision + of_others) @ mean
    area = np.logaddexp.reduce([t.log_evidence(peak) for t, peak in zip(fitted.targets, fitted.peaks, strict=True)])
    area += _beyond_laplace(*fitted.typical)
    constant = area + (np.linalg.slogdet(precision + of_others)[1] - pull @ mean + anchor[arm, arm] * node**2) / 2
    return constant, pull + anchor[others, arm] * node, precision, mean


def effect_likelihood(model: Model | Survey) -> list[ArmLikelihood]:
    """One for each treatment arm, on the user's link scale."""
    survey = model if isinstance(model, Survey) else Survey.of(model)
    model, (estimates, ses), arms = survey.model, survey.shape.effect_moments(), []
    others, unit = model.n_effects - 1, model.unit
    # A log ratio of 15 is past anything real, but separated data leave the likelihood flat far beyond it.
    furthest = (45 if survey.separation.effects else 15) if model.can_separate else np.inf
    for arm, (estimate, se) in enumerate(zip(estimates, ses, strict=True)):
        nodes = _nodes(estimate, se * (2 if survey.separation.effects else 1), furthest)
        anchors = [width * np.delete(ses, arm).mean() for width in _ANCHORS] if others else [np.inf]
        parts = [
            [_quadratic(each, arm, anchors[0] ** -2) for each in _sweep(survey.shape, arm, nodes, sd)] for sd in anchors
        ]
        constant, linear, precision, at = (np.array([[p[i] for p in row] for row in parts]) for i in range(4))
        arms.append(
            ArmLikelihood(
                estimate * unit, se * unit, nodes * unit, constant, linear / unit, precision / unit**2, at * unit
            )
        )
    return arms
