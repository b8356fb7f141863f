"""The keys that every calculator has, and those that several share."""

from typing import Any, ClassVar, Self

from pydantic import model_validator
from pydantic.json_schema import SkipJsonSchema

from trialbayes.calculators.result import Result
from trialbayes.core.claims import NamedClaims
from trialbayes.core.settings import Settings

# Keys that describe a result but cannot change it.
WORDS = {"title", "source", "note", "simulated"}


class Calculator(Settings):
    type: str
    """Which calculator this is."""
    title: str = ""
    """Its name in the report."""
    source: str = ""
    """Where its inputs come from."""
    note: str = ""
    """Anything that a reader should know. The report prints it."""
    simulated: bool = False
    """Set this where the inputs are invented. Every figure then says so."""
    claims: NamedClaims = {}
    """What a publication printed, by the names in `calculators.csv`."""
    printed: SkipJsonSchema[dict[str, Any]] = {}
    """Filled in from the keys that carry rounding, so that 0.70 keeps both its decimals."""

    # Published estimates and intervals carry rounding. Assumed inputs, such as a prior, are exact.
    rounded_keys: ClassVar[tuple[str, ...]] = ()

    @model_validator(mode="before")
    @classmethod
    def _keep_printed(cls, keys: Any) -> Any:
        if not isinstance(keys, dict) or "printed" in keys or not keys.get("claims"):
            return keys
        return keys | {"printed": {key: keys[key] for key in cls.rounded_keys if keys.get(key) is not None}}

    def calculate(self, level: float = 0.95, seed: int = 1) -> Result:
        """The answer, with intervals at `level`. `seed` matters only to a simulation."""
        if not 0 < level < 1:
            raise ValueError(f"`level` is {level:g}, but it lies between 0 and 1. Write 95% as 0.95.")
        result = Result(self.type)
        self._fill(result, level, seed)
        return result

    def _fill(self, result: Result, level: float, seed: int) -> None:
        raise NotImplementedError


class Range(Settings):
    above: float | None = None
    """The range holds values greater than this."""
    below: float | None = None
    """The range holds values less than this."""

    @model_validator(mode="after")
    def _not_empty(self) -> Self:
        if self.above is None and self.below is None:
            raise ValueError("Give a range `above`, `below` or both.")
        if self.above is not None and self.below is not None and self.above >= self.below:
            raise ValueError(f"Nothing is above {self.above:g} and below {self.below:g}. Swap them.")
        return self

    @property
    def words(self) -> str:
        if self.above is None or self.below is None:
            return f"above {self.above:.12g}" if self.below is None else f"below {self.below:.12g}"
        return f"between {self.above:.12g} and {self.below:.12g}"

    @property
    def name(self) -> str:
        return self.words.replace(" ", "_")

    def ends(self, lowest: float, highest: float) -> tuple[float, float]:
        return lowest if self.above is None else self.above, highest if self.below is None else self.below
