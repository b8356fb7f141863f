"""What `config/config.yaml` holds."""

from typing import Annotated, Literal

from pydantic import Field

from trialbayes.core.settings import Label, Settings
from trialbayes.priors.forms import Prior


class Sampling(Settings):
    sampler: Literal["auto", "nuts"] = "auto"
    """`auto` takes the corrected Laplace sampler where its diagnostics prove it, and NUTS elsewhere."""
    ess_bulk: Annotated[int, Field(ge=400, le=200_000)] = 10_000
    """The bulk effective sample size that each treatment effect must reach."""
    ess_tail: Annotated[int, Field(ge=200, le=200_000)] = 5_000
    """The tail effective sample size that it must reach."""
    retries: Annotated[int, Field(ge=0, le=3)] = 3
    """How often NUTS is tried again, with more care, before a fit is withheld."""


class Config(Settings):
    title: str = "Bayesian re-analysis"
    """The study's title."""
    authors: list[Label] = []
    """Who made the study, for the report and the package."""
    manuscript: Label | None = None
    """A Markdown file of yours, in which each `{{ name }}` is replaced by the number of that name."""
    seed: Annotated[int, Field(ge=0)] = 1
    """Every random number follows from this and the name of the task."""
    level: Annotated[float, Field(ge=0.5, le=0.999)] = 0.95
    """The level of every interval."""
    sampling: Sampling = Sampling()
    """How posteriors are sampled, and what they must reach."""
    priors: dict[Label, Prior] = {}
    """Priors that any outcome or design may use by name."""
