"""Counts of events, from participant rows or from each arm's events and exposure."""

import itertools
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from pydantic import model_validator

from trialbayes.core import settings
from trialbayes.core.columns import Columns
from trialbayes.core.errors import UserError
from trialbayes.core.formatting import format_exact, format_number
from trialbayes.core.scale import Array
from trialbayes.core.settings import Label, Positive
from trialbayes.families.by_arm import ByArm
from trialbayes.families.classical import ClassicalFit
from trialbayes.families.dataset import Dataset
from trialbayes.families.discrete import Discrete
from trialbayes.families.events import check_follow_up
from trialbayes.families.model import Model, Quantity
from trialbayes.families.negative_binomial import NegativeBinomial
from trialbayes.families.outcome import ArmTotal
from trialbayes.families.poisson import Poisson
from trialbayes.families.sandwich import with_arms_own_spread

_LEAST_AN_ARM = 2  # from which to tell how participants differ


class ArmEvents(ArmTotal):
    n: settings.Size | None = None  # type: ignore[assignment]
    """Participants with a known outcome. Without it, nothing is said about their number."""
    events: settings.Count
    """All the events in this arm."""
    exposure: Positive
    """The arm's total time at risk, in the same unit for every arm."""


class Count(Discrete):
    exposure: Label | None = None
    """The column of each participant's time at risk, in any unit. Rates are per that unit."""
    counts: dict[Label, ArmEvents] | None = None
    """In place of a column: each arm's `events` and `exposure`. The likelihood is then Poisson."""

    @property
    def typed(self) -> Mapping[str, ArmTotal]:
        return self.counts or {}

    @model_validator(mode="after")
    def _totals_stand_alone(self) -> Self:
        if self.counts and (self.exposure or self.replay):
            key = "exposure" if self.exposure else "replay"
            raise ValueError(f"`{key}` needs participant rows, but this outcome gives arm totals. Remove one.")
        given = [arm.n is not None for arm in self.typed.values()]
        if not all(given) and any(arm.n or arm.randomised for arm in self.typed.values()):
            raise ValueError("Give `n` for every arm in `counts`, or give neither `n` nor `randomised` for any.")
        return self

    @property
    def counts_participants(self) -> bool:
        return all(arm.n for arm in self.typed.values())

    def totals(self, arms: list[str]) -> Dataset:
        """One row an arm, which holds its average participant."""
        counts = self.in_order(self.counts, arms)
        n, events, exposure = np.array([(arm.n or 1, arm.events, arm.exposure) for arm in counts], dtype=float).T
        return Dataset(arms, np.arange(len(arms)), n, {"y": events / n, "exposure": exposure / n})

    def check_data(self, data: Dataset) -> None:
        super().check_data(data)
        sizes = data.take(data.known).sizes()
        if self.from_rows and sizes.min() < _LEAST_AN_ARM:
            raise UserError(
                f"The arm '{data.arms[sizes.argmin()]}' has one row, which cannot show how much participants differ. "
                "If a row holds a whole arm's totals, type them in place of `column`, as "
                "`counts: {ARM: {events: 162, exposure: 2222}, ...}`."
            )

    @property
    def model_measure(self) -> str:
        return "rate_ratio"

    def derived_measures(self, adjusted: bool) -> tuple[str, ...]:
        return ("rate_difference",)

    @property
    def columns(self) -> list[str]:
        return [name for name in (self.column, self.exposure) if name]

    def read(self, columns: Columns) -> dict[str, Array]:
        assert self.column
        y = columns.numbers(self.column)
        columns.refuse(
            (y < 0) | (y % 1 > 0),
            self.column,
            "A count is a whole number, 0 or more. Correct it, or list it under `missing`.",
        )
        columns.refuse(y > 1e9, self.column, "Counts may be at most 1,000,000,000. Use `type: continuous`.")
        if np.isnan(y).sum() > max(2, len(y) / 10) and np.nanmin(y, initial=np.inf) == 1:
            advice = f'Nobody has a count of 0. If a blank means none, say `recode: {{{self.column}: {{"": 0}}}}`.'
            columns.refuse_gaps(np.isnan(y), self.column, advice)
        if not self.exposure:
            return {"y": y, "exposure": np.ones(len(y))}
        exposure = columns.numbers(self.exposure)
        columns.refuse(
            exposure < 0, self.exposure, "Exposure cannot be negative. Correct it, or list it under `missing`."
        )
        check_follow_up(columns, self.exposure, np.isnan(exposure), y)
        at_risk = exposure > 0
        columns.refuse(
            (y > 0) & ~at_risk, self.exposure, "This participant has events but no exposure. Give the exposure."
        )
        # Somebody who was never at risk tells nothing. If imputed, they get the typical exposure.
        typical = np.median(exposure[at_risk]) if at_risk.any() else 1.0
        return {"y": np.where(at_risk, y, np.nan), "exposure": np.where(at_risk, exposure, typical)}

    def describe(self, data: Dataset) -> list[dict[str, Any]]:
        rows = []
        for arm in data.known_by_arm():
            events, exposure = (float(arm.weight @ arm.outcome[name]) for name in ("y", "exposure"))
            per = f"per unit of {self.exposure or 'exposure'}" if self.exposure or self.counts else "a participant"
            typed = f" in an exposure of {format_exact(exposure)}" * bool(self.counts)
            text = f"{events:,.0f} events{typed} ({format_number(events / exposure)} {per})"
            n = round(arm.weight.sum()) if self.counts_participants else None
            rows.append(
                {"n": n, "events": round(events), "exposure": exposure, "rate": events / exposure, "text": text}
            )
        return rows

    def picture(self, data: Dataset) -> dict[str, Any]:
        """Shares in bins that end at round numbers, the last of them open."""
        if self.counts:
            return {}
        top = np.quantile(data.outcome["y"][data.known], 0.9)
        ladder = np.array([0, 1, 2, 3, 5, *(step * 10**power for power in range(1, 10) for step in (1, 2, 5))])
        edges = np.unique(np.append(0, ladder[ladder <= max(top, 2)][-7:]))
        labels = [f"{a}" if b == a + 1 else f"{a}–{b - 1}" for a, b in itertools.pairwise(edges)]
        counts = [
            np.bincount(np.digitize(a.outcome["y"], edges[1:]), a.weight, len(edges)) for a in data.known_by_arm()
        ]
        return {"kind": "shares", "levels": [*labels, f"{edges[-1]}+"], "counts": counts}

    def model(self, data: Dataset, **options: Any) -> Model:
        model = (Poisson if self.counts else NegativeBinomial)(data, **options)
        model.counts_participants = self.counts_participants
        return model

    def classical_fit(self, model: Model, plain: ClassicalFit) -> ClassicalFit:
        if isinstance(model, NegativeBinomial) and not model.design.n_groups:
            return with_arms_own_spread(model, plain)
        return super().classical_fit(model, plain)

    def absolute(self, model: Model, fit: ClassicalFit) -> dict[Quantity, ByArm]:
        if not self.counts:
            return super().absolute(model, fit)
        rates = model.y / model.data.outcome["exposure"]
        covariance = np.diag(rates / model.exposures)
        return {("rate", ""): ByArm(rates, covariance, "observed rates", most=np.inf, sizes=model.exposures)}
