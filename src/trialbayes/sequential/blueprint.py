"""A design in the simulator's terms: numbers on the link scale."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from trialbayes.core.errors import UserError
from trialbayes.core.scale import Array
from trialbayes.priors.forms import Prior
from trialbayes.priors.mixture import Mixture
from trialbayes.priors.resolve import Context, resolve
from trialbayes.sequential.design import Design, TrueArm
from trialbayes.sequential.rules import Rules

# A drawn effect is kept within this, so that a wide design prior cannot overflow.
_WIDEST_LOG_RATIO = 12.0
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Truth:
    control: float  # its log odds, mean, log rate or log hazard
    effects: tuple[float | Mixture, ...]  # for each treatment arm: a value, or a design prior
    widest: float = math.inf

    @property
    def is_fixed(self) -> bool:
        return not any(isinstance(effect, Mixture) for effect in self.effects)

    def draw(self, rng: np.random.Generator, size: int) -> Array:
        """The true effects, with a row for each treatment arm."""
        return np.array(
            [
                np.clip(e.sample(rng, size, 1)[:, 0], -self.widest, self.widest)
                if isinstance(e, Mixture)
                else np.full(size, e)
                for e in self.effects
            ]
        )


@dataclass(frozen=True)
class Blueprint:
    design: Design
    prior: Mixture
    rules: Rules
    is_frequentist: bool = False  # then a rule's probability is one minus a one-sided P value

    @classmethod
    def of(cls, design: Design) -> "Blueprint":
        known = context(design)
        rules = Rules(design.stop.thresholds(len(design.looks)), design.scale.benefit, known.important, known.margin)
        return cls(design, resolve(design.prior, known), rules)

    @property
    def enrolled(self) -> list[int]:
        """Participants enrolled by each look, counting those whose outcome is still awaited."""
        waiting = round(self.design.lag * (self.design.enrolment_rate or 0))
        return [min(look + waiting, self.design.looks[-1]) for look in self.design.looks]

    def is_effective(self, effects: Array) -> Array:
        """Where a claim of success would be true."""
        unit = self.design.sd or 1.0
        return self.rules.benefit * (effects - self.rules.null) > _ROUNDING * unit

    def meaning(self, truth: Truth) -> str:
        """What the probability of success is called under this truth."""
        if not truth.is_fixed:
            return "assurance"
        return "power" if self.is_effective(np.array(truth.effects)).any() else "type_1_error"

    def stretched(self, last_look: int) -> "Blueprint":
        """The same design at another size, with its looks at the same fractions of it."""
        design, factor = self.design, last_look / self.design.looks[-1]
        participants = design.participants and max(last_look, round(design.participants * factor))
        looks = [round(look * factor) for look in design.looks]
        design = design.model_copy(update={"looks": looks, "participants": participants})
        return replace(self, design=design, prior=resolve(design.prior, context(design)))


def level_of(design: Design, arm: TrueArm) -> float:
    if design.type == "survival":
        if arm.median:
            return math.log(math.log(2) / arm.median)
        if arm.risk and arm.by:
            return math.log(-math.log1p(-arm.risk) / arm.by)
        raise UserError(
            "A bare number could be a time, a risk or a hazard. Write `{median: 12}` or `{risk: 0.3, by: 12}`."
        )
    if arm.value is None:
        raise UserError(f"`median` and `risk` are for survival. Give this {design.type} arm a bare number.")
    if design.type == "binary":
        if not 0 < arm.value < 1:
            raise UserError(f"The risk is {arm.value:g}, but it must lie between 0 and 1. Write 40% as 0.4.")
        return float(logit(arm.value))
    if design.type == "count":
        expected = arm.value * (design.exposure or 1)
        if not 0 < expected <= 1000:
            raise UserError(f"This gives {expected:g} events a participant. Give a rate for above 0, up to 1,000.")
        return math.log(expected)
    return arm.value


def first_control(design: Design) -> float:
    return level_of(design, next(iter(design.scenarios.values()))[design.control])


def context(design: Design) -> Context:
    """For priors that depend on the trial: its planned size, with every arm like the first scenario's control."""
    level, scale = first_control(design), design.scale
    if design.type == "binary":
        variance = 1 / (expit(level) * expit(-level))
    elif design.type == "count":
        variance = math.exp(-level) + (design.dispersion or 0)
    else:
        variance = (design.sd or 1.0) ** 2
    sizes = design.looks[-1] * np.array(design.ratio[:2]) / sum(design.ratio)
    se = math.sqrt(variance * (1 / sizes).sum())
    n = (design.participants or design.looks[-1]) * sum(design.ratio[:2]) / sum(design.ratio)
    effects = {"important": design.important, "margin": design.margin, "hoped_for": design.hoped_for}
    important, margin, hoped_for = (
        None if value is None else scale.link_of(value, key) for key, value in effects.items()
    )
    # No effect is given as a risk difference, so the only prior on that scale is `vague_risks`.
    absolute = Context(scale.on("risk_difference")) if design.type == "binary" else None
    return Context(scale, important, margin, design.sd, se, n, hoped_for, absolute)


def effect_of(design: Design, arm: TrueArm, control: float) -> float | Mixture:
    if arm.effect is None:
        return level_of(design, arm) - control
    if not isinstance(arm.effect, Prior):
        return design.scale.link_of(arm.effect, "effect")
    if arm.effect.rule in ("flat", "vague_risks", "zampieri"):
        raise UserError(f"No effect can be drawn from `{arm.effect.rule}`. Give one proper design prior.")
    return resolve(arm.effect, context(design))


def truth_of(design: Design, scenario: str) -> Truth:
    arms = design.scenarios[scenario]
    control = level_of(design, arms[design.control])
    effects = tuple(effect_of(design, arms[arm], control) for arm in design.arms[1:])
    return Truth(control, effects, _WIDEST_LOG_RATIO if design.scale.is_ratio else math.inf)
