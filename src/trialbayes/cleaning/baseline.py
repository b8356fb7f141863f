"""The baseline table. It goes into public packages, so no figure in it is one participant's own."""

import numpy as np

from trialbayes.cleaning.persons import Persons
from trialbayes.cleaning.predictors import holds_numbers, read_categories, read_covariate
from trialbayes.cleaning.randomised import Randomised, select
from trialbayes.cleaning.sheet import Sheet
from trialbayes.core.disclosure import FEWEST
from trialbayes.core.errors import Problems
from trialbayes.core.formatting import MISSING, format_number, format_share
from trialbayes.core.labels import label_key
from trialbayes.core.scale import Array
from trialbayes.core.tables import Row
from trialbayes.readers.mention import misnamed
from trialbayes.study.baseline import Variable

_FEWEST_NUMBERS = 5  # in an arm, below which they are not summarised
_RARE = "(rare categories)"
_FIGURES = ("percent", "mean", "sd", "median", "q1", "q3")


def _persons(chosen: Randomised, column: str) -> Persons:
    """Everybody randomised. A column that differs among a person's rows is read from the rows of the outcome."""
    everybody = chosen.population
    rows = everybody.arm[everybody.person] < len(chosen.arms.names)
    if not everybody.picked.all():
        cells, _ = everybody.sheet.column(column).spellings
        one_each = np.zeros(len(everybody.arm), int)
        one_each[everybody.person] = cells
        if (cells != one_each[everybody.person]).any():
            rows &= everybody.picked
    return Persons(everybody.sheet.keep(rows), everybody.person[rows], len(everybody.arm))


def described(whole: Sheet, variable: Variable) -> tuple[Sheet, list[Array]]:
    """The rows from which it is read, and for each arm the first of each participant's that has a value."""
    chosen = select(whole, variable.where)
    persons = _persons(chosen, variable.column)
    known = np.flatnonzero(persons.sheet.column(variable.column).has_value())
    is_first = np.zeros(len(persons.index), bool)
    is_first[known[np.unique(persons.index[known], return_index=True)[1]]] = True
    arm = chosen.population.arm[persons.index]
    return persons.sheet, [is_first & (arm == code) for code in range(len(chosen.arms.names))]


def variable_columns(variables: list[Variable]) -> list[str]:
    return [name for variable in variables for name in (variable.column, *variable.where)]


def baseline_table(whole: Sheet, variables: list[Variable]) -> list[Row]:
    rows, problems, groups = [], Problems(), dict[str, Randomised]()
    for variable in variables:
        with problems.gather():
            if label_key(variable.column) == label_key(whole.settings.id or ""):
                raise misnamed(variable.column, "The identifier has no place in a baseline table. Remove it.")
            if (where := repr(variable.where)) not in groups:
                groups[where] = select(whole, variable.where)
            rows += [{"variable": variable.column} | row for row in _describe(groups[where], variable)]
    problems.raise_any()
    return rows


def _describe(chosen: Randomised, variable: Variable) -> list[Row]:
    name, persons = variable.column, _persons(chosen, variable.column)

    def by_arm(values: Array) -> dict[str, Array]:
        return {arm: values[chosen.population.arm == code] for code, arm in enumerate(chosen.arms.names)}

    if variable.role == "covariate" or (variable.role is None and holds_numbers(persons.sheet.column(name))):
        values = persons.numbers(name, read_covariate(persons.sheet, name))
        if variable.role or not np.isin(values[~np.isnan(values)], (0, 1)).all():
            return [_numbers(arm, part) for arm, part in by_arm(values).items()]
    found = read_categories(persons.sheet, name, "site" if variable.role == "site" else "factor", [])
    arms = by_arm(persons.categories(name, found).codes)
    known = {arm: codes[codes >= 0] for arm, codes in arms.items()}
    counts = np.array([np.bincount(codes, minlength=len(found.names)) for codes in known.values()]).T
    rare = counts.sum(axis=1) < FEWEST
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
