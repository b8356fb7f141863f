"""The joint posterior of every effect in many trials at once, without sampling.

Under one normal prior for each effect the log posterior is concave. Its tail areas follow from two maxima, the mode
and the best point with the effect held at the cut, by the r* formula (DiCiccio and Martin, Biometrika 1991;78:891).
A mixture prior gives a mixture of such posteriors, weighted by Laplace's approximation to their evidence.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from scipy.special import ndtr, softmax

from trialbayes.core.scale import Array
from trialbayes.priors.mixture import Mixture
from trialbayes.sequential.likelihoods import Totals
from trialbayes.sequential.predictive import predictive_success

_TOLERANCE = 1e-11  # of the squared distance to the maximum, in SDs
# r* is 0/0 at the mode, so its correction is taken this many SDs away.
_NEAREST = 0.05


@dataclass(frozen=True)
class _Peak:
    levels: Array
    height: Array
    log_curvature: Array  # the log determinant of the information in the free parameters
    slopes: Array  # along each effect
    control_variance: Array
    pull: Array  # how far each effect falls as the control's level rises by one
    own_variance: Array  # of each effect, were the control's level known


def _climb(totals: Totals, levels: Array, centres: Array, precisions: Array, held: int | None = None) -> _Peak:
    """Newton's method. The information matrix is an arrowhead, so no matrix is ever formed."""
    for step in range(200):
        score, information = totals.slopes(levels)
        distance = levels[1:] - levels[0] - centres
        slopes = score[1:] - precisions * distance
        stiffness = information[1:] + precisions
        own_variance = 1 / stiffness
        # What each arm says about the control's level, and how much that counts.
        share = precisions * own_variance
        if held is not None:
            own_variance[held], stiffness[held], share[held] = 0, 1, 1
        pull = information[1:] * own_variance
        control_information = information[0] + (information[1:] * share).sum(axis=0)
        control_move = (score.sum(axis=0) - (pull * slopes).sum(axis=0)) / control_information
        own_move = slopes * own_variance
        remaining = control_information * control_move**2 + (slopes * own_move).sum(axis=0)
        if step > 0 if totals.is_quadratic else remaining.max(initial=0) < _TOLERANCE:
            break
        move = np.vstack([control_move, own_move + share * control_move])
        length = np.abs(move).max(axis=0) + 1e-300
        # This damping cannot overshoot a logistic or Poisson likelihood.
        levels = levels + (move if totals.is_quadratic else move * (np.log1p(length) / length))
    else:
        raise ArithmeticError("The search for a simulated posterior's mode did not converge.")
    height = totals.log_likelihood(levels).sum(axis=0) - 0.5 * (precisions * distance**2).sum(axis=0)
    log_curvature = np.log(control_information) + np.log(stiffness).sum(axis=0)
    slopes = slopes - information[1:] * control_move
    return _Peak(levels, height, log_curvature, slopes, 1 / control_information, pull, own_variance)


class _Part:
    """The posterior under one normal prior for each effect, or under flat ones."""

    def __init__(self, totals: Totals, centres: Array, precisions: Array) -> None:
        self.totals, self.centres, self.precisions = totals, centres, precisions
        self.peak = peak = _climb(totals, totals.start(), centres, precisions)
        self.modes = peak.levels[1:] - peak.levels[0]
        self.sds = np.sqrt(peak.own_variance + peak.pull**2 * peak.control_variance)
        self.log_evidence = peak.height - 0.5 * peak.log_curvature

    def deviates(self, cuts: Any) -> Array:
        """The normal deviate of the probability that each effect lies below its cut."""
        plain = (cuts - self.modes) / self.sds
        if self.totals.is_quadratic:
            return plain
        # Beyond 40 SDs no probability changes, and the search would be slow.
        taken = np.where(np.abs(plain) < _NEAREST, _NEAREST, np.clip(plain, -40, 40))
        return np.array([self._r_star(arm, distance) for arm, distance in enumerate(taken)]) + plain - taken

    def _r_star(self, arm: int, sds_away: Array) -> Array:
        peak = self.peak
        control_move = -peak.pull[arm] * peak.control_variance * sds_away / self.sds[arm]
        effects = self.modes - peak.pull * control_move
        effects[arm] = self.modes[arm] + sds_away * self.sds[arm]
        control = peak.levels[0] + control_move
        held = _climb(self.totals, np.vstack([control, control + effects]), self.centres, self.precisions, arm)
        fall = peak.height - held.height
        # Rounding hides the fall only in data so ample that the posterior is normal.
        is_clear = fall > 1e-11 * np.abs(peak.height)
        root, slope = np.sqrt(np.where(is_clear, 2 * fall, 1)), np.where(is_clear, np.abs(held.slopes[arm]), 1)
        log_ratio = np.log(slope / root) + 0.5 * (held.log_curvature - peak.log_curvature)
        return np.where(is_clear, np.sign(sds_away) * (root + log_ratio / root), sds_away)


class Posterior:
    """Results have a row for each treatment arm. They are NaN in a trial that the real analysis would withhold."""

    def __init__(self, totals: Totals, prior: Mixture, benefit: int) -> None:
        self.prior, self.benefit = prior, benefit
        unbounded = totals.is_unbounded(prior.is_flat)
        self.withheld = unbounded & prior.is_flat
        self._kept = np.flatnonzero(~unbounded)
        totals = totals.take(self._kept)
        components = [(0.0, 0.0, 0.0)] * prior.is_flat + [
            (np.log(weight / sd), mean, sd**-2)
            for weight, mean, sd in zip(prior.weights, prior.means, prior.sds, strict=True)
        ]
        self._parts, log_weights = [], []
        for (log_weight, node), chosen in product(totals.nodes(), product(components, repeat=len(totals.y) - 1)):
            log_priors, centres, precisions = np.array(chosen).T[..., None]
            self._parts.append(_Part(node, centres, precisions))
            log_weights.append(log_weight + log_priors.sum() + self._parts[-1].log_evidence)
        self._weights = softmax(np.array(log_weights), axis=0)[:, None]
        self._sds = np.array([part.sds for part in self._parts])
        self._known: dict[float, Array] = {}

    def _with_gaps(self, values: Array, by_prior: Callable[[], Any] = lambda: np.nan) -> Array:
        """A trial with no events at all says nothing of the effect, which leaves a proper prior as it was."""
        full = np.full((len(values), len(self.withheld)), np.nan)
        if not self.prior.is_flat and len(self._kept) < len(self.withheld):
            full[:] = by_prior()
        full[:, self._kept] = values
        return full

    def _deviates(self, cut: float) -> Array:
        """For each part, of the probability of an effect on the beneficial side of the cut."""
        if cut not in self._known:
            self._known[cut] = -self.benefit * np.array([part.deviates(cut) for part in self._parts])
        return self._known[cut]

    def better(self, cut: float) -> Array:
        probability = (self._weights * ndtr(self._deviates(cut))).sum(axis=0)
        return self._with_gaps(probability, lambda: self.prior.scaled(-self.benefit).cdf(-self.benefit * cut))

    def below(self, cuts: Array) -> Array:
        deviates = np.array([part.deviates(cuts[:, self._kept]) for part in self._parts])
        return self._with_gaps((self._weights * ndtr(deviates)).sum(axis=0), lambda: self.prior.cdf(cuts))

    def medians(self) -> Array:
        medians = np.array([part.modes - part.sds * part.deviates(part.modes) for part in self._parts])
        low, high = medians.min(axis=0), medians.max(axis=0)
        for _ in range(20 if len(medians) > 1 else 0):
            middle = (low + high) / 2
            short = (self._weights * ndtr((middle - medians) / self._sds)).sum(axis=0) < 0.5
            low, high = np.where(short, middle, low), np.where(short, high, middle)
        return self._with_gaps((low + high) / 2, lambda: self.prior.quantile(0.5))

    def predict(self, cut: float, threshold: float, to_come: Array) -> Array:
        """The probability that `better(cut)` will exceed the threshold once each arm has had this many more."""
        unit = np.array([part.totals.unit_information(part.peak.levels) for part in self._parts])
        information = (self._weights * unit).sum(axis=0) * to_come[:, self._kept]
        variance = 1 / information[0] + 1 / information[1:]
        leads = self._deviates(cut) * self._sds
        return self._with_gaps(predictive_success(self._weights, leads, self._sds, variance, threshold))


def score_statistics(totals: Totals, cut: float) -> Array:
    """The usual test of each effect against the cut, as a normal deviate: Pearson's, Student's or the score test."""
    statistics = np.zeros((len(totals.y) - 1, totals.y.shape[1]))
    flat = np.zeros((1, 1))
    for arm in range(1, len(totals.y)):
        pair = totals.pair(arm)
        informative = np.flatnonzero(~pair.is_unbounded(flat=False))
        pair = pair.take(informative)
        start = pair.start().mean(axis=0) + np.array([[-cut], [cut]]) / 2
        score, information = pair.slopes(_climb(pair, start, flat, flat, held=0).levels)
        statistics[arm - 1, informative] = pair.as_normal(score[1] * np.sqrt((1 / information).sum(axis=0)))
    return statistics
