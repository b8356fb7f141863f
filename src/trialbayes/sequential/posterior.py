"""The joint posterior of every effect in many trials at once, without sampling.

Under one normal prior the log posterior is concave. Its tail areas follow from two maxima, the mode
and the best point with the effect held at the cut, by the r* formula (DiCiccio and Martin, Biometrika 1991;78:891).
A mixture prior gives a mixture of such posteriors, weighted by Laplace's approximation to their evidence.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.special import ndtr, softmax

from trialbayes.core.scale import Array
from trialbayes.priors.mixture import Mixture
from trialbayes.sequential.likelihoods import Totals
from trialbayes.sequential.peak import Component, climb, misfit
from trialbayes.sequential.predictive import predictive_success

# r* is 0/0 at the mode, so its correction is taken this many SDs away.
_NEAREST = 0.05


class _Part:
    """The posterior under one of the prior's components."""

    def __init__(self, totals: Totals, prior: Component) -> None:
        self.totals, self.prior = totals, prior
        self.peak = peak = climb(totals, totals.start(), prior)
        self.modes = peak.levels[1:] - peak.levels[0]
        own = peak.own_variance
        self.sds = np.sqrt(own[1:] + own[0] + peak.coupling * (own[1:] - own[0]) ** 2)
        self.log_evidence = peak.height + peak.log_volume

    def deviates(self, cuts: Any) -> Array:
        """The normal deviate of the probability that each effect lies below its cut."""
        plain = (cuts - self.modes) / self.sds
        if self.totals.is_quadratic:
            return plain
        # Beyond 40 SDs no probability changes, and the search would be slow.
        taken = np.where(np.abs(plain) < _NEAREST, _NEAREST, np.clip(plain, -40, 40))
        return np.array([self._r_star(arm, distance) for arm, distance in enumerate(taken, 1)]) + plain - taken

    def _r_star(self, arm: int, sds_away: Array) -> Array:
        peak = self.peak
        start = peak.levels + peak.covariance_with(arm) * (sds_away / self.sds[arm - 1])
        held = climb(self.totals, start, self.prior, arm)
        fall = peak.height - held.height
        # Rounding hides the fall only in data so ample that the posterior is normal.
        is_clear = fall > 1e-11 * np.abs(peak.height)
        root, slope = np.sqrt(np.where(is_clear, 2 * fall, 1)), np.where(is_clear, np.abs(held.slope), 1)
        log_ratio = np.log(slope / root) + peak.log_volume - held.log_volume
        return np.where(is_clear, np.sign(sds_away) * (root + log_ratio / root), sds_away)


class Posterior:
    """Results have a row for each treatment arm. They are NaN in a trial that the real analysis would withhold."""

    def __init__(self, totals: Totals, prior: Mixture, benefit: int) -> None:
        self.prior, self.benefit = prior, benefit
        if prior.absolute:
            totals = totals.under_uniform_risks()
        unbounded = totals.is_unbounded(prior.is_flat)
        self.withheld = unbounded & prior.is_flat
        self._kept = np.flatnonzero(~unbounded)
        totals = totals.take(self._kept)
        components = [(0.0, Component())] * prior.is_flat + [
            (np.log(weight) - (len(totals.y) - 1) * np.log(sd), Component(mean, sd))
            for weight, mean, sd in zip(prior.weights, prior.means, prior.sds, strict=True)
        ]
        self._parts, log_weights = [], []
        for log_prior, component in components:
            for log_weight, node in totals.nodes(partial(misfit, component)):
                self._parts.append(_Part(node, component))
                log_weights.append(log_weight + log_prior + self._parts[-1].log_evidence)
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
    """The usual test of each effect against the cut, as a normal deviate: Pearson's, Welch's or the score test."""
    statistics = np.zeros((len(totals.y) - 1, totals.y.shape[1]))
    for arm in range(1, len(totals.y)):
        pair = totals.pair(arm)
        informative = np.flatnonzero(~pair.is_unbounded(flat=False))
        pair = pair.take(informative)
        start = pair.start().mean(axis=0) + np.array([[-cut], [cut]]) / 2
        score, information = pair.slopes(climb(pair, start, Component(), held=1).levels)
        statistics[arm - 1, informative] = pair.as_normal(score[1] * np.sqrt((1 / information).sum(axis=0)))
    return statistics
