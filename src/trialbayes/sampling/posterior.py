"""Every prior's posterior for one analysis, as the draws that are kept."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from trialbayes.core.digests import derive_seed
from trialbayes.core.draws import SavedDraws
from trialbayes.core.scale import Array
from trialbayes.families.context import Survey
from trialbayes.families.model import Model
from trialbayes.priors.mixture import Mixture
from trialbayes.sampling.diagnostics import Fit, Gate, arviz
from trialbayes.sampling.fitting import Fitter
from trialbayes.sampling.stan import CHAINS, Program

# R-hat cannot be judged against 1.01 on fewer effective draws than this.
_LEAST_ESS = 1000


@dataclass(frozen=True)
class Posterior:
    fits: list[Fit]  # one for each imputation
    draws: SavedDraws | None

    @property
    def reason(self) -> str:
        return next((fit.reason for fit in self.fits if fit.reason), "")

    def diagnostics(self) -> list[dict[str, Any]]:
        status = {"status": "withheld" if self.reason else "ok", "reason": self.reason}
        return [
            (asdict(fit.diagnostics) if fit.diagnostics else {})
            | status
            | ({"imputation": number} if len(self.fits) > 1 else {})
            for number, fit in enumerate(self.fits, 1)
        ]


def _reported(model: Model, fit: Fit, seed: int) -> SavedDraws:
    assert fit.parameters is not None
    draws = fit.parameters.reshape(-1, model.size)
    variables: dict[str, tuple[tuple[str, ...], Array]] = {}
    labels = {"arm": model.data.arms, "treatment": model.data.arms[1:]}
    variables["effect"] = (("treatment",), draws[:, : model.n_effects] * model.unit)
    absolute = model.absolute(draws, np.random.default_rng(seed), None if fit.scale is None else fit.scale.ravel())
    for quantity in dict.fromkeys(quantity for quantity, _ in absolute):
        if levels := [level for name, level in absolute if name == quantity and level]:
            variables[quantity] = (("arm", "level"), np.dstack([absolute[quantity, level] for level in levels]))
            labels["level"] = levels
        else:
            variables[quantity] = (("arm",), absolute[quantity, ""])
    if visits := model.visit_effects(draws):
        variables["visit_effect"], labels["visit"] = (("treatment", "visit"), np.dstack([*visits.values()])), [*visits]
    if fit.scale is not None:
        variables["between_sd"] = ((), fit.scale.ravel() * model.unit)
        variables["icc"] = ((), model.intraclass_correlation(draws, fit.scale.ravel()))
    return SavedDraws({n: (dims, v.reshape(CHAINS, -1, *v.shape[1:])) for n, (dims, v) in variables.items()}, labels)


def _pooled(parts: list[SavedDraws]) -> SavedDraws:
    """Imputations follow one another in each chain, with equally many draws each, so that each has the same say."""
    length = min(part["effect"].shape[1] for part in parts)

    def thinned(values: Array) -> Array:
        return values[:, np.linspace(0, values.shape[1] - 1, length).round().astype(int)]

    variables = {
        name: (dims, np.hstack([thinned(p[name]) for p in parts])) for name, (dims, _) in parts[0].variables.items()
    }
    return SavedDraws(variables, parts[0].labels)


def sample_posteriors(
    program: Program, surveys: list[Survey], priors: dict[str, Mixture], gate: Gate, seed: int
) -> dict[str, Posterior]:
    """With imputations, each is fitted and judged by itself, and needs only its share of the effective draws."""
    if len(surveys) > 1:
        share = max(1 / len(surveys), min(1, _LEAST_ESS / gate.ess_bulk))
        gate = replace(gate, ess_bulk=gate.ess_bulk * share, ess_tail=gate.ess_tail * share)
    fitters = [Fitter(program, survey, gate, derive_seed(seed, number)) for number, survey in enumerate(surveys)]

    def posterior(name: str) -> Posterior:
        fits = [fitter.fit(name, priors[name]) for fitter in fitters]
        if any(fit.reason for fit in fits):
            return Posterior(fits, None)
        parts = [
            _reported(f.model, fit, derive_seed(f.seed, name, "baseline")) for f, fit in zip(fitters, fits, strict=True)
        ]
        return Posterior(fits, _pooled(parts))

    with ThreadPoolExecutor(program.threads) as pool:
        posteriors = pool.map(posterior, priors)
        arviz()
        return dict(zip(priors, posteriors, strict=True))
