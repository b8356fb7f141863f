"""Completed data sets, for participants whose outcome is missing."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from trialbayes.core.digests import derive_seed
from trialbayes.core.errors import UserError
from trialbayes.core.scale import Array
from trialbayes.families.approximate import Target, approximate
from trialbayes.families.chained import completed_auxiliaries
from trialbayes.families.dataset import Dataset
from trialbayes.families.importance import approximate_draws
from trialbayes.families.imputation_keys import FEWEST, MOST
from trialbayes.families.model import Model
from trialbayes.families.outcome import Modelled
from trialbayes.priors.mixture import FLAT

# One arm has half the data and more predictors, so its model needs a firmer hand against separation.
_IMPUTATION_SD = 2.5
_CANDIDATES = 2000  # in each arm, of which the imputations are an evenly spread few
_SHARING_AUXILIARIES = 5  # candidates that have the same draw of the auxiliaries' gaps
_MOST_GAIN = 10  # in the variance of the pooled estimate, from spreading the imputations evenly
_MOST_CELLS = 4_000_000  # candidates times rows


@dataclass(frozen=True)
class _Draw:
    """One imputation of one arm, before its last random step."""

    model: Model
    parameters: Array
    eta: Array  # of those with no outcome
    seed: int

    def outcomes(self, missing: Array, shift: float = 0.0) -> Array:
        rng = np.random.default_rng(self.seed)
        return self.model.simulate(missing, self.eta + shift / self.model.unit, self.parameters, rng)["y"]


def _has_gaps(arm: Dataset) -> bool:
    return any(np.isnan(values).any() for values in arm.auxiliary.values())


def _independent(outcome: Modelled, candidates: int) -> int:
    """How many of them have a draw of the auxiliaries' gaps to themselves."""
    return max(candidates // _SHARING_AUXILIARIES, outcome.imputation.imputations)


def _draws(outcome: Modelled, arm: Dataset, count: int, rng: np.random.Generator) -> Iterator[_Draw]:
    """The parameters are drawn once, and move with the best fit as the auxiliaries' gaps are filled anew."""
    known, y = arm.known, arm.outcome["y"]
    too_few = UserError(f"The known outcomes in '{arm.arms[0]}' are too few or too alike to impute from.")
    if known.sum() < 3:
        raise too_few
    # The others stay in with no weight, so that the model has their linear predictors.
    weighted = replace(arm, weight=1.0 * known).with_outcome(y=np.where(known, y, y[known][0]))
    parts = np.array_split(np.arange(count), _independent(outcome, count) if _has_gaps(arm) else 1)
    first = None
    for numbers, filled in zip(parts, completed_auxiliaries(arm, rng), strict=False):
        model = outcome.classical_model(replace(weighted, covariates=arm.covariates | filled), merge=False)
        if first is None:
            if model.n < model.design.n_fixed + 3 or not model.unit > 0 or not model.size:
                raise too_few
            first, (target, peak) = model, approximate(Target(model, nuisance_sd=_IMPUTATION_SD)).typical
            deviations = approximate_draws(model, FLAT, rng, count, _IMPUTATION_SD) - peak.at
        best = replace(target, model=model).peak(peak.at, tolerance=1e-3).at
        for parameters in best + deviations[numbers]:
            yield _Draw(first, parameters, model.under_control(parameters)[~known], int(rng.integers(2**63)))


class _Arm:
    """An arm's candidate imputations, in the order of their mean outcome."""

    def __init__(self, outcome: Modelled, data: Dataset, arm: int, seed: int) -> None:
        rows = np.flatnonzero(data.arm == arm)
        own = replace(data.take(rows), arms=[data.arms[arm]], arm=np.zeros(len(rows), dtype=int))
        self.is_control, self.missing, self.rows = arm == 0, np.flatnonzero(~own.known), rows[~own.known]
        count = max(min(_CANDIDATES, _MOST_CELLS // len(rows)), outcome.imputation.imputations)
        draws = list(_draws(outcome, own, count, np.random.default_rng(derive_seed(seed, "imputation", arm))))
        y, means, variances = own.outcome["y"].copy(), np.zeros(count), np.zeros(count)
        for number, draw in enumerate(draws):
            y[self.missing] = draw.outcomes(self.missing)
            means[number], variances[number] = y.mean(), y.var() / len(y)
        self.independent = _independent(outcome, count)
        self.candidates = [draws[number] for number in np.argsort(means, kind="stable")]
        self.missing_information = means.var() / (means.var() + variances.mean() + 1e-300)

    def at(self, shares: Array) -> list[_Draw]:
        return [self.candidates[int(share * len(self.candidates))] for share in shares]


def _uncorrelated_shares(count: int, arms: int, rng: np.random.Generator) -> Array:
    """Evenly spaced shares for each arm, in orders that are as nearly uncorrelated as a short search finds."""
    even, chosen = (np.arange(count) + 0.5) / count, np.zeros((0, count))
    for _ in range(arms):
        orders = rng.permuted(np.tile(even, (500, 1)), axis=1)
        chosen = np.vstack([chosen, orders[((ndtri(orders) @ ndtri(chosen).T) ** 2).sum(axis=1).argmin()]])
    return chosen


class Imputer:
    """Fits the outcome's own model to each arm alone, with the auxiliary columns added, and draws from it.

    The imputations are a Latin hypercube sample of many more, so their mean and their spread owe little to the seed.
    """

    def __init__(self, outcome: Modelled, data: Dataset, seed: int) -> None:
        self.data, self.seed = data, seed
        self.arms = [_Arm(outcome, data, arm, seed) for arm in np.unique(data.arm[~data.known]).tolist()]
        self.missing_information = max(arm.missing_information for arm in self.arms)
        self.count = outcome.imputation.given or int(np.clip(10 * np.ceil(20 * self.missing_information), FEWEST, MOST))

    @property
    def worth(self) -> int:
        """The independent imputations whose mean would be as steady, at a cautious count."""
        return min(_MOST_GAIN * self.count, *(arm.independent for arm in self.arms))

    def completed(self, control_shift: float = 0, treatment_shift: float = 0, count: int = 0) -> list[Dataset]:
        """Shifts are on the link scale. Every shift gets the same random numbers, so a map over them is smooth."""
        count, rng = count or self.count, np.random.default_rng(derive_seed(self.seed, "imputations"))
        ys = np.tile(self.data.outcome["y"], (count, 1))
        for arm, shares in zip(self.arms, _uncorrelated_shares(count, len(self.arms), rng), strict=True):
            shift = control_shift if arm.is_control else treatment_shift
            ys[:, arm.rows] = [draw.outcomes(arm.missing, shift) for draw in arm.at(shares)]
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
