"""The frequentist fits of a linear model."""

from dataclasses import replace

import numpy as np

from trialbayes.core.scale import Array
from trialbayes.families.classical import ClassicalFit, embed
from trialbayes.families.linear import Linear
from trialbayes.families.welch import Welch


def _residual_df(model: Linear) -> int:
    return model.n - model.design.n_fixed


def _classical(model: Linear) -> ClassicalFit:
    """Least squares with one variance."""
    parameters, df, x = model.start(), _residual_df(model), model.design.x
    variance = np.exp(2 * parameters[-1]) * model.n / max(df, 1)
    covariance = variance * np.linalg.inv(x.T @ (x * model.weight[:, None]))
    return ClassicalFit(parameters, embed(covariance, model.places[:, 0], model.size), model.name, df=df)


def _welch(model: Linear) -> ClassicalFit:
    """Each visit's own regression, which is all that there is to know where nobody misses a visit."""
    fits = [Welch(model.design.x, y, model.data.arm, model.weight) for y in model.standardised.T]
    parameters, covariance = model.start(), np.zeros((model.size, model.size))
    for fit, places in zip(fits, model.places.T, strict=True):
        parameters[places], covariance[np.ix_(places, places)] = fit.coefficients, fit.covariance

    def df_of(combination: Array) -> float:
        parts = zip(fits, combination[model.places.T], strict=True)
        return min([_residual_df(model), *(fit.df_of(part) for fit, part in parts if part.any())])

    adjusted = model.design.n_fixed > len(model.data.arms)
    how = "HC2 standard errors and Welch-Satterthwaite degrees of freedom" if adjusted else "Welch's interval"
    method = f"linear regression{' at each visit' * bool(model.visits)} with {how}"
    return ClassicalFit(parameters, covariance, method, df=_residual_df(model), df_of=df_of)


def _restricted(model: Linear) -> ClassicalFit:
    reml, design, parameters = model.reml, model.design, np.zeros(model.size)
    places, own = np.append(model.places, np.arange(design.n_fixed, design.size)), reml.covariances
    parameters[places] = reml.estimates
    parameters[model.variances] = model.covariances.point(own.log_sds(reml.point), own.partials(reml.point))
    # Where the SD between clusters is estimated at 0, Satterthwaite's formula would count participants, not clusters.
    df = design.n_groups - design.n_cluster_level() if model.data.grouping == "cluster" else _residual_df(model)
    features = [f"a {'covariance' if own.own_correlations else 'residual SD'} for each arm"] * own.own_sds
    if design.n_groups:
        features.append(f"a random intercept for each {model.data.grouping}{' and visit' * bool(model.visits)}")
    with_features = f" with {' and '.join(features)}" * bool(features)
    effects_seen = np.diag(reml.unseen)[: model.places[: model.n_effects].size].max() < 1e-9
    return ClassicalFit(
        parameters,
        embed(reml.covariance, places, model.size),
        f"{model.name}{with_features} (REML, Satterthwaite's degrees of freedom)",
        reml.peak.converged and effects_seen,
        df,
        scale=float(np.sqrt(own.between(reml.point)[-1, -1])) if design.n_groups else None,
        df_of=lambda combination: min(reml.df_of(combination[places]), df),
    )


def linear_fit(model: Linear) -> ClassicalFit:
    one_regression = not model.design.n_groups and not np.isnan(model.standardised).any()
    if model.arms_differ:
        return _welch(model) if one_regression else _restricted(model)
    fit = _classical(model) if one_regression and not model.visits else _restricted(model)
    why = "" if model.equal_variances else "; the arms share one SD, because one of them has a single outcome"
    return replace(fit, method=fit.method + why)
