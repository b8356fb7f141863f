"""What a publication printed, as a user lists it beside an analysis. The text is kept, because its digits count."""

import math
import re
from dataclasses import dataclass
from decimal import Decimal
from itertools import product
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, model_validator

from trialbayes.core.errors import UserError, listing, nearest
from trialbayes.core.labels import label_key
from trialbayes.core.settings import Label, Settings, Size

_TYPESET = str.maketrans({"−": "-", "–": "-", "·": ".", "≤": "<", "≥": ">", "[": "(", "]": ")"})
_DIGITS = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d{1,3})?"
_ONE = re.compile(rf"(?:p ?=? ?)?(?:([<>])=? ?)?({_DIGITS}) ?(%?)", re.IGNORECASE)
_WITH_INTERVAL = re.compile(
    rf"({_DIGITS}) ?(%?) ?\( ?(?:({_DIGITS}) ?% ?cr?i[ ,:]*)?({_DIGITS}) ?%? ?(?:to|[-,;]) ?({_DIGITS}) ?%? ?\)",
    re.IGNORECASE,
)


def _plain(text: str) -> str:
    return " ".join(text.translate(_TYPESET).split())


@dataclass(frozen=True)
class Printed:
    """One number as it was printed: `0.70`, `7.05%` or `<.001`."""

    text: str
    digits: Decimal
    percent: bool = False
    bound: str = ""  # "<" or ">"
    level: float | None = None  # where the text names the level of the interval that this limit belongs to

    @classmethod
    def read(cls, text: str, level: float | None = None) -> "Printed":
        found = _ONE.fullmatch(_plain(text))
        if not found or not math.isfinite(float(found[2])):
            raise UserError(
                f"'{text}' is not a printed number. Write it as 0.70, 7.05%, <0.001 or 0.70 (0.47 to 1.02), with a "
                "decimal point and no thousands separator."
            )
        return cls(text, Decimal(found[2]), bool(found[3]), found[1] or "", level)

    @property
    def value(self) -> float:
        return float(self.digits)

    @property
    def decimals(self) -> int:
        return -int(self.digits.as_tuple().exponent)

    @property
    def half_unit(self) -> float:
        """How far the value may have been moved by rounding."""
        return 0.5 * 10.0**-self.decimals


class Claim(Settings):
    """A printed value. The text alone stands for `published`."""

    published: Annotated[Label, Field(max_length=80)]
    """The value with the digits that were printed: `0.70`, `7.05%`, `<0.001` or `0.70 (0.47 to 1.02)`."""
    note: str = ""
    """Your explanation, such as the cause of a difference."""
    draws: Size | None = None
    """The effective number of draws behind a published probability, so that its Monte Carlo error is allowed for."""

    @model_validator(mode="after")
    def _readable(self) -> Self:
        self.parts("estimate")
        return self

    def parts(self, name: str) -> dict[str, Printed]:
        """Each printed number by its name. An estimate with its interval makes three."""
        found = _WITH_INTERVAL.fullmatch(_plain(self.published))
        if not found:
            return {name: Printed.read(self.published)}
        if not name.endswith("estimate"):
            raise UserError(f"`{name}` is one number. Only an `estimate` may be followed by its interval.")
        estimate, percent, level, lower, upper = found.groups()
        stem, stated = name.removesuffix("estimate"), float(level) / 100 if level else None
        return {
            name: Printed.read(estimate + percent),
            f"{stem}lower": Printed.read(lower + percent, stated),
            f"{stem}upper": Printed.read(upper + percent, stated),
        }


EFFECT_QUANTITIES = ("estimate", "lower", "upper", "p_value", "n")
OF_ONE_ARM = ("risk", "rate", "mean", "rmst")
QUESTION_QUANTITIES = (
    *("benefit", "harm", "important_benefit", "important_harm", "no_important_difference"),
    *("non_inferior", "equivalent"),
)
_NAME = re.compile(
    rf"(?:(?P<of>.+?)\.)??(?P<quantity>{'|'.join((*EFFECT_QUANTITIES, *QUESTION_QUANTITIES))}|bf10|bf01"
    rf"|above_(?P<above>{_DIGITS})|below_(?P<below>{_DIGITS})|between_(?P<from>{_DIGITS})_and_(?P<to>{_DIGITS}))"
)


@dataclass(frozen=True)
class Asked:
    """The name of a claim on a trial's outcome, taken apart."""

    of: str  # any of an arm, a measure and a prior, joined by full stops
    quantity: str
    above: float | None
    below: float | None

    @classmethod
    def read(cls, name: str) -> "Asked":
        found = _NAME.fullmatch(name)
        if not found:
            known = (*EFFECT_QUANTITIES, *QUESTION_QUANTITIES, "bf10", "bf01", "above_X", "below_X", "between_X_and_Y")
            raise UserError(f"`{name}` is not a result that can be claimed. {nearest(name.split('.')[-1], known)}")
        ends = (found["above"] or found["from"], found["below"] or found["to"])
        above, below = (None if end is None else float(end) for end in ends)
        if above is not None and below is not None and above >= below:
            raise UserError(f"`{name}` is an empty range. Give the lower value first.")
        return cls(found["of"] or "", found["quantity"], above, below)

    @property
    def thresholds(self) -> list[float]:
        return [end for end in (self.above, self.below) if end is not None]

    def qualifiers(self, arms: list[str], measures: list[str], priors: list[str]) -> tuple[str, ...]:
        """The arm, the measure and the prior, each empty where it is left out. A label may itself hold a full stop."""
        choices = (arms, list(dict.fromkeys([*measures, *OF_ONE_ARM])), ["frequentist", *priors])
        readings = [
            parts
            for parts in product(*(["", *names] for names in choices))
            if label_key(".".join(filter(None, parts))) == label_key(self.of)
        ]
        if len(readings) > 1:
            raise UserError(f"'{self.of}' could name more than one of an arm, a measure and a prior. Give all three.")
        if not readings:
            raise UserError(
                "'{}' is not an arm ({}), a measure ({}) or a prior ({}), nor some of them in that order.".format(
                    self.of, *map(listing, choices)
                )
            )
        return readings[0]


def _bare_text(value: Any) -> Any:
    return {"published": value} if isinstance(value, str | int | float) else value


def _intervals_follow_estimates(claims: dict[str, Claim]) -> dict[str, Claim]:
    for name, claim in claims.items():
        claim.parts(name)
    return claims


def _of_an_outcome(claims: dict[str, Claim], outcome: ValidationInfo) -> dict[str, Claim]:
    for name in claims:
        ends = Asked.read(name).thresholds
        # Faulty thresholds are not among the keys, and have a message of their own.
        known = [getattr(each, "risk_difference", each) for each in outcome.data.get("thresholds", ends)]
        if lacking := [end for end in ends if end not in known]:
            raise UserError(f"`{name}` needs {lacking[0]:g} among this outcome's `thresholds`. Add it there.")
    return claims


NamedClaims = Annotated[
    dict[Label, Annotated[Claim, BeforeValidator(_bare_text, json_schema_input_type=Claim | str | float)]],
    Field(max_length=500),
    AfterValidator(_intervals_follow_estimates),
]
Claims = Annotated[NamedClaims, AfterValidator(_of_an_outcome)]
