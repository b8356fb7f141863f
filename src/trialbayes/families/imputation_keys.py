"""The keys that say how to impute."""

from typing import Annotated

from pydantic import Field

from trialbayes.core.settings import Label, OneOrMore, Settings

FEWEST, MOST = 20, 100


class Imputation(Settings):
    given: Annotated[int, Field(ge=2, le=200)] | None = Field(None, alias="imputations")
    """How many completed data sets to analyse. By default two for each percent of the information that is missing,
    from 20 to 100."""
    auxiliary: OneOrMore[Label] = []
    """Further columns that predict the outcome or its absence. They may be measured after randomisation."""
    shifts: Annotated[list[float], Field(min_length=2, max_length=15)] | None = None
    """For the tipping map: how far the missing differ from those like them, in log odds, log rate or the outcome's
    units."""

    @property
    def imputations(self) -> int:
        """The most that may be made."""
        return self.given or MOST
