"""Which rows an analysis keeps."""

from pydantic import Field

from trialbayes.core.settings import Label, OneOrMore, Settings


class Condition(Settings):
    above: float | None = None
    """Keep values greater than this."""
    below: float | None = None
    """Keep values less than this."""
    other_than: OneOrMore[Label] | None = Field(None, alias="not")
    """Keep all values but these."""


Where = dict[Label, Condition | OneOrMore[Label]]
