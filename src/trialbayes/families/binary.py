"""Binary outcomes: logistic regression, or a binomial likelihood for the risk ratio."""

from typing import Any, Literal, Self

import numpy as np
from pydantic import model_validator
from scipy.special import expit

from trialbayes.core.columns import Columns
from trialbayes.core.errors import UserError
from trialbayes.core.formatting import format_number
from trialbayes.core.scale import Array
from trialbayes.core.settings import Label, OneOrMore
from trialbayes.families.dataset import Dataset
from trialbayes.families.events import describe_events, read_events
from trialbayes.families.model import Absolute, Check, Model, RowModel, Slopes
from trialbayes.families.newton import Derivatives
from trialbayes.families.outcome import Modelled
from trialbayes.families.standardise import standardise
from trialbayes.priors.forms import EventCount


def _softplus(x: Array) -> Array:
    return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))


class Logistic(RowModel):
    stan_family = 1
    name = "logistic regression"

    def log_densities(self, eta: Array, extra: Array) -> Array:
        return -_softplus((1 - 2 * self.y) * eta)

    def slopes(self, eta: Array, extra: Array) -> Slopes:
        risk, none = expit(eta), np.zeros((len(eta), 0))
        return Slopes(self.y - risk, risk * (risk - 1), none, none, lambda _: np.zeros((0, 0)))

    def absolute(self, draws: Array, rng: np.random.Generator) -> Absolute:
        return {("risk", ""): standardise(self, draws, lambda eta, _: expit(eta))}

    def simulate(self, rows: Array, eta: Array, parameters: Array, rng: np.random.Generator) -> dict[str, Array]:
        return {"y": 1.0 * (rng.random(len(rows)) < expit(eta))}

    def statistics(self, outcome: dict[str, Array], weight: Array) -> dict[str, float]:
        return {"Share with the event": np.average(outcome["y"], weights=weight)}

    def checks(self, parameters: Array) -> list[Check]:
        events = self.weight @ self.y
        each = min(events, self.n - events) / (self.design.n_fixed - 1)
        advice = (
            "That is enough for the usual approximations."
            if each >= 5
            else "That is few: the estimate may be too extreme, so rely on the Bayesian rows and adjust for less."
        )
        words = f"The rarer outcome occurs {format_number(each, digits=2)} times for each coefficient. {advice}"
        return [Check("Events for each coefficient", each >= 5, words, each)]


class LogBinomial(Logistic):
    """The control risk is uniform over the values that keep every arm's risk under 1.

    It is 1 / (exp(-a) + the largest risk ratio, or 1), which covers that range as `a` runs over all numbers. The change
    of variable involves the effects, so its Jacobian is counted with the likelihood.
    """

    stan_family = 2
    has_intercept = False
    n_extra = 1
    name = "binomial likelihood for the risk ratio"

    def prepare(self) -> None:
        self.events = np.bincount(self.data.arm, self.weight * self.y)
        self.others = self.data.sizes() - self.events

    def start(self) -> Array:
        log_risks = np.log((self.events + 0.5) / (self.events + self.others + 1))
        return np.append(log_risks[1:] - log_risks[0], log_risks[0] - np.log1p(-np.exp(log_risks.max())))

    def infinite_effects(self) -> bool:
        return not self.events.all()

    def _log_risks(self, parameters: Array) -> Array:
        effects = np.insert(parameters[..., :-1], 0, 0, axis=-1)
        return effects - np.logaddexp(-parameters[..., -1:], effects.max(axis=-1, keepdims=True))

    def log_likelihood(self, parameters: Array) -> float:
        log_risks = self._log_risks(parameters)
        log_rest = np.log(np.maximum(-np.expm1(log_risks), 1e-300))
        return float(self.events @ log_risks + self.others @ log_rest + 2 * log_risks[0] - parameters[-1])

    def derivatives(self, parameters: Array) -> Derivatives:
        log_risks, axes = self._log_risks(parameters), np.eye(self.size)
        by_effects = np.vstack([np.zeros(self.size), axes[:-1]])
        largest, share = by_effects[log_risks.argmax()], np.exp(log_risks[0] - parameters[-1])
        jacobian = by_effects + share * axes[-1] - (1 - share) * largest
        odds = 1 / np.expm1(-log_risks)
        slope = self.events - self.others * odds + 2 * (np.arange(len(odds)) == 0)
        bend = slope.sum() * share * (1 - share) * np.outer(axes[-1] + largest, axes[-1] + largest)
        precision = jacobian.T @ (jacobian * (self.others * odds * (1 + odds))[:, None]) + bend
        if not self.others.any():
            # When everyone has the event the likelihood is a tent with no curvature, about 1 / n wide.
            precision[:-1, :-1] += np.diag(self.events[1:] ** 2 / 2)
        return slope @ jacobian - axes[-1], precision

    def extra_prior(self, extra: Array) -> tuple[float, Array, Array]:
        return 0.0, np.zeros(1), np.zeros((1, 1))

    def stan_data(self) -> dict[str, Any]:
        return {"arm_events": self.events, "arm_others": self.others}

    def absolute(self, draws: Array, rng: np.random.Generator) -> Absolute:
        return {("risk", ""): np.exp(self._log_risks(draws))}

    def under_control(self, parameters: Array) -> Array:
        return np.full(len(self.y), self._log_risks(parameters)[0])

    def simulate(self, rows: Array, eta: Array, parameters: Array, rng: np.random.Generator) -> dict[str, Array]:
        return {"y": 1.0 * (np.log(rng.random(len(rows))) < eta)}

    def checks(self, parameters: Array) -> list[Check]:
        return []

    def prior_words(self) -> list[str]:
        return ["The control arm's risk has a uniform prior."]


class Binary(Modelled):
    event: OneOrMore[Label] | None = None
    """The value or values that mean the event."""
    no_event: OneOrMore[Label] = []
    """The values that mean no event. Required where there is more than one."""
    measure: Literal["odds_ratio", "risk_ratio"] = "odds_ratio"
    """The model's measure. The risk ratio is for unadjusted outcomes."""
    counts: dict[Label, EventCount] | None = None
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

    def derived_measures(self, adjusted: bool) -> tuple[str, ...]:
        measures = ("risk_ratio", "risk_difference", *["marginal_odds_ratio"] * adjusted)
        return tuple(measure for measure in measures if measure != self.measure)

    @property
    def typed_arms(self) -> list[str]:
        return list(self.counts or ())

    @model_validator(mode="after")
    def _risk_ratio_is_unadjusted(self) -> Self:
        if self.measure == "risk_ratio" and (self.covariates or self.factors or self.site or self.subgroups):
            raise ValueError(
                "`measure: risk_ratio` is for an unadjusted outcome with no subgroups. Remove it: the odds ratio's "
                "model reports the adjusted risk ratio too."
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
                "`measure: risk_ratio` cannot allow for clusters. Remove it: the risk ratio is reported too."
            )

    def describe(self, data: Dataset) -> list[dict[str, Any]]:
        return describe_events(data.take(data.known))

    def picture(self, data: Dataset) -> dict[str, Any]:
        counts = [[events, n - events] for events, n in self.two_by_two(data)]
        return {"kind": "shares", "levels": ["Event", "No event"], "counts": counts}

    def extremes(self, data: Dataset) -> tuple[float, float]:
        return 0, 1

    def model(self, data: Dataset, **options: Any) -> Model:
        return (LogBinomial if self.measure == "risk_ratio" else Logistic)(data, **options)

    def classical_model(self, data: Dataset, **options: Any) -> Model:
        # Without adjustment, the risk ratio of a logistic model's fitted risks is the usual one.
        return Logistic(data, **options)

    def control_risk(self, data: Dataset) -> float:
        return self.describe(data)[0]["risk"]

    def two_by_two(self, data: Dataset) -> list[tuple[int, int]]:
        return [(arm["events"], arm["n"]) for arm in self.describe(data)]
