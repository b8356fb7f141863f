"""What an outcome and its data lend to the priors that are stated in their terms."""

from dataclasses import dataclass

from trialbayes.core.errors import UserError
from trialbayes.core.risks import link_effect
from trialbayes.families.approximate import Approximation, Target, approximate
from trialbayes.families.classical import Separation, maximum_likelihood
from trialbayes.families.dataset import Dataset
from trialbayes.families.estimate import Estimate
from trialbayes.families.model import Model
from trialbayes.families.outcome import Absolute, Effect, Modelled, Outcome
from trialbayes.priors.mixture import Mixture
from trialbayes.priors.resolve import Context, resolve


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
        return {"unit": self.model.unit, "se": float(ses.mean()), "n": float(sizes[0] + sizes[1:].mean())}


def on_model_scale(outcome: Outcome, effect: Effect | None, control_risk: float | None) -> float | None:
    """On the link scale. A risk difference is converted at the control arm's risk."""
    if not isinstance(effect, Absolute):
        return None if effect is None else float(outcome.scale.to_link(effect))
    if not outcome.scale.is_ratio:
        return effect.risk_difference
    if not (control_risk and control_risk < 1 and 0 < control_risk + effect.risk_difference < 1):
        raise UserError(
            f"A risk difference of {effect.risk_difference:g} has no {outcome.scale.name} at the control arm's risk of "
            f"{control_risk or 0:.3g}. Give `important` and `margin` as ratios."
        )
    return float(link_effect(outcome.scale.measure, control_risk + effect.risk_difference, control_risk))


def make_context(outcome: Outcome, control_risk: float | None, precision: dict[str, float]) -> Context:
    important, margin = (
        on_model_scale(outcome, effect, control_risk) for effect in (outcome.important, outcome.margin)
    )
    return Context(outcome.scale, important, margin, **precision)


def prior_context(outcome: Outcome, data: Dataset | None) -> Context:
    if isinstance(outcome, Estimate):
        size = {"n": float(outcome.n)} if outcome.n else {}
        return make_context(outcome, outcome.control_risk, {"se": outcome.normal()[1], **size})
    assert isinstance(outcome, Modelled) and data
    return make_context(outcome, outcome.control_risk(data), Survey.of(outcome.model(data)).precision)


def primary_prior(outcome: Modelled, data: Dataset, survey: Survey) -> tuple[str, Mixture]:
    name, prior = next(iter((outcome.priors or {}).items()))
    return name, resolve(prior, make_context(outcome, outcome.control_risk(data), survey.precision))
