"""When two pieces of text are the same label."""

import re
import unicodedata

_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0*")
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff"))
# What word processors and East Asian keyboards put in the place of plain characters.
_PLAIN = str.maketrans("‘’“”–‐‑−", "''\"\"----") | {code + 0xFEE0: code for code in range(0x21, 0x7F)}


def tidy_label(text: str) -> str:
    """The label as it is shown: no stray spaces, and a whole number without its decimal point."""
    text = " ".join(unicodedata.normalize("NFC", text.translate(_INVISIBLE)).split())
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else text


def label_key(text: str) -> str:
    """Equal for two spellings of one label."""
    return tidy_label(text if text.isascii() else text.translate(_PLAIN)).casefold()


def number_label(value: float) -> str:
    """The label of a cell that a file stores as a number."""
    return str(int(value)) if value.is_integer() else repr(value)


def label_order(text: str) -> tuple[object, ...]:
    """Sorts numbers by value, then the rest by name, with `site 2` before `site 10`."""
    key = label_key(text)
    if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", key):
        return 0, float(key), key
    return 1, re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), key), key
