"""Draws that several priors can reweight. They come in batches with seeds of their own, so the first are the same
however many follow, and no prior's result depends on which others there are."""

import threading
from dataclasses import dataclass

import numpy as np

from trialbayes.core.digests import derive_seed
from trialbayes.core.scale import Array
from trialbayes.priors.mixture import FLAT, Mixture
from trialbayes.sampling.coordinates import Coordinates
from trialbayes.sampling.diagnostics import Fit, judge, smooth_weights
from trialbayes.sampling.reweighting import resample, stratum_weights, weighted_ess
from trialbayes.sampling.stan import CHAINS, Care, Sampler

# How far Stan's normal approximation may lie from the standard normal, in log density, and still be taken for it.
_SAME_NORMAL = 0.05


def rounded_up(draws: float) -> int:
    """To a number that splits evenly into chains and batches."""
    return CHAINS * 50 * int(np.ceil(draws / CHAINS / 50))


@dataclass
class LaplacePool:
    """Draws from the normal approximation to the posterior under `prior`."""

    sampler: Sampler
    prior: Mixture
    coordinates: Coordinates
    batch: int
    seed: int

    def __post_init__(self) -> None:
        self._batches: list[Array] = []
        self._lock = threading.Lock()

    def _at_least(self, draws: float) -> Array:
        count = int(np.ceil(draws / self.batch))
        with self._lock:
            if seeds := [derive_seed(self.seed, number) for number in range(len(self._batches), count)]:
                self._batches += self.sampler.laplace(self.prior, self.coordinates, self.batch, seeds)
        return np.vstack(self._batches[:count])

    def reweighted(self, draws: float, further_prior: Mixture, seed: int) -> Fit:
        table, model = self._at_least(draws), self.sampler.model
        log_posterior, log_normal, z = table[:, 0], table[:, 1], table[:, 2:]
        parameters = self.coordinates.parameters(z)[0]
        effects = parameters[:, : model.n_effects]
        weights, pareto_k = smooth_weights(log_posterior - log_normal + model.log_prior(further_prior, parameters))
        ess = weighted_ess(effects, weights)
        if np.ptp(log_normal + (z**2).sum(axis=1) / 2) < _SAME_NORMAL:
            axes = self.coordinates.basis[: model.n_effects].T
            weights = weights * stratum_weights(z @ axes / np.linalg.norm(axes, axis=0))
        chosen = resample(effects, weights, seed).reshape(CHAINS, -1)
        return judge("laplace", model, parameters[chosen], ess=ess, pareto_k=pareto_k)


@dataclass
class ChainPool:
    """A run of NUTS under a flat prior that has passed the gate, continued by further runs with the same care."""

    sampler: Sampler
    coordinates: Coordinates
    first: Fit
    care: Care
    seed: int

    def __post_init__(self) -> None:
        assert self.first.parameters is not None and self.first.scale is not None
        self.size = self.first.scale.size
        self._runs = [(self.first.parameters, self.first.scale, 0)]
        self._lock = threading.Lock()

    def _at_least(self, draws: float) -> tuple[Array, Array, int]:
        batch = rounded_up(self.size / 2)
        count = 1 + max(int(np.ceil((draws - self.size) / batch)), 0)
        with self._lock:
            for number in range(len(self._runs), count):
                seed = derive_seed(self.seed, "further", number)
                z, diverged = self.sampler.nuts(FLAT, self.coordinates, batch, seed, self.care)
                parameters, scale = self.coordinates.parameters(z)
                assert scale is not None
                self._runs.append((parameters, scale, diverged))
        all_parameters, scales, divergences = zip(*self._runs[:count], strict=True)
        return (
            np.hstack(all_parameters).reshape(-1, self.sampler.model.size),
            np.hstack(scales).ravel(),
            sum(divergences),
        )

    def reweighted(self, draws: float, further_prior: Mixture, seed: int) -> Fit:
        """Repeats of a draw stay side by side, so the usual ESS counts what the weights cost."""
        (parameters, scale, divergences), model = self._at_least(draws), self.sampler.model
        weights, pareto_k = smooth_weights(model.log_prior(further_prior, parameters))
        chosen = resample(parameters[:, : model.n_effects], weights, seed).reshape(CHAINS, -1)
        more = {"divergences": divergences, "adapt_delta": self.care.adapt_delta, "pareto_k": pareto_k}
        return judge("nuts", model, parameters[chosen], scale[chosen], **more)
