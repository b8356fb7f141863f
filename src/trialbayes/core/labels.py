"""When two pieces of text are the same label."""

import re
import unicodedata

_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0*")


def tidy_label(text: str) -> str:
    """The label as it is shown: no stray spaces, and a whole number without its decimal point."""
    text = " ".join(unicodedata.normalize("NFC", text).split())
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else text


def label_key(text: str) -> str:
    """Equal for two spellings of one label."""
    return tidy_label(text).casefold()
