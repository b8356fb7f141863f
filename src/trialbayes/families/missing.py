"""Completed data sets, for participants whose outcome is missing."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from trialbayes.core.digests import derive_seed
from trialbayes.core.errors import UserError
from trialbayes.core.scale import Array
from trialbayes.families.approximate import approximate_draws
from trialbayes.families.dataset import Dataset
from trialbayes.families.design import Design
from trialbayes.families.model import Model
from trialbayes.families.outcome import Modelled
from trialbayes.priors.mixture import FLAT

# One arm has half the data and more predictors, so its model needs a firmer hand against separation.
_IMPUTATION_SD = 2.5


def _draw_auxiliaries(arm: Dataset, rng: np.random.Generator) -> dict[str, Array]:
    """Fills the gaps of each in turn, from its normal regression on the covariates and those before it."""
    filled: dict[str, Array] = {}
    for name, values in arm.auxiliary.items():
        gaps = np.isnan(values)
        if gaps.any():
            x = Design(replace(arm, covariates=arm.covariates | filled, weight=1.0 * ~gaps), intercept=True).x
            if (spare := (~gaps).sum() - x.shape[1]) < 2:
                raise UserError(f"'{name}' is known for too few in '{arm.arms[0]}'. Remove it from `auxiliary`.")
            q, r = np.linalg.qr(x[~gaps])
            fitted = q.T @ values[~gaps]
            sd = np.linalg.norm(values[~gaps] - q @ fitted) / np.sqrt(rng.chisquare(spare))
            values = np.where(gaps, rng.normal(x @ np.linalg.solve(r, rng.normal(fitted, sd)), sd), values)
        filled[name] = values
    return filled


def _imputations(outcome: Modelled, arm: Dataset, rng: np.random.Generator) -> Iterator[tuple[Model, Array, Array]]:
    """For each imputation: the model, its parameters, and the linear predictors of those with no outcome."""
    known, y = arm.known, arm.outcome["y"]
    complete = known & ~np.isnan(np.vstack([np.zeros(len(y)), *arm.auxiliary.values()])).any(axis=0)
    too_few = UserError(f"The complete rows in '{arm.arms[0]}' are too few or too alike to impute from.")
    if complete.sum() < 3:
        raise too_few
    # The others stay in with no weight, so that the model has their linear predictors.
    weighted, draws = replace(arm, weight=1.0 * complete).with_outcome(y=np.where(known, y, y[known][0])), None
    for number in range(outcome.imputation.imputations):
        model = outcome.model(replace(weighted, covariates=arm.covariates | _draw_auxiliaries(arm, rng)), merge=False)
        if draws is None:
            if model.n < model.design.n_fixed + 3 or not model.unit > 0 or not model.size:
                raise too_few
            first, draws = model, approximate_draws(model, FLAT, rng, outcome.imputation.imputations, _IMPUTATION_SD)
        yield first, draws[number], model.under_control(draws[number])[~known]


class Imputer:
    """Fits the outcome's own model to each arm alone, with the auxiliary columns added, and draws from it."""

    def __init__(self, outcome: Modelled, data: Dataset, seed: int) -> None:
        self.data, self.seed, self.count, self.arms = data, seed, outcome.imputation.imputations, []
        for arm, name in enumerate(data.arms):
            rows = np.flatnonzero(data.arm == arm)
            own = replace(data.take(rows), arms=[name], arm=np.zeros(len(rows), dtype=int))
            if not own.known.all():
                rng = np.random.default_rng(derive_seed(seed, "imputation model", arm))
                self.arms.append((arm, rows, np.flatnonzero(~own.known), list(_imputations(outcome, own, rng))))

    def completed(self, control_shift: float = 0, treatment_shift: float = 0) -> list[Dataset]:
        """Shifts are on the link scale. Every shift gets the same random numbers, so a map over them is smooth."""
        ys = np.tile(self.data.outcome["y"], (self.count, 1))
        for arm, rows, missing, imputations in self.arms:
            for number, (model, parameters, eta) in enumerate(imputations):
                rng = np.random.default_rng(derive_seed(self.seed, "imputation", arm, number))
                shift = (treatment_shift if arm else control_shift) / model.unit
                ys[number, rows[missing]] = model.simulate(missing, eta + shift, parameters, rng)["y"]
        return [self.data.with_outcome(y=y) for y in ys]


def is_imputed(outcome: Modelled, data: Dataset) -> bool:
    return outcome.missing_outcomes == "impute" and not data.known.all()


def analysed_sets(outcome: Modelled, data: Dataset, seed: int) -> list[Dataset]:
    """The one data set that is analysed, or one for each imputation."""
    if is_imputed(outcome, data):
        return Imputer(outcome, data, seed).completed()
    if outcome.missing_outcomes not in ("best_case", "worst_case"):
        return [data]
    worst, best = outcome.extremes(data)[:: outcome.scale.benefit]
    fares_well = (data.arm > 0) == (outcome.missing_outcomes == "best_case")
    return [data.with_outcome(y=np.where(data.known, data.outcome["y"], np.where(fares_well, best, worst)))]
