"""One proportion through Stan, as a check on its closed form."""

from pathlib import Path

import numpy as np

from trialbayes.core.errors import UserError
from trialbayes.core.files import read_json
from trialbayes.core.scale import Array
from trialbayes.families.context import Survey
from trialbayes.families.dataset import Dataset
from trialbayes.families.log_binomial import LogBinomial
from trialbayes.priors.mixture import Mixture
from trialbayes.sampling.diagnostics import Gate
from trialbayes.sampling.fitting import Fitter
from trialbayes.sampling.stan import Program


def sample_proportion(events: int, n: int, program: Path, seed: int) -> Array:
    """Draws of the risk under a uniform prior, chain after chain."""
    data = Dataset(["all"], np.zeros(2, dtype=int), np.array([events, n - events], float), {"y": np.array([1.0, 0.0])})
    model = LogBinomial(data)
    # With one arm there is no effect for this prior to act on.
    fit = Fitter(Program(read_json(program)), Survey.of(model), Gate("nuts"), seed).fit("uniform", Mixture.normal(0, 1))
    if fit.parameters is None:
        raise UserError(f"The check through Stan is withheld. {fit.reason}")
    return model.absolute(fit.parameters.reshape(-1, 1), np.random.default_rng(seed))["risk", ""][:, 0]
