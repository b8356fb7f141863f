"""Ordered categories: the proportional-odds model."""

from dataclasses import replace
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator
from scipy.special import expit, log_expit, logit

from trialbayes.core.columns import Columns
from trialbayes.core.errors import UserError, listing
from trialbayes.core.formatting import format_p
from trialbayes.core.labels import label_key
from trialbayes.core.scale import Array
from trialbayes.core.settings import Label
from trialbayes.families.classical import ClassicalFit, penalised_peak, with_sandwich
from trialbayes.families.dataset import Dataset
from trialbayes.families.discrete import Discrete
from trialbayes.families.model import NUISANCE_SD, Absolute, Check, Model, RowModel, Slopes
from trialbayes.families.parallel_odds import banded, parallel_test
from trialbayes.families.standardise import standardise

_PEOPLE_A_COEFFICIENT = 15


class ProportionalOdds(RowModel):
    """The extra parameters are the middle cut point and the log of each gap. A level that nobody has gets no gap.

    Measured from an end of the scale, where few may be, the other cut points would lie along a narrow curved ridge.
    """

    stan_family = 4
    has_intercept = False
    extra_can_separate = True
    assumes_spread = True
    name = "proportional-odds regression"

    def __init__(self, data: Dataset, levels: list[str], **options: Any) -> None:
        self.levels = levels
        super().__init__(data, **options)

    def prepare(self) -> None:
        self.seen = np.unique(self.y[self.weight > 0]).astype(int)
        self.rank = np.searchsorted(self.seen, self.y).clip(max=len(self.seen) - 1)
        self.n_extra = len(self.seen) - 1
        cuts = np.arange(self.n_extra)
        self.above, self.below = (1.0 * (self.rank[:, None] == cuts + shift) for shift in (0, 1))
        self.crude_cuts = logit(np.cumsum(np.bincount(self.rank, self.weight))[:-1] / self.weight.sum())
        self.middle = int(np.abs(self.crude_cuts).argmin()) if self.n_extra else 0
        # How each gap moves each cut point.
        self.steps = 1.0 * (cuts[:, None] >= cuts[1:]) - (self.middle >= cuts[1:])

    def start(self) -> Array:
        middle = self.crude_cuts[self.middle : self.middle + 1]
        return np.concatenate([np.zeros(self.design.size), middle, np.log(np.diff(self.crude_cuts))])

    def _cut_points(self, extra: Array) -> Array:
        return extra[..., :1] + np.exp(extra[..., 1:]) @ self.steps.T

    def _jacobian(self, extra: Array) -> Array:
        return np.hstack([np.ones((len(extra), 1)), self.steps * np.exp(extra[1:])])

    def _by_extra(self, extra: Array, gradient: Array, hessian: Array) -> tuple[Array, Array]:
        """Derivatives by the cut points, as derivatives by the extra parameters."""
        jacobian = self._jacobian(extra)
        slope = gradient @ jacobian
        return slope, jacobian.T @ hessian @ jacobian + np.diag(np.append(0, slope[1:]))

    def _bounds(self, eta: Array, extra: Array) -> tuple[Array, Array, Array]:
        """Each row's distance to the cut points around its level, and each level's width."""
        cuts = np.concatenate([[-np.inf], self._cut_points(extra), [np.inf]])
        return cuts[self.rank] - eta, cuts[self.rank + 1] - eta, np.diff(cuts)

    def log_densities(self, eta: Array, extra: Array) -> Array:
        low, high, widths = self._bounds(eta, extra)
        return log_expit(high) + log_expit(-low) + np.log(-np.expm1(-widths))[self.rank]

    def slopes(self, eta: Array, extra: Array) -> Slopes:
        low, high, widths = self._bounds(eta, extra)
        up, down, push = expit(-high), expit(low), (1 / np.expm1(widths))[self.rank]
        bend_up, bend_down, across = up * (1 - up), down * (1 - down), push * (1 + push)
        by_cuts = self.above * (up + push)[:, None] - self.below * (down + push)[:, None]

        def extra_extra(weight: Array) -> Array:
            neighbours = np.diag(((weight * across) @ self.below)[:-1], 1)
            own = (weight * (bend_up + across)) @ self.above + (weight * (bend_down + across)) @ self.below
            return self._by_extra(extra, weight @ by_cuts, neighbours + neighbours.T - np.diag(own))[1]

        cross = self.above * bend_up[:, None] + self.below * bend_down[:, None]
        return Slopes(
            down - up, -bend_up - bend_down, by_cuts @ self._jacobian(extra), cross @ self._jacobian(extra), extra_extra
        )

    def extra_prior(self, extra: Array) -> tuple[float, Array, Array]:
        cuts, precision = self._cut_points(extra), NUISANCE_SD**-2
        gradient, hessian = self._by_extra(extra, -precision * cuts, -precision * np.eye(len(cuts)))
        return float(extra[1:].sum() - precision * cuts @ cuts / 2), gradient + (np.arange(len(cuts)) > 0), -hessian

    def stan_data(self) -> dict[str, Any]:
        """One row for each cut point next to a participant's level, with y = 1 where they lie above it."""
        over, under = np.flatnonzero(self.rank > 0), np.flatnonzero(self.rank < self.n_extra)
        rows, cut = np.append(over, under), np.append(self.rank[over] - 1, self.rank[under])
        intercept = cut + (self.n_extra * self.design.group[rows] if self.design.n_groups else 0)
        stacked = {"x": self.design.x[rows], "y": (cut < self.rank[rows]).astype(int), "weight": self.weight[rows]}
        levels = {"level_size": np.bincount(self.rank, self.weight)[1:-1], "middle_cut": [self.middle + 1]}
        return stacked | levels | {"group": intercept + 1}

    def absolute(self, draws: Array, rng: np.random.Generator, scale: Array | float | None = None) -> Absolute:
        cuts, draws = self._cut_points(self.extra(draws)), self.population(draws, scale)
        at_most = standardise(self, draws, lambda eta, part: expit(cuts[part, :, None] - eta[:, None]), self.n_extra)
        shares = np.zeros((*at_most.shape[:2], len(self.levels)))
        shares[..., self.seen] = np.diff(at_most, prepend=0, append=1)
        return {("probability", level): shares[..., code] for code, level in enumerate(self.levels)}

    def simulate(self, rows: Array, eta: Array, parameters: Array, rng: np.random.Generator) -> dict[str, Array]:
        rank = np.searchsorted(self._cut_points(self.extra(parameters)), eta + rng.logistic(size=len(rows)))
        return {"y": self.seen[rank].astype(float)}

    def statistics(self, outcome: dict[str, Array], weight: Array) -> dict[str, float]:
        shown = self.seen[np.unique(np.linspace(0, self.n_extra, min(6, len(self.seen))).round().astype(int))]
        return {f"Share at {self.levels[code]}": np.average(outcome["y"] == code, weights=weight) for code in shown}

    def checks(self, parameters: Array) -> list[Check]:
        if not (bands := banded(self.data, self.rank, self.design.n_groups)).max() > 1:
            return []
        coarse = ProportionalOdds(self.data.with_outcome(y=1.0 * bands), self.levels, merge=False)
        fitted = penalised_peak(coarse, coarse.start()).at
        cuts = coarse._cut_points(coarse.extra(fitted))
        statistic, p_value = parallel_test(coarse, coarse.design.predict(fitted), cuts)
        words = (
            f"There is no clear sign that treatment acts differently along the scale ({format_p(p_value)})."
            if p_value >= 0.05
            else f"Treatment seems to act differently along the scale ({format_p(p_value)}). Read the odds ratio as an "
            "average, and analyse the split that matters most as a binary outcome."
        )
        return [Check("Proportional odds", p_value >= 0.05, words, statistic, p_value)]

    def prior_words(self) -> list[str]:
        return [f"The ordered cut points have normal priors with SD {NUISANCE_SD:g}."]


class Ordinal(Discrete):
    levels: Annotated[list[Label], Field(min_length=2, max_length=101)] | None = None
    """Every level of the scale, in order. The odds ratio is that of a later level."""

    @property
    def row_keys(self) -> tuple[str, ...]:
        return ("column", "levels")

    @property
    def model_measure(self) -> str:
        return "odds_ratio"

    @model_validator(mode="after")
    def _levels_differ(self) -> Self:
        if self.levels and len({*map(label_key, self.levels)}) < len(self.levels):
            raise ValueError("`levels` names a level twice. List each once, in order.")
        return self

    def read(self, columns: Columns) -> dict[str, Array]:
        assert self.column and self.levels
        codes = columns.outcome_labels(self.column, self.levels).codes
        remedy = (
            f"This is none of the `levels`, {listing(self.levels)}. Correct it, or list it there or under `missing`."
        )
        columns.refuse(codes >= len(self.levels), self.column, remedy)
        return {"y": np.where(codes < 0, np.nan, codes)}

    def check_data(self, data: Dataset) -> None:
        super().check_data(data)
        if not np.ptp(data.outcome["y"][data.known]):
            raise UserError(f"Everyone has the same level of '{self.column}', so there is nothing to compare.")

    @property
    def has_fixed_extremes(self) -> bool:
        return True

    def extremes(self, data: Dataset) -> tuple[float, float]:
        return 0, len(self.levels or ()) - 1

    def picture(self, data: Dataset) -> dict[str, Any]:
        size = len(self.levels or ())
        counts = [np.bincount(arm.outcome["y"].astype(int), arm.weight, size) for arm in data.known_by_arm()]
        return {"kind": "shares", "levels": self.levels, "counts": counts}

    def describe(self, data: Dataset) -> list[dict[str, Any]]:
        texts = [
            (
                round(counts.sum()),
                "; ".join(f"{name}: {n:,.0f}" for name, n in zip(self.levels or (), counts, strict=True)),
            )
            for counts in self.picture(data)["counts"]
        ]
        return [{"n": n, "text": text} for n, text in texts]

    def classical_fit(self, model: Model, plain: ClassicalFit) -> ClassicalFit:
        """As in linear regression, coefficients fitted to few participants leave too little residual spread."""
        fit, count = super().classical_fit(model, with_sandwich(model, plain)), model.design.n_fixed
        crowded = model.design.adjusted_for and model.n < _PEOPLE_A_COEFFICIENT * count
        if not crowded or model.data.grouping == "cluster":
            return fit
        df = model.n - count - 1
        method = f"{fit.method}, with the variance and t interval of a small sample"
        return replace(fit, covariance=fit.covariance * model.n / max(df, 1), df=df, method=method)

    def model(self, data: Dataset, **options: Any) -> Model:
        assert self.levels
        return ProportionalOdds(data, self.levels, **options)
