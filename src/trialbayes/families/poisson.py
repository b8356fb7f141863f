"""The Poisson likelihood of each arm's events and exposure."""

from typing import Any

import numpy as np

from trialbayes.core.scale import Array
from trialbayes.families.model import Absolute, Check, RowModel, Slopes
from trialbayes.families.overall import OverallRisk

# Exposure is cut into so many moments for each event that the binomial likelihood of the moments is the Poisson one.
_MOMENTS_AN_EVENT = 1e12


class Poisson(RowModel):
    """A row is an arm's average participant, and its linear predictor the log chance of an event in a moment.

    Stan samples it as a logistic model, whose uniform prior on the overall risk is then flat on the overall rate. That
    leaves the effects the exact likelihood of how the events split between the arms.
    """

    stan_family = 1
    merges_rows = False
    name = "Poisson regression"

    def prepare(self) -> None:
        self.events = self.weight * self.y
        self.moments_a_unit = _MOMENTS_AN_EVENT * (self.events.sum() + 1) / self.exposures.sum()
        self.moments = self.moments_a_unit * self.data.outcome["exposure"]
        self.overall_risk = OverallRisk(self.design.arm_levels, self.exposures / self.exposures.sum())

    @property
    def exposures(self) -> Array:
        return self.weight * self.data.outcome["exposure"]

    def start(self) -> Array:
        return np.append(np.zeros(self.n_effects), -np.log(_MOMENTS_AN_EVENT))

    def infinite_effects(self) -> bool:
        return not self.events.all()

    def log_densities(self, eta: Array, extra: Array) -> Array:
        return self.y * (eta + np.log(_MOMENTS_AN_EVENT)) - self.moments * np.exp(eta)

    def slopes(self, eta: Array, extra: Array) -> Slopes:
        mean, none = self.moments * np.exp(eta), np.zeros((len(eta), 0))
        return Slopes(self.y - mean, -mean, none, none, lambda _: np.zeros((0, 0)))

    def stan_data(self) -> dict[str, Any]:
        weight = np.append(self.events, self.weight * self.moments)
        return {"x": np.tile(self.design.x, (2, 1)), "y": np.repeat([1, 0], len(self.y)), "weight": weight}

    def absolute(self, draws: Array, rng: np.random.Generator, scale: Array | float | None = None) -> Absolute:
        return {("rate", ""): self.moments_a_unit * np.exp(self.design.predict(draws))}

    def simulate(self, rows: Array, eta: Array, parameters: Array, rng: np.random.Generator) -> dict[str, Array]:
        return {"y": 1.0 * rng.poisson(np.minimum(self.moments[rows] * np.exp(eta), 1e15))}

    def statistics(self, outcome: dict[str, Array], weight: Array) -> dict[str, float]:
        return {"Events": float(weight @ outcome["y"])}

    def checks(self, parameters: Array) -> list[Check]:
        words = (
            "Totals cannot show whether some participants are more prone to events than others, so overdispersion "
            "cannot be judged. If a participant can have several events, the intervals may be too narrow."
        )
        return [Check("Dispersion", None, words)]

    def prior_words(self) -> list[str]:
        return ["The rate over all arms together has a flat prior."]
