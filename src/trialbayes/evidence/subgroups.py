"""The effect in each subgroup: raw, and shrunk towards the others by a hierarchical prior."""

from collections.abc import Iterator

import numpy as np
from scipy.special import chdtrc, fdtrc

from trialbayes.core.digests import derive_seed
from trialbayes.core.tables import Row
from trialbayes.evidence.frequentist import by_profile, effect_row, fit_classically, frequentist_model
from trialbayes.evidence.intervals import compare, no_bolder_than_exact
from trialbayes.evidence.marginals import Sampled
from trialbayes.evidence.summary import against_margin
from trialbayes.families.by_arm import model_effects
from trialbayes.families.context import Survey
from trialbayes.families.dataset import Dataset
from trialbayes.families.model import Model
from trialbayes.families.outcome import Modelled
from trialbayes.priors.mixture import Mixture
from trialbayes.sampling.diagnostics import Fit, Gate
from trialbayes.sampling.fitting import Fitter
from trialbayes.sampling.stan import Program


def _labels(outcome: Modelled, model: Model, column: str) -> list[Row]:
    """In the order of the model's interactions: arm by arm, then level by level."""
    data, subgroup = model.data, model.data.subgroups[column]
    return [
        {
            "arm": data.arms[arm],
            "versus": data.arms[0],
            "measure": outcome.scale.measure,
            "subgroup": column,
            "category": level,
        }
        | {"n": round(data.weight[(subgroup.codes == code) & np.isin(data.arm, (0, arm))].sum())}
        | against_margin(outcome, outcome.scale.measure, None)
        for arm in range(1, len(data.arms))
        for code, level in enumerate(subgroup.names)
    ]


def raw_rows(outcome: Modelled, data: Dataset, column: str, level: float) -> Iterator[Row]:
    """One model with an effect for each level, and Wald's test that an arm's are all equal."""
    model = frequentist_model(outcome, data, column)
    fit, reason = fit_classically(outcome, model)
    count, axes = len(model.data.subgroups[column].names), np.eye(model.n_effects)
    for index, labels in enumerate(_labels(outcome, model, column)):
        labels |= {"prior": "frequentist", "status": "withheld" if reason else "ok", "reason": reason}
        if reason:
            yield labels
            continue
        differences = np.diff(axes[index - index % count :][:count], axis=0)
        gaps, effects = differences @ fit.parameters[: len(axes)], slice(len(axes))
        statistic = gaps @ np.linalg.solve(differences @ fit.covariance[effects, effects] @ differences.T, gaps)
        df = min(fit.df_along(np.append(row, np.zeros(model.size - len(axes)))) for row in differences)
        p_value = chdtrc(count - 1, statistic) if np.isinf(df) else fdtrc(count - 1, df, statistic / (count - 1))
        found = compare(model_effects(model, fit), "effect", (index + 1, 0))
        arm, code = divmod(index, count)
        own = model.data.take(model.data.subgroups[column].codes == code)
        if fit.profile:
            is_undefined = outcome.leaves_undefined(own.take(np.isin(own.arm, (0, arm + 1))))
            found = by_profile(found, fit.profile(axes[index]), is_undefined, "margin" in labels)
        if (
            "margin" in labels
            and not (data.covariates or data.factors or data.group)
            and (counts := outcome.two_by_two(own))
        ):
            found = no_bolder_than_exact(found, counts[arm + 1], counts[0])
        yield labels | effect_row(outcome, found, outcome.scale.measure, level) | {"interaction_p": p_value}


def fit_shrunken(
    program: Program, overall: Survey, model: Model, prior: Mixture, gate: Gate, seed: int, column: str
) -> Fit:
    """The program has one hierarchical SD, so that between sites or clusters is held at its overall estimate."""
    if model.design.n_groups:
        model.fixed_group_sd = float(np.sqrt(overall.shape.weights @ overall.shape.scales**2))
    survey = Survey.of(model, overall.separation)
    return Fitter(program, survey, gate, derive_seed(seed, "subgroup")).fit(column, prior)


def shrunken_rows(outcome: Modelled, model: Model, fit: Fit, column: str, level: float) -> Iterator[Row]:
    """`p_interaction` is the probability that this subgroup benefits more than the others do on average."""
    count = len(model.data.subgroups[column].names)
    for index, labels in enumerate(_labels(outcome, model, column)):
        if fit.parameters is None:
            yield labels | {"status": "withheld", "reason": fit.reason}
            continue
        arm = index // count
        deviations = (
            fit.parameters[..., model.varying] @ np.kron(model.design.deviation_root, np.eye(count)).T * model.unit
        )
        effect = Sampled(fit.parameters[..., arm] * model.unit + deviations[..., index])
        ahead = Sampled(deviations[..., index] - deviations[..., arm * count : (arm + 1) * count].mean(axis=-1))
        probability, mcse = ahead.beyond(0, outcome.scale.benefit)
        interaction = {"p_interaction": probability, "p_interaction_mcse": mcse}
        numbers = effect.effect(outcome.scale, level) | against_margin(outcome, outcome.scale.measure, effect)
        yield labels | {"status": "ok"} | numbers | interaction
