"""A model's posterior without Stan, for `quick` and for each look of a replay."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trialbayes.core.risks import QUANTITY_OF, link_effect
from trialbayes.evidence.marginals import OnGrid
from trialbayes.families.importance import WeightedDraws, weighted_draws
from trialbayes.families.model import Absolute, Model
from trialbayes.priors.mixture import Mixture


@dataclass(frozen=True)
class Unsampled:
    model: Model
    prior: Mixture
    rng: np.random.Generator
    size: int

    @cached_property
    def draws(self) -> WeightedDraws:
        return weighted_draws(self.model, self.prior, self.rng, self.size)

    @cached_property
    def absolute(self) -> Absolute:
        return self.model.absolute(self.draws.parameters, self.rng, self.draws.scales)

    def effect(self, arm: int) -> OnGrid:
        """Against control, on the model's measure."""
        return OnGrid.of_weighted(self.draws.parameters[:, arm - 1] * self.model.unit, self.draws.weights)

    def derived(self, arm: int, measure: str) -> OnGrid | None:
        """None where the model has no such measure, as before anyone has reached the horizon."""
        if (values := self.absolute.get((QUANTITY_OF[measure], ""))) is None:
            return None
        return OnGrid.of_weighted(link_effect(measure, values[:, arm], values[:, 0]), self.draws.weights)
