"""Completed data sets, for participants whose outcome is missing."""

from dataclasses import replace

import numpy as np

from trialbayes.core.digests import derive_seed
from trialbayes.core.errors import UserError
from trialbayes.families.approximate import approximate_draws
from trialbayes.families.dataset import Dataset
from trialbayes.families.outcome import Modelled
from trialbayes.priors.mixture import FLAT

# One arm has half the data and more predictors, so its model needs a firmer hand against separation.
_IMPUTATION_SD = 2.5


class Imputer:
    """Fits the outcome's own model to each arm alone, with the auxiliary columns added, and draws from it."""

    def __init__(self, outcome: Modelled, data: Dataset, seed: int) -> None:
        self.data, self.seed, self.count, self.arms = data, seed, outcome.imputation.imputations, []
        for arm, name in enumerate(data.arms):
            rows = np.flatnonzero(data.arm == arm)
            own = data.take(rows)
            known, y = own.known, own.outcome["y"]
            if known.all():
                continue
            # The missing stay in with no weight, so that the model has their linear predictors.
            own = replace(own, arms=[name], arm=np.zeros(len(rows), dtype=int), weight=1.0 * known)
            own = replace(own, covariates=own.covariates | own.auxiliary).with_outcome(
                y=np.where(known, y, y[known][0])
            )
            model = outcome.model(own, merge=False)
            if model.n < model.design.n_fixed + 3 or not model.unit > 0 or not model.size:
                raise UserError(
                    f"The known outcomes in '{name}' are too few or too alike to impute from. Use `worst_case`."
                )
            rng = np.random.default_rng(derive_seed(seed, "imputation model", arm))
            draws = approximate_draws(model, FLAT, rng, self.count, _IMPUTATION_SD)
            self.arms.append((arm, rows, np.flatnonzero(~known), model, draws))

    def completed(self, control_shift: float = 0, treatment_shift: float = 0) -> list[Dataset]:
        """Shifts are on the link scale. Every shift gets the same random numbers, so a map over them is smooth."""
        ys = np.tile(self.data.outcome["y"], (self.count, 1))
        for arm, rows, missing, model, draws in self.arms:
            shift = (treatment_shift if arm else control_shift) / model.unit
            for number, (y, parameters) in enumerate(zip(ys, draws, strict=True)):
                rng = np.random.default_rng(derive_seed(self.seed, "imputation", arm, number))
                eta = model.under_control(parameters)[missing] + shift
                y[rows[missing]] = model.simulate(missing, eta, parameters, rng)["y"]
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
