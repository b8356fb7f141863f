"""Which rows an analysis keeps."""

from typing import Self

from pydantic import Field, model_validator

from trialbayes.core.settings import Label, OneOrMore, Settings, Value


class Condition(Settings):
    above: float | None = None
    """Keep values greater than this."""
    below: float | None = None
    """Keep values less than this."""
    other_than: OneOrMore[Value] | None = Field(None, alias="not")
    """Keep all values but these. A row with no value is kept, unless `""` is among them."""

    @model_validator(mode="after")
    def _keeps_something(self) -> Self:
        if self.above is None and self.below is None and not self.other_than:
            raise ValueError("Give a value, a list of values, or one of `above`, `below` and `not`.")
        if self.above is not None and self.below is not None and self.above >= self.below:
            raise ValueError(f"No value is both above {self.above:g} and below {self.below:g}. Swap them.")
        return self


Where = dict[Label, Condition | OneOrMore[Value]]
