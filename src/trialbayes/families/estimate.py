"""A published estimate and its interval, taken as a likelihood on the link scale."""

from typing import Any, Self

from pydantic import Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from trialbayes.core.formatting import format_number
from trialbayes.core.scale import Measure
from trialbayes.core.settings import Fraction, Size
from trialbayes.families.outcome import Outcome
from trialbayes.priors.published import Published, from_interval, interval_moments, read_interval


class Estimate(Outcome):
    measure: Measure
    """What the estimate measures: treatment against control."""
    estimate: float
    """The published estimate."""
    interval: tuple[float, float]
    """Its confidence interval."""
    level: float = Field(ge=0.5, lt=1)
    """That interval's level, such as 0.95. Required: reading 99% as 95% changes the answer."""
    control_risk: Fraction | None = None
    """The control arm's risk, to restate a ratio as a risk difference."""
    n: Size | None = None
    """The participants behind the estimate, over both arms."""
    # The estimate and its limits as typed, because a claim may be right within their rounding.
    printed: SkipJsonSchema[tuple[str, ...]] = ()

    @model_validator(mode="before")
    @classmethod
    def _keep_digits(cls, keys: Any) -> Any:
        if isinstance(keys, dict) and "printed" not in keys and isinstance(keys.get("interval"), list | tuple):
            return keys | {"printed": [str(value) for value in (keys.get("estimate"), *keys["interval"])]}
        return keys

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        self.normal()
        if self.control_risk and not (self.has_event and self.scale.is_ratio):
            raise ValueError(
                f"`control_risk` restates odds, risk and hazard ratios, not a {self.scale.name}. Remove it."
            )
        return self

    @property
    def model_measure(self) -> str:
        return self.measure

    @property
    def has_event(self) -> bool:
        return self.measure not in ("mean_difference", "rate_ratio")

    @property
    def has_risks(self) -> bool:
        return self.control_risk is not None or self.measure == "risk_difference"

    def derived_measures(self, adjusted: bool) -> tuple[str, ...]:
        return ("risk_difference",) if self.control_risk else ()

    def normal(self) -> tuple[float, float]:
        """The estimate and its standard error on the link scale."""
        return from_interval(self.scale, self.estimate, self.interval, self.level)

    def likelihood(self) -> Published:
        return read_interval(self.scale, self.estimate, self.interval, self.level)

    def notes(self) -> list[str]:
        middle, se = interval_moments(self.scale, self.interval, self.level)
        if not self.likelihood().skew or abs(self.normal()[0] - middle) < 0.25 * se:
            return []
        return [
            f"The published interval is lopsided: its middle is {format_number(self.scale.from_link(middle))}, not "
            f"{self.estimate:g}. The likelihood is skewed to keep both limits."
        ]
