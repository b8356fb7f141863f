"""Everything fitted for one analysis, in one form whether it came from Stan or from a closed form."""

from dataclasses import dataclass, field
from typing import Any

from trialbayes.core.draws import SavedDraws
from trialbayes.core.tables import Row, Tables
from trialbayes.evidence.likelihood import ArmLikelihood
from trialbayes.evidence.marginals import Marginal, Sampled
from trialbayes.families.outcome import Outcome
from trialbayes.priors.mixture import Mixture
from trialbayes.priors.resolve import Context

Contrast = tuple[str, str, str]  # arm, versus, measure


@dataclass(frozen=True)
class Belief:
    """One prior and what follows from it. Withheld where there is a `reason`."""

    prior: Mixture
    effects: dict[Contrast, Marginal] = field(default_factory=dict)
    draws: SavedDraws | None = None
    diagnostics: list[Row] = field(default_factory=list)
    reason: str = ""


@dataclass(frozen=True)
class Findings:
    outcome: Outcome
    level: float
    facts: dict[str, Any]
    frequentist: Tables
    likelihood: list[ArmLikelihood]  # one for each treatment arm, or none
    context: Context
    beliefs: dict[str, Belief]  # the primary one first

    @property
    def arms(self) -> list[str]:
        return self.facts["arms"]

    @property
    def contrasts(self) -> list[Contrast]:
        return [(row["arm"], row["versus"], row["measure"]) for row in self.frequentist["effects"]]

    def against_control(self, arm: str) -> Contrast:
        return arm, self.arms[0], self.outcome.scale.measure

    def sampled(self, values: Any) -> Sampled:
        return Sampled(values, self.facts["imputations"] or 1)
