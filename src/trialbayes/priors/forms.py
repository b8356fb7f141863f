"""The ways in which a user may write a prior."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, model_validator

from trialbayes.core.errors import nearest
from trialbayes.core.settings import Count, Fraction, Label, Positive, Settings, Size
from trialbayes.priors.turner import Comparison, OutcomeKind

Rule = Literal[
    "flat",
    "weak",
    "vague_risks",
    "at_margin",
    "sceptical",
    "enthusiastic",
    "pessimistic",
    "cochrane",
    "zampieri",
    "neutral_weak",
    "neutral_moderate",
    "neutral_strong",
    "optimistic_weak",
    "optimistic_moderate",
    "optimistic_strong",
    "pessimistic_weak",
    "pessimistic_moderate",
    "pessimistic_strong",
]
RULES: tuple[str, ...] = get_args(Rule)
# Priors that stand for no belief. Their names cannot be given to others.
REFERENCES = ("flat", "weak", "vague_risks", "at_margin")
ZAMPIERI = tuple(rule for rule in RULES if rule.endswith(("_weak", "_moderate", "_strong")))

_FORMS = (
    {"rule"},
    {"centre", "log_sd"},
    {"centre", "sd"},
    {"centre", "worth"},
    {"centre", "probability", "above"},
    {"centre", "probability", "below"},
    {"interval"},
    {"mixture"},
    {"trials", "heterogeneity"},
)


class EventCount(Settings):
    events: Count
    """Participants with the event."""
    n: Size
    """Participants with a known outcome."""

    @model_validator(mode="after")
    def _events_within_n(self) -> Self:
        if self.events > self.n:
            raise ValueError(f"There are more events ({self.events}) than participants ({self.n}). Correct either.")
        return self


class EarlierTrial(Settings):
    """An earlier trial, as the counts of both arms or as an estimate on the outcome's measure."""

    treatment: EventCount | None = None
    """Events and participants in its treatment arm."""
    control: EventCount | None = None
    """Events and participants in its control arm."""
    estimate: float | None = None
    """Its published estimate."""
    interval: tuple[float, float] | None = None
    """The estimate's confidence interval."""
    level: Fraction | None = None
    """That interval's level."""

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        given = {key for key, value in self if value is not None}
        if given not in ({"treatment", "control"}, {"estimate", "interval", "level"}):
            raise ValueError("Give either `treatment` and `control`, or `estimate`, `interval` and `level`.")
        return self


class Heterogeneity(Settings):
    """The prior on the SD of true effects between trials."""

    half_normal: Positive | None = None
    """The scale of a half-normal prior, on the log scale for a ratio."""
    turner: OutcomeKind | None = None
    """The kind of outcome in Turner's priors for log odds ratios."""
    comparison: Comparison = "drug_v_control"
    """What was compared, for Turner's priors."""

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if (self.half_normal is None) == (self.turner is None):
            raise ValueError("Give either `half_normal` or `turner`.")
        return self


class Component(Settings):
    weight: Fraction
    """This component's share. The shares sum to 1."""
    centre: float
    """Its median, on the outcome's measure."""
    log_sd: Positive | None = None
    """Its SD on the log scale, for a ratio."""
    sd: Positive | None = None
    """Its SD in the outcome's units, for a difference."""


class Prior(Settings):
    """A prior on the treatment effect, on the model's measure. A bare word stands for `rule`."""

    rule: Rule | None = None
    """A prior by name. `zampieri` stands for its nine."""
    centre: float | None = None
    """The median: a ratio for a ratio measure, never its logarithm."""
    log_sd: Annotated[float, Field(ge=1e-6, le=1e4)] | None = None
    """The SD of the logarithm of a ratio."""
    sd: Positive | None = None
    """The SD of a difference, in the outcome's units."""
    worth: Positive | None = None
    """With `centre`: as informative as this many participants of this trial, over both arms."""
    probability: Annotated[float, Field(gt=0, lt=1)] | None = None
    """With `centre`: the probability of an effect `above` or `below` a value."""
    above: float | None = None
    """The value that the effect exceeds with that probability."""
    below: float | None = None
    """The value that the effect falls under with that probability."""
    interval: tuple[float, float] | None = None
    """The central 95%."""
    mixture: Annotated[list[Component], Field(min_length=2, max_length=8)] | None = None
    """Normal components with their weights."""
    trials: Annotated[dict[Label, EarlierTrial], Field(min_length=1, max_length=500)] | None = None
    """Earlier trials by name. The prior is their prediction for a new trial."""
    heterogeneity: Heterogeneity | None = None
    """With `trials`: how much true effects may differ between trials."""
    robust: Fraction | None = None
    """With `trials`: the weight of a vague component, in case this trial is unlike them."""
    weight: Annotated[float, Field(gt=0, le=1)] | None = None
    """With `trials`: the fraction of their information to keep."""
    rationale: str = ""
    """Why this prior is reasonable. The report prints it."""
    source: str = ""
    """Where it comes from."""

    @model_validator(mode="before")
    @classmethod
    def _bare_word(cls, value: Any) -> Any:
        if isinstance(value, str) and value not in RULES:
            raise ValueError(f"There is no prior called '{value}'. {nearest(value, RULES)}")
        return {"rule": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        given = set(self.definition())
        if given - ({"robust", "weight"} if self.trials else set()) not in _FORMS:
            raise ValueError(
                "Write a prior in one of these forms: a name such as `weak`; `centre` with `log_sd` (ratios), "
                "`sd` (differences) or `worth`; `centre` with `probability` and `above` or `below`; `interval`; "
                "`mixture`; or `trials` with `heterogeneity`."
            )
        if self.mixture and abs(sum(part.weight for part in self.mixture) - 1) > 0.011:
            raise ValueError("The weights of a mixture must sum to 1.")
        return self

    def definition(self) -> dict[str, Any]:
        """The keys that decide the distribution, without the words around it."""
        return self.model_dump(mode="json", exclude_none=True, exclude={"rationale", "source"})

    @property
    def needs_important(self) -> bool:
        rule = self.rule or ""
        return rule == "zampieri" or rule.startswith(("sceptical", "enthusiastic", "pessimistic", "optimistic"))
