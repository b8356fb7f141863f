"""The keys of a design file."""

from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from trialbayes.core.errors import listing
from trialbayes.core.scale import Scale
from trialbayes.core.settings import EventIs, Fraction, Label, MoreIs, OneOrMore, Positive, Settings, benefit_sign
from trialbayes.core.stopping import MOST_LOOKS, Stop
from trialbayes.priors.forms import Prior

Comparator = Literal["fixed", "obrien_fleming", "pocock", "obrien_fleming_spending", "pocock_spending"]
MEASURES = {"binary": "odds_ratio", "continuous": "mean_difference", "count": "rate_ratio", "survival": "hazard_ratio"}
MOST_ARMS, MOST_PARTICIPANTS, MOST_FOLLOWED = 10, 1_000_000, 100_000
_OWN_KEYS = {"sd": "continuous", "dispersion": "count", "exposure": "count", "participants": "survival"}
_NEEDED_KEYS = {"continuous": ["sd"], "count": ["dispersion"], "survival": ["participants", "enrolment_rate"]}


def _on_the_measure(value: Any) -> Any:
    if isinstance(value, dict) and "risk_difference" in value:
        raise ValueError(
            "A design judges every effect on its model's measure, and cannot judge a risk difference. Give one number: "
            "the odds ratio, hazard ratio, rate ratio or mean difference."
        )
    return value


OnMeasure = BeforeValidator(_on_the_measure)


class TrueArm(Settings):
    """The truth in one arm. A bare number stands for `value`."""

    value: float | None = None
    """The risk, the mean, or the events in one unit of exposure."""
    median: Positive | None = None
    """For survival: the median time to the event."""
    risk: Fraction | None = None
    """For survival: the risk of the event `by` a time."""
    by: Positive | None = None
    """That time."""
    effect: Annotated[float | Prior | None, OnMeasure] = None
    """The effect against control, on the model's measure: a number, or a design prior from which it is drawn."""

    @model_validator(mode="before")
    @classmethod
    def _bare_number(cls, value: Any) -> Any:
        return {"value": value} if isinstance(value, str | int | float) else value

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if {key for key, value in self if value is not None} not in ({"value"}, {"median"}, {"risk", "by"}, {"effect"}):
            raise ValueError("Give a number, or `effect`; for survival, `median`, or `risk` with `by`, or `effect`.")
        return self


class Calibrate(Settings):
    scenario: Label
    """The scenario, without benefit, in which to hold the type I error."""
    binding: bool = True
    """Whether the other stopping rules will always be obeyed. If not, the error is held even where they are ignored."""


class SampleSize(Settings):
    scenario: Label
    """The scenario in which the power is wanted."""
    power: Annotated[float, Field(ge=0.5, le=0.99)]
    """The wanted probability of success."""


def _named_scenario(value: Any) -> Any:
    return {"scenario": value} if isinstance(value, str) else value


class Design(Settings):
    type: Literal["binary", "continuous", "count", "survival"]
    """The outcome type."""
    title: str = ""
    """The design's name in figures and the report."""
    note: str = ""
    """Anything that a reader should know."""
    event_is: EventIs | None = None
    """For a binary or survival outcome: whether the event is bad or good."""
    more_is: MoreIs | None = None
    """For a continuous or count outcome: whether more is worse or better."""
    looks: Annotated[
        OneOrMore[Annotated[int, Field(ge=2, le=MOST_PARTICIPANTS)]], Field(min_length=1, max_length=MOST_LOOKS)
    ]
    """Participants with an outcome at each look, over all arms. For survival, events."""
    control: Label = "control"
    """The arm with which every other is compared."""
    allocation: dict[Label, Annotated[int, Field(ge=1, le=1000)]] = {}
    """The allocation ratio, as a whole number for each arm. Equal by default."""
    prior: Prior = Field(default_factory=lambda: Prior(rule="weak"))
    """The prior at each look, as for an outcome. By default `weak`, or with a `margin` `at_margin` or `flat`."""
    important: Annotated[float | None, OnMeasure] = None
    """The smallest benefit that matters, on the model's measure."""
    hoped_for: Annotated[float | None, OnMeasure] = None
    """The effect that the trial is sized for. Where given, it replaces `important` in building named priors."""
    margin: Annotated[float | None, OnMeasure] = None
    """The non-inferiority margin: the largest harm that is acceptable. Equivalence mirrors it."""
    stop: Stop
    """The stopping rules. An arm that meets one is closed."""
    after_success: Literal["stop", "continue"] = "stop"
    """With several treatments: whether one's success ends the trial, or the others go on."""
    sd: Positive | None = None
    """For a continuous outcome: the true SD within an arm."""
    dispersion: Annotated[float, Field(ge=0, le=100)] | None = None
    """For a count: the variance is mean + dispersion × mean². Poisson counts have 0."""
    exposure: Positive | None = None
    """For a count: each participant's exposure. 1 by default."""
    participants: Annotated[int, Field(ge=4, le=MOST_FOLLOWED)] | None = None
    """For survival: the most that will be enrolled."""
    enrolment_rate: Positive | None = None
    """Participants enrolled in one unit of time, over all arms."""
    lag: Annotated[float, Field(ge=0)] = 0
    """The time from enrolment to a known outcome, during which enrolment goes on."""
    scenarios: Annotated[dict[Label, dict[Label, TrueArm]], Field(min_length=1, max_length=100)]
    """The truths to simulate, by name. Each gives every arm."""
    simulations: Annotated[int, Field(ge=100, le=10_000_000)] = 100_000
    """Simulated trials in each scenario."""
    type_1_error: Annotated[float, Field(ge=0.0001, le=0.25)] = 0.025
    """The wanted one-sided type I error, family-wise: for calibration and for the frequentist designs."""
    calibrate: Annotated[Calibrate, BeforeValidator(_named_scenario)] | None = None
    """Finds the threshold of success that gives that error. A scenario's name is enough."""
    sample_size: SampleSize | None = None
    """Finds the size that gives a wanted power, by stretching the looks."""
    compare: OneOrMore[Comparator] = ["fixed", "obrien_fleming", "pocock"]
    """Frequentist designs of the same size to simulate beside this one."""

    @property
    def scale(self) -> Scale:
        direction = self.event_is or self.more_is
        assert direction
        return Scale(MEASURES[self.type], benefit_sign(direction))

    @property
    def arms(self) -> list[str]:
        """Control first."""
        return [self.control, *(arm for arm in next(iter(self.scenarios.values())) if arm != self.control)]

    @property
    def ratio(self) -> list[int]:
        return [self.allocation.get(arm, 1) for arm in self.arms]

    @property
    def smallest_look(self) -> int:
        """One that gives every arm two participants."""
        return -(-2 * sum(self.ratio) // min(self.ratio))

    @model_validator(mode="before")
    @classmethod
    def _no_head_start_on_a_margin(cls, keys: Any) -> Any:
        """`weak` is centred on no effect, which would favour non-inferiority."""
        if isinstance(keys, dict) and keys.get("margin") is not None and keys.get("prior") is None:
            return keys | {"prior": "flat" if str(keys.get("type")).lower() == "continuous" else "at_margin"}
        return keys

    @model_validator(mode="after")
    def _keys_fit_the_type(self) -> Self:
        has_event = self.type in ("binary", "survival")
        right, wrong = (self.event_is, self.more_is) if has_event else (self.more_is, self.event_is)
        if wrong or not right:
            keys = "`event_is: bad` or `event_is: good`" if has_event else "`more_is: worse` or `more_is: better`"
            raise ValueError(f"Say which direction is benefit, with {keys} alone.")
        for key, kind in _OWN_KEYS.items():
            if getattr(self, key) is not None and kind != self.type:
                raise ValueError(f"`{key}` belongs to a {kind} design, and this one is {self.type}. Remove it.")
        for key in _NEEDED_KEYS.get(self.type, []):
            if getattr(self, key) is None:
                raise ValueError(f"Give `{key}`: a {self.type} design needs it.")
        if self.lag and self.type == "survival":
            raise ValueError("A survival design has no `lag`: each event comes in its own time. Remove it.")
        if self.lag and not self.enrolment_rate:
            raise ValueError("`lag` is a time, so give `enrolment_rate` too, in participants for each unit of it.")
        return self

    @model_validator(mode="after")
    def _same_arms_everywhere(self) -> Self:
        blocks: dict[str, Any] = {f"The scenario '{name}'": arms for name, arms in self.scenarios.items()}
        for name, arms in blocks.items():
            if self.control not in arms:
                raise ValueError(f"{name} has no arm called '{self.control}'. Name the control arm with `control`.")
        if not 2 <= len(self.arms) <= MOST_ARMS:
            raise ValueError(f"A design has 2 to {MOST_ARMS} arms, and this has {len(self.arms)}. Change `scenarios`.")
        for name, arms in (blocks | {"`allocation`": self.allocation or self.arms}).items():
            if set(arms) != set(self.arms):
                raise ValueError(f"{name} names {listing(arms)}, but the arms are {listing(self.arms)}. Match them.")
        return self

    @model_validator(mode="after")
    def _looks_and_rules(self) -> Self:
        if any(later <= earlier for earlier, later in pairwise(self.looks)):
            raise ValueError("`looks` are running totals, so each must be larger than the last.")
        if self.looks[0] < self.smallest_look:
            raise ValueError(f"The first look must have two in every arm, so make it {self.smallest_look} or more.")
        if self.participants and self.looks[-1] > self.participants:
            raise ValueError("The last of `looks` waits for more events than there are `participants`. Change either.")
        success = self.stop.benefit or self.stop.non_inferiority
        if not success:
            raise ValueError("Say what success is, with `benefit` or `non_inferiority` under `stop`.")
        self.stop.thresholds(len(self.looks))
        self.stop.require_effects(self.important is not None, self.margin is not None)
        if (self.calibrate or self.sample_size) and min(success) == 1:
            raise ValueError("A threshold of 1 at every look never gives success, so there is nothing to search for.")
        return self
