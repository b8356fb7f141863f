"""Continuous outcomes, at one visit or at several."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from trialbayes.core.columns import Columns
from trialbayes.core.errors import UserError, listing
from trialbayes.core.formatting import format_number
from trialbayes.core.scale import Array
from trialbayes.core.settings import Label, Positive, Settings
from trialbayes.families.classical import ClassicalFit, restricted_fit
from trialbayes.families.dataset import Dataset
from trialbayes.families.linear import Linear, by_visit, moments, pooled_sd
from trialbayes.families.model import Model
from trialbayes.families.outcome import ArmTotal, Modelled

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


class Continuous(Modelled):
    summaries: dict[Label, Summary] | None = None
    """In place of a column: each arm's `n`, `mean` and `sd`."""
    visits: Visits | None = None
    """Repeated visits, analysed by one mixed model."""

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
        super().check_data(data)
        for name, arm in zip(data.arms, data.known_by_arm(), strict=True):
            if self.visits and (empty := np.flatnonzero(np.isnan(arm.outcome["y"]).all(axis=0))).size:
                raise UserError(
                    f"Nobody in '{name}' has an outcome at '{self.visits.names[empty[0]]}'. Leave that visit out."
                )
        if not pooled_sd(data) > 1e-12 * np.nanmax(np.abs(data.outcome["y"])):
            raise UserError(
                "The outcome does not vary within the arms, so its SD cannot be estimated. Check the column."
            )

    def describe(self, data: Dataset) -> list[dict[str, Any]]:
        return [
            {"n": round(n), "mean": mean, "sd": sd, "text": f"mean {format_number(mean)} (SD {format_number(sd)})"}
            for n, mean, sd in (moments(by_visit(a.outcome["y"])[:, -1], a.weight) for a in data.known_by_arm())
        ]

    def picture(self, data: Dataset) -> dict[str, Any]:
        arms = [[moments(y, arm.weight) for y in by_visit(arm.outcome["y"]).T] for arm in data.known_by_arm()]
        n, mean, sd = np.moveaxis(np.array(arms), -1, 0)
        return {"kind": "means", "visits": self.visits.names if self.visits else [], "n": n, "mean": mean, "sd": sd}

    def model(self, data: Dataset, **options: Any) -> Model:
        return Linear(data, self.visits.names if self.visits else [], **options)

    def classical_fit(self, model: Model, plain: ClassicalFit) -> ClassicalFit:
        groups, residual_df = model.design.n_groups, model.n - model.design.n_fixed
        if not groups and not self.visits:
            return replace(plain, covariance=plain.covariance * model.n / max(residual_df, 1), df=residual_df)
        method = model.name + (f" with a random intercept for each {model.data.grouping}" if groups else "")
        return replace(restricted_fit(model, f"{method} (REML)"), df=max(residual_df - max(groups - 1, 0), 1))
