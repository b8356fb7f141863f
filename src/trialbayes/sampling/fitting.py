"""One posterior that has passed the gate, or the reason why there is none.

The cheapest way that proves itself is taken: draws shared by all priors and reweighted, then Laplace draws of the
prior's own, then NUTS with more and more care. Which way a prior goes depends on nothing but that prior and the data.
"""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from trialbayes.core.digests import derive_seed
from trialbayes.core.scale import Array
from trialbayes.families.approximate import approximate, under_prior
from trialbayes.families.context import Survey
from trialbayes.priors.mixture import FLAT, Mixture
from trialbayes.sampling.coordinates import Coordinates
from trialbayes.sampling.diagnostics import PARETO_LIMIT, Diagnostics, Gate, diagnose, smooth_weights
from trialbayes.sampling.stan import CHAINS, Care, Program, Sampler, StanError

IMPROPER = (
    "The data are separated: the best-fitting effect is infinite, as when an arm has no events. "
    "The posterior under a flat prior is then improper."
)
_CARE = (Care(0.8, 150, "unit_e"), Care(0.95, 500, "diag_e"), Care(0.99, 1000, "diag_e"), Care(0.999, 1000, "dense_e"))
_MOST_GROWTH = 4.0  # of the number of draws, at one retry
_HOPELESS = 20.0  # a shortfall in ESS that no further care will make up
_SPARE = 1.15  # draws for each unit of ESS, were they independent and equally weighted
# The share of shared draws that reweighting must keep. Laplace draws are cheap enough to waste half.
_LEAST_KEPT = {"laplace": 0.45, "nuts": 0.8}
_SHARE_NUTS_FROM = 5000  # rows


@dataclass(frozen=True)
class Fit:
    """Withheld where there is a `reason`. Draws are chains by draws, by parameters."""

    diagnostics: Diagnostics | None
    parameters: Array | None = None
    scale: Array | None = None
    reason: str = ""


def _rounded_up(draws: float) -> int:
    """To a number that splits evenly into chains and batches."""
    return CHAINS * 50 * int(np.ceil(draws / CHAINS / 50))


def _coordinates(survey: Survey, prior: Mixture) -> Coordinates:
    start = survey.shape.typical[1].at
    return Coordinates.of(approximate(under_prior(survey.model, prior, start), start))


class _Proposal:
    """Laplace draws in batches that have seeds of their own, so the first are the same however many follow."""

    def __init__(self, sampler: Sampler, survey: Survey, prior: Mixture, batch: int, seed: int) -> None:
        self.sampler, self.survey, self.prior, self.batch, self.seed = sampler, survey, prior, batch, seed
        self._batches: list[Array] = []
        self._lock = threading.Lock()

    @cached_property
    def coordinates(self) -> Coordinates:
        return _coordinates(self.survey, self.prior)

    def at_least(self, draws: float) -> tuple[Array, Array]:
        """Parameters, and their log importance ratios."""
        count = int(np.ceil(draws / self.batch))
        with self._lock:
            if seeds := [derive_seed(self.seed, number) for number in range(len(self._batches), count)]:
                self._batches += self.sampler.laplace(self.prior, self.coordinates, self.batch, seeds)
        table = np.vstack(self._batches[:count])
        return self.coordinates.parameters(table[:, 1:])[0], table[:, 0]


class Fitter:
    def __init__(self, program: Program, survey: Survey, gate: Gate, seed: int) -> None:
        self.survey, self.model, self.gate, self.seed = survey, survey.model, gate, seed
        self.sampler = Sampler(program, self.model)
        self.wanted = max(gate.ess_bulk, 1.2 * gate.ess_tail)
        self._shared_proposal = self._proposal(FLAT, seed)
        self._shared_chains: Fit | None = None
        self._lock = threading.Lock()

    def fit(self, name: str, prior: Mixture) -> Fit:
        if prior.is_flat and self.survey.separation.effects:
            return Fit(None, reason=IMPROPER)
        seed = derive_seed(self.seed, name)
        if self.gate.sampler == "auto" and not self.survey.separation.anywhere:
            try:
                for fit in self._shortcuts(prior, seed):
                    if fit.diagnostics and not fit.diagnostics.faults(self.gate):
                        return fit
            except StanError:
                pass
        return self._by_nuts(prior, seed)

    def _proposal(self, prior: Mixture, seed: int) -> _Proposal:
        return _Proposal(self.sampler, self.survey, prior, _rounded_up(max(0.3 * self.wanted, 1400)), seed)

    def _shortcuts(self, prior: Mixture, seed: int) -> Iterator[Fit]:
        kept = self._kept_by_reweighting(prior)
        if len(self.model.varying):
            if kept > _LEAST_KEPT["nuts"] and len(self.model.weight) >= _SHARE_NUTS_FROM:
                yield self._from_shared_chains(prior, seed)
            return
        if kept > _LEAST_KEPT["laplace"]:
            yield from self._by_laplace(self._shared_proposal, prior, kept, seed)
        # A mixture may give the posterior a second mode, which draws from around the first would never show.
        if len(prior.weights) == 1 and kept < 0.9:
            yield from self._by_laplace(self._proposal(prior, seed), FLAT, 1.0, seed)

    def _kept_by_reweighting(self, prior: Mixture) -> float:
        """The share of draws that reweighting from a flat prior would keep, were the likelihood normal."""
        means, sds = (part * self.model.unit for part in self.survey.shape.effect_moments())
        z = np.linspace(-12, 12, 2401)[:, None]
        log_prior = prior.log_density(means + sds * z)
        ratio, density = np.exp(log_prior - log_prior.max(axis=0)), np.exp(-(z**2) / 2)
        return float(np.prod((ratio * density).sum(0) ** 2 / (ratio**2 * density).sum(0) / density.sum()))

    def _diagnose(self, sampler: str, parameters: Array, scale: Array | None, **more: Any) -> Fit:
        count = self.model.n_effects or self.model.size
        others = parameters[..., count:] if scale is None else np.dstack([parameters[..., count:], scale])
        return Fit(diagnose(sampler, parameters[..., :count], others, **more), parameters, scale)

    def _resample(self, parameters: Array, log_ratios: Any, prior: Mixture, seed: int) -> tuple[Array, float]:
        """Which draws stand for the posterior once `prior` is applied to them, by chain, and Pareto k.

        Repeats of a draw stay side by side, so that the usual ESS counts what the weights cost.
        """
        log_prior = prior.log_density(parameters[:, : self.model.n_effects] * self.model.unit).sum(axis=1)
        weights, pareto_k = smooth_weights(log_ratios + log_prior)
        marks = (np.arange(len(weights)) + np.random.default_rng(seed).random()) / len(weights)
        return np.searchsorted(np.cumsum(weights), marks).clip(max=len(weights) - 1).reshape(CHAINS, -1), pareto_k

    def _by_laplace(self, proposal: _Proposal, further_prior: Mixture, kept: float, seed: int) -> Iterator[Fit]:
        """Once, and once more with further draws if their number was all that fell short."""
        draws = _SPARE * self.wanted / kept
        for _ in range(2):
            parameters, log_ratios = proposal.at_least(draws)
            chosen, pareto_k = self._resample(parameters, log_ratios, further_prior, seed)
            if not pareto_k < PARETO_LIMIT:
                return
            yield (fit := self._diagnose("laplace", parameters[chosen], None, pareto_k=pareto_k))
            assert fit.diagnostics
            draws = len(parameters) * _SPARE * max(fit.diagnostics.shortfall(self.gate), 1)
            if draws > _MOST_GROWTH * self.wanted:
                return

    def _from_shared_chains(self, prior: Mixture, seed: int) -> Fit:
        with self._lock:
            self._shared_chains = shared = self._shared_chains or self._by_nuts(FLAT, self.seed, spare=1.15)
        if prior.is_flat or not shared.diagnostics or shared.parameters is None or shared.scale is None:
            return shared
        parameters = shared.parameters.reshape(-1, self.model.size)
        chosen, pareto_k = self._resample(parameters, 0.0, prior, seed)
        more = {"divergences": 0, "adapt_delta": shared.diagnostics.adapt_delta, "pareto_k": pareto_k}
        return self._diagnose("nuts", parameters[chosen], shared.scale.ravel()[chosen], **more)

    def _by_nuts(self, prior: Mixture, seed: int, spare: float = 1.0) -> Fit:
        # In many dimensions successive draws are negatively correlated, so fewer will do.
        usual = 1.4 * self.wanted if self.model.size < 15 else max(self.gate.ess_bulk / 1.1, self.gate.ess_tail / 0.55)
        coordinates, draws, level = _coordinates(self.survey, prior), _rounded_up(spare * usual), 0
        failed = Fit(None, reason="Stan could not sample this posterior.")
        for attempt in range(self.gate.retries + 1):
            care = _CARE[level]
            try:
                z, divergences = self.sampler.nuts(prior, coordinates, draws, derive_seed(seed, attempt), care)
            except StanError:
                level = min(level + 1, len(_CARE) - 1)
                continue
            parameters, scale = coordinates.parameters(z)
            fit = self._diagnose("nuts", parameters, scale, divergences=divergences, adapt_delta=care.adapt_delta)
            assert fit.diagnostics
            if not (faults := fit.diagnostics.faults(self.gate)):
                return fit
            tries = f"{attempt + 1} attempt{'s' * bool(attempt)}"
            failed = replace(failed, diagnostics=fit.diagnostics, reason=f"After {tries}, {'; '.join(faults)}.")
            shortfall = fit.diagnostics.shortfall(self.gate)
            if attempt and shortfall > _HOPELESS:
                break
            # More draws help only a chain that nearly mixes well enough. Any other needs more care first.
            if not divergences and shortfall < _MOST_GROWTH:
                draws = _rounded_up(min(draws * max(1.35 * shortfall, 1.2), 2 * _MOST_GROWTH * usual))
            level = min(level + bool(divergences or shortfall > 2 or attempt), len(_CARE) - 1)
        return failed
