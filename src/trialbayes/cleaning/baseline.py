"""The baseline table. It goes into public packages, so no figure in it is one participant's own."""

from dataclasses import dataclass

import numpy as np

from trialbayes.cleaning.analysis import one_each
from trialbayes.cleaning.predictors import holds_numbers, read_categories, read_covariate
from trialbayes.cleaning.randomised import people, select
from trialbayes.cleaning.sheet import Sheet
from trialbayes.core.errors import Problems
from trialbayes.core.formatting import MISSING, format_number, format_share
from trialbayes.core.labels import label_key
from trialbayes.core.scale import Array
from trialbayes.core.tables import Row
from trialbayes.readers.mention import misnamed
from trialbayes.study.baseline import Variable

_FEWEST_NUMBERS = 5  # in an arm, below which they are not summarised
_FEWEST_IN_LEVEL = 3  # over all arms, below which a category is not named
_RARE = "(rare categories)"
_FIGURES = ("percent", "mean", "sd", "median", "q1", "q3")


@dataclass(frozen=True)
class _Participants:
    sheet: Sheet
    arms: list[str]
    arm: Array
    index: Array  # each row's participant

    @classmethod
    def of(cls, whole: Sheet, variable: Variable) -> "_Participants":
        chosen = select(whole, variable.where)
        firsts, index = np.unique(people(chosen.sheet, chosen.arms), return_inverse=True)
        return cls(chosen.sheet, chosen.arms.names, chosen.arms.codes[firsts], index)

    def by_arm(self, values: Array) -> dict[str, Array]:
        values = one_each(values, self.index, len(self.arm))
        return {name: values[self.arm == code] for code, name in enumerate(self.arms)}


def variable_columns(variables: list[Variable]) -> list[str]:
    return [name for variable in variables for name in (variable.column, *variable.where)]


def baseline_table(whole: Sheet, variables: list[Variable]) -> list[Row]:
    rows, problems, groups = [], Problems(), dict[str, _Participants]()
    for variable in variables:
        with problems.gather():
            if label_key(variable.column) == label_key(whole.settings.id or ""):
                raise misnamed(variable.column, "The identifier has no place in a baseline table. Remove it.")
            if (where := repr(variable.where)) not in groups:
                groups[where] = _Participants.of(whole, variable)
            rows += [{"variable": variable.column} | row for row in _describe(groups[where], variable)]
    problems.raise_any()
    return rows


def _describe(group: _Participants, variable: Variable) -> list[Row]:
    if variable.role == "covariate" or (variable.role is None and holds_numbers(group.sheet.column(variable.column))):
        values = read_covariate(group.sheet, variable.column)
        if variable.role or not np.isin(values[~np.isnan(values)], (0, 1)).all():
            return [_numbers(arm, part) for arm, part in group.by_arm(values).items()]
    found = read_categories(group.sheet, variable.column, "site" if variable.role == "site" else "factor", [])
    arms = group.by_arm(np.where(found.codes < 0, np.nan, found.codes))
    known = {arm: codes[~np.isnan(codes)].astype(int) for arm, codes in arms.items()}
    counts = np.array([np.bincount(codes, minlength=len(found.names)) for codes in known.values()]).T
    rare = counts.sum(axis=1) < _FEWEST_IN_LEVEL
    levels = {name: row for name, row, hidden in zip(found.names, counts, rare, strict=True) if not hidden}
    if counts[rare].any():
        levels[_RARE] = counts[rare].sum(axis=0)
    return [
        _share(level, arm, int(count), len(known[arm]), len(arms[arm]))
        for level, row in levels.items()
        for arm, count in zip(arms, row, strict=True)
    ]


def _share(level: str, arm: str, count: int, known: int, size: int) -> Row:
    percent = 100 * count / known if known else None
    text = f"{count:,} ({format_share(count / known)})" if count else "0"
    row = {"level": level, "arm": arm, "n": count, "missing": size - known}
    return row | dict.fromkeys(_FIGURES) | {"percent": percent, "text": text}


def _numbers(arm: str, values: Array) -> Row:
    known = np.sort(values[~np.isnan(values)])
    row: Row = {"level": "", "arm": arm, "n": len(known), "missing": len(values) - len(known)}
    row |= dict.fromkeys(_FIGURES) | {"text": MISSING}
    if len(known) < _FEWEST_NUMBERS:
        return row
    mean, sd = float(known.mean()), float(known.std(ddof=1))
    # A quartile is often somebody's own number, so it keeps no more digits than a journal would print.
    q1, median, q3 = (float(f"{value:.3g}") for value in np.quantile(known, [0.25, 0.5, 0.75]))
    text = f"{format_number(mean)} ({format_number(sd)})"
    return row | {"mean": mean, "sd": sd, "median": median, "q1": q1, "q3": q3, "text": text}
