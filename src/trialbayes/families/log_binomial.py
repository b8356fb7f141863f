"""Binomial arms whose effects are log risk ratios."""

from typing import Any

import numpy as np

from trialbayes.core.scale import Array
from trialbayes.families.logistic import Logistic
from trialbayes.families.model import Check
from trialbayes.families.newton import Derivatives


class LogBinomial(Logistic):
    """The control risk is 1 / (exp(-a) + the largest risk ratio, or 1), which keeps every risk under 1 as `a` runs over
    all numbers. That change of variable involves the effects, so the prior on the risks is counted with the likelihood.

    Given the effects, the largest risk u has the density c + 2(1 - c)u, where c is the overall risk over u. That treats
    the arms alike and leaves the effects their own prior. Where events are rare it is uniform on the overall risk, as
    in the logistic model.
    """

    stan_family = 2
    has_intercept = False
    n_extra = 1
    name = "binomial likelihood for the risk ratio"

    def prepare(self) -> None:
        self.events = np.bincount(self.data.arm, self.weight * self.y)
        self.others = self.data.sizes() - self.events
        self.added_non_events = 0.0
        self.shares = self.data.sizes() / self.weight.sum()

    def add_non_events(self, counts: Array) -> None:
        """To each arm's prior. Near a risk of 1, a ratio is a difference, and needs the same care at a margin."""
        self.others, self.added_non_events = self.others + counts, counts.sum()

    def start(self) -> Array:
        log_risks = np.log((self.events + 0.5) / (self.events + self.others + 1))
        return np.append(log_risks[1:] - log_risks[0], log_risks[0] - np.log1p(-np.exp(log_risks.max())))

    def infinite_effects(self) -> bool:
        return not self.events.all()

    def _log_risks(self, parameters: Array) -> Array:
        effects = np.insert(parameters[..., :-1], 0, 0, axis=-1)
        return effects - np.logaddexp(-parameters[..., -1:], effects.max(axis=-1, keepdims=True))

    def log_likelihood(self, parameters: Array) -> float:
        return float(self.log_likelihoods(parameters))

    def log_likelihoods(self, draws: Array) -> Array:
        log_risks = self._log_risks(draws)
        log_rest = np.log(np.maximum(-np.expm1(log_risks), 1e-300))
        log_prior = self._log_level_prior(log_risks) + log_risks[..., 0] - draws[..., -1]
        return log_risks @ self.events + log_rest @ self.others + log_prior

    def _log_level_prior(self, log_risks: Array) -> Array:
        """The density of the largest risk, times that risk."""
        risks = np.exp(log_risks)
        overall, largest = risks @ self.shares, risks.max(axis=-1)
        return np.log(overall + 2 * largest * (largest - overall))

    def _level_prior_derivatives(self, log_risks: Array) -> Derivatives:
        """By the log risks. The prior is a sum of terms, each the exponential of a combination of them."""
        each = np.eye(len(log_risks))
        largest = each[log_risks.argmax()]
        powers, factors = np.vstack([each, each + largest, 2 * largest]), [*self.shares, *(-2 * self.shares), 2]
        terms = factors * np.exp(powers @ log_risks - self._log_level_prior(log_risks))
        gradient = terms @ powers
        return gradient, np.outer(gradient, gradient) - (powers.T * terms) @ powers

    def _log_risk_derivatives(self, parameters: Array) -> tuple[Array, Array]:
        """The gradient of each arm's log risk, and minus the Hessian that they share."""
        log_risks, axes = self._log_risks(parameters), np.eye(self.size)
        by_effects = np.vstack([np.zeros(self.size), axes[:-1]])
        largest, share = by_effects[log_risks.argmax()], np.exp(log_risks[0] - parameters[-1])
        bend = share * (1 - share) * np.outer(axes[-1] + largest, axes[-1] + largest)
        return by_effects + share * axes[-1] - (1 - share) * largest, bend

    def derivatives(self, parameters: Array) -> Derivatives:
        log_risks, (jacobian, bend) = self._log_risks(parameters), self._log_risk_derivatives(parameters)
        odds, (prior_slope, prior_precision) = 1 / np.expm1(-log_risks), self._level_prior_derivatives(log_risks)
        slope = self.events - self.others * odds + prior_slope + (np.arange(len(odds)) == 0)
        # An arm in which everyone has the event is held back only by a kink, about 1 / n wide, at the largest risk.
        at_kink = (self.others == 0) & (np.arange(len(odds)) != log_risks.argmax())
        by_log_risks = np.diag(self.others * odds * (1 + odds) + at_kink * self.events**2 / 2) + prior_precision
        precision = jacobian.T @ by_log_risks @ jacobian + slope.sum() * bend
        return slope @ jacobian - np.eye(self.size)[-1], precision

    def risks(self, draws: Array) -> Array:
        return np.exp(self._log_risks(draws))

    def risk_slopes(self, parameters: Array) -> Array:
        return self.risks(parameters)[:, None] * self._log_risk_derivatives(parameters)[0]

    def log_uniform_risks(self, draws: Array) -> Array:
        log_risks = self._log_risks(draws)
        return log_risks.sum(axis=-1) - self._log_level_prior(log_risks)

    def uniform_risks_derivatives(self, parameters: Array) -> Derivatives:
        jacobian, bend = self._log_risk_derivatives(parameters)
        slope, precision = self._level_prior_derivatives(self._log_risks(parameters))
        return (1 - slope) @ jacobian, (1 - slope).sum() * bend - jacobian.T @ precision @ jacobian

    def extra_prior(self, extra: Array) -> tuple[float, Array, Array]:
        return 0.0, np.zeros(1), np.zeros((1, 1))

    def stan_data(self) -> dict[str, Any]:
        return {"arm_events": self.events, "arm_others": self.others, "arm_shares": self.shares}

    def under_control(self, parameters: Array) -> Array:
        return np.full(len(self.y), self._log_risks(parameters)[0])

    def simulate(self, rows: Array, eta: Array, parameters: Array, rng: np.random.Generator) -> dict[str, Array]:
        return {"y": 1.0 * (np.log(rng.random(len(rows))) < eta)}

    def checks(self, parameters: Array) -> list[Check]:
        return []

    def prior_words(self) -> list[str]:
        words = ["The risk over all arms together has a nearly uniform prior, which keeps each arm's risk under 1."]
        added = self.added_non_events
        more = f"For the margin's sake it counts {added:.2g} more participants without the event, shared by the arms."
        return words + [more] * bool(added)
