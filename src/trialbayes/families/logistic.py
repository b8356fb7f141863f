"""Logistic regression, and the standardised risks on which a prior may be put."""

import numpy as np
from scipy.special import expit, xlogy

from trialbayes.core.formatting import format_number
from trialbayes.core.scale import Array
from trialbayes.families.model import Absolute, Check, RowModel, Slopes
from trialbayes.families.newton import Derivatives
from trialbayes.families.overall import OverallRisk
from trialbayes.families.standardise import chunks, standardise
from trialbayes.priors.mixture import Mixture

_ALMOST = 1 - 1e-15  # keeps a risk that rounds to 1 from an infinite density
_EVENTS_AN_ARM, _EVENTS_A_COEFFICIENT = 5, 10


def _softplus(x: Array) -> Array:
    return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))


class Logistic(RowModel):
    stan_family = 1
    name = "logistic regression"

    def prepare(self) -> None:
        self.overall_risk = OverallRisk(self.design.arm_levels, self.data.sizes() / self.weight.sum())

    def log_likelihoods(self, draws: Array) -> Array:
        parts = (self.design.predict(draws[part]) for part in chunks(len(draws), len(self.y)))
        return np.concatenate([self.log_densities(eta, np.zeros(0)) @ self.weight for eta in parts])

    def log_densities(self, eta: Array, extra: Array) -> Array:
        return -_softplus((1 - 2 * self.y) * eta)

    def slopes(self, eta: Array, extra: Array) -> Slopes:
        risk, none = expit(eta), np.zeros((len(eta), 0))
        return Slopes(self.y - risk, risk * (risk - 1), none, none, lambda _: np.zeros((0, 0)))

    def expected(self, parameters: Array) -> Array:
        """Each row's outcome."""
        return expit(self.design.predict(parameters))

    def risks(self, draws: Array) -> Array:
        """Each arm's, over the participants and groups that were observed."""
        return standardise(self, draws, lambda eta, _: expit(eta))

    def _as_if_in(self, arm: int, parameters: Array) -> tuple[Array, Array]:
        """Everyone's risk if they were in this arm, and the matrix that takes parameters to that case."""
        change, first = np.eye(self.size), self.n_effects + 1
        change[:first] = 0
        change[self.n_effects, :first] = self.design.arm_levels[arm]
        return expit(self.design.predict(change @ parameters)), change

    def _mean_slope(self, by_eta: Array, change: Array) -> Array:
        return self.design.project((by_eta * self.weight / self.weight.sum())[:, None])[:, 0] @ change

    def risk_slopes(self, parameters: Array) -> Array:
        """The gradient of each arm's risk."""
        cases = (self._as_if_in(arm, parameters) for arm in range(self.n_effects + 1))
        return np.array([self._mean_slope(risk * (1 - risk), change) for risk, change in cases])

    def log_uniform_risks(self, draws: Array) -> Array:
        """What a uniform prior on each arm's risk adds to the log posterior under a flat prior on the effects."""
        assert self.overall_risk
        stretch = standardise(self, draws, lambda eta, _: expit(eta) * expit(-eta))
        return np.log(stretch).sum(axis=1) - self.overall_risk.log_density(draws)

    def uniform_risks_derivatives(self, parameters: Array) -> Derivatives:
        assert self.overall_risk
        gradient, precision, first = np.zeros(self.size), np.zeros((self.size, self.size)), self.n_effects + 1
        for arm in range(first):
            risk, change = self._as_if_in(arm, parameters)
            spread = risk * (1 - risk)
            spread /= np.average(spread, weights=self.weight)
            slope = self._mean_slope(spread * (1 - 2 * risk), change)
            bend = self.design.gram(spread * (1 - 6 * risk * (1 - risk)) * self.weight / self.weight.sum())
            gradient, precision = gradient + slope, precision + np.outer(slope, slope) - change.T @ bend @ change
        replaced = self.overall_risk.derivatives(parameters)
        gradient[:first] -= replaced[0]
        precision[:first, :first] -= replaced[1]
        return gradient, precision

    def log_risks_prior(self, draws: Array, risks: Array) -> Array:
        """The same, with each arm's own shape, given the draws' risks."""
        spreads = risks * (1 - risks * _ALMOST)
        return self.log_uniform_risks(draws) + xlogy(self.risk_shapes - 1, spreads).sum(axis=1)

    def risks_prior_derivatives(self, parameters: Array) -> Derivatives:
        """The shapes' curvature is that of as many more participants, as in Fisher's scoring."""
        gradient, precision = self.uniform_risks_derivatives(parameters)
        risks, added = self.risks(parameters[None])[0], self.risk_shapes - 1
        slopes = self.risk_slopes(parameters) / (spreads := risks * (1 - risks * _ALMOST))[:, None]
        return gradient + (added * (1 - 2 * risks)) @ slopes, precision + (slopes.T * 2 * added * spreads) @ slopes

    def log_prior(self, prior: Mixture, draws: Array) -> Array:
        if not prior.absolute:
            return super().log_prior(prior, draws)
        risks = self.risks(draws)
        return self.log_risks_prior(draws, risks) + prior.joint_log_density(risks[:, 1:] - risks[:, :1])

    def absolute(self, draws: Array, rng: np.random.Generator, scale: Array | float | None = None) -> Absolute:
        return {("risk", ""): self.risks(self.population(draws, scale))}

    def simulate(self, rows: Array, eta: Array, parameters: Array, rng: np.random.Generator) -> dict[str, Array]:
        return {"y": 1.0 * (rng.random(len(rows)) < expit(eta))}

    def statistics(self, outcome: dict[str, Array], weight: Array) -> dict[str, float]:
        return {"Share with the event": np.average(outcome["y"], weights=weight)}

    def checks(self, parameters: Array) -> list[Check]:
        events, sizes = np.bincount(self.data.arm, self.weight * self.y), self.data.sizes()
        each = min(events.sum(), self.n - events.sum()) / (self.design.n_fixed - 1)
        fewest = np.minimum(events, sizes - events).min()
        words = (
            f"The rarer outcome occurs {format_number(each, digits=2)} times for each coefficient, and the smallest "
            f"count of an outcome in an arm is {fewest:,.0f}. "
        )
        if enough := bool(each >= _EVENTS_A_COEFFICIENT and fewest >= _EVENTS_AN_ARM):
            words += "That is enough for the usual approximations."
        else:
            words += (
                "That is few. The odds ratio may be too far from 1 in the frequentist row and under a flat prior, and "
                "other priors will weigh heavily. Read the intervals more than the estimates."
            )
            words += " Adjusting for less would help." * bool(self.design.adjusted_for and each < _EVENTS_A_COEFFICIENT)
        return [Check("Events for each coefficient", enough, words, each)]

    def prior_words(self) -> list[str]:
        return ["The risk over all arms together has a uniform prior."]
