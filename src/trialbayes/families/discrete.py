"""What binary, count and ordinal outcomes share: regressions in which rows are independent."""

from dataclasses import replace

from trialbayes.families.blocks import BLOCK
from trialbayes.families.by_arm import ByArm
from trialbayes.families.classical import ClassicalFit
from trialbayes.families.model import Model, Quantity
from trialbayes.families.outcome import Modelled
from trialbayes.families.sandwich import over_blocks


class Discrete(Modelled):
    def classical_fit(self, model: Model, plain: ClassicalFit) -> ClassicalFit:
        fit = super().classical_fit(model, plain)
        return replace(fit, marginal=over_blocks(model, plain)) if model.data.grouping == BLOCK else fit

    def absolute(self, model: Model, fit: ClassicalFit) -> dict[Quantity, ByArm]:
        return super().absolute(model, fit.marginal or fit)
