"""Logistic regression given each block's number of events, as `survival::clogit`.

The chance of that number is a discrete Fourier sum over the rows' characteristic functions, and so are its derivatives.
"""

from copy import copy
from dataclasses import replace

import numpy as np
from scipy.special import expit, log_expit, logit

from trialbayes.core.scale import Array
from trialbayes.families.classical import ClassicalFit, Separation, embed, firth, maximum_likelihood
from trialbayes.families.design import independent
from trialbayes.families.model import Model
from trialbayes.families.newton import Derivatives
from trialbayes.families.sandwich import over_blocks


class ConditionalLogistic(Model):
    """Its parameters are the effects, then the other coefficients that comparisons within blocks can tell."""

    name = "conditional logistic regression within blocks"

    def __init__(self, model: Model) -> None:
        group, design = model.design.group, copy(model.design)
        events, sizes = np.bincount(group, model.weight * model.y), np.bincount(group, model.weight)
        mixed = (events > 0) & (events < sizes)
        rows = np.flatnonzero(mixed[group])
        rows = rows[np.argsort(group[rows], kind="stable")]
        _, self.firsts, self.block = np.unique(group[rows], return_index=True, return_inverse=True)
        self.y, self.weight, self.events, self.sizes = model.y[rows], model.weight[rows], events[mixed], sizes[mixed]
        x = design.x[rows] - (self._sum(design.x[rows].T) / self.sizes).T[self.block]
        kept = independent(x, self.weight) if len(rows) else np.zeros(design.n_fixed, bool)
        self.tells_effects = bool(kept[: model.n_effects].all())
        design.x, design.n_fixed, design.size, design.n_groups = x[:, kept], int(kept.sum()), int(kept.sum()), 0
        self.design, self.n_effects = design, model.n_effects
        # More nodes than the count has values, or than 12 of its SDs. An odd number keeps every factor from 0.
        largest = self.sizes.max(initial=1)
        nodes = int(min(largest + 1, 6 * np.sqrt(largest) + 15)) | 1
        self.angles = 2 * np.pi * np.arange(nodes)[:, None] / nodes

    def _sum(self, rows: Array) -> Array:
        """Within each block, along the last axis."""
        return np.add.reduceat(rows * self.weight, self.firsts, axis=-1)

    def _predictors(self, parameters: Array) -> Array:
        """Any intercepts give the same likelihood. Those that expect the events seen keep the sum from cancelling."""
        eta, intercepts = self.design.x @ parameters, logit(self.events / self.sizes)
        for _ in range(50):
            risk = expit(eta + intercepts[self.block])
            excess = self._sum(risk) - self.events
            if np.abs(excess).max() < 0.01:
                break
            intercepts -= np.clip(excess / (self._sum(risk * (1 - risk)) + 1e-12), -1, 1)
        return eta + intercepts[self.block]

    def _terms(self, eta: Array) -> tuple[Array, Array]:
        """By node: each block's term of the sum, and each row's complex chance of the event."""
        turned = expit(eta) * np.exp(1j * self.angles)
        factors = expit(-eta) + turned
        return np.exp(self._sum(np.log(factors)) - 1j * self.angles * self.events), turned / factors

    def log_likelihood(self, parameters: Array) -> float:
        eta = self._predictors(parameters)
        chances = self._terms(eta)[0].mean(axis=0).real
        return float(self.weight @ log_expit((2 * self.y - 1) * eta) - np.log(chances).sum())

    def derivatives(self, parameters: Array) -> Derivatives:
        x, (terms, risks) = self.design.x, self._terms(self._predictors(parameters))
        shares = terms / terms.sum(axis=0)
        totals = np.stack([self._sum(risks * column) for column in x.T], axis=-1)
        expected = (shares[..., None] * totals).sum(axis=0).real
        away = (totals - expected).reshape(-1, self.size)
        within = self.weight * (shares[:, self.block] * risks * (1 - risks)).sum(axis=0).real
        information = x.T @ (x * within[:, None]) + (away.T @ (away * shares.reshape(-1, 1))).real
        return (self.weight * self.y) @ x - expected.sum(axis=0), information


def conditional_fit(model: Model, plain: ClassicalFit) -> ClassicalFit:
    """It holds the effects alone. Where no block with both outcomes compares the arms, blocks are left out."""
    conditional = ConditionalLogistic(model)
    if not conditional.tells_effects:
        return replace(plain, method=f"{plain.method}; blocks are left out")
    fit, effects = maximum_likelihood(conditional), np.arange(model.n_effects)
    if Separation.of(conditional, fit).effects:
        fit = firth(conditional)
    return replace(
        fit,
        parameters=np.append(fit.parameters[effects], plain.parameters[model.n_effects :]),
        covariance=embed(fit.covariance[np.ix_(effects, effects)], effects, model.size),
        marginal=over_blocks(model, plain),
    )
