"""From a prior as the user wrote it to its normal mixture."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from trialbayes.core.errors import UserError
from trialbayes.core.scale import Scale
from trialbayes.priors.forms import ZAMPIERI, Component, Prior
from trialbayes.priors.meta import condense, meta_analyse
from trialbayes.priors.mixture import FLAT, VAGUE_RISKS, Mixture
from trialbayes.priors.published import interval_moments

# Signal-to-noise ratios of 23,551 Cochrane trials (van Zwet et al., NEJM Evid 2024;3:EVIDoa2300003).
COCHRANE = Mixture.of([0.32, 0.31, 0.30, 0.07], 0, [0.61, 1.42, 2.16, 5.64])
# In weak SDs. Its tails let a very large effect stand.
WEAK = Mixture.of([0.9, 0.1], 0, [1, 5])
# Wider, and sparse lopsided trials claim non-inferiority too often. Narrower, and large effects are not covered.
_AT_MARGIN_LOG_SD = 2.0
# Zampieri et al., Am J Respir Crit Care Med 2021;203:543.
_NEUTRAL_LOG_SD = {"weak": 5.0, "moderate": np.log(2) / ndtri(0.975), "strong": np.log(1.5) / ndtri(0.975)}
_BEYOND_NULL = {"weak": 0.30, "moderate": 0.15, "strong": 0.05}
# As multiples of an effect. The sceptic about non-inferiority expects the margin, and the enthusiast no difference.
_CENTRES = {
    "benefit": {"sceptical": 0, "enthusiastic": 1, "optimistic": 1, "pessimistic": -1},
    "margin": {"sceptical": 1, "enthusiastic": 0, "pessimistic": 2},
}


@dataclass(frozen=True)
class Context:
    """What some priors take from the outcome. Effects are on the link scale, and None is unknown."""

    scale: Scale
    important: float | None = None
    margin: float | None = None  # of non-inferiority, so on the side of harm
    unit: float | None = None  # the pooled SD, for a mean difference
    se: float | None = None  # of the trial's estimate
    n: float | None = None  # participants behind that estimate, over both arms
    hoped_for: float | None = None
    # The same on the risk difference, where a prior can be put on that. An effect is known on one of the two only.
    absolute: "Context | None" = None
    has_margin: bool = False  # also where it is on neither measure
    primary: str = "weak"  # the rule that leads the default priors

    @property
    def weak_sd(self) -> float | None:
        return 1.0 if self.scale.is_ratio else self.unit

    def worth(self, sd: float) -> float | None:
        """The participants who would carry as much information as a normal prior with this SD."""
        return self.n * (self.se / sd) ** 2 if self.n and self.se else None


def _built_from(context: Context, strength: str) -> tuple[str, ...]:
    """The effects that may size a named prior, in order of precedence. Zampieri's have a strength, and no margin."""
    return ("margin",) if not strength and (context.has_margin or context.margin) else ("hoped_for", "important")


def default_priors(context: Context) -> dict[str, Prior]:
    """The first is the primary one."""
    scales = [context, *filter(None, [context.absolute])]
    rules = [rule for rule in (context.primary, "flat", "weak") if rule != "weak" or context.weak_sd is not None]
    if any(getattr(each, effect) is not None for each in scales for effect in _built_from(context, "")):
        rules += ["sceptical", "enthusiastic", "pessimistic"]
    return {rule: Prior.model_validate(rule) for rule in rules}


def outweighs(written: Prior, prior: Mixture, context: Context) -> bool:
    """Whether a prior whose width nobody chose holds more information than the trial. `context` is on its measure."""
    return written.needs_important and context.se is not None and prior.sd < context.se


def expand(priors: dict[str, Prior]) -> dict[str, Prior]:
    """Replaces `zampieri` by its nine priors, under their own names."""
    named = [
        (rule or name, prior.model_copy(update={"rule": rule}) if rule else prior)
        for name, prior in priors.items()
        for rule in (ZAMPIERI if prior.rule == "zampieri" else ("",))
    ]
    if len(dict(named)) < len(named):
        raise UserError("`zampieri` brings nine priors, and one of their names is used already. Rename that prior.")
    return dict(named)


def resolve(prior: Prior, context: Context) -> Mixture:
    scale = context.scale
    if prior.rule:
        return _by_rule(prior.rule, context)
    if prior.interval:
        return Mixture.normal(*interval_moments(scale, prior.interval, 0.95))
    if prior.mixture:
        centres = [scale.link_of(part.centre, "centre") for part in prior.mixture]
        return Mixture.of([p.weight for p in prior.mixture], centres, [_width(p, scale) for p in prior.mixture])
    if prior.trials:
        return _from_trials(prior, context)
    assert prior.centre is not None
    centre = scale.link_of(prior.centre, "centre")
    if prior.worth:
        unit_worth = context.worth(1.0)
        if unit_worth is None:
            raise UserError("`worth` needs the size of the trial. Give `n`, the participants behind the estimate.")
        return Mixture.normal(centre, np.sqrt(unit_worth / prior.worth))
    if prior.probability:
        return Mixture.normal(centre, _width_from_tail(prior, centre, scale))
    return Mixture.normal(centre, _width(prior, scale))


def _width(prior: Prior | Component, scale: Scale) -> float:
    right, wrong = (prior.log_sd, prior.sd) if scale.is_ratio else (prior.sd, prior.log_sd)
    if right is None or wrong is not None:
        key = "`log_sd`, the SD of its logarithm" if scale.is_ratio else "`sd`, in the outcome's units"
        raise UserError(f"The width of a prior on the {scale.name} is given by {key}, and by that alone.")
    return right


def _width_from_tail(prior: Prior, centre: float, scale: Scale) -> float:
    key, value, side = ("above", prior.above, -1) if prior.below is None else ("below", prior.below, 1)
    assert value is not None
    distance, z = scale.link_of(value, key) - centre, side * ndtri(prior.probability)
    if distance * z <= 0:
        raise UserError(
            f"No prior centred on {prior.centre:g} has a probability of {prior.probability:g} {key} {value:g}. "
            "Check `above` against `below`."
        )
    return float(distance / z)


def _weak_sd(context: Context, needed_by: str) -> float:
    if context.weak_sd is None:
        raise UserError(f"A published difference has no scale for {needed_by}. Give the prior a `centre` and an `sd`.")
    return context.weak_sd


def _from_trials(prior: Prior, context: Context) -> Mixture:
    assert prior.trials and prior.heterogeneity
    predicted = condense(meta_analyse(context.scale, prior.trials, prior.heterogeneity).prediction)
    means = predicted.mean + (np.array(predicted.means) - predicted.mean) / np.sqrt(prior.weight or 1)
    sds = np.array(predicted.sds) / np.sqrt(prior.weight or 1)
    if not prior.robust:
        return Mixture.of(predicted.weights, means, sds)
    # Twice the weak prior's SD is about what a single participant would tell.
    vague_sd = 2 * _weak_sd(context, "`robust`")
    weights = np.array(predicted.weights) * (1 - prior.robust)
    return Mixture.of([*weights, prior.robust], [*means, 0], [*sds, vague_sd])


def _by_rule(rule: str, context: Context) -> Mixture:
    if rule == "flat":
        return FLAT
    if rule == "weak":
        return WEAK.scaled(_weak_sd(context, "`weak`"))
    if rule == "at_margin":
        if context.margin is None or not context.scale.is_ratio:
            raise UserError("`at_margin` is centred on a `margin` that is given as a ratio. Give one, or use `flat`.")
        return Mixture.normal(context.margin, _AT_MARGIN_LOG_SD)
    if rule == "vague_risks":
        if not context.absolute:
            raise UserError("`vague_risks` is a prior on each arm's risk, so it needs a binary outcome. Use `flat`.")
        return VAGUE_RISKS
    if rule == "cochrane":
        if context.se is None:
            raise UserError("`cochrane` is scaled by a trial's standard error, and there is none here.")
        return COCHRANE.scaled(context.se)
    belief, _, strength = rule.partition("_")
    if belief == "neutral":
        if not context.scale.is_ratio:
            raise UserError(
                f"Zampieri's neutral priors are for ratios. Give a prior on the {context.scale.name} an `sd`."
            )
        return Mixture.normal(0, _NEUTRAL_LOG_SD[strength])
    for effect in _built_from(context, strength):
        for own in (context, *filter(None, [context.absolute])):
            if (value := getattr(own, effect)) is not None:
                centre = _CENTRES["margin" if effect == "margin" else "benefit"][belief] * value
                prior = Mixture.normal(centre, abs(value) / ndtri(1 - _BEYOND_NULL[strength or "strong"]))
                return replace(prior, absolute=own is not context)
    sources = "`important` or `hoped_for`" if strength or not context.has_margin else "`margin`"
    raise UserError(
        f"The prior `{rule}` is built from {sources}, on the {context.scale.name}. Give that, or write the prior in "
        "numbers."
    )
