"""The frequentist analysis: each data set is fitted, the arms' estimates are pooled, and every measure is tested."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from trialbayes.core.risks import QUANTITY_OF
from trialbayes.core.scale import Scale
from trialbayes.core.tables import Row, Tables
from trialbayes.evidence.intervals import Comparison, arm_limits, compare, no_bolder_than_exact
from trialbayes.evidence.pooling import pooled
from trialbayes.families.by_arm import ByArm, model_effects, visit_effects
from trialbayes.families.classical import ClassicalFit, Pivot, Separation, firth, maximum_likelihood, with_cluster_df
from trialbayes.families.dataset import Dataset
from trialbayes.families.model import Model, Quantity
from trialbayes.families.outcome import Modelled, Outcome


@dataclass(frozen=True)
class Frequentist:
    """Where it is withheld, there are only the tables."""

    tables: Tables
    fits: list[tuple[Model, ClassicalFit]]  # one for each imputation
    absolute: dict[Quantity, ByArm]


def pairs(arms: list[str]) -> list[tuple[int, int]]:
    """Each arm against control, then the later of two treatments against the earlier."""
    return [(arm, versus) for versus, arm in combinations(range(len(arms)), 2)]


def reported_measures(outcome: Outcome, adjusted: bool) -> tuple[str, ...]:
    return (outcome.scale.measure, *outcome.derived_measures(adjusted))


def frequentist_model(outcome: Modelled, data: Dataset, subgroup: str | None = None) -> Model:
    """Firth's penalty takes no varying intercepts, so where it is needed the sites become a factor."""
    model = outcome.classical_model(data, subgroup=subgroup)
    if not (data.group and data.grouping == "site" and Separation.of(model, maximum_likelihood(model)).effects):
        return model
    as_factor = replace(data, factors=data.factors | {"the site": data.group}, group=None, grouping="")
    return outcome.classical_model(as_factor, subgroup=subgroup)


def fit_classically(outcome: Modelled, model: Model) -> tuple[ClassicalFit, str]:
    """The fit, and the reason to withhold it if there is one."""
    plain = maximum_likelihood(model)
    if not Separation.of(model, plain).effects:
        fit = with_cluster_df(model, outcome.classical_fit(model, plain))
    elif model.data.grouping == "cluster":
        return plain, "The data are separated, and no mixed model has a finite estimate then."
    else:
        fit = firth(model)
        fit = replace(fit, method=fit.method + "; blocks count only by their allocation" * bool(model.design.n_groups))
    if fit.df < 1:
        return fit, "The model has as many parameters as there are participants or clusters. Adjust for less."
    sound = (
        fit.converged and np.isfinite(fit.covariance).all() and (np.diag(fit.covariance)[: model.n_effects] > 0).all()
    )
    return fit, "" if sound else "The frequentist fit did not converge."


def comparison_row(found: Comparison, scale: Scale, level: float) -> Row:
    lower, upper = found.pivot.limits(level)
    if not (np.isfinite(found.estimate) and lower < upper and np.isfinite([lower, upper]).any()):
        return {"status": "withheld", "reason": "There are too few events, or too few without one, to estimate this."}
    estimate, lower, upper = scale.from_link(np.array([found.estimate, lower, upper])).tolist()
    row = {"estimate": estimate, "lower": lower, "upper": upper, "level": level, "p_value": found.pivot.p_value}
    chance = {} if found.mcse is None else {"mcse": found.mcse * (estimate if scale.is_ratio else 1)}
    return row | {"se": found.se, "df": found.pivot.df, "status": "ok", "method": found.method} | chance


def effect_row(outcome: Outcome, found: Comparison, measure: str, level: float) -> Row:
    scale, margin = outcome.scale.on(measure), outcome.margin_on(measure)
    row = comparison_row(found, scale, level)
    if row["status"] == "ok" and margin is not None:
        row["non_inferiority_p"] = found.pivot.p_beyond(scale.to_link(margin), scale.benefit)
    return row


def _labels(arms: list[str], pair: tuple[int, int], measure: str) -> Row:
    return {"arm": arms[pair[0]], "versus": arms[pair[1]], "measure": measure}


def by_profile(found: Comparison, profile: Pivot, is_undefined: bool, has_margin: bool) -> Comparison:
    """For Firth's fit, whose penalty would make an effect of the arms' sizes where the data leave it undefined."""
    if is_undefined:
        return replace(found, estimate=np.nan)
    if not has_margin:
        return replace(found, pivot=profile)
    # The profile alone would show non-inferiority from one event in a small control arm.
    method = f"{found.method}; the wider of the profile's and Wald's limits"
    return replace(found, pivot=profile.or_wider(found.pivot), method=method)


def _effect_rows(outcome: Modelled, found: Frequentist, measures: tuple[str, ...], level: float) -> Iterator[Row]:
    (model, fit), arms = found.fits[0], found.fits[0][0].data.arms
    effects = pooled([model_effects(*each) for each in found.fits])
    counts = [] if model.adjusted or found.fits[1:] else outcome.two_by_two(model.data)
    for pair in pairs(arms):
        for measure in measures:
            source = found.absolute[QUANTITY_OF[measure], ""] if measure in QUANTITY_OF else effects
            has_margin = outcome.margin_on(measure) is not None
            comparison = compare(source, measure, pair, has_margin)
            if source is effects and fit.profile and len(found.fits) == 1:
                contrast = np.subtract(*np.eye(len(arms))[list(pair), 1:])
                is_undefined = outcome.leaves_undefined(model.data.take(np.isin(model.data.arm, pair)))
                comparison = by_profile(comparison, fit.profile(contrast), is_undefined, has_margin)
            if has_margin and measure == "odds_ratio" and counts:
                comparison = no_bolder_than_exact(comparison, counts[pair[0]], counts[pair[1]])
            yield (
                _labels(arms, pair, measure)
                | {"n": model.participants}
                | effect_row(outcome, comparison, measure, level)
            )


def _arm_rows(absolute: dict[Quantity, ByArm], arms: list[str], level: float) -> Iterator[Row]:
    for (quantity, category), each in absolute.items():
        for arm, name in enumerate(arms):
            lower, upper = arm_limits(each, arm, level)
            labels = {"arm": name, "quantity": quantity, "category": category}
            yield labels | {"estimate": each.estimates[arm], "lower": lower, "upper": upper, "level": level}


def _visit_rows(model: Model, fit: ClassicalFit, scale: Scale, level: float) -> Iterator[Row]:
    arms = model.data.arms
    for visit, effects in visit_effects(model, fit).items():
        for pair in pairs(arms)[: len(arms) - 1]:
            row = comparison_row(compare(effects, scale.measure, pair), scale, level)
            yield _labels(arms, pair, scale.measure) | {"visit": visit} | row


def _kaplan_meier_rows(outcome: Modelled, data: Dataset, level: float) -> Iterator[Row]:
    direct = outcome.direct_absolute(data)
    for pair in pairs(data.arms) if direct else ():
        for measure in outcome.derived_measures(adjusted=False):
            found = compare(direct[QUANTITY_OF[measure], ""], measure, pair)
            yield _labels(data.arms, pair, measure) | comparison_row(found, outcome.scale.on(measure), level)


def _group_rows(fits: list[tuple[Model, ClassicalFit]]) -> Iterator[Row]:
    if any(fit.scale is None for _, fit in fits):
        return
    each = []
    for model, fit in fits:
        # The optimisers only approach an SD of 0.
        scale = np.array([fit.scale if fit.scale and fit.scale > 1e-3 else 0.0])
        each.append((scale[0] * model.unit, model.intraclass_correlation(fit.parameters[None], scale)[0]))
    for quantity, value in zip(("between_sd", "icc"), np.mean(each, axis=0), strict=True):
        yield {"grouping": fits[0][0].data.grouping, "quantity": quantity, "estimate": value}


def frequentist_analysis(outcome: Modelled, sets: list[Dataset], level: float) -> Frequentist:
    """Its table `marginal` holds the ratio from which absolute effects at other control risks follow."""
    models = [frequentist_model(outcome, data) for data in sets]
    fits, reasons = zip(*(fit_classically(outcome, model) for model in models), strict=True)
    model, arms = models[0], models[0].data.arms
    measures = reported_measures(outcome, model.adjusted)
    if reason := next(filter(None, reasons), ""):
        withheld = {"prior": "frequentist", "n": model.participants, "status": "withheld", "reason": reason}
        effects = [_labels(arms, pair, measure) | withheld for pair in pairs(arms) for measure in measures]
        return Frequentist({"effects": effects}, [], {})
    each = list(map(outcome.absolute, models, fits))
    absolute = {quantity: pooled([own[quantity] for own in each]) for quantity in each[0]}
    found = Frequentist({}, list(zip(models, fits, strict=True)), absolute)
    unreported = tuple({outcome.marginal_measure(model.adjusted) or measures[0]} - {*measures})
    tables = {
        "effects": _effect_rows(outcome, found, measures, level),
        "marginal": _effect_rows(outcome, found, unreported, level),
        "arms": _arm_rows(absolute, arms, level),
        "visits": _visit_rows(model, fits[0], outcome.scale, level),
        "groups": _group_rows(found.fits),
        "kaplan_meier": _kaplan_meier_rows(outcome, sets[0], level) if model.adjusted else iter(()),
    }
    return replace(
        found, tables={name: [{"prior": "frequentist"} | row for row in rows] for name, rows in tables.items()}
    )
