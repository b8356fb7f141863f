"""The small fixed vocabulary of new columns."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from trialbayes.cleaning.column import Column
from trialbayes.cleaning.dates import read_days
from trialbayes.core.scale import Array
from trialbayes.readers.table import Cells
from trialbayes.study.rows import Derived

_DAYS_IN = {"days": 1, "weeks": 7, "months": 365.25 / 12, "years": 365.25}


def derive(rule: Derived, column: Callable[[str], Column], dates: str | None) -> Cells:
    """A gap in any source is a gap in the result."""
    first, *start = map(column, rule.sources)
    if rule.cut:
        return _cut(rule, first.numbers())
    if rule.log:
        values = first.numbers() + rule.plus
        first.refuse(values <= 0, "Only a number above 0 has a logarithm. Correct it, or add a constant with `plus`.")
        return Cells(stored=np.log(values))
    if rule.change:
        return Cells(stored=_difference(first.numbers(), start[0].numbers()))
    days = read_days(first, dates) - read_days(start[0], dates)
    first.refuse(days < 0, f"This date is before the one in '{start[0].name}'. Correct it, or swap `time` and `from`.")
    return Cells(stored=(days + rule.plus) / _DAYS_IN[rule.unit])


def _difference(later: Array, earlier: Array) -> Array:
    """Rounded at the 13th digit of the numbers, so that 7.3 less 5.3 falls on the right side of a cut at 2."""
    size = np.fmax(np.abs(later), np.abs(earlier))
    scale = 10.0 ** (12 - np.floor(np.log10(np.where(size > 1e-100, size, 1))))
    return np.round((later - earlier) * scale) / scale


def _cut(rule: Derived, values: Array) -> Cells:
    tests = {np.greater: rule.above, np.greater_equal: rule.at_least, np.less: rule.below, np.less_equal: rule.at_most}
    (holds,) = (test(values, bound) for test, bound in tests.items() if bound is not None)
    answers = pa.array(["no", "yes"]).take(pa.array(holds.astype(int), mask=np.isnan(values)))
    return Cells(pa.chunked_array([answers]))
