"""A random-effects meta-analysis by quadrature, and its prediction for a new trial.

Each trial's own likelihood is tabulated over its effect, and integrated for every mean and heterogeneity tau of a grid
that closes in on the posterior. The priors are those of Röver (J Stat Softw 2020;93(6)).
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, ndtri, softmax

from trialbayes.core.errors import UserError
from trialbayes.core.scale import Array, Scale
from trialbayes.priors.forms import EarlierTrial, Heterogeneity
from trialbayes.priors.mixture import Mixture
from trialbayes.priors.published import Published, read_interval
from trialbayes.priors.turner import log_variance_prior
from trialbayes.priors.two_by_two import TwoByTwo

# The prior on the mean log ratio. A difference gets a flat one.
MEAN_LOG_SD = 4.0
_NODES_IN_AN_SE = 32
_MEAN_STEPS = np.linspace(-2.8, 2.8, 49)  # their sinh is the distance from the centre, in SDs
# A normal density at least this many steps wide can be summed over a grid.
_LEAST_WIDTH = 0.6
_BLOCKS = 6  # each gives a prior two components


@dataclass(frozen=True)
class MetaAnalysis:
    tau: Array
    tau_weights: Array
    mean: Mixture
    prediction: Mixture

    @property
    def median_tau(self) -> float:
        return float(np.interp(0.5, np.cumsum(self.tau_weights) - self.tau_weights / 2, self.tau))


def trial_evidence(scale: Scale, trial: EarlierTrial) -> TwoByTwo | Published:
    if trial.treatment and trial.control:
        return TwoByTwo(scale, trial.treatment, trial.control)
    assert trial.estimate is not None and trial.interval and trial.level
    return read_interval(scale, trial.estimate, trial.interval, trial.level)


def _tau_grid(scale: Scale, heterogeneity: Heterogeneity, shares: Array) -> tuple[Array, Array]:
    """Tau and its log prior mass, at shares of a range that reaches far enough for trials that disagree strongly."""
    if heterogeneity.turner:
        if scale.measure != "odds_ratio":
            raise UserError(f"Turner's priors are for odds ratios, not the {scale.name}. Use `half_normal`.")
        mean, sd = log_variance_prior(heterogeneity.turner, heterogeneity.comparison)
        z = 16 * shares - 7
        return np.exp((mean + sd * z) / 2), -(z**2) / 2
    assert heterogeneity.half_normal
    u = 16 * np.sinh(6 * shares) / np.sinh(6)
    return heterogeneity.half_normal * u, -(u**2) / 2 + np.log(np.cosh(6 * shares))


def _effect_grid(centres: Array, widths: Array, reach: float) -> Array:
    """Fine near every trial, and ever coarser away from them all."""
    nodes = [centres.min() - reach]
    while nodes[-1] < centres.max() + reach:
        nodes.append(nodes[-1] + np.hypot(widths, nodes[-1] - centres).min() / _NODES_IN_AN_SE)
    return np.array(nodes)


class _Trials:
    def __init__(self, scale: Scale, trials: list[TwoByTwo | Published], largest_tau: float) -> None:
        self.prior_precision = MEAN_LOG_SD**-2 * scale.is_ratio
        self.centres, self.widths = np.array([trial.whereabouts() for trial in trials]).T
        pooled, pooled_width = self.rough_mean(np.zeros(1))
        reach = 10 * (np.ptp(self.centres) + self.widths.max() + largest_tau + MEAN_LOG_SD * scale.is_ratio)
        self.effects = _effect_grid(np.append(self.centres, pooled), np.append(self.widths, pooled_width), reach)
        self.steps = np.gradient(self.effects)
        heights = np.array([trial.log_likelihood(self.effects) for trial in trials])
        if scale.measure == "risk_difference":
            heights[:, np.abs(self.effects) > 1] = -np.inf
        self.likelihoods = np.exp(heights - heights.max(axis=1, keepdims=True))

    def rough_mean(self, tau: Array) -> tuple[Array, Array]:
        precisions = 1 / (self.widths**2 + tau[:, None] ** 2)
        total = precisions.sum(axis=1) + self.prior_precision
        return precisions @ self.centres / total, total**-0.5

    def _log_density(self, means: Array, tau: float) -> Array:
        sds = np.maximum(tau, _LEAST_WIDTH * np.interp(means, self.effects, self.steps))
        means = means.clip(self.effects[0], self.effects[-1])
        kernel = np.exp(-np.minimum(((self.effects[:, None] - means) / sds) ** 2 / 2, 690)) * self.steps[:, None]
        each = self.likelihoods @ (kernel / kernel.sum(axis=0))
        return np.log(each + 1e-300).sum(axis=0) - self.prior_precision * means**2 / 2

    def given(self, taus: Array) -> tuple[Array, Array]:
        """For each tau, values of the mean and their log masses. The grid is moved until it fits them."""
        found = []
        for tau, centre, spread in zip(taus, *self.rough_mean(taus), strict=True):
            for _ in range(12):
                means = centre + spread * np.sinh(_MEAN_STEPS)
                masses = self._log_density(means, tau) + np.log(spread * np.cosh(_MEAN_STEPS))
                weights = softmax(masses)
                mean = weights @ means
                sd = np.sqrt(weights @ (means - mean) ** 2)
                if abs(mean - centre) < spread and 0.6 < sd / spread < 1.3:
                    break
                centre, spread = mean, max(sd, spread / 2, abs(mean - centre) / 2)
            found.append((means, masses))
        return np.array([means for means, _ in found]), np.array([masses for _, masses in found])


def _midpoints(low: float, high: float, count: int) -> Array:
    return low + (high - low) * (np.arange(count) + 0.5) / count


def meta_analyse(scale: Scale, trials: dict[str, EarlierTrial], heterogeneity: Heterogeneity) -> MetaAnalysis:
    shares = _midpoints(0, 1, 24)
    tau, log_prior = _tau_grid(scale, heterogeneity, shares)
    table = _Trials(scale, [trial_evidence(scale, trial) for trial in trials.values()], tau.max())
    coarse = log_prior + logsumexp(table.given(tau)[1], axis=1)
    inside, step = shares[coarse > coarse.max() - 20], shares[1] - shares[0]
    shares = _midpoints(max(inside[0] - step, 0), min(inside[-1] + step, 1), 64)
    tau, log_prior = _tau_grid(scale, heterogeneity, shares)
    means, masses = table.given(tau)
    weights = softmax(masses + log_prior[:, None])
    given_tau = softmax(masses, axis=1)
    # Each node becomes a narrow normal, and moves inwards by as much as keeps the variance.
    sds = _LEAST_WIDTH * np.gradient(means, axis=1)
    centre = (given_tau * means).sum(axis=1, keepdims=True)
    variance, added = ((given_tau * part**2).sum(axis=1, keepdims=True) for part in (means - centre, sds))
    means = centre + (means - centre) * np.sqrt(np.maximum(1 - added / (variance + 1e-300), 0))
    mean, prediction = (
        Mixture.of(weights.ravel(), means.ravel(), spread.ravel()) for spread in (sds, np.hypot(sds, tau[:, None]))
    )
    return MetaAnalysis(tau, weights.sum(axis=1), mean, prediction)


def condense(mixture: Mixture) -> Mixture:
    """The nearest mixture of a few components, by EM. It keeps the mean and variance, and follows the skew."""
    order = np.argsort(mixture.sds)
    weights, means, sds = (np.array(part)[order] for part in (mixture.weights, mixture.means, mixture.sds))
    rank = ndtri(np.clip(np.cumsum(weights) - weights / 2, 1e-12, 1 - 1e-12))
    block = np.digitize(rank, np.linspace(-0.5, 3.3, _BLOCKS - 1))
    halves = []
    for rows in (block == b for b in np.unique(block)):
        part = Mixture.of(weights[rows], means[rows], sds[rows])
        halves += [(weights[rows].sum(), part.mean + side * 0.6 * part.sd, 0.8 * part.sd) for side in (-1, 1)]
    fitted = Mixture.of(*zip(*halves, strict=True))
    low, median, high = mixture.quantile([0.45, 0.5, 0.55])
    steps = np.linspace(-1, 1, 401) * np.arcsinh(40 * mixture.sd / (high - low))
    x = median + (high - low) * np.sinh(steps)
    mass = softmax(mixture.log_density(x) + np.log(np.cosh(steps)))
    for _ in range(150):
        shares = softmax(fitted.component_log_densities(x), axis=1) * mass[:, None] + 1e-300
        totals = shares.sum(axis=0)
        centres = x @ shares / totals
        fitted = Mixture.of(totals, centres, np.sqrt(((x[:, None] - centres) ** 2 * shares).sum(axis=0) / totals))
    return fitted
