"""Continuous outcomes, at one visit or at several."""

from collections.abc import Mapping
from itertools import combinations
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from trialbayes.core.columns import Columns
from trialbayes.core.errors import UserError, listing
from trialbayes.core.formatting import format_fixed, shared_decimals
from trialbayes.core.scale import Array
from trialbayes.core.settings import Label, Positive, Settings
from trialbayes.families.classical import ClassicalFit
from trialbayes.families.dataset import Dataset
from trialbayes.families.linear import Linear
from trialbayes.families.linear_fits import linear_fit
from trialbayes.families.model import Model
from trialbayes.families.outcome import ArmTotal, Modelled
from trialbayes.families.spread import arm_moments, by_visit, moments, pooled_sd

VisitNames = Annotated[list[Label], Field(min_length=2, max_length=12)]


class Summary(ArmTotal):
    n: Annotated[int, Field(ge=2, le=10**9)]
    """Participants with a known outcome."""
    mean: float
    """Their mean."""
    sd: Positive
    """Their standard deviation, not the standard error."""


class Visits(Settings):
    """Repeated visits after randomisation. The last is the primary one, and the priors are on its effect."""

    columns: VisitNames | None = None
    """For wide data: the outcome's column at each visit, in order."""
    column: Label | None = None
    """For long data: the column that names the visit."""
    levels: VisitNames | None = None
    """For long data: the visits, in order."""

    @model_validator(mode="after")
    def _wide_or_long(self) -> Self:
        if {key for key, value in self if value} not in ({"columns"}, {"column", "levels"}):
            raise ValueError("Give either `columns`, for wide data, or `column` and `levels`, for long data.")
        if len(set(self.names)) < len(self.names):
            raise ValueError("A visit is named twice. List each once, in order.")
        return self

    @property
    def names(self) -> list[str]:
        return self.columns or self.levels or []


def _check_visits_together(names: list[str], seen: Array) -> None:
    for first, second in combinations(range(len(names)), 2):
        if not (seen[:, first] & seen[:, second]).any():
            raise UserError(
                f"Nobody has an outcome at both '{names[first]}' and '{names[second]}', so the correlation between "
                "those visits cannot be estimated. Leave one of them out, or merge the two."
            )


def _in_words(mean: float, sd: float) -> str:
    decimals = shared_decimals([(mean, mean - sd, mean + sd)]) if sd > 0 else 2
    return f"mean {format_fixed(mean, decimals)} (SD {format_fixed(sd, decimals)})"


class Continuous(Modelled):
    summaries: dict[Label, Summary] | None = None
    """In place of a column: each arm's `n`, `mean` and `sd`."""
    visits: Visits | None = None
    """Repeated visits, analysed by one mixed model."""
    equal_variances: bool = False
    """One residual SD for all arms, as in a classical ANCOVA or mixed model. By default each arm has its own."""

    @property
    def model_measure(self) -> str:
        return "mean_difference"

    @property
    def typed(self) -> Mapping[str, ArmTotal]:
        return self.summaries or {}

    @property
    def row_keys(self) -> tuple[str, ...]:
        return ("visits",) if self.visits and self.visits.columns else ("column",)

    @property
    def can_impute(self) -> bool:
        return not self.visits

    @property
    def columns(self) -> list[str]:
        return (self.visits and self.visits.columns) or [name for name in (self.column, self.visit_column) if name]

    @property
    def visit_column(self) -> str | None:
        return self.visits.column if self.visits else None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.visits and (self.summaries or (self.visits.columns and self.column)):
            raise ValueError(
                f"`visits` and `{'summaries' if self.summaries else 'column'}` both give the outcome. Remove one."
            )
        return self

    def totals(self, arms: list[str]) -> Dataset:
        """Two weighted points an arm have its size, mean and SD, and the likelihood needs no more."""
        n, mean, sd = np.array([(arm.n, arm.mean, arm.sd) for arm in self.in_order(self.summaries, arms)]).T
        y = mean[:, None] + (sd * np.sqrt((n - 1) / n))[:, None] * [-1, 1]
        return Dataset(arms, np.repeat(np.arange(len(arms)), 2), np.repeat(n / 2, 2), {"y": y.ravel()})

    def read(self, columns: Columns) -> dict[str, Array]:
        if self.visits and self.visits.columns:
            return {"y": np.column_stack([columns.numbers(name) for name in self.visits.columns])}
        assert self.column
        y = columns.numbers(self.column)
        if not self.visits or not self.visit_column:
            return {"y": y}
        names = self.visits.names
        visit = columns.outcome_labels(self.visit_column, names).codes
        remedy = f"This is none of the visits {listing(names)}. Add it to `levels`, or leave it out with `where`."
        columns.refuse((visit >= len(names)) | ((visit < 0) & ~np.isnan(y)), self.visit_column, remedy)
        return {"y": np.where(visit[:, None] == np.arange(len(names)), y[:, None], np.nan)}

    def check_data(self, data: Dataset) -> None:
        y = by_visit(data.outcome["y"])
        super().check_data(data)
        for visit, values in zip(self.visits.names if self.visits else [""], y.T, strict=True):
            self._check_spread(data, values, f" at '{visit}'" * bool(visit))
        if self.visits:
            super().check_data(data.with_outcome(y=y[:, -1]))
            _check_visits_together(self.visits.names, ~np.isnan(y))

    def _check_spread(self, data: Dataset, y: Array, at: str) -> None:
        sizes, _, sds = arm_moments(data, y)
        if not sizes.all():
            raise UserError(f"Nobody in '{data.arms[sizes.argmin()]}' has an outcome{at}. Leave that visit out.")
        least = 1e-12 * np.nanmax(np.abs(y))
        if not pooled_sd(data, y) > least:
            raise UserError(
                f"The outcome{at} does not vary within the arms, so its SD cannot be estimated. Check the column."
            )
        if not self.equal_variances and sizes.min() > 1 and sds.min() <= least:
            raise UserError(
                f"Everybody in '{data.arms[sds.argmin()]}' has the same outcome{at}, so that arm's own SD cannot be "
                "estimated. Check the column, or give `equal_variances: true` to use one SD for all arms."
            )

    def describe(self, data: Dataset) -> list[dict[str, Any]]:
        return [
            {"n": round(n), "mean": mean, "sd": sd, "text": _in_words(mean, sd)}
            for n, mean, sd in (moments(by_visit(a.outcome["y"])[:, -1], a.weight) for a in data.known_by_arm())
        ]

    def picture(self, data: Dataset) -> dict[str, Any]:
        arms = [[moments(y, arm.weight) for y in by_visit(arm.outcome["y"]).T] for arm in data.known_by_arm()]
        n, mean, sd = np.moveaxis(np.array(arms), -1, 0)
        return {"kind": "means", "visits": self.visits.names if self.visits else [], "n": n, "mean": mean, "sd": sd}

    def model(self, data: Dataset, **options: Any) -> Model:
        return Linear(data, self.visits.names if self.visits else [], self.equal_variances, **options)

    def classical_fit(self, model: Model, plain: ClassicalFit) -> ClassicalFit:
        assert isinstance(model, Linear)
        return linear_fit(model)
