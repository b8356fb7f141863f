"""The prior on how common events are over all arms together.

The overall risk is uniform, whatever the effects. That treats the arms alike, and where events are rare it leaves the
effects their exact conditional likelihood. A normal prior on the intercept would instead take no events for proof that
there can be none. For counts, m / (1 + m) stands for the risk, where m is a participant's mean count.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit, softmax

from trialbayes.core.scale import Array
from trialbayes.families.newton import Derivatives


@dataclass(frozen=True)
class OverallRisk:
    levels: Array  # from the effects and the intercept to each arm's linear predictor
    shares: Array  # each arm's, of the participants or of the exposure
    offset: float = 0.0

    def _terms(self, parameters: Array) -> tuple[Array, Array]:
        eta = parameters[..., : len(self.levels)] @ self.levels.T + self.offset
        return eta, np.log(self.shares) + 2 * log_expit(eta) - eta

    def log_density(self, parameters: Array) -> Array:
        return np.logaddexp.reduce(self._terms(parameters)[1], axis=-1)

    def derivatives(self, parameters: Array) -> Derivatives:
        """By the effects and the intercept."""
        eta, terms = self._terms(parameters)
        risk, weights = expit(eta), softmax(terms)
        gradient = (weights * (1 - 2 * risk)) @ self.levels
        bend = weights * (1 - 6 * risk * (1 - risk))
        return gradient, np.outer(gradient, gradient) - (self.levels.T * bend) @ self.levels
