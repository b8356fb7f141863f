"""Every prior's posterior for one analysis, as the draws that are kept."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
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


@dataclass(frozen=True)
class Posterior:
    fit: Fit
    draws: SavedDraws | None

    def diagnostics(self) -> dict[str, Any]:
        found = asdict(self.fit.diagnostics) if self.fit.diagnostics else {}
        return found | {"status": "withheld" if self.fit.reason else "ok", "reason": self.fit.reason}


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


def sample_posteriors(
    program: Program, survey: Survey, priors: dict[str, Mixture], gate: Gate, seed: int
) -> dict[str, Posterior]:
    fitter = Fitter(program, survey, gate, derive_seed(seed, 0))

    def posterior(name: str) -> Posterior:
        fit = fitter.fit(name, priors[name])
        return Posterior(
            fit, None if fit.reason else _reported(survey.model, fit, derive_seed(fitter.seed, name, "baseline"))
        )

    with ThreadPoolExecutor(program.threads) as pool:
        posteriors = pool.map(posterior, priors)
        arviz()
        return dict(zip(priors, posteriors, strict=True))
