"""Binary outcomes."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
from pydantic import model_validator

from trialbayes.core.columns import Columns
from trialbayes.core.errors import UserError
from trialbayes.core.scale import Array
from trialbayes.core.settings import Label, OneOrMore, Value
from trialbayes.families.blocks import BLOCK
from trialbayes.families.by_arm import ByArm
from trialbayes.families.classical import ClassicalFit
from trialbayes.families.conditional import conditional_fit
from trialbayes.families.dataset import Dataset
from trialbayes.families.discrete import Discrete
from trialbayes.families.events import describe_events, read_events
from trialbayes.families.log_binomial import LogBinomial
from trialbayes.families.logistic import Logistic
from trialbayes.families.model import Model, Quantity
from trialbayes.families.outcome import ArmTotal
from trialbayes.priors.forms import EventCount
from trialbayes.priors.risks import shapes_at_margin

_THEN_ON_ODDS = (
    "A `margin`, `important`, threshold or prior that is a plain number is then an odds ratio, so restate it, for "
    "example as `{risk_difference: -0.1}`."
)


class ArmCount(ArmTotal, EventCount):
    pass


class Binary(Discrete):
    event: OneOrMore[Label] | None = None
    """The value or values that mean the event."""
    no_event: OneOrMore[Value] = []
    """The values that mean no event, with `""` for a blank cell. Required where there is more than one."""
    measure: Literal["odds_ratio", "risk_ratio"] = "odds_ratio"
    """The model's measure. The risk ratio is for unadjusted outcomes."""
    counts: dict[Label, ArmCount] | None = None
    """In place of a column: each arm's `events` and `n`."""

    @property
    def row_keys(self) -> tuple[str, ...]:
        return ("column", "event")

    @property
    def model_measure(self) -> str:
        return self.measure

    @property
    def has_event(self) -> bool:
        return True

    @property
    def has_risks(self) -> bool:
        return True

    @property
    def takes_absolute_priors(self) -> bool:
        return True

    def marginal_measure(self, adjusted: bool) -> str | None:
        return "marginal_odds_ratio" if adjusted else self.measure

    def derived_measures(self, adjusted: bool) -> tuple[str, ...]:
        measures = ("risk_ratio", "risk_difference", *["marginal_odds_ratio"] * adjusted)
        return tuple(measure for measure in measures if measure != self.measure)

    @property
    def typed(self) -> Mapping[str, ArmTotal]:
        return self.counts or {}

    @model_validator(mode="after")
    def _risk_ratio_is_unadjusted(self) -> Self:
        if self.measure == "risk_ratio" and (self.covariates or self.factors or self.site or self.subgroups):
            raise ValueError(
                "`measure: risk_ratio` is for an unadjusted outcome with no subgroups. Remove it: the odds ratio's "
                f"model reports the adjusted risk ratio too. {_THEN_ON_ODDS}"
            )
        return self

    def totals(self, arms: list[str]) -> Dataset:
        counts = self.in_order(self.counts, arms)
        weight = np.array([[count.n - count.events, count.events] for count in counts], dtype=float).ravel()
        data = Dataset(arms, np.repeat(np.arange(len(arms)), 2), weight, {"y": np.tile([0.0, 1.0], len(arms))})
        return data.take(weight > 0)

    def read(self, columns: Columns) -> dict[str, Array]:
        assert self.column and self.event
        return {"y": read_events(columns, self.column, self.event, self.no_event, "no_event")}

    def check_data(self, data: Dataset) -> None:
        super().check_data(data)
        if self.measure == "risk_ratio" and data.group:
            raise UserError(
                "`measure: risk_ratio` cannot allow for clusters. Remove it: the risk ratio is reported too. "
                + _THEN_ON_ODDS
            )

    def describe(self, data: Dataset) -> list[dict[str, Any]]:
        return describe_events(data.take(data.known))

    def picture(self, data: Dataset) -> dict[str, Any]:
        counts = [[events, n - events] for events, n in self.two_by_two(data)]
        return {"kind": "shares", "levels": ["Event", "No event"], "counts": counts}

    @property
    def has_fixed_extremes(self) -> bool:
        return True

    def extremes(self, data: Dataset) -> tuple[float, float]:
        return 0, 1

    def model(self, data: Dataset, **options: Any) -> Model:
        model = (LogBinomial if self.measure == "risk_ratio" else Logistic)(data, **options)
        model.risk_shapes = self.risk_shapes(model.data.sizes())
        if isinstance(model, LogBinomial) and isinstance(self.margin, float):
            model.add_non_events(shapes_at_margin(model.data.sizes()) - 1)
        return model

    def classical_model(self, data: Dataset, **options: Any) -> Model:
        # Without adjustment, the risk ratio of a logistic model's fitted risks is the usual one.
        return Logistic(data, **options)

    def leaves_undefined(self, data: Dataset) -> bool:
        return not np.ptp(data.outcome["y"])

    def classical_fit(self, model: Model, plain: ClassicalFit) -> ClassicalFit:
        # The weighted rows that stand for imputations are no whole counts to condition on.
        if model.data.grouping == BLOCK and not (model.weight % 1).any():
            return conditional_fit(model, plain)
        return super().classical_fit(model, plain)

    def absolute(self, model: Model, fit: ClassicalFit) -> dict[Quantity, ByArm]:
        if model.adjusted:
            return super().absolute(model, fit)
        sizes = model.data.sizes()
        risks = np.bincount(model.data.arm, model.weight * model.y) / sizes
        covariance = np.diag(risks * (1 - risks) / sizes)
        return {("risk", ""): ByArm(risks, covariance, "observed risks", most=1.0, sizes=sizes)}

    def two_by_two(self, data: Dataset) -> list[tuple[int, int]]:
        return [(arm["events"], arm["n"]) for arm in self.describe(data)]
