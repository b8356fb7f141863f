"""Variances that rest on the residuals, and not on the model."""

from dataclasses import replace

import numpy as np
from scipy.special import chdtrc

from trialbayes.core.scale import Array
from trialbayes.families.classical import ClassicalFit, embed, ungrouped
from trialbayes.families.model import Model
from trialbayes.families.negative_binomial import NegativeBinomial
from trialbayes.families.robust import is_lopsided

_MANY = 50  # participants
_NEGLIGIBLE = 1.08  # a ratio of standard errors at which Wald's interval still covers over 92%


def over_blocks(model: Model, plain: ClassicalFit) -> ClassicalFit:
    """The fit without blocks, with a variance that allows for them (Liang and Zeger, Biometrika 1986;73:13).

    A small block's own intercept is known too poorly to standardise over.
    """
    design, index = model.design, ungrouped(model)
    scores = design.group_sums(model.row_scores(plain.parameters) * model.weight[:, None])
    influence = scores @ plain.covariance[np.ix_(index, index)]
    df = design.n_groups - 1
    correction = design.n_groups / df * (model.n - 1) / max(model.n - design.n_fixed, 1)
    covariance = embed(correction * influence.T @ influence, index, model.size)
    return replace(plain, covariance=covariance, df=df, method=f"{model.name} with a sandwich variance over blocks")


def _one_dispersion_suits(model: NegativeBinomial, plain: ClassicalFit) -> bool:
    """Whether the arms are of a size, and their dispersion is moderate and not shown to differ."""
    eta, dispersion = model.design.predict(plain.parameters), np.exp(2 * plain.parameters[-1])
    if is_lopsided(model.data) or dispersion > 1:
        return False
    rows = (model.weight * model.log_densities(eta, extra) for extra in np.linspace(-4, 2, 41)[:, None])
    by_arm = np.array([np.bincount(model.data.arm, each) for each in rows])
    return chdtrc(model.n_effects, 2 * (by_arm.max(axis=0).sum() - by_arm.sum(axis=1).max())) > 0.05


def with_arms_own_spread(model: NegativeBinomial, plain: ClassicalFit) -> ClassicalFit:
    """Scales up the variance of an arm whose residuals are larger than the model expects, as Welch's interval would.

    The rate ratio keeps Wald's interval where one dispersion suits the trial, or where a large one gains little.
    """
    x, fixed, weight = model.design.x, np.arange(model.design.n_fixed), model.weight
    information = model.information(plain.parameters)
    scores = model.slopes(model.design.predict(plain.parameters), model.extra(plain.parameters)).eta
    inverse = np.linalg.pinv(model.design.gram(weight * information), hermitian=True)
    left = np.maximum(1 - information * ((x @ inverse) * x).sum(axis=1), 0.1)
    covariance, parts, dfs = plain.covariance.copy(), [], []
    for arm in range(len(model.data.arms)):
        own = weight * (model.data.arm == arm)
        part = embed(inverse @ model.design.gram(own * information) @ inverse, fixed, model.size)
        spread = max(own @ (scores / left) ** 2 / (own @ information), 1)
        covariance += (spread - 1) * part
        parts.append(spread * part)
        # A few large residuals make a variance less certain (Pan and Wall, Stat Med 2002;21:1429).
        kurtosis = own.sum() * (own @ scores**4) / max((own @ scores**2) ** 2, 1e-100)
        dfs.append(max(2 * (own @ left) / max(kurtosis - 1, 2), 1))

    def df_of(combination: Array) -> float:
        variances = np.array([combination @ part @ combination for part in parts])
        return float(variances.sum() ** 2 / (variances**2 / dfs).sum()) if variances.any() else np.inf

    method = f"{model.name} with each arm's own spread and Satterthwaite's degrees of freedom"
    widened = replace(plain, covariance=covariance, method=method, df=model.n - len(fixed), df_of=df_of)
    effects = slice(model.n_effects)
    ratios = np.linalg.solve(plain.covariance[effects, effects], covariance[effects, effects])
    ratio = np.sqrt(np.linalg.eigvals(ratios).real.max())
    changes_little = ratio < _NEGLIGIBLE and model.data.sizes().min() >= _MANY
    return replace(plain, marginal=widened) if changes_little or _one_dispersion_suits(model, plain) else widened
