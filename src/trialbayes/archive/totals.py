"""Each result as the totals over cells of the raw data that it gives away."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from trialbayes.cleaning.analysis import Cleaned
from trialbayes.cleaning.baseline import described
from trialbayes.cleaning.sheet import Sheet
from trialbayes.core.scale import Array
from trialbayes.families.outcome import Modelled
from trialbayes.study.baseline import Variable

# By column of a file, the rows that are summed and whether they are added or taken away.
Total = dict[Hashable, tuple[Array, int]]


def _terms(sheet: Sheet, name: str, sign: int = 1) -> Iterator[tuple[Hashable, Array, int]]:
    """The columns of which this one is a sum, each with its file's row for every row of the sheet."""
    rule = sheet.derivation(name)
    if rule and rule.change:
        yield from (*_terms(sheet, rule.change, sign), *_terms(sheet, str(rule.start), -sign))
    else:
        yield *_itself(sheet, name), sign


def _itself(sheet: Sheet, name: str) -> tuple[Hashable, Array]:
    """However a trial file spells, joins or renames a column, it is known by its place in its file."""
    if rule := sheet.derivation(name):
        sources = [_itself(sheet, source) for source in rule.sources]
        how = rule.model_dump_json(exclude={"cut", "log", "change", "time", "start"})
        return (how, *(key for key, _ in sources)), sources[0][1]
    part = sheet.holders(name)[0]
    return (Path(part.table.file).resolve(), part.table.reading, part.find(name)), sheet.column(name).rows


def _totals(sheet: Sheet, name: str, groups: list[Array]) -> list[Total]:
    """`groups` are masks of the sheet's rows. A change counts as a column of its own, and as two others."""
    forms = [[(*_itself(sheet, name), 1)]]
    if len(terms := list(_terms(sheet, name))) > 1:
        forms.append(terms)
    return [
        {key: (rows[group & (rows >= 0)], sign) for key, rows, sign in terms} for terms in forms for group in groups
    ]


def of_baseline(whole: Sheet, variable: Variable) -> list[Total]:
    sheet, arms = described(whole, variable)
    return _totals(sheet, variable.column, arms)


@dataclass
class OutcomeTotals:
    outcome: Modelled
    cleaned: Cleaned

    def __post_init__(self) -> None:
        assert self.cleaned.rows
        self._rows, self.data = self.cleaned.rows, self.cleaned.data
        self._y = self.outcome.read(self._rows.sheet)["y"].reshape(len(self._rows.sheet), -1)

    def _over(self, groups: list[Array], visit: int = -1, column: str | None = None) -> list[Total]:
        """`groups` are masks of the participants who are analysed."""
        masks = []
        for group in groups:
            is_member = np.zeros(self._rows.person.max() + 1, bool)
            is_member[self.cleaned.order] = group
            masks.append(is_member[self._rows.person] & ~np.isnan(self._y[:, visit]))
        return _totals(self._rows.sheet, column or self.outcome.column or self.outcome.columns[visit], masks)

    def _by_arm(self, among: Array | bool = True) -> list[Array]:
        return [among & (self.data.arm == arm) for arm in range(len(self.data.arms))]

    def of_analysis(self) -> list[Total]:
        totals = [total for visit in range(self._y.shape[1]) for total in self._over(self._by_arm(), visit)]
        fills_in = self.outcome.missing_outcomes in ("best_case", "worst_case") and not self.data.known.all()
        if fills_in and not self.outcome.has_fixed_extremes:
            # Each gap is given the highest or the lowest value that anybody has.
            totals += self._over([self.data.outcome["y"] == end for end in self.outcome.extremes(self.data)])
        return totals

    def of_restricted_means(self) -> list[Total]:
        cut_short = self.outcome.shortened_times(self.data)
        return [] if cut_short is None else self._over(self._by_arm(cut_short), column=self.outcome.columns[0])

    def of_subgroups(self, column: str) -> list[Total]:
        found = self.data.subgroups[column]
        return self._over([group for code in range(len(found.names)) for group in self._by_arm(found.codes == code)])

    def of_replay(self, sizes: list[int]) -> list[Total]:
        """Each look holds that many of the first to be enrolled."""
        assert self.data.enrolled is not None
        place = np.argsort(np.argsort(np.where(self.data.known, self.data.enrolled, np.inf), kind="stable"))
        return self._over([place < size for size in sizes])


def as_matrix(totals: list[Total]) -> Array:
    """One row a total, and one column a cell of the data."""
    widths: dict[Hashable, int] = {}
    for key, (rows, _) in (term for total in totals for term in total.items()):
        widths[key] = max(widths.get(key, 1), rows.max(initial=0) + 1)
    starts = dict(zip(widths, np.cumsum([0, *widths.values()]), strict=False))
    matrix = np.zeros((len(totals), sum(widths.values())), np.int8)
    for weights, total in zip(matrix, totals, strict=True):
        for key, (rows, sign) in total.items():
            weights[starts[key] + rows] = sign
    return matrix
