"""The base of every block of settings, and the kinds of value that they hold."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

Item = TypeVar("Item")


class Settings(BaseModel):
    """Frozen, with unknown keys refused. A field's docstring becomes its line in the schema and the reference."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        serialize_by_alias=True,
        defer_build=True,
    )

    def dump(self) -> dict[str, Any]:
        """JSON that validates back to an equal model."""
        return self.model_dump(mode="json", exclude_unset=True)


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


Label = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Value = Annotated[str, StringConstraints(strip_whitespace=True)]  # of a cell, where "" names a blank one
OneOrMore = Annotated[list[Item], BeforeValidator(_as_list)]
Probability = Annotated[float, Field(ge=0, le=1)]
Fraction = Annotated[float, Field(gt=0, lt=1)]
Positive = Annotated[float, Field(gt=0)]
Count = Annotated[int, Field(ge=0, le=10**9)]
Size = Annotated[int, Field(ge=1, le=10**9)]
EventIs = Literal["bad", "good"]
MoreIs = Literal["worse", "better"]


def benefit_sign(direction: EventIs | MoreIs) -> int:
    return 1 if direction in ("good", "better") else -1
