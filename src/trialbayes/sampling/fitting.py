"""One posterior that has passed the gate, or the reason why there is none.

The cheapest way that proves itself is taken: Laplace draws shared by all priors, then Laplace draws of the prior's own,
then NUTS with more and more care. Which way a prior goes depends on nothing but that prior and the data.
"""

import threading
from collections.abc import Iterator
from dataclasses import dataclass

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
_SPARE = 1.4  # draws for each unit of ESS wanted
_MOST_GROWTH = 4.0
_LEAST_SHARED_EFFICIENCY = 0.85


@dataclass(frozen=True)
class Fit:
    """Withheld where there is a `reason`. Draws are chains by draws, by parameters."""

    diagnostics: Diagnostics | None
    parameters: Array | None = None
    scale: Array | None = None
    reason: str = ""


def _draws_for(wanted: float) -> int:
    return CHAINS * 50 * int(np.ceil(wanted / CHAINS / 50))


class Fitter:
    def __init__(self, program: Program, survey: Survey, gate: Gate, seed: int) -> None:
        self.survey, self.model, self.gate, self.seed = survey, survey.model, gate, seed
        self.sampler = Sampler(program, self.model)
        self.draws = _draws_for(_SPARE * max(gate.ess_bulk, 1.2 * gate.ess_tail))
        self._shared: tuple[Array, Array] | None = None
        self._sharing = threading.Lock()

    def fit(self, name: str, prior: Mixture) -> Fit:
        if prior.is_flat and self.survey.separation.effects:
            return Fit(None, reason=IMPROPER)
        seed = derive_seed(self.seed, name)
        if self.gate.sampler == "auto" and not len(self.model.varying) and not self.survey.separation.anywhere:
            try:
                for fit in self._by_laplace(prior, seed):
                    if fit.diagnostics and not fit.diagnostics.faults(self.gate):
                        return fit
            except StanError:
                pass
        return self._by_nuts(prior, seed)

    def _coordinates(self, prior: Mixture) -> Coordinates:
        start = self.survey.shape.typical[1].at
        return Coordinates.of(approximate(under_prior(self.model, prior, start), start))

    def _diagnose(self, sampler: str, parameters: Array, scale: Array | None, **more: float) -> Fit:
        count = self.model.n_effects or self.model.size
        others = parameters[..., count:] if scale is None else np.dstack([parameters[..., count:], scale])
        return Fit(diagnose(sampler, parameters[..., :count], others, **more), parameters, scale)

    def _laplace(self, prior: Mixture, draws: int, seed: int) -> tuple[Array, Array]:
        coordinates = self._coordinates(prior)
        z, log_ratios = self.sampler.laplace(prior, coordinates, draws, seed)
        return coordinates.parameters(z)[0], log_ratios

    def _resampled(self, parameters: Array, log_ratios: Array, seed: int) -> Fit:
        """Repeats of a draw stay side by side, so that the usual ESS counts what the weights cost."""
        weights, pareto_k = smooth_weights(log_ratios)
        marks = (np.arange(len(weights)) + np.random.default_rng(seed).random()) / len(weights)
        chosen = np.searchsorted(np.cumsum(weights), marks).clip(max=len(weights) - 1)
        return self._diagnose(
            "laplace", parameters[chosen].reshape(CHAINS, -1, self.model.size), None, pareto_k=pareto_k
        )

    def _shared_efficiency(self, prior: Mixture) -> float:
        """The share of draws that reweighting from a flat prior would keep, were the likelihood normal."""
        means, sds = (part * self.model.unit for part in self.survey.shape.effect_moments())
        z = np.linspace(-12, 12, 2401)[:, None]
        log_prior = prior.log_density(means + sds * z)
        ratio, density = np.exp(log_prior - log_prior.max(axis=0)), np.exp(-(z**2) / 2)
        return float(np.prod((ratio * density).sum(0) ** 2 / (ratio**2 * density).sum(0) / density.sum()))

    def _by_laplace(self, prior: Mixture, seed: int) -> Iterator[Fit]:
        last = None
        if self._shared_efficiency(prior) > _LEAST_SHARED_EFFICIENCY:
            with self._sharing:
                self._shared = self._shared or self._laplace(FLAT, self.draws, self.seed)
            parameters, log_ratios = self._shared
            log_prior = prior.log_density(parameters[:, : self.model.n_effects] * self.model.unit).sum(axis=1)
            yield (last := self._resampled(parameters, log_ratios + log_prior, seed))
        # A mixture may give the posterior a second mode, which draws from around the first would never show.
        elif len(prior.weights) <= 1:
            yield (last := self._resampled(*self._laplace(prior, self.draws, seed), seed))
        found = last and last.diagnostics
        if (
            found
            and len(prior.weights) <= 1
            and (found.pareto_k or 0) < PARETO_LIMIT
            and found.shortfall(self.gate) < 2
        ):
            draws = _draws_for(self.draws * 1.25 * max(found.shortfall(self.gate), 1))
            yield self._resampled(*self._laplace(prior, draws, derive_seed(seed, "more")), seed)

    def _by_nuts(self, prior: Mixture, seed: int) -> Fit:
        coordinates, draws, level = self._coordinates(prior), self.draws, 0
        failed = Fit(None, reason="Stan could not sample this posterior.")
        for attempt in range(self.gate.retries + 1):
            care = _CARE[level]
            try:
                z, divergences = self.sampler.nuts(prior, coordinates, draws, derive_seed(seed, attempt), care)
            except StanError:
                level = min(level + 1, len(_CARE) - 1)
                continue
            fit = self._diagnose(
                "nuts", *coordinates.parameters(z), divergences=divergences, adapt_delta=care.adapt_delta
            )
            assert fit.diagnostics
            if not (faults := fit.diagnostics.faults(self.gate)):
                return fit
            reason = (
                f"The fit failed its diagnostics after {attempt + 1} attempt{'s' * bool(attempt)}: {'; '.join(faults)}."
            )
            failed, shortfall = Fit(fit.diagnostics, reason=reason), fit.diagnostics.shortfall(self.gate)
            draws = _draws_for(min(draws * max(1.35 * shortfall, 1), self.draws * _MOST_GROWTH * (attempt + 1)))
            level = min(level + bool(divergences or shortfall > 2 or attempt), len(_CARE) - 1)
        return failed
