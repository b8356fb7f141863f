"""The frequentist analysis: the model's measure, and absolute effects by standardisation and the delta method."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, product
from typing import Any

import numpy as np
from scipy.special import expit, logit

from trialbayes.core.risks import QUANTITY_OF, link_effect
from trialbayes.core.scale import Array, Scale
from trialbayes.core.tables import Row, Tables
from trialbayes.families.classical import (
    ClassicalFit,
    Limits,
    Separation,
    firth,
    maximum_likelihood,
    wald,
    with_cluster_df,
)
from trialbayes.families.dataset import Dataset
from trialbayes.families.model import Model, Quantity
from trialbayes.families.outcome import Modelled

ByArm = dict[Quantity, tuple[Array, Array]]  # each arm's estimate, and their covariance

_UNCHANGED = (lambda x: x, lambda x: x)
# An arm's interval is made on the scale where it is symmetric, and so stays within what is possible.
_ARM_SCALES = {"risk": (logit, expit), "probability": (logit, expit), "rate": (np.log, np.exp)}


@dataclass(frozen=True)
class Term:
    """One estimate on the scale where it is about normal."""

    table: str
    labels: Row
    estimate: float
    variance: float
    df: float
    back: Callable[[Any], Any]
    profile: Callable[[float], Limits] | None = None

    def row(self, level: float) -> Row:
        se = np.sqrt(self.variance)
        lower, upper, p_value = self.profile(level) if self.profile else wald(self.estimate, se, self.df, level)
        limits = {"lower": self.back(lower), "upper": self.back(upper)} if se > 0 else {}
        tested = {"p_value": p_value, "se": se, "df": self.df} if self.table != "arms" else {}
        return self.labels | {"estimate": self.back(self.estimate), **limits, "level": level, **tested}


def pairs(arms: list[str]) -> list[tuple[int, int]]:
    """Each arm against control, then the later of two treatments against the earlier."""
    return [(arm, versus) for versus, arm in combinations(range(len(arms)), 2)]


def is_adjusted(model: Model) -> bool:
    return bool(model.design.adjusted_for or model.design.n_groups)


def fit_classically(outcome: Modelled, model: Model) -> tuple[ClassicalFit, str]:
    """The fit, and the reason to withhold it if there is one."""
    plain = maximum_likelihood(model)
    if not Separation.of(model, plain).effects:
        fit = with_cluster_df(model, outcome.classical_fit(model, plain))
    elif model.data.grouping == "cluster":
        return plain, "The data are separated, and no mixed model has a finite estimate then."
    else:
        fit = firth(model)
        fit = replace(fit, method=fit.method + "; sites are left out" * bool(model.design.n_groups))
    if fit.df < 1:
        return fit, "The model has as many parameters as there are participants or clusters. Adjust for less."
    sound = (
        fit.converged and np.isfinite(fit.covariance).all() and (np.diag(fit.covariance)[: model.n_effects] > 0).all()
    )
    return fit, "" if sound else "The frequentist fit did not converge."


def _delta(function: Callable[[Array], Array], at: Array, covariance: Array, step: Any) -> tuple[Array, Array]:
    """The value and covariance of a function that takes a stack of points."""
    steps = np.diag(np.broadcast_to(step, at.shape))
    with np.errstate(all="ignore"):
        values = function(at + np.vstack([np.zeros(len(at)), steps, -steps]))
        slopes = (values[1 : len(at) + 1] - values[len(at) + 1 :]) / (2 * np.diag(steps))[:, None]
        return values[0], slopes.T @ covariance @ slopes


def _padded(model: Model, parameters: Array) -> Array:
    return np.concatenate([parameters, np.zeros((*parameters.shape[:-1], len(model.baseline_variances)))], axis=-1)


def _standardised(model: Model, fit: ClassicalFit) -> ByArm:
    at, count = _padded(model, fit.parameters), len(model.data.arms)
    if not (quantities := list(model.absolute_at(at[None]))):
        return {}
    covariance = np.diag(np.append(np.zeros(model.size), model.baseline_variances))
    covariance[: model.size, : model.size] = fit.covariance
    values, covariance = _delta(lambda points: np.hstack([*model.absolute_at(points).values()]), at, covariance, 1e-5)
    blocks = np.arange(len(values)).reshape(-1, count)
    return {q: (values[block], covariance[np.ix_(block, block)]) for q, block in zip(quantities, blocks, strict=True)}


def _of_arms(function: Callable[[Array], Array], values: Array, covariance: Array) -> tuple[float, float]:
    step = 1e-4 * np.sqrt(np.diag(covariance)) + 1e-11 * np.abs(values) + 1e-300
    value, variance = _delta(lambda points: function(points)[:, None], values, covariance, step)
    return value.item(), variance.item()


def _of_one(transform: Callable[[Array], Array], arm: int, values: Array) -> Array:
    return transform(values[:, arm])


def _between(measure: str, pair: tuple[int, int], values: Array) -> Array:
    return link_effect(measure, values[:, pair[0]], values[:, pair[1]])


def _contrast(model: Model, pair: tuple[int, int]) -> Array:
    return np.subtract(*np.eye(len(model.data.arms))[list(pair), 1:])


def contrast_term(table: str, labels: Row, model: Model, fit: ClassicalFit, contrast: Array, scale: Scale) -> Term:
    """A combination of the model's effects."""
    count, limits = model.n_effects, fit.profile
    estimate = contrast @ fit.parameters[:count] * model.unit
    variance = contrast @ fit.covariance[:count, :count] @ contrast * model.unit**2
    profile = (lambda level: limits(contrast, level)[0]) if limits else None
    return Term(table, labels, estimate, variance, fit.df, scale.from_link, profile)


def _along_profile(model: Model, fit: ClassicalFit, measure: str, pair: tuple[int, int], level: float) -> Limits:
    """A standardised effect at the model's own limits, so that the two agree on whether there is an effect."""
    assert fit.profile
    (_, _, p_value), ends = fit.profile(_contrast(model, pair), level)
    lower, upper = sorted(_between(measure, pair, model.absolute_at(_padded(model, ends))[QUANTITY_OF[measure], ""]))
    return lower, upper, p_value


def _effect_terms(outcome: Modelled, model: Model, fit: ClassicalFit, absolute: ByArm, direct: ByArm) -> Iterator[Term]:
    arms, scale = model.data.arms, outcome.scale
    for pair, measure in product(pairs(arms), (scale.measure, *outcome.derived_measures(is_adjusted(model)))):
        labels = {"arm": arms[pair[0]], "versus": arms[pair[1]], "measure": measure}
        if measure not in QUANTITY_OF:
            yield contrast_term("effects", labels | {"method": fit.method}, model, fit, _contrast(model, pair), scale)
            continue
        compare, quantity, back = (
            partial(_between, measure, pair),
            (QUANTITY_OF[measure], ""),
            scale.on(measure).from_link,
        )
        if absolute is not direct:
            profile = partial(_along_profile, model, fit, measure, pair) if fit.profile else None
            method = {"method": f"standardised from {fit.method}"}
            yield Term("effects", labels | method, *_of_arms(compare, *absolute[quantity]), fit.df, back, profile)
        if direct:
            table = "effects" if absolute is direct else "kaplan_meier"
            yield Term(table, labels | {"method": "Kaplan-Meier"}, *_of_arms(compare, *direct[quantity]), np.inf, back)


def _terms(outcome: Modelled, data: Dataset, model: Model, fit: ClassicalFit) -> Iterator[Term]:
    """Kaplan-Meier estimates are an unadjusted analysis's absolute effects, and stand beside an adjusted one's."""
    arms, scale, direct = data.arms, outcome.scale, outcome.direct_absolute(data)
    absolute = direct if direct and not is_adjusted(model) else _standardised(model, fit)
    yield from _effect_terms(outcome, model, fit, absolute, direct)
    for (quantity, category), (values, covariance) in absolute.items():
        forward, back = _ARM_SCALES.get(quantity, _UNCHANGED)
        for arm, name in enumerate(arms):
            moments = _of_arms(partial(_of_one, forward, arm), values, covariance)
            yield Term("arms", {"arm": name, "quantity": quantity, "category": category}, *moments, fit.df, back)
    if visits := list(model.visit_effects(fit.parameters[None])):
        values, covariance = _delta(
            lambda points: np.hstack([*model.visit_effects(points).values()]), fit.parameters, fit.covariance, 1e-3
        )
        for (visit, name), value, variance in zip(product(visits, arms[1:]), values, np.diag(covariance), strict=True):
            labels = {"arm": name, "versus": arms[0], "measure": scale.measure, "visit": visit}
            yield Term("visits", labels, value, variance, fit.df, scale.from_link)


def rubin(estimates: Array, covariances: Array) -> tuple[Array, Array, Array]:
    """Pools imputations: the estimates, their total covariance, and the part of it that is between imputations."""
    between = (1 + 1 / len(estimates)) * np.atleast_2d(np.cov(estimates.T))
    return estimates.mean(axis=0), covariances.mean(axis=0) + between, between


def _pooled(terms: tuple[Term, ...]) -> Term:
    """With Barnard and Rubin's degrees of freedom (Biometrika 1999;86:948)."""
    if len(terms) == 1:
        return terms[0]
    with np.errstate(all="ignore"):
        pooled = rubin(np.array([[t.estimate] for t in terms]), np.array([[[t.variance]] for t in terms]))
        estimate, total, between = (part.flat[0] for part in pooled)
        lost, complete = between / total, np.float64(terms[0].df)
        observed = complete * (1 - lost) * (1 - 2 / (complete + 3))
        df = 1 / (lost**2 / (len(terms) - 1) + 1 / observed)
    labels = terms[0].labels
    method = {"method": f"{labels['method']}; {len(terms)} imputations, Rubin's rules"} if "method" in labels else {}
    return Term(terms[0].table, labels | method, estimate, total, df, terms[0].back)


def frequentist_tables(
    outcome: Modelled, sets: list[Dataset], level: float
) -> tuple[Tables, list[tuple[Model, ClassicalFit]]]:
    """Rows for `effects`, `arms`, `visits` and `groups`, and the fits behind them unless they are withheld."""
    models = [outcome.classical_model(data) for data in sets]
    fits, reasons = zip(*(fit_classically(outcome, model) for model in models), strict=True)
    tables: Tables = {"effects": [], "arms": [], "visits": [], "groups": []}
    common, model = {"prior": "frequentist"}, models[0]
    if reason := next(filter(None, reasons), ""):
        arms = model.data.arms
        tables["effects"] = [
            {"arm": arms[arm], "versus": arms[versus], "measure": measure, **common, "n": model.n}
            | {"status": "withheld", "reason": reason}
            for arm, versus in pairs(arms)
            for measure in (outcome.scale.measure, *outcome.derived_measures(is_adjusted(model)))
        ]
        return tables, []
    for terms in zip(*map(_terms, [outcome] * len(sets), sets, models, fits), strict=True):
        row: Row = common | _pooled(terms).row(level)
        if terms[0].table == "effects":
            finite = np.isfinite(row["estimate"]) and "lower" in row
            reason = "" if finite else "There are too few events to estimate this."
            row = (
                row | {"status": "ok"}
                if finite
                else common | terms[0].labels | {"status": "withheld", "reason": reason}
            )
            row["n"] = model.n
        tables.setdefault(terms[0].table, []).append(row)
    if all(fit.scale is not None for fit in fits):
        each = [
            (f.scale * m.unit, m.intraclass_correlation(f.parameters[None], np.array([f.scale]))[0])
            for m, f in zip(models, fits, strict=True)
        ]
        for quantity, value in zip(("between_sd", "icc"), np.mean(each, axis=0), strict=True):
            tables["groups"].append(
                {"grouping": model.data.grouping, "quantity": quantity, **common, "estimate": value}
            )
    return tables, list(zip(models, fits, strict=True))
