"""The scale of an effect: its null value, its link and the side on which benefit lies."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from trialbayes.core.errors import UserError

Array = NDArray[Any]
Measure = Literal["odds_ratio", "risk_ratio", "rate_ratio", "hazard_ratio", "mean_difference", "risk_difference"]

MEASURE_NAMES = {
    "odds_ratio": "odds ratio",
    "marginal_odds_ratio": "marginal odds ratio",
    "risk_ratio": "risk ratio",
    "rate_ratio": "rate ratio",
    "hazard_ratio": "hazard ratio",
    "cumulative_hazard_ratio": "ratio of cumulative hazards",
    "mean_difference": "mean difference",
    "risk_difference": "risk difference",
    "rate_difference": "rate difference",
    "rmst_difference": "difference in restricted mean survival",
}


@dataclass(frozen=True)
class Scale:
    """The link scale is the logarithm of a ratio, or a difference itself, so no effect is always 0 on it."""

    measure: str
    benefit: int  # +1 where values above the null are benefit, -1 where values below it are

    @property
    def is_ratio(self) -> bool:
        return self.measure.endswith("_ratio")

    @property
    def null(self) -> float:
        return 1.0 if self.is_ratio else 0.0

    @property
    def name(self) -> str:
        return MEASURE_NAMES[self.measure]

    @property
    def better(self) -> str:
        return "above" if self.benefit > 0 else "below"

    @property
    def benefit_side(self) -> str:
        return f"{self.better} {self.null:g}"

    def to_link(self, value: Any) -> Any:
        return np.log(value) if self.is_ratio else value

    def link_of(self, value: float, key: str) -> float:
        """The link of what a user typed under `key`."""
        if self.is_ratio and value <= 0:
            raise UserError(f"`{key}` is {value:g}, but the {self.name} is above 0. Give the ratio, not its logarithm.")
        if self.measure == "risk_difference" and abs(value) >= 1:
            raise UserError(f"`{key}` is {value:g}, but a risk difference lies between -1 and 1. Write 5% as 0.05.")
        return float(self.to_link(value))

    def from_link(self, value: Any) -> Any:
        with np.errstate(over="ignore"):
            return np.exp(value) if self.is_ratio else value

    def on(self, measure: str) -> "Scale":
        """The same outcome on another measure. Event-free time runs against the event."""
        return Scale(measure, -self.benefit if measure == "rmst_difference" else self.benefit)
