"""One value a participant, from one value a row."""

from dataclasses import dataclass

import numpy as np

from trialbayes.cleaning.sheet import Sheet
from trialbayes.core.columns import Categories
from trialbayes.core.scale import Array


@dataclass(frozen=True)
class Persons:
    sheet: Sheet
    index: Array  # each row's participant
    count: int

    def check_one_row_each(self) -> None:
        if self.count == len(self.index):
            return
        again = np.ones(len(self.index), bool)
        again[np.unique(self.index, return_index=True)[1]] = False
        self.sheet.refuse(
            again,
            str(self.sheet.settings.id),
            f"This participant has an earlier row: {len(again):,} rows are {self.count:,} people. Keep one row "
            "each with `where`, such as one visit or one parameter, or remove the duplicates.",
        )

    def categories(self, name: str, found: Categories) -> Categories:
        codes = self.numbers(name, np.where(found.codes < 0, np.nan, found.codes))
        return Categories(np.nan_to_num(codes, nan=-1).astype(int), found.names)

    def numbers(self, name: str, values: Array) -> Array:
        merged = np.full(self.count, np.nan)
        known = np.flatnonzero(~np.isnan(values))[::-1]  # backwards, so that each participant's first value stays
        merged[self.index[known]] = values[known]
        self.sheet.refuse(
            ~np.isnan(values) & (values != merged[self.index]),
            name,
            "This differs from the same participant's earlier row. Only what was measured at baseline can be used.",
        )
        return merged

    def visits(self, name: str, values: Array) -> Array:
        visit = self.sheet.column(name).categories(likely_gaps=True)
        pairs = self.index * (len(visit.names) + 1) + visit.codes + 1
        again = visit.codes >= 0
        again[np.unique(pairs, return_index=True)[1]] = False
        self.sheet.refuse(again, name, "This participant has an earlier row for the same visit. Remove one.")
        merged = np.full((self.count, *values.shape[1:]), np.nan)
        np.fmax.at(merged, self.index, values)
        return merged
