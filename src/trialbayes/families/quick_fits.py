"""Normal approximations to many data sets that differ only in their outcomes or weights."""

from dataclasses import dataclass

import numpy as np

from trialbayes.core.risks import QUANTITY_OF, link_effect
from trialbayes.core.scale import Array
from trialbayes.families.approximate import Target, approximate
from trialbayes.families.dataset import Dataset
from trialbayes.families.outcome import Modelled

# Precisions of a prior that keeps an effect finite where a cell is empty, and of one that also keeps it steady.
_FAINT, _FIRM = 0.01, 0.16
_STEP = 1e-3  # in SDs


@dataclass(frozen=True)
class Moments:
    estimates: Array
    variances: Array

    @classmethod
    def pooled(cls, parts: list["Moments"]) -> "Moments":
        """By Rubin's rules, as for imputations without number."""
        estimates = np.array([part.estimates for part in parts])
        within = np.mean([part.variances for part in parts], axis=0)
        return cls(estimates.mean(axis=0), within + estimates.var(axis=0, ddof=1))

    @property
    def binomial_sizes(self) -> Array:
        return self.estimates * (1 - self.estimates) / self.variances


@dataclass(frozen=True)
class QuickFit:
    levels: Moments  # each arm's standardised risk, rate, mean or mean rank
    effects: Moments  # on the link scale


class QuickFits:
    """The SD between groups is held at that of the known outcomes."""

    def __init__(self, outcome: Modelled, data: Dataset, firm: bool = False) -> None:
        self.outcome, self._precision, model = outcome, _FIRM if firm else _FAINT, outcome.classical_model(data)
        target, peak = approximate(Target(model, precision=self._precision)).typical
        self._group_sd, self._start = target.scale * model.unit, peak.at

    def fit(self, data: Dataset) -> QuickFit:
        model = self.outcome.classical_model(data)
        target = Target(model, precision=self._precision, scale=self._group_sd / model.unit)
        peak = target.peak(self._start if len(self._start) == model.size else None, tolerance=1e-10)
        self._start = peak.at
        points = peak.at + np.vstack([np.zeros(model.size), _STEP * np.linalg.inv(np.linalg.cholesky(peak.precision))])
        quantities = np.array([*model.absolute_at(points).values()])
        levels = np.tensordot(np.arange(len(quantities)) + 1, quantities, 1)
        effects = points[:, : model.n_effects] * model.unit
        if self.outcome.scale.measure in QUANTITY_OF:
            effects = link_effect(self.outcome.scale.measure, levels[:, 1:], levels[:, :1])
        return QuickFit(*(Moments(v[0], (((v[1:] - v[0]) / _STEP) ** 2).sum(axis=0)) for v in (levels, effects)))

    def pooled(self, sets: list[Dataset]) -> QuickFit:
        fits = list(map(self.fit, sets))
        return QuickFit(Moments.pooled([fit.levels for fit in fits]), Moments.pooled([fit.effects for fit in fits]))
