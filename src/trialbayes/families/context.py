"""What an outcome and its data lend to the priors that are stated in their terms."""

from dataclasses import dataclass

import numpy as np

from trialbayes.core.errors import UserError
from trialbayes.core.risks import link_effect
from trialbayes.families.approximate import Approximation, Target, approximate
from trialbayes.families.classical import Separation, maximum_likelihood
from trialbayes.families.dataset import Dataset
from trialbayes.families.estimate import Estimate
from trialbayes.families.logistic import Logistic
from trialbayes.families.model import Model
from trialbayes.families.outcome import Absolute, Effect, Modelled, Outcome
from trialbayes.priors.mixture import Mixture
from trialbayes.priors.resolve import Context, resolve

IMPROPER = (
    "The data are separated: the best-fitting effect is infinite or undefined, as when an arm has no events. "
    "The posterior under a flat prior is then improper."
)


@dataclass(frozen=True)
class Survey:
    """A first look at a model's likelihood, before any prior of the user's."""

    model: Model
    separation: Separation
    shape: Approximation  # under a flat prior, or under a weak one where that is improper

    @classmethod
    def of(cls, model: Model, overall: Separation | None = None) -> "Survey":
        """Shrunken interactions have no likelihood of their own to maximise, and take the `overall` model's verdict."""
        if overall:
            return cls(model, overall, approximate(Target(model, precision=1.0 * overall.effects)))
        fit = maximum_likelihood(model)
        separation = Separation.of(model, fit)
        start = None if separation.anywhere else fit.parameters
        return cls(model, separation, approximate(Target(model, precision=1.0 * separation.effects), start))

    @property
    def precision(self) -> dict[str, float]:
        """The `unit`, `se` and `n` of a prior's context. With several arms, those of an average contrast."""
        sizes, ses = self.model.data.sizes(), self.shape.effect_moments()[1] * self.model.unit
        found = {"unit": self.model.unit, "se": float(ses.mean())}
        if self.model.counts_participants:
            found["n"] = float(sizes[0] + sizes[1:].mean())
        if isinstance(self.model, Logistic):
            peak = approximate(Target(self.model, absolute=True), self.shape.typical[1].at).typical[1]
            slopes = self.model.risk_slopes(peak.at)
            slopes = slopes[1:] - slopes[0]
            found["absolute_se"] = float(np.sqrt(np.diag(slopes @ peak.covariance @ slopes.T)).mean())
        return found


def _on_model_scale(outcome: Outcome, effect: Effect | None) -> float | None:
    """On the link scale, or None for a risk difference that no one value of the model's measure stands for."""
    if effect is None:
        return None
    scale, value = outcome.on_scale(effect)
    if scale == outcome.scale:
        return float(scale.to_link(value))
    if not isinstance(outcome, Estimate):
        return None
    # The control risk is given, not observed, so the two measures order all effects alike.
    risk = outcome.control_risk
    if not (risk and 0 < risk + value < 1):
        raise UserError(f"A risk difference of {value:g} is impossible at a `control_risk` of {risk:g}.")
    return float(link_effect(outcome.scale.measure, risk + value, risk))


def as_risk_differences(outcome: Outcome, se: float | None = None, n: float | None = None) -> Context:
    """With the effects that are typed as risk differences."""
    important, margin, hoped_for = (
        effect.risk_difference if isinstance(effect, Absolute) else None
        for effect in (outcome.important, outcome.margin, outcome.hoped_for)
    )
    return Context(outcome.scale.on("risk_difference"), important, margin, None, se, n, hoped_for)


def make_context(outcome: Outcome, precision: dict[str, float]) -> Context:
    important, margin, hoped_for = (
        _on_model_scale(outcome, effect) for effect in (outcome.important, outcome.margin, outcome.hoped_for)
    )
    unit, se, n = map(precision.get, ("unit", "se", "n"))
    absolute = as_risk_differences(outcome, precision.get("absolute_se"), n) if outcome.takes_absolute_priors else None
    has_margin, primary = outcome.margin is not None, outcome.default_rule
    return Context(outcome.scale, important, margin, unit, se, n, hoped_for, absolute, has_margin, primary)


def prior_context(outcome: Outcome, data: Dataset | None) -> Context:
    """With no data, stand-ins for what only they can tell show a prior's mistakes before any fit."""
    if isinstance(outcome, Estimate):
        size = {"n": float(outcome.n)} if outcome.n else {}
        return make_context(outcome, {"se": outcome.normal()[1], **size})
    assert isinstance(outcome, Modelled)
    precision = Survey.of(outcome.model(data)).precision if data else {"unit": 1.0, "se": 1.0, "n": 1.0}
    return make_context(outcome, precision)


def primary_prior(outcome: Modelled, survey: Survey) -> tuple[str, Mixture]:
    name, prior = next(iter((outcome.priors or {}).items()))
    return name, resolve(prior, make_context(outcome, survey.precision))
