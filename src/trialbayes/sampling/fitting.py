"""One posterior that has passed the gate, or the reason why there is none.

The cheapest way that proves itself is taken: draws shared by all priors and reweighted, then Laplace draws of the
prior's own, then NUTS with more and more care. Which way a prior goes depends on nothing but that prior and the data.
"""

import threading
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from trialbayes.core.digests import derive_seed
from trialbayes.families.approximate import approximate, under_prior
from trialbayes.families.context import IMPROPER, Survey
from trialbayes.priors.mixture import FLAT, Mixture
from trialbayes.priors.several import kept_by_reweighting
from trialbayes.sampling.coordinates import Coordinates
from trialbayes.sampling.diagnostics import PARETO_LIMIT, Fit, Gate, judge
from trialbayes.sampling.pools import ChainPool, LaplacePool, rounded_up
from trialbayes.sampling.stan import Care, Program, Sampler, StanError

_CARE = (Care(0.8, 150, "unit_e"), Care(0.95, 500, "diag_e"), Care(0.99, 1000, "diag_e"), Care(0.999, 1000, "dense_e"))
_MOST_GROWTH = 4.0  # of the number of draws, at one retry
_LONGEST = 24  # times the usual run
_HOPELESS = 20.0  # a shortfall in ESS that no further care will make up
_SPARE = 1.05  # over the draws that should just do
# The share of shared draws that reweighting must keep, for it to be cheaper than a prior's own draws.
_LEAST_KEPT = 0.65
# The share of Laplace draws that their own weights must keep. Below it the tails come out short, even with k under 0.5.
_LEAST_REGULAR = 0.75
_SHARE_NUTS_FROM = 1000  # rows


class Fitter:
    def __init__(self, program: Program, survey: Survey, gate: Gate, seed: int) -> None:
        self.survey, self.model, self.gate, self.seed = survey, survey.model, gate, seed
        self.sampler = Sampler(program, self.model)
        self.wanted = max(gate.ess_bulk, 1.2 * gate.ess_tail)
        self._lock = threading.Lock()

    def fit(self, name: str, prior: Mixture) -> Fit:
        if prior.is_improper and self.survey.separation.effects:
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

    def _coordinates(self, prior: Mixture) -> Coordinates:
        if prior.is_improper:
            return Coordinates.of(self.survey.shape)
        start = self.survey.shape.typical[1].at
        return Coordinates.of(approximate(under_prior(self.model, prior, start), start))

    def _laplace_pool(self, prior: Mixture, seed: int) -> LaplacePool:
        batch = rounded_up(max(0.27 * self.wanted, 1400))
        return LaplacePool(self.sampler, prior, self._coordinates(prior), batch, seed)

    @cached_property
    def _shared_laplace(self) -> LaplacePool:
        return self._laplace_pool(FLAT, self.seed)

    @cached_property
    def _shared_chains(self) -> ChainPool | None:
        first = self._by_nuts(FLAT, self.seed)
        if first.reason or not first.diagnostics:
            return None
        care = next(care for care in _CARE if care.adapt_delta == first.diagnostics.adapt_delta)
        return ChainPool(self.sampler, self._coordinates(FLAT), first, care, self.seed)

    def _shortcuts(self, prior: Mixture, seed: int) -> Iterator[Fit]:
        # The shared draws say too little of how a prior on the risks would weight them.
        effects = self.survey.shape.effect_normal()
        kept = 0.0 if prior.absolute else kept_by_reweighting(prior.scaled(1 / self.model.unit), *effects)
        if len(self.model.varying):
            if kept > _LEAST_KEPT and len(self.model.weight) >= _SHARE_NUTS_FROM:
                with self._lock:
                    chains = self._shared_chains
                if chains:
                    yield from [chains.first] if prior.is_flat else self._reweighted(chains, chains.size, prior, seed)
            return
        if kept > _LEAST_KEPT:
            with self._lock:
                shared = self._shared_laplace
            yield from self._by_laplace(shared, prior, kept, seed)
        # A mixture may give the posterior a second mode, which draws from around the first would never show.
        if len(prior.weights) <= 1 and kept < 0.9:
            yield from self._by_laplace(self._laplace_pool(prior, seed), FLAT, 1.0, seed)

    def _by_laplace(self, pool: LaplacePool, further_prior: Mixture, kept: float, seed: int) -> Iterator[Fit]:
        for fit in self._reweighted(pool, _SPARE * self.wanted / kept, further_prior, seed):
            if not (fit.diagnostics and fit.diagnostics.ess_bulk >= _LEAST_REGULAR * kept * fit.diagnostics.draws):
                return
            yield fit

    def _reweighted(self, pool: LaplacePool | ChainPool, draws: float, prior: Mixture, seed: int) -> Iterator[Fit]:
        """And again with further draws, while their number is all that falls short."""
        for _ in range(3):
            yield (fit := pool.reweighted(draws, prior, seed))
            found = fit.diagnostics
            assert found and found.pareto_k is not None
            draws = found.draws * _SPARE * max(found.shortfall(self.gate), 1)
            if found.divergences or not found.pareto_k < PARETO_LIMIT or draws > _MOST_GROWTH * self.wanted:
                return

    def _by_nuts(self, prior: Mixture, seed: int) -> Fit:
        # In many dimensions successive draws are negatively correlated, so fewer will do.
        usual = 1.4 * self.wanted if self.model.size < 8 else max(self.gate.ess_bulk / 1.1, self.gate.ess_tail / 0.55)
        coordinates, draws, level = self._coordinates(prior), rounded_up(usual), 0
        failed, has_diverged = Fit(None, reason="Stan could not sample this posterior."), False
        for attempt in range(self.gate.retries + 1):
            care = _CARE[level]
            try:
                z, divergences = self.sampler.nuts(prior, coordinates, draws, derive_seed(seed, attempt), care)
            except StanError:
                level = min(level + 1, len(_CARE) - 1)
                continue
            parameters, scale = coordinates.parameters(z)
            fit = judge("nuts", self.model, parameters, scale, divergences=divergences, adapt_delta=care.adapt_delta)
            assert fit.diagnostics
            if not (faults := fit.diagnostics.faults(self.gate)):
                return fit
            tries = f"{attempt + 1} attempt{'s' * bool(attempt)}"
            failed = replace(failed, diagnostics=fit.diagnostics, reason=f"After {tries}, {'; '.join(faults)}.")
            shortfall = fit.diagnostics.shortfall(self.gate)
            if level and shortfall > _HOPELESS:
                break
            if not divergences or (level and shortfall > 1):
                # R-hat may fail on a slow nuisance parameter, such as a dispersion near 0, whatever the effect's ESS.
                least = 1.2 if fit.diagnostics.mixed else 2.5
                draws = rounded_up(min(draws * np.clip(1.35 * shortfall, least, _MOST_GROWTH), _LONGEST * usual))
            # A long tail mixes slowly and needs only more draws. What stays slow after those needs more care too.
            needs_care = divergences or shortfall > (_MOST_GROWTH if attempt else 2)
            # A rare divergence may skip a run by luck, so the last attempt takes no chance.
            has_diverged |= bool(divergences)
            is_last_chance = has_diverged and attempt + 1 == self.gate.retries
            level = len(_CARE) - 1 if is_last_chance else min(level + bool(needs_care), len(_CARE) - 1)
        return failed
