"""The probability of benefit if those with a missing outcome fared better or worse than those like them."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from trialbayes.core.tables import Row
from trialbayes.evidence.likelihood import normal_likelihood
from trialbayes.evidence.pooling import rubin
from trialbayes.families.approximate import Target
from trialbayes.families.context import Survey
from trialbayes.families.dataset import Dataset
from trialbayes.families.missing import Imputer
from trialbayes.families.outcome import Modelled
from trialbayes.priors.mixture import Mixture


def tipping_rows(outcome: Modelled, data: Dataset, observed: Survey, prior: Mixture, seed: int) -> Iterator[Row]:
    """Each cell pools normal approximations by Rubin's rules, then meets the prior. Treatment arms shift together.

    By default the shifts reach 2 in log odds or log rate, or one pooled SD.
    """
    scale, imputer, (typical, peak) = outcome.scale, Imputer(outcome, data, seed), observed.shape.typical
    shifts = outcome.imputation.shifts or np.linspace(-1, 1, 7) * (2 if scale.is_ratio else observed.model.unit)
    count, start = observed.model.n_effects, peak.at
    for control_shift, treatment_shift in product(sorted(shifts), repeat=2):
        estimates, covariances = [], []
        for completed in imputer.completed(control_shift, treatment_shift):
            model = outcome.model(completed)
            # The faint prior keeps an imputation with an empty cell finite.
            fitted = Target(model, precision=0.01, scale=typical.scale).peak(
                start if len(start) == model.size else None, tolerance=1e-5
            )
            start = fitted.at
            estimates.append(fitted.at[:count] * model.unit)
            covariances.append(fitted.covariance[:count, :count] * model.unit**2)
        pooled = normal_likelihood(*rubin(np.array(estimates), np.array(covariances))[:2])
        for arm, likelihood in zip(data.arms[1:], pooled, strict=True):
            posterior = likelihood.posterior(prior, 801)
            row: Row = {"arm": arm, "versus": data.arms[0], "measure": scale.measure}
            row |= {"control_shift": control_shift, "treatment_shift": treatment_shift}
            yield row | {
                "estimate": scale.from_link(posterior.quantile(0.5)),
                "p_benefit": posterior.beyond(0, scale.benefit)[0],
            }
