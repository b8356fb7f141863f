"""The keys that every outcome has, and what each outcome type must provide."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, TypeVar

import numpy as np
from pydantic import Field, model_validator

from trialbayes.core.claims import Claims
from trialbayes.core.columns import Columns
from trialbayes.core.errors import UserError
from trialbayes.core.labels import label_key
from trialbayes.core.replay import Replay
from trialbayes.core.scale import Array, Scale
from trialbayes.core.settings import EventIs, Fraction, Label, MoreIs, OneOrMore, Settings, Size, benefit_sign
from trialbayes.core.where import Where
from trialbayes.families.by_arm import ByArm, standardised
from trialbayes.families.classical import ClassicalFit
from trialbayes.families.dataset import Dataset
from trialbayes.families.imputation_keys import Imputation
from trialbayes.families.mixed import mixed_fit
from trialbayes.families.model import Model, Quantity, RowModel
from trialbayes.priors.forms import Prior
from trialbayes.priors.risks import shapes_at_margin

Total = TypeVar("Total")


class Absolute(Settings):
    risk_difference: Annotated[float, Field(gt=-1, lt=1)]
    """Treatment minus control, as a proportion: 5 points fewer is -0.05."""


class ArmTotal(Settings):
    """What is typed for one arm in place of its rows."""

    n: Size
    """Participants with a known outcome."""
    randomised: Size | None = None
    """Participants randomised to this arm. Without it, nothing is said about the randomised or the missing."""

    @model_validator(mode="after")
    def _n_within_randomised(self) -> Self:
        if self.randomised and self.n and self.randomised < self.n:
            raise ValueError(f"`n` is {self.n}, but only {self.randomised} were `randomised`. Correct either.")
        return self


Effect = float | Absolute

# Keys that describe a result but cannot change a fit.
WORDS = {"title", "note", "claims"}
QUESTIONS = {"important", "hoped_for", "thresholds", "control_risks", "credible"}


class Outcome(Settings):
    type: str
    """The outcome type."""
    title: str = ""
    """The outcome's name in figures and the report."""
    note: str = ""
    """Anything that a reader should know. The report prints it."""
    event_is: EventIs | None = None
    """Whether the event is bad or good. Required wherever there is an event."""
    more_is: MoreIs | None = None
    """Whether a higher count or score, or a later level, is worse or better. Required where there is no event."""
    important: Effect | None = None
    """The smallest benefit that matters, on the model's measure or as `{risk_difference: ...}`."""
    hoped_for: Effect | None = None
    """The effect that the trial was sized for. Where given, it replaces `important` in building named priors."""
    margin: Effect | None = None
    """The non-inferiority margin: the largest harm that is acceptable. Equivalence mirrors it."""
    thresholds: OneOrMore[Effect] = []
    """Effects for which to report the probability of lying above each, and in the bands between them."""
    priors: Annotated[dict[Label, Prior], Field(min_length=1, max_length=40)] | None = None
    """Priors by name, or a list of names. The first is the primary one."""
    credible: Annotated[float, Field(gt=0.5, lt=1)] = 0.95
    """The probability of benefit, or of harm, that counts as a conclusion when the tipping point is sought."""
    control_risks: OneOrMore[Fraction] = []
    """Control risks at which to restate a relative effect. By default from 1% to 50%, and on to the trial's own."""
    claims: Claims | None = None
    """What the publication printed, to be compared with what is rebuilt."""

    @property
    def model_measure(self) -> str:
        raise NotImplementedError

    @property
    def has_event(self) -> bool:
        return False

    @property
    def has_risks(self) -> bool:
        """Whether a risk difference is reported, so that questions may be put in its terms."""
        return False

    @property
    def takes_absolute_priors(self) -> bool:
        """Whether its model can be fitted under a prior on the risk difference."""
        return False

    def risk_shapes(self, sizes: Array) -> Array:
        """For each arm, the a of the Beta(a, a) prior on its risk that lies beneath any belief about risk differences.

        Where the margin is a risk difference, uniform priors would claim non-inferiority too often.
        """
        return shapes_at_margin(sizes) if self.lead_scale != self.scale else np.ones(len(sizes))

    def timing(self, measure: str) -> dict[str, float]:
        """The columns that say by what time this measure is taken."""
        return {}

    def marginal_measure(self, adjusted: bool) -> str | None:
        """The ratio that carries the effect on a whole population over to another control risk."""
        return self.model_measure if self.has_event and self.scale.is_ratio and not adjusted else None

    def derived_measures(self, adjusted: bool) -> tuple[str, ...]:
        """What is reported beside the model's measure."""
        return ()

    @property
    def from_rows(self) -> bool:
        return False

    @property
    def scale(self) -> Scale:
        direction = self.event_is or self.more_is
        assert direction
        return Scale(self.model_measure, benefit_sign(direction))

    @property
    def lead_scale(self) -> Scale:
        """That on which the trial's main question is put."""
        return self.scale if self.margin is None else self.on_scale(self.margin)[0]

    def margin_on(self, measure: str) -> float | None:
        """As typed. A margin is judged on its own measure alone."""
        if self.margin is None or measure != self.lead_scale.measure:
            return None
        return self.on_scale(self.margin)[1]

    @property
    def default_rule(self) -> str:
        """The primary prior. With a margin, one that is centred on no effect would favour non-inferiority."""
        return "weak" if self.margin is None else "flat"

    def on_scale(self, effect: Effect) -> tuple[Scale, float]:
        if isinstance(effect, Absolute):
            return self.scale.on("risk_difference"), effect.risk_difference
        return self.scale, effect

    def totals(self, arms: list[str]) -> Dataset:
        """The data of an outcome that is typed into the trial file."""
        raise NotImplementedError

    @property
    def typed(self) -> Mapping[str, ArmTotal]:
        """Those totals, by arm."""
        return {}

    @property
    def typed_arms(self) -> list[str]:
        return list(self.typed)

    @model_validator(mode="after")
    def _direction_and_effects(self) -> Self:
        right, wrong = (self.event_is, self.more_is) if self.has_event else (self.more_is, self.event_is)
        if wrong or not right:
            keys = "`event_is: bad` or `event_is: good`" if self.has_event else "`more_is: worse` or `more_is: better`"
            other = f", not `{'more_is' if self.has_event else 'event_is'}`" if wrong else ""
            raise ValueError(f"Say which direction is benefit, with {keys}{other}.")
        self._check_effect("important", self.important, 1)
        self._check_effect("hoped_for", self.hoped_for, 1)
        self._check_effect("margin", self.margin, -1)
        for threshold in self.thresholds:
            self._check_effect("thresholds", threshold, 0)
        return self

    def _check_effect(self, key: str, effect: Effect | None, side: int) -> None:
        if effect is None:
            return
        if isinstance(effect, Absolute) and not self.has_risks:
            raise ValueError(
                f"`{key}` is a risk difference, which this outcome does not report. A survival outcome needs a "
                "`horizon` for that, and a published ratio a `control_risk`."
            )
        scale, value = self.on_scale(effect)
        if side and (scale.link_of(value, key) * scale.benefit * side <= 0):
            wanted = "benefit" if side > 0 else "harm"
            raise ValueError(
                f"`{key}` is {value:g}, but it must lie on the side of {wanted}, and benefit is a {scale.name} "
                f"{scale.benefit_side}. Correct it, or the direction."
            )
        scale.link_of(value, key)


def _check_subgroup(data: Dataset, column: str) -> None:
    known = data.take(data.known).keeping_subgroup(column)
    subgroup = known.subgroups[column]
    if len(subgroup.names) < 2:
        raise UserError(f"The subgroup '{column}' has fewer than two levels among those analysed. Remove it.")
    for code, level in enumerate(subgroup.names):
        if not (sizes := known.take(subgroup.codes == code).sizes()).all():
            raise UserError(
                f"Nobody in '{data.arms[sizes.argmin()]}' has '{level}' in '{column}', so that subgroup has no effect "
                "to estimate. Merge it with another by `recode`."
            )


class Modelled(Outcome):
    """An outcome with a likelihood of its own, from participant rows or from arm totals."""

    column: Label | None = None
    """The column that holds the outcome."""
    where: Where = {}
    """Rows to keep for this outcome, on top of the trial's own `where`."""
    covariates: OneOrMore[Label] = []
    """Columns of numbers, measured at baseline, to adjust for."""
    factors: OneOrMore[Label] = []
    """Columns of categories, measured at baseline, to adjust for."""
    site: Label | None = None
    """The column of sites, which get varying intercepts."""
    subgroups: OneOrMore[Label] = []
    """Columns of baseline categories in which to estimate the effect."""
    missing_covariates: Literal["keep", "drop"] = "keep"
    """`keep` fills a gap with the mean, or makes it a category. `drop` leaves the participant out."""
    missing_outcomes: Literal["leave_out", "impute", "best_case", "worst_case"] = "leave_out"
    """What to do with participants whose outcome is missing. The best and worst cases are the treatment's."""
    imputation: Imputation = Imputation()
    """How to impute, where `missing_outcomes` is `impute`."""
    replay: Replay | None = None
    """Replays the trial look by look."""

    @property
    def row_keys(self) -> tuple[str, ...]:
        """The keys that must be given for participant rows."""
        return ("column",)

    @property
    def can_impute(self) -> bool:
        return True

    @property
    def from_rows(self) -> bool:
        return not self.typed_arms

    @property
    def default_rule(self) -> str:
        """An arm with no events leaves a flat prior on a ratio no posterior."""
        if self.margin is None or not self.scale.is_ratio:
            return super().default_rule
        if self.lead_scale == self.scale:
            return "at_margin"
        return "vague_risks" if self.takes_absolute_priors else "neutral_weak"

    @property
    def columns(self) -> list[str]:
        """The columns that `read` will ask for."""
        return [self.column] if self.column else []

    @property
    def visit_column(self) -> str | None:
        """Set where a participant has one row a visit. `read` then fills one column of `y` in each row."""
        return None

    def read(self, columns: Columns) -> dict[str, Array]:
        """The outcome of every row, checked."""
        raise NotImplementedError

    def describe(self, data: Dataset) -> list[dict[str, Any]]:
        """For each arm, the observed summary: `n`, the type's own figures, and `text` that says it in a few words."""
        raise NotImplementedError

    def picture(self, data: Dataset) -> dict[str, Any]:
        """What the figure of the data by arm shows. It holds no single participant's value."""
        raise NotImplementedError

    def model(self, data: Dataset, **options: Any) -> Model:
        raise NotImplementedError

    def classical_model(self, data: Dataset, **options: Any) -> Model:
        return self.model(data, **options)

    def leaves_undefined(self, data: Dataset) -> bool:
        """Whether these rows say nothing of a ratio between their arms."""
        return not data.outcome["y"].any()

    def classical_fit(self, model: Model, plain: ClassicalFit) -> ClassicalFit:
        """The frequentist fit, given the `plain` one by maximum likelihood without groups."""
        assert isinstance(model, RowModel)
        return mixed_fit(model, plain.parameters) if model.design.n_groups else plain

    def absolute(self, model: Model, fit: ClassicalFit) -> dict[Quantity, ByArm]:
        """The frequentist estimates of what would be seen if everyone analysed were in each arm."""
        return standardised(model, fit)

    def direct_absolute(self, data: Dataset) -> dict[Quantity, ByArm]:
        """Each arm's Kaplan-Meier estimates, which stand beside those of an adjusted model."""
        return {}

    def tests(self, data: Dataset) -> list[dict[str, Any]]:
        """Further tests of no difference: `test`, `arm`, `statistic`, `df` and `p_value`."""
        return []

    def shortened_times(self, data: Dataset) -> Array | None:
        """Where restricted means are reported, those whose own times they sum."""
        return None

    def two_by_two(self, data: Dataset) -> list[tuple[int, int]]:
        """Each arm's events and participants, where the outcome is no more than that."""
        return []

    @property
    def has_fixed_extremes(self) -> bool:
        return False

    def extremes(self, data: Dataset) -> tuple[float, float]:
        """The lowest and the highest outcome, for the best and the worst case."""
        return np.nanmin(data.outcome["y"]), np.nanmax(data.outcome["y"])

    @staticmethod
    def in_order(totals: Mapping[str, Total] | None, arms: list[str]) -> list[Total]:
        by_key = {label_key(name): total for name, total in (totals or {}).items()}
        return [by_key[label_key(arm)] for arm in arms]

    def check_data(self, data: Dataset) -> None:
        """Stops where the outcomes that are known cannot support any analysis."""
        for arm, size in zip(data.arms, data.take(data.known).sizes(), strict=True):
            if not size:
                raise UserError(f"Nobody in the arm '{arm}' has a known outcome. Check the column and `where`.")
        for column in data.subgroups:
            _check_subgroup(data, column)

    @model_validator(mode="after")
    def _rows_or_totals(self) -> Self:
        if self.from_rows:
            if lacking := [key for key in self.row_keys if not getattr(self, key)]:
                raise ValueError(f"Give `{lacking[0]}`: a {self.type} outcome from participant rows needs it.")
        else:
            row_only = (*self.row_keys, "where", "covariates", "factors", "site", "subgroups")
            given = [key for key in row_only if getattr(self, key)]
            if given := given + ["missing_outcomes"] * (self.missing_outcomes != "leave_out"):
                raise ValueError(f"`{given[0]}` needs participant rows, but this outcome gives arm totals. Remove one.")
        if self.missing_outcomes != "leave_out" and not self.can_impute:
            raise ValueError(f"`missing_outcomes: {self.missing_outcomes}` is not available for this kind of outcome.")
        if twice := {*self.covariates, *self.factors} & set(self.columns):
            raise ValueError(f"'{twice.pop()}' is the outcome itself. Adjust only for what was measured at baseline.")
        return self
