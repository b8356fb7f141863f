"""Everything fitted for one analysis, in one form whether it came from Stan or from a closed form."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from trialbayes.core.draws import SavedDraws
from trialbayes.core.scale import Scale
from trialbayes.core.tables import Row, Tables
from trialbayes.evidence.likelihood import ArmLikelihood
from trialbayes.evidence.marginals import Marginal, Sampled
from trialbayes.families.context import as_risk_differences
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
    risk_likelihood: list[ArmLikelihood] = field(default_factory=list)  # the same for the risk difference

    @property
    def arms(self) -> list[str]:
        return self.facts["arms"]

    @property
    def contrasts(self) -> list[Contrast]:
        return [(row["arm"], row["versus"], row["measure"]) for row in self.frequentist["effects"]]

    def against_control(self, arm: str, scale: Scale | None = None) -> Contrast:
        return arm, self.arms[0], (scale or self.outcome.scale).measure

    @property
    def absolute_context(self) -> Context:
        if self.context.absolute:
            return self.context.absolute
        se = float(np.mean([arm.se for arm in self.risk_likelihood])) if self.risk_likelihood else None
        return as_risk_differences(self.outcome, se, self.context.n)

    @property
    def lead_context(self) -> Context:
        """That of the measure over which priors are varied: the margin's."""
        is_elsewhere = self.outcome.margin is not None and self.context.margin is None
        return self.absolute_context if is_elsewhere else self.context

    def context_of(self, prior: Mixture) -> Context:
        """That of the measure which this prior is on."""
        return self.absolute_context if prior.absolute else self.context

    def likelihood_of(self, arm: str, scale: Scale) -> ArmLikelihood | None:
        found = self.likelihood if scale == self.outcome.scale else self.risk_likelihood
        return found[self.arms.index(arm) - 1] if found else None

    def is_unbounded(self, scale: Scale) -> bool:
        """Whether the data put no limit on this measure."""
        return self.facts["separated"] and scale.is_ratio

    def sampled(self, values: Any) -> Sampled:
        return Sampled(values, self.facts["imputation_error"])
