"""All that the data say before any prior: the frequentist fit, tests, model checks and the effect's likelihood."""

from dataclasses import asdict
from typing import Any

from trialbayes.core.tables import Tables
from trialbayes.evidence.fragility import fisher_p, fragility_index
from trialbayes.evidence.frequentist import frequentist_analysis
from trialbayes.evidence.imputed import Imputed
from trialbayes.evidence.likelihood import effect_likelihood
from trialbayes.evidence.risk_likelihood import risk_likelihood
from trialbayes.families.classical import maximum_likelihood
from trialbayes.families.context import Survey
from trialbayes.families.dataset import Dataset
from trialbayes.families.missing import analysed_sets, is_imputed
from trialbayes.families.model import GROUP_SCALE, NUISANCE_SD, Model
from trialbayes.families.outcome import Modelled


def _tests(outcome: Modelled, data: Dataset, level: float) -> Tables:
    tests, fragility = [{"versus": data.arms[0] if row["arm"] else "", **row} for row in outcome.tests(data)], []
    counts = outcome.two_by_two(data) if data.grouping != "cluster" else []
    for name, arm in zip(data.arms[1:], counts[1:], strict=False):
        labels = {"arm": name, "versus": data.arms[0], "p_value": fisher_p(arm, counts[0])}
        tests.append(labels | {"test": "Fisher's exact"})
        fragility.append(
            labels | {"alpha": round(1 - level, 10), "fragility_index": fragility_index(arm, counts[0], 1 - level)}
        )
    return {"tests": tests, "fragility": fragility}


def _nuisance_words(model: Model) -> list[str]:
    design, words = model.design, []
    parts = ["the intercept"] * (model.has_intercept and not model.overall_risk)
    if parts := parts + ["each adjustment's coefficient"] * bool(design.adjusted_for):
        words.append(
            f"A normal prior with mean 0 and SD {NUISANCE_SD:g} is on {' and '.join(parts)}, with every column centred"
            + " and every covariate divided by its SD" * bool(model.data.covariates)
            + "."
        )
    if design.n_groups:
        words.append(f"The SD between {model.data.grouping}s has a half-normal prior with scale {GROUP_SCALE:g}.")
    if model.power < 1:
        words.append(
            "The arms differ in size, and their outcomes vary otherwise than the model expects. So the likelihood is "
            f"raised to the power {model.power:.2f}, which gives the effect its sandwich variance."
        )
    return words + model.prior_words()


def from_likelihood(outcome: Modelled, data: Dataset, level: float, seed: int) -> dict[str, Any]:
    imputed = Imputed.of(outcome, data, seed) if is_imputed(outcome, data) else None
    sets = imputed.sets if imputed else analysed_sets(outcome, data, seed)
    frequentist = frequentist_analysis(outcome, sets, level)
    tables, fits = frequentist.tables, frequentist.fits
    survey = Survey.of(outcome.model(data if imputed else sets[0]))
    model = survey.model
    if fits and type(fits[0][0]) is not type(model):
        # A risk ratio's frequentist fit is logistic, so its coefficients are not the model's measure.
        fits = [] if survey.separation.effects else [(model, maximum_likelihood(model))]
    if imputed:
        tables = imputed.with_errors(tables)
        likelihood, absolute = imputed.likelihood(outcome)
    else:
        likelihood, absolute = effect_likelihood(survey), frequentist.absolute
    risks = absolute.get(("risk", ""))
    checks = model.checks(fits[0][1].parameters if fits and not imputed else survey.shape.typical[1].at)
    tables["model_checks"] = [{"check" if k == "name" else k: v for k, v in asdict(check).items()} for check in checks]
    facts = {
        "arms": data.arms,
        "n": round(sets[0].weight[sets[0].known].sum()) if model.counts_participants else None,
        "model": model.name,
        "adjusted": model.adjusted,
        "adjusted_for": model.design.adjusted_for,
        "grouping": model.data.grouping,
        "n_groups": model.design.n_groups,
        "nuisance_priors": _nuisance_words(model),
        "risk_shapes": outcome.risk_shapes(risks.sizes if risks and risks.most else model.data.sizes()),
        "separated": survey.separation.effects,
        "imputations": len(sets) if imputed else 0,
        "imputation_error": imputed.error if imputed else 0.0,
    }
    tests = {} if imputed else _tests(outcome, sets[0], level)
    of_risks = risk_likelihood(risks, outcome) if risks and risks.most else []
    likelihoods = {"likelihood": list(map(asdict, likelihood)), "risk_likelihood": list(map(asdict, of_risks))}
    return {"tables": tables | tests, "facts": facts} | likelihoods
