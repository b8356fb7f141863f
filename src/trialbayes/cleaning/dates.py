"""Dates as people write them, as days."""

import re
from datetime import date

import numpy as np

from trialbayes.cleaning.column import GAPS, LIKELY_GAPS, Column
from trialbayes.core.labels import label_key
from trialbayes.core.scale import Array

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:end]: n for n, name in enumerate(_MONTHS.split(), 1) for end in (3, 4, None)}
_CLOCK = r"(?:[t :,]+\d{1,2}:\d\d.*)?"
_YEAR_FIRST = re.compile(r"(?P<y>\d{4})([-/.]?)(?P<m>\d\d|(?<=\D)\d)\2(?P<d>\d\d|(?<=\D)\d)" + _CLOCK)
_YEAR_LAST = re.compile(r"(\d{1,2})[-/.] ?(\d{1,2})[-/.] ?(\d{4}|\d\d)" + _CLOCK)
_NAMED = (
    re.compile(r"(?P<d>\d{1,2})(?:st|nd|rd|th)?[-/. ]*(?P<m>[a-z]+)[-/., ]*(?P<y>\d{4}|\d\d)" + _CLOCK),
    re.compile(r"(?P<m>[a-z]+)[. ]*(?P<d>\d{1,2})(?:st|nd|rd|th)?[, ]+(?P<y>\d{4})" + _CLOCK),
)


def _day(year: str, month: str, day: str) -> float:
    try:
        number = int(month) if month.isdigit() else _MONTH_NUMBERS.get(month, 0)
        return (date(int(year) if len(year) == 4 else 0, number, int(day)) - date(1970, 1, 1)).days
    except ValueError:
        return np.nan


def _readings(text: str) -> tuple[float, float]:
    """The date with the day first, and with the month first."""
    if parts := _YEAR_LAST.fullmatch(text):
        return _day(parts[3], parts[2], parts[1]), _day(parts[3], parts[1], parts[2])
    for pattern in (_YEAR_FIRST, *_NAMED):
        if parts := pattern.fullmatch(text):
            day = _day(parts["y"], parts["m"], parts["d"])
            return day, day
    return np.nan, np.nan


def read_days(column: Column, order: str | None) -> Array:
    """Calendar days since 1970, with NaN where missing. A time of day is ignored."""
    codes, spellings = column.spellings
    texts = [label_key(text) for text in spellings.to_pylist()]
    gap = np.array([text in GAPS or text in LIKELY_GAPS for text in texts], bool) | (column.owners(column.missing) >= 0)
    both = np.array([_readings(text) for text in texts], float).reshape(-1, 2)
    both[gap] = np.nan
    fails = np.isnan(both) & ~gap[:, None]
    column.refuse(
        fails.all(axis=1)[codes],
        "This is not a whole date. Write it as 2024-01-31, with four digits for the year. If the column counts days, "
        "derive the time with `change`.",
    )
    side = int(order == "month_first") if order else int(fails[:, 1].sum() < fails[:, 0].sum())
    if not order and not fails.any():
        column.refuse(
            (~gap & (both[:, 0] != both[:, 1]))[codes],
            "The day or the month could come first. Say which with `dates: day_first` or `dates: month_first`.",
        )
    column.refuse(
        fails[codes, side],
        f"This is no date with the {'month' if side else 'day'} first, as the rest are read. Correct it, or `dates`.",
    )
    column.refuse(
        ((both[:, side] <= _day("1900", "1", "1")) | (both[:, side] >= _day("2100", "1", "1")))[codes],
        "A date so far off looks like a code for a missing one. List it under `missing`, or correct it.",
    )
    column.refuse(
        _half_converted(texts, both)[codes],
        "The column mixes dates like this one, none past the 12th, with text such as 25/03/2024. A spreadsheet does "
        "that when it swaps day and month wherever it can. Export the dates again from their source, as 2024-03-25.",
    )
    return both[codes, side]


def _half_converted(texts: list[str], both: Array) -> Array:
    """The dates that a spreadsheet in another country's order took for its own, where it left the rest as text."""
    converted = [_YEAR_FIRST.fullmatch(text) for text in texts]
    is_text = np.array([bool(_YEAR_LAST.fullmatch(text)) for text in texts], bool)
    # Text that it could have read in its own order would not be left.
    was_left = is_text.any() and np.isnan(both[is_text]).any(axis=1).all()
    days = [int(parts["d"]) for parts in converted if parts]
    could_swap = len(days) > 2 and max(days) <= 12
    return np.array([bool(was_left and could_swap and p and int(p["d"]) != int(p["m"])) for p in converted], bool)
