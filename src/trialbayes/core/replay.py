"""How a finished trial is replayed look by look."""

from datetime import date
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from trialbayes.core.settings import Count, Label, OneOrMore, Settings, Size
from trialbayes.core.stopping import MOST_LOOKS, Stop

DAYS_IN = {"hours": 1 / 24, "days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}


class CountSoFar(Settings):
    events: Count
    """Participants with the event so far."""
    n: Size
    """Participants whose follow-up has closed so far."""


def _iso_date(value: Any) -> Any:
    # A bare number would otherwise be read as seconds since 1970.
    try:
        return date.fromisoformat(str(value))
    except ValueError:
        raise ValueError(f"'{value}' is not a date. Write it as 2024-01-31.") from None


class Replay(Settings):
    """The whole trial is always the last look."""

    enrolled: Label | None = None
    """The column of enrolment dates, or of the order of enrolment."""
    follow_up: Annotated[float, Field(ge=0)] | None = None
    """The days from enrolment until anyone's outcome would be known, event or not. Not for survival."""
    time_unit: Literal["hours", "days", "weeks", "months", "years"] | None = None
    """For survival: the unit of the `time` column."""
    looks: Annotated[OneOrMore[Size], Field(max_length=MOST_LOOKS)] = []
    """Participants with an outcome at each look, or for survival events. By default, up to ten even looks."""
    dates: Annotated[OneOrMore[Annotated[date, BeforeValidator(_iso_date)]], Field(max_length=MOST_LOOKS)] = []
    """In place of `looks`: the date of each."""
    cumulative: Annotated[list[dict[Label, CountSoFar]], Field(max_length=MOST_LOOKS)] = []
    """For an outcome typed as `counts`, in place of `enrolled`: each arm's running totals at each look."""
    stop: Stop = Field(default_factory=Stop)
    """The stopping rules to try."""

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if bool(self.enrolled) == bool(self.cumulative):
            raise ValueError("Give either `enrolled`, a column of dates or of order, or `cumulative` counts.")
        if self.cumulative and (others := sorted(self.model_fields_set - {"cumulative", "stop"})):
            raise ValueError(f"`cumulative` gives the looks by itself. Remove `{others[0]}`.")
        if self.looks and self.dates:
            raise ValueError("Give either `looks` or `dates`.")
        if any(b <= a for a, b in pairwise(self.looks or [day.toordinal() for day in self.dates])):
            raise ValueError("Each look must come after the one before it.")
        return self
