"""What is particular to an imputed outcome, before any prior."""

from dataclasses import dataclass

import numpy as np

from trialbayes.core.tables import Tables
from trialbayes.evidence.frequentist import frequentist_analysis
from trialbayes.evidence.likelihood import ArmLikelihood, effect_likelihood
from trialbayes.families.by_arm import ByArm
from trialbayes.families.context import Survey
from trialbayes.families.dataset import Dataset
from trialbayes.families.missing import Imputer
from trialbayes.families.model import Quantity
from trialbayes.families.outcome import Modelled
from trialbayes.families.weighting import Weighted, imputations_inform, weighted_known


@dataclass(frozen=True)
class Imputed:
    imputer: Imputer
    sets: list[Dataset]
    weighted: Weighted

    @classmethod
    def of(cls, outcome: Modelled, data: Dataset, seed: int) -> "Imputed":
        imputer = Imputer(outcome, data, seed)
        sets = imputer.completed()
        return cls(imputer, sets, weighted_known(outcome, data, sets))

    @property
    def error(self) -> float:
        """The Monte Carlo error that the imputations pass on to a posterior, in its SDs."""
        imputer = self.imputer
        return float(np.sqrt(imputer.missing_information / imputer.worth)) * imputations_inform(imputer.data)

    def with_errors(self, tables: Tables) -> Tables:
        """The frequentist rows come with the Monte Carlo error of independent imputations, and these are steadier."""
        gain = np.sqrt(self.imputer.worth / self.imputer.count)
        return {
            name: [row | {"mcse": row["mcse"] / gain} if "mcse" in row else row for row in rows]
            for name, rows in tables.items()
        }

    def likelihood(self, outcome: Modelled) -> tuple[list[ArmLikelihood], dict[Quantity, ByArm]]:
        """Of each effect, and the arms' estimates, from the data that the priors meet."""
        if self.weighted.reason:
            return [], {}
        absolute = frequentist_analysis(outcome, [self.weighted.data], 0.95).absolute
        return effect_likelihood(Survey.of(outcome.model(self.weighted.data))), absolute
