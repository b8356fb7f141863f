"""Numbers as people write them, with either decimal mark and with or without thousands."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trialbayes.core.scale import Array

_MARKS = {"point": (".", ","), "comma": (",", ".")}  # of decimals, and of thousands
_GAPS = "[ '’\u00a0\u202f\u2009]"
_EITHER = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"


@dataclass(frozen=True)
class Parsed:
    values: Array  # NaN where the cell is empty or no number
    unclear: Array  # numbers whose value depends on a decimal mark that nothing settles


def mask_of(flags: pa.ChunkedArray) -> Array:
    return flags.fill_null(False).to_numpy(zero_copy_only=False)


def _matches(text: pa.ChunkedArray, pattern: str) -> Array:
    return mask_of(pc.match_substring_regex(text, pattern))


def _valid(text: pa.ChunkedArray, decimal: str) -> Array:
    mark, thousands = _MARKS[decimal]
    whole = rf"(\d+|[1-9]\d{{0,2}}(([{thousands}]|{_GAPS})\d{{3}})+)"
    return _matches(text, rf"^[+-]?({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?$")


def _cast(text: pa.ChunkedArray, decimal: str) -> Array:
    with_points = pc.replace_substring(text, ",", ".") if decimal == "comma" else text
    return with_points.cast(pa.float64()).to_numpy(zero_copy_only=False)


def marks_shown(text: pa.ChunkedArray) -> dict[str, int]:
    """For each decimal mark, how many cells can be read with it alone."""
    point, comma = _valid(text, "point"), _valid(text, "comma")
    return {"point": int((point & ~comma).sum()), "comma": int((comma & ~point).sum())}


def parse_numbers(text: pa.ChunkedArray, declared: str | None, suggested: str | None) -> Parsed:
    """`declared` is the user's decimal mark, and `suggested` that of the rest of the file."""
    likely = declared or suggested
    if likely == "point" or (likely == "comma" and not pc.any(pc.match_substring(text, ".")).as_py()):
        try:
            return Parsed(_cast(text, likely), np.zeros(len(text), bool))
        except pa.ArrowInvalid:
            pass
    text = pc.replace_substring(text, "−", "-")
    shown = marks_shown(text)
    decimal = declared or (max(shown, key=shown.__getitem__) if any(shown.values()) else suggested)
    unclear = np.zeros(len(text), bool)
    if not declared:
        either = _matches(text, _EITHER)
        unclear = either
        if decimal:
            # `1,234` beside `12.5` may be a slip. Beside `1,234.5` it is not.
            valid, grouped = _valid(text, decimal), _matches(text, f"[{_MARKS[decimal][1]}]")
            other = _valid(text, "comma" if decimal == "point" else "point")
            unclear = (other & ~valid) | (either & grouped & ~(valid & grouped & ~either).any())
    decimal = decimal or "point"
    numbers = pc.if_else(pa.array(_valid(text, decimal)), text, None)
    return Parsed(_cast(pc.replace_substring_regex(numbers, f"[{_MARKS[decimal][1]}]|{_GAPS}", ""), decimal), unclear)
