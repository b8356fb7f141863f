"""What binary, count and ordinal outcomes share: regressions in which rows are independent."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from trialbayes.families.blocks import BLOCK
from trialbayes.families.by_arm import ByArm
from trialbayes.families.classical import ClassicalFit
from trialbayes.families.logistic import Logistic
from trialbayes.families.model import Model, Quantity
from trialbayes.families.negative_binomial import NegativeBinomial
from trialbayes.families.outcome import Modelled
from trialbayes.families.sandwich import over_blocks


class Discrete(Modelled):
    def classical_fit(self, model: Model, plain: ClassicalFit) -> ClassicalFit:
        fit = super().classical_fit(model, plain)
        return replace(fit, marginal=over_blocks(model, plain)) if model.data.grouping == BLOCK else fit

    def absolute(self, model: Model, fit: ClassicalFit) -> dict[Quantity, ByArm]:
        found = super().absolute(model, fit.marginal or fit)
        if not (fit.profile and isinstance(model, Logistic | NegativeBinomial)):
            return found
        return {quantity: _without_penalty(model, fit, arms) for quantity, arms in found.items()}


def _without_penalty(model: Logistic | NegativeBinomial, fit: ClassicalFit, arms: ByArm) -> ByArm:
    """Firth's penalty adds about half an event for every coefficient, which can outnumber the real ones.

    So each arm's level is moved until its expected events are those seen (Puhr et al., Stat Med 2017;36:2302).
    """
    seen, expected = (
        np.bincount(model.data.arm, model.weight * events) / model.exposures
        for events in (model.y, model.expected(fit.parameters))
    )
    if arms.most == np.inf:
        estimates = arms.estimates * seen / expected
    else:
        estimates = expit(logit(arms.estimates) + logit(seen.clip(0, 1)) - logit(expected))
    moved = arms.moved_to(estimates, arms.effective_sizes)
    return replace(moved, sizes=arms.sizes, method=f"{arms.method}; each arm's level without the penalty")
