"""The stopping rules that a design plans and a replay applies."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from trialbayes.core.settings import OneOrMore, Settings

MOST_LOOKS = 100
Above = Annotated[OneOrMore[Annotated[float, Field(gt=0.5, le=1)]], Field(min_length=1)]
Below = Annotated[OneOrMore[Annotated[float, Field(ge=0, le=0.5)]], Field(min_length=1)]


class Stop(Settings):
    """Each rule is one threshold, or a list with one for each look. Of two rules met, the first here counts."""

    benefit: Above | None = None
    """Stop for success when the probability of benefit exceeds this. A 1 never stops."""
    non_inferiority: Above | None = None
    """In place of `benefit`: stop for success when the probability of being better than `margin` exceeds this."""
    harm: Above | None = None
    """Stop when the probability of harm exceeds this."""
    equivalence: Above | None = None
    """Stop when the probability of an effect smaller than `margin` either way, or else `important`, exceeds this."""
    futility: Below | None = None
    """Stop early when the probability of an `important` benefit falls below this. A 0 never stops."""
    predictive_futility: Below | None = None
    """Stop early when the predictive probability of success at the last look falls below this."""

    @model_validator(mode="after")
    def _one_kind_of_success(self) -> Self:
        if self.benefit and self.non_inferiority:
            raise ValueError("Success is either `benefit` or `non_inferiority`. Remove one.")
        if self.predictive_futility and not (self.benefit or self.non_inferiority):
            raise ValueError("`predictive_futility` predicts success, so give `benefit` or `non_inferiority` too.")
        return self

    def thresholds(self, looks: int) -> dict[str, list[float]]:
        """The rules that are given, in order of precedence, with a threshold for each look."""
        given = {rule: values for rule, values in self if values}
        for rule, values in given.items():
            if len(values) not in (1, looks):
                raise ValueError(
                    f"`stop.{rule}` lists {len(values)} thresholds for {looks} looks. Give one, or one for each look."
                )
        return {rule: values * (looks // len(values)) for rule, values in given.items()}

    def require_effects(self, has_important: bool, has_margin: bool) -> None:
        if self.non_inferiority and not has_margin:
            raise ValueError("`stop.non_inferiority` needs `margin`, the largest harm that is acceptable. Give it.")
        if self.futility and not has_important:
            raise ValueError("`stop.futility` needs `important`, the smallest benefit that matters. Give it.")
        if self.equivalence and not (has_important or has_margin):
            raise ValueError("`stop.equivalence` needs `margin` or `important`, to say what is too small to matter.")
