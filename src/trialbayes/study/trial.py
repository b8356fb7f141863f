"""A trial file, and the analyses that it asks for."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field, model_validator

from trialbayes.core.settings import Label, OneOrMore
from trialbayes.families.outcome import Outcome
from trialbayes.priors.forms import Prior
from trialbayes.study.rows import Rows
from trialbayes.study.scope import refuse_out_of_scope


class Trial(Rows):
    title: str = ""
    """The trial's name in figures and the report."""
    source: str = ""
    """Its publication."""
    note: str = ""
    """Anything that a reader should know."""
    unconfirmed: str = ""
    """Which inputs could not be checked against their source, in a sentence. The report's summary flags them."""
    simulated: bool = False
    """Set this where the data are not real. Every figure and report section then says so."""
    show_individuals: bool = False
    """Lets figures show single participants. Such figures stay out of a package without data."""
    baseline: OneOrMore[Label] | None = None
    """Columns for the baseline table. By default, every covariate, factor and subgroup."""
    priors: dict[Label, Prior] = {}
    """Priors that this trial's outcomes may use by name."""
    outcomes: Annotated[dict[Label, dict[str, Any]], Field(min_length=1, max_length=200)]
    """The outcomes by name."""

    @model_validator(mode="before")
    @classmethod
    def _in_scope(cls, value: Any) -> Any:
        return refuse_out_of_scope(value)

    @property
    def rows(self) -> dict[str, Any]:
        """The settings that cleaning needs."""
        return {key: value for key, value in self.dump().items() if key in Rows.model_fields}


@dataclass(frozen=True)
class Analysis:
    """One variant of one outcome. Its priors are spelled out: defaults filled in and shared names looked up."""

    names: dict[str, str]  # trial, outcome and variant
    file: str
    trial: Trial
    outcome: Outcome

    @property
    def place(self) -> str:
        variant = "" if self.names["variant"] == "primary" else f".variants.{self.names['variant']}"
        return f"outcomes.{self.names['outcome']}{variant}"
