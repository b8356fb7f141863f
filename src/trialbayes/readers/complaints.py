"""What pydantic objects to: mended where the meaning is plain, and otherwise put in a user's words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from trialbayes.core.errors import nearest
from trialbayes.readers.unsupported import instead_of
from trialbayes.readers.yaml_tree import Keys

_EITHER_MARK = r"[-+]?[1-9]\d{0,2},\d{3}"
_NUMBER_TYPES = ("float_parsing", "int_parsing")
_BOUNDS = {"gt": "above", "ge": "at least", "lt": "below", "le": "at most"}
_SHAPES = {
    "string": "a single piece of text",
    "float": "a number",
    "int": "a whole number",
    "bool": "true or false",
    "list": "a list, as in `[a, b]`",
    "tuple": "a list, as in `[1, 2]`",
    "dict": "a block of `key: value` lines",
    "model": "a block of `key: value` lines",
}


def _parts(kind: Any) -> Iterator[Any]:
    """Every type and constraint that may apply to a value. One item may stand for a list of them."""
    kind = getattr(kind, "__value__", kind)
    if isinstance(kind, FieldInfo):
        inner = [kind.annotation, *kind.metadata]
    else:
        inner = list(get_args(kind)) if get_origin(kind) in (Annotated, Union, UnionType, list, tuple) else []
    yield kind
    for part in inner:
        yield from _parts(part)


def _fields(parts: list[Any]) -> dict[str, FieldInfo]:
    models = [part for part in parts if isinstance(part, type) and issubclass(part, BaseModel)]
    return {field.alias or name: field for model in models for name, field in model.model_fields.items()}


@dataclass(frozen=True)
class Complaint:
    error: ErrorDetails
    keys: Keys  # as the file has them
    branches: dict[Keys, Any]  # which side of each union on the way it comes from
    holder: Any  # the block or list that has the last key
    siblings: dict[str, FieldInfo]  # the keys that this block may have
    parts: list[Any]

    @classmethod
    def of(cls, error: ErrorDetails, model: type[BaseModel], content: Any) -> "Complaint":
        keys, branches, siblings, parts = list[str | int](), dict[Keys, Any](), {}, [model]
        holder: Any = None
        for index, step in enumerate(error["loc"], 1):
            lacking = error["type"] == "missing" and index == len(error["loc"])
            if isinstance(content, dict) and (step in content or lacking):
                siblings = _fields(parts)
                entries = [get_args(part)[1] for part in parts if get_origin(part) is dict]
                kinds = [siblings[str(step)]] if step in siblings else entries
                parts = [part for kind in kinds for part in _parts(kind)]
                holder, content = content, content.get(step)
            elif isinstance(content, list) and isinstance(step, int) and step < len(content):
                holder, content = content, content[step]
            else:
                if isinstance(step, str):
                    branches.setdefault(tuple(keys), step)
                continue
            keys.append(step)
        return cls(error, tuple(keys), branches, holder, siblings, parts)

    @property
    def _is_share(self) -> bool:
        return any((getattr(part, "le", None) or getattr(part, "lt", None) or 2) <= 1 for part in self.parts)

    @property
    def _options(self) -> list[str]:
        return [str(option) for part in self.parts if get_origin(part) is Literal for option in get_args(part)]

    def mend(self) -> bool:
        """Changes the content in place, and says whether it did."""
        kind, typed = self.error["type"], self.error["input"]
        if not self.keys or kind in ("missing", "extra_forbidden"):
            return False
        key = self.keys[-1]
        if isinstance(self.holder, dict) and self.holder.get(key, "") is None and key in self.siblings:
            del self.holder[key]
            return True
        if not isinstance(typed, str) or (isinstance(self.holder, dict) and key not in self.holder):
            return False
        meant = None
        if kind == "literal_error":
            spelt = re.sub(r"[ -]", "_", typed.casefold())
            meant = next((option for option in self._options if option.casefold() == spelt), None)
        elif kind in _NUMBER_TYPES:
            meant = _plain_number(typed, self._is_share)
        if meant in (None, typed) or self.holder[key] != typed:
            return False
        self.holder[key] = meant
        return True

    def __str__(self) -> str:
        kind, typed, limits = self.error["type"], self.error["input"], self.error.get("ctx", {})
        key = next((key for key in reversed(self.keys) if isinstance(key, str)), "")
        name = f"`{key}`" if key else "The file"
        if kind in ("value_error", "assertion_error"):
            return str(limits["error"])
        if kind == "extra_forbidden":
            documented = [name for name, field in self.siblings.items() if field.description] or self.siblings
            hint = "Put a space after the colon." if ":" in key else nearest(key, documented)
            if hint.startswith("Choose") and (advice := instead_of(key)):
                return f"{name} is not supported. {advice}"
            return f"{name} is not a key here. {hint}"
        if kind == "missing" and isinstance(self.error["loc"][-1], int):
            return f"{name} has too few entries. Give both, as in `[1, 2]`."
        if kind == "missing":
            about = getattr(self.siblings.get(key), "description", None)
            return f"{name} is missing. " + (f"Give it: {about[0].lower()}{about[1:]}" if about else "Give it.")
        if typed is None or kind == "string_too_short":
            return f"{name} has no value. Give it one, or remove it."
        if kind in ("too_short", "too_long"):
            bound = f"at least {limits['min_length']}" if kind == "too_short" else f"at most {limits['max_length']}"
            return f"{name} must have {bound} {'entry' if bound.endswith(' 1') else 'entries'}, not {len(typed)}."
        found = "a block" if isinstance(typed, dict) else "a list" if isinstance(typed, list) else f"'{typed!s:.60}'"
        return f"{name} is {found}{self._objection(kind, str(typed), limits)}"

    def _objection(self, kind: str, typed: str, limits: dict[str, Any]) -> str:
        if kind == "literal_error":
            return (
                f", which is unknown. {nearest(typed, self._options)}" if self._options else f". {self.error['msg']}."
            )
        if bound := next((bound for bound in _BOUNDS if bound in limits), None):
            percent = self._is_share and bound in ("lt", "le") and re.fullmatch(r"\d\d?(\.\d+)?", typed)
            hint = f" If that is a percentage, write {typed}%." if percent and float(typed) > 1 else ""
            return f", but must be {_BOUNDS[bound]} {limits[bound]:g}.{hint}"
        if kind in _NUMBER_TYPES and re.fullmatch(_EITHER_MARK, typed):
            return f", which could be {typed.replace(',', '')} or {typed.replace(',', '.')}. Write one of those."
        if kind in _NUMBER_TYPES and typed.endswith("%"):
            return ", but must be a plain number. Give a ratio as a ratio, and a difference in the outcome's units."
        if shape := _SHAPES.get(kind.split("_")[0]):
            return f", but must be {shape}."
        return f". {self.error['msg']}."


def _plain_number(typed: str, is_share: bool) -> str | None:
    """A number as journals print it: −0·75, 0,8, 10 000, 1e5, or 95% where only a share makes sense."""
    text, divisor = re.sub("[−–]", "-", typed).replace("·", "."), 1
    if is_share and text.endswith("%"):
        text, divisor = text[:-1].strip(), 100
    elif re.fullmatch(_EITHER_MARK, text):
        return None
    if re.fullmatch(r"[-+]?[1-9]\d{0,2}([ ,'\u202f\u2009]\d{3})+(\.\d+)?", text) and divisor == 1:
        text = re.sub(r"[^-\d.]", "", text)
    text = text.replace(",", ".")
    # Digits stay as they were typed, because they tell how a published number was rounded.
    if divisor == 1 and re.fullmatch(r"[-+]?\d+(\.\d+)?", text):
        return text
    try:
        return f"{float(text) / divisor:.15g}"
    except ValueError:
        return None


def complaints(errors: list[ErrorDetails], model: type[BaseModel], content: Any) -> list[Complaint]:
    """Where a value may take several forms, only the objections of the form that it comes closest to."""
    found = [Complaint.of(error, model, content) for error in errors]
    for union in sorted({keys for complaint in found for keys in complaint.branches}, key=len):
        rivals = [complaint for complaint in found if union in complaint.branches]
        if rivals:
            best = max(rivals, key=lambda rival: (len(rival.keys), not rival.error["type"].endswith("_type")))
            found = [c for c in found if c.branches.get(union, best.branches[union]) == best.branches[union]]
    # A misspelt key is one mistake, though it also leaves the right key missing.
    meant = {(c.keys[:-1], str(c).rpartition("mean ")[2]) for c in found if c.error["type"] == "extra_forbidden"}
    return [
        c for c in found if not (c.error["type"] == "missing" and c.keys and (c.keys[:-1], f"'{c.keys[-1]}'?") in meant)
    ]
