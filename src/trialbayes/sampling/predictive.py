"""What a fitted model expects to see in each arm, beside what was seen."""

from typing import Any

import numpy as np

from trialbayes.core.scale import Array
from trialbayes.families.model import Model
from trialbayes.priors.mixture import Mixture

_REPLICATES = 200
_MOST_ROWS = 100_000
_QUANTILES = (0.025, 0.25, 0.5, 0.75, 0.975)


def kept_parameters(draws: Array | None) -> Array:
    """The few draws of all parameters that a check needs."""
    assert draws is not None
    draws = draws.reshape(-1, draws.shape[-1])
    return draws[np.linspace(0, len(draws) - 1, _REPLICATES).astype(int)]


def predictive_checks(model: Model, draws: Array, prior: Mixture, rng: np.random.Generator) -> list[dict[str, Any]]:
    """Under the prior, the effect is drawn from it and all else from the posterior: the vague nuisance priors alone
    would predict anything at all."""
    if model.n > _MOST_ROWS:
        return []
    results = []
    stages = {"posterior": draws[:, : model.n_effects]}
    if not (prior.is_flat or prior.absolute):
        stages["prior"] = prior.sample(rng, _REPLICATES, model.n_effects) / model.unit
    everyone = np.repeat(np.arange(len(model.weight)), np.round(model.weight).astype(int))
    arms = [model.data.arm[everyone] == arm for arm in range(len(model.data.arms))]
    found: dict[str, list[list[dict[str, float]]]] = {stage: [] for stage in stages}
    for number, parameters in enumerate(draws):
        control = model.under_control(parameters)[everyone]
        for stage, effects in stages.items():
            eta = control + np.append(0, effects[number])[model.data.arm[everyone]]
            simulated = model.simulate(everyone, eta, parameters, rng)
            parts = ({name: column[rows] for name, column in simulated.items()} for rows in arms)
            found[stage].append([model.statistics(part, np.ones(len(part["y"]))) for part in parts])
    for arm, (name, seen) in enumerate(zip(model.data.arms, model.data.known_by_arm(), strict=True)):
        for statistic, observed in model.statistics(seen.outcome, seen.weight).items():
            spread = {s: np.quantile([each[arm][statistic] for each in found[s]], _QUANTILES) for s in stages}
            results.append({"statistic": statistic, "arm": name, "observed": observed, **spread})
    return results
