"""The likelihoods of a binary outcome: logistic regression, or binomial arms for the risk ratio."""

from typing import Any

import numpy as np
from scipy.special import expit

from trialbayes.core.formatting import format_number
from trialbayes.core.scale import Array
from trialbayes.families.model import Absolute, Check, RowModel, Slopes
from trialbayes.families.newton import Derivatives
from trialbayes.families.standardise import standardise


def _softplus(x: Array) -> Array:
    return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))


class Logistic(RowModel):
    stan_family = 1
    name = "logistic regression"

    def log_densities(self, eta: Array, extra: Array) -> Array:
        return -_softplus((1 - 2 * self.y) * eta)

    def slopes(self, eta: Array, extra: Array) -> Slopes:
        risk, none = expit(eta), np.zeros((len(eta), 0))
        return Slopes(self.y - risk, risk * (risk - 1), none, none, lambda _: np.zeros((0, 0)))

    def absolute(self, draws: Array, rng: np.random.Generator) -> Absolute:
        return {("risk", ""): standardise(self, draws, lambda eta, _: expit(eta))}

    def simulate(self, rows: Array, eta: Array, parameters: Array, rng: np.random.Generator) -> dict[str, Array]:
        return {"y": 1.0 * (rng.random(len(rows)) < expit(eta))}

    def statistics(self, outcome: dict[str, Array], weight: Array) -> dict[str, float]:
        return {"Share with the event": np.average(outcome["y"], weights=weight)}

    def checks(self, parameters: Array) -> list[Check]:
        events = self.weight @ self.y
        each = min(events, self.n - events) / (self.design.n_fixed - 1)
        advice = (
            "That is enough for the usual approximations."
            if each >= 5
            else "That is few: the estimate may be too extreme, so rely on the Bayesian rows and adjust for less."
        )
        words = f"The rarer outcome occurs {format_number(each, digits=2)} times for each coefficient. {advice}"
        return [Check("Events for each coefficient", each >= 5, words, each)]


class LogBinomial(Logistic):
    """The control risk is uniform over the values that keep every arm's risk under 1.

    It is 1 / (exp(-a) + the largest risk ratio, or 1), which covers that range as `a` runs over all numbers. The change
    of variable involves the effects, so its Jacobian is counted with the likelihood.
    """

    stan_family = 2
    has_intercept = False
    n_extra = 1
    name = "binomial likelihood for the risk ratio"

    def prepare(self) -> None:
        self.events = np.bincount(self.data.arm, self.weight * self.y)
        self.others = self.data.sizes() - self.events

    def start(self) -> Array:
        log_risks = np.log((self.events + 0.5) / (self.events + self.others + 1))
        return np.append(log_risks[1:] - log_risks[0], log_risks[0] - np.log1p(-np.exp(log_risks.max())))

    def infinite_effects(self) -> bool:
        return not self.events.all()

    def _log_risks(self, parameters: Array) -> Array:
        effects = np.insert(parameters[..., :-1], 0, 0, axis=-1)
        return effects - np.logaddexp(-parameters[..., -1:], effects.max(axis=-1, keepdims=True))

    def log_likelihood(self, parameters: Array) -> float:
        log_risks = self._log_risks(parameters)
        log_rest = np.log(np.maximum(-np.expm1(log_risks), 1e-300))
        return float(self.events @ log_risks + self.others @ log_rest + 2 * log_risks[0] - parameters[-1])

    def derivatives(self, parameters: Array) -> Derivatives:
        log_risks, axes = self._log_risks(parameters), np.eye(self.size)
        by_effects = np.vstack([np.zeros(self.size), axes[:-1]])
        largest, share = by_effects[log_risks.argmax()], np.exp(log_risks[0] - parameters[-1])
        jacobian = by_effects + share * axes[-1] - (1 - share) * largest
        odds = 1 / np.expm1(-log_risks)
        slope = self.events - self.others * odds + 2 * (np.arange(len(odds)) == 0)
        bend = slope.sum() * share * (1 - share) * np.outer(axes[-1] + largest, axes[-1] + largest)
        precision = jacobian.T @ (jacobian * (self.others * odds * (1 + odds))[:, None]) + bend
        if not self.others.any():
            # When everyone has the event the likelihood is a tent with no curvature, about 1 / n wide.
            precision[:-1, :-1] += np.diag(self.events[1:] ** 2 / 2)
        return slope @ jacobian - axes[-1], precision

    def extra_prior(self, extra: Array) -> tuple[float, Array, Array]:
        return 0.0, np.zeros(1), np.zeros((1, 1))

    def stan_data(self) -> dict[str, Any]:
        return {"arm_events": self.events, "arm_others": self.others}

    def absolute(self, draws: Array, rng: np.random.Generator) -> Absolute:
        return {("risk", ""): np.exp(self._log_risks(draws))}

    def under_control(self, parameters: Array) -> Array:
        return np.full(len(self.y), self._log_risks(parameters)[0])

    def simulate(self, rows: Array, eta: Array, parameters: Array, rng: np.random.Generator) -> dict[str, Array]:
        return {"y": 1.0 * (np.log(rng.random(len(rows))) < eta)}

    def checks(self, parameters: Array) -> list[Check]:
        return []

    def prior_words(self) -> list[str]:
        return ["The control arm's risk has a uniform prior."]
