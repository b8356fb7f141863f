"""Times to an event."""

from typing import Any

import numpy as np
from scipy.special import chdtrc

from trialbayes.core.columns import Columns
from trialbayes.core.errors import UserError
from trialbayes.core.formatting import format_exact
from trialbayes.core.labels import label_key
from trialbayes.core.scale import Array
from trialbayes.core.settings import Label, OneOrMore, Positive, Value
from trialbayes.families.at_horizon import Moments, at_horizon
from trialbayes.families.by_arm import ByArm
from trialbayes.families.classical import ClassicalFit, restricted_fit, with_sandwich
from trialbayes.families.cox import Cox
from trialbayes.families.dataset import Dataset
from trialbayes.families.events import check_follow_up, read_events
from trialbayes.families.kaplan_meier import Curve, at_risk, log_rank, merge_near_ties, round_times
from trialbayes.families.model import Model, Quantity
from trialbayes.families.outcome import Modelled
from trialbayes.families.stratified import StratifiedCox

_COMPETING = (
    " If one is a competing event, such as death before a relapse: competing risks are not supported, and censoring "
    "it would overstate every risk. List it under `event` too, for the time to either. Or list it under `censored` "
    "and give no `horizon`, for the cause-specific hazard ratio."
)


def _blurred(time: float | None) -> float | None:
    """A median is one participant's own time, so it keeps four digits, or five from 1,000 so that days stay whole."""
    return None if time is None else float(f"{time:.{4 if time < 1000 else 5}g}")


def _curve(data: Dataset) -> Curve:
    return Curve.of(data.outcome["time"], data.outcome["y"])


def _independent(estimates_and_variances: list[tuple[float, float]]) -> Moments:
    estimates, variances = np.transpose(estimates_and_variances)
    return estimates, np.diag(variances)


class Survival(Modelled):
    time: Label | None = None
    """The column of the time to the event or to censoring, in any unit."""
    event: OneOrMore[Label] | None = None
    """The value or values of `column` that mean the event."""
    censored: OneOrMore[Value] = []
    """The values that mean censoring. Required where there are several, except for ADaM's `CNSR` with `event: 0`."""
    horizon: Positive | None = None
    """The time at which to report the risk, and up to which to report the restricted mean survival."""

    @property
    def model_measure(self) -> str:
        return "hazard_ratio"

    @property
    def has_event(self) -> bool:
        return True

    @property
    def has_risks(self) -> bool:
        return self.horizon is not None

    @property
    def row_keys(self) -> tuple[str, ...]:
        return ("time", "column", "event")

    @property
    def can_impute(self) -> bool:
        return False

    @property
    def columns(self) -> list[str]:
        return [name for name in (self.time, self.column) if name]

    def marginal_measure(self, adjusted: bool) -> str | None:
        return "cumulative_hazard_ratio" if self.horizon else super().marginal_measure(adjusted)

    def derived_measures(self, adjusted: bool) -> tuple[str, ...]:
        return ("rmst_difference", "risk_difference") if self.horizon else ()

    def read(self, columns: Columns) -> dict[str, Array]:
        assert self.time and self.column and self.event
        time = merge_near_ties(columns.numbers(self.time), np.array([0, self.horizon or 0]))
        columns.refuse(time < 0, self.time, "A time cannot be negative. Correct it, or list it under `missing`.")
        # In the ADaM standard, every other code is a reason for censoring.
        adam = self.column.upper() == "CNSR" and [*map(label_key, self.event)] == [label_key("0")]
        any_other = adam and columns.is_numeric(self.column)
        y = read_events(columns, self.column, self.event, self.censored, "censored", any_other, _COMPETING)
        check_follow_up(columns, self.time, np.isnan(time), y)
        return {"y": np.where(np.isnan(time), np.nan, y), "time": time}

    def check_data(self, data: Dataset) -> None:
        super().check_data(data)
        if not np.nansum(data.outcome["y"]):
            raise UserError("Nobody has the event, so there is no hazard to compare. Analyse it as a binary outcome.")
        for name, arm in zip(data.arms, data.known_by_arm(), strict=True):
            if self.horizon and arm.outcome["time"].max() < self.horizon and _curve(arm).steps[-1] > 0:
                raise UserError(
                    f"`horizon` is {self.horizon:g}, but follow-up in '{name}' ends at {arm.outcome['time'].max():g}. "
                    f"Choose an earlier one, in the units of '{self.time}'."
                )

    def shortened_times(self, data: Dataset) -> Array | None:
        return (data.outcome["y"] == 1) & (data.outcome["time"] < self.horizon) if self.horizon else None

    def describe(self, data: Dataset) -> list[dict[str, Any]]:
        rows = []
        for arm in data.known_by_arm():
            n, events, exact = len(arm.arm), round(arm.outcome["y"].sum()), _curve(arm).median()
            shown = tuple(map(_blurred, exact))
            median, lower, upper = ("not reached" if time is None else format_exact(time) for time in shown)
            text = f"{events:,}/{n:,}; median {median}"
            if any(time is not None for time in shown):
                rounded = not np.allclose(np.array(shown, float), np.array(exact, float), 1e-8, 0, equal_nan=True)
                text += f" (95% CI {lower} to {upper}) in units of '{self.time}'" + ", rounded" * rounded
            medians = dict(zip(("median", "median_lower", "median_upper"), shown, strict=True))
            rows.append({"n": n, "events": events, **medians, "text": text})
        return rows

    def picture(self, data: Dataset) -> dict[str, Any]:
        times = round_times(data.outcome["time"][data.known], 40)
        arms = data.with_outcome(time=merge_near_ties(data.outcome["time"], times)).known_by_arm()
        exposed = np.array([at_risk(arm.outcome["time"], times) for arm in arms])
        survival = np.array([_curve(arm).survival(times) for arm in arms])
        se = np.sqrt([_curve(arm).variance(times) for arm in arms])
        curves = {"survival": np.where((exposed > 0) | (survival == 0), survival, np.nan), "se": se, "at_risk": exposed}
        return {"kind": "survival", "time": self.time, "horizon": self.horizon, "times": times, **curves}

    def timing(self, measure: str) -> dict[str, float]:
        return {"horizon": self.horizon} if self.horizon and measure != self.model_measure else {}

    def model(self, data: Dataset, **options: Any) -> Model:
        model = Cox(data, self.horizon, **options)
        if self.lead_scale != self.scale:
            model.prior_shapes = self.risk_shapes(model.data.sizes())
        return model

    def classical_fit(self, model: Model, plain: ClassicalFit) -> ClassicalFit:
        method = f"{model.name} with a log-normal frailty for each {model.data.grouping}"
        return restricted_fit(model, method) if model.design.n_groups else with_sandwich(model, plain)

    def absolute(self, model: Model, fit: ClassicalFit) -> dict[Quantity, ByArm]:
        if not (self.horizon and model.adjusted):
            return self.direct_absolute(model.data)
        risks, means = StratifiedCox(model, fit.scale).moments(self.horizon)
        method = "standardised from Cox regression with a baseline hazard for each arm"
        if grouping := model.data.grouping:
            method += f" and a log-normal frailty for each {grouping}" if fit.scale else "; sites are left out"
        return at_horizon(model.data, self.horizon, risks, means, method, fit.df)

    def direct_absolute(self, data: Dataset) -> dict[Quantity, ByArm]:
        if not self.horizon or data.grouping == "cluster":
            return {}
        curves = [_curve(arm) for arm in data.known_by_arm()]
        risks = [(1 - curve.survival(self.horizon), curve.variance(self.horizon)) for curve in curves]
        means = [curve.restricted_mean(self.horizon) for curve in curves]
        return at_horizon(data, self.horizon, _independent(risks), _independent(means), "Kaplan-Meier")

    def tests(self, data: Dataset) -> list[dict[str, Any]]:
        if data.grouping == "cluster":
            return []
        known, rows = data.take(data.known), []
        compared = [(name, [0, arm]) for arm, name in enumerate(data.arms) if arm]
        for name, arms in compared + [("", list(range(len(data.arms))))] * (len(data.arms) > 2):
            part, df = known.take(np.isin(known.arm, arms)), len(arms) - 1
            statistic = log_rank(part.outcome["time"], part.outcome["y"], part.arm)
            rows.append(
                {"arm": name, "test": "log-rank", "statistic": statistic, "df": df, "p_value": chdtrc(df, statistic)}
            )
        return rows
