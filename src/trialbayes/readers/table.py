"""What every reader of data gives: the wanted columns of one file, as text and numbers."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trialbayes.core import limits
from trialbayes.core.errors import Problem, UserError, listing
from trialbayes.core.labels import label_key, tidy_label
from trialbayes.core.scale import Array

Wanted = Collection[str] | None  # names of columns, or None for all
_DECLARED_GAP = "._"


@dataclass(frozen=True)
class Cells:
    """Each cell is text, or a number that the file stores as one, or neither and so empty. Dates are ISO text."""

    text: pa.ChunkedArray | None = None
    stored: Array | None = None  # NaN where the cell is not a number
    labels: dict[str, str] = field(default_factory=dict)  # value labels, by the `label_key` of their code
    # Why some cells may not mean what they hold, and which. COLUMN in the words stands for the column's name.
    doubts: dict[str, Array] = field(default_factory=dict)

    @classmethod
    def of(cls, values: Sequence[object]) -> "Cells":
        kinds = set(map(type, values)) - {type(None)}
        if kinds <= {int, float}:
            return cls(stored=np.array(values, float))
        stored = np.array([value if type(value) in (int, float) else None for value in values], float)
        text = [None if value is None or type(value) in (int, float) else str(value) for value in values]
        return cls(pa.chunked_array([text], pa.string()), stored if kinds & {int, float} else None)

    def empty(self) -> Array:
        no_number = True if self.stored is None else np.isnan(self.stored)
        blank = self.text is None or pc.equal(pc.utf8_trim_whitespace(self.text.fill_null("")), "").to_numpy()
        return np.asarray(np.logical_and(no_number, blank))

    def marked_missing(self, rows: Array) -> "Cells":
        """These become gaps that are not blank, since a trial file may give a blank a meaning."""
        if not rows.any():
            return self
        text = pc.if_else(
            pa.array(rows), _DECLARED_GAP, self.text or pa.chunked_array([pa.nulls(len(rows), pa.string())])
        )
        return replace(self, text=text, stored=None if self.stored is None else np.where(rows, np.nan, self.stored))

    def take(self, rows: Array) -> "Cells":
        """A row of -1 is empty."""
        absent = rows < 0
        return Cells(
            None if self.text is None else self.text.take(pa.array(rows, mask=absent)),
            None if self.stored is None else np.where(absent, np.nan, self.stored[rows]),
            self.labels,
            {why: which[rows] & ~absent for why, which in self.doubts.items()},
        )


@dataclass(frozen=True)
class Table:
    file: str
    header: list[str]
    cells: dict[int, Cells]  # by position in the header
    lines: Array  # where the user finds each row
    unit: str = "row"  # what `lines` counts
    decimal: str | None = "point"  # the mark that the file as a whole suggests
    reading: str = ""  # how the file was understood, in a few words

    def find(self, name: str) -> int | None:
        """Letter case counts only where it tells two columns apart."""
        key = label_key(name)
        alike = [position for position, title in enumerate(self.header) if label_key(title) == key]
        exact = [position for position in alike if self.header[position] == tidy_label(name)]
        if len(alike) < 2 or len(exact) == 1:
            return next(iter(exact or alike), None)
        if exact:
            message = f"Columns {exact[0] + 1} and {exact[1] + 1} are both called '{name}'. Rename one in the file."
        else:
            message = (
                f"The columns {listing(self.header[position] for position in alike)} differ only in letter case, so "
                f"'{name}' could be either. Spell it exactly as one of them in the trial file."
            )
        raise UserError(Problem(message, self.file, "header"))


def positions(header: Sequence[str], wanted: Wanted) -> list[int]:
    if len(header) > limits.COLUMNS:
        raise UserError(f"There are {len(header):,} columns, and the limit is {limits.COLUMNS:,}. Export fewer.")
    keys = {label_key(name) for name in (header if wanted is None else wanted)}
    chosen = [position for position, title in enumerate(header) if title and label_key(title) in keys]
    return sorted({*chosen, *(form for position in chosen if (form := form_status(header, position)))})


def form_status(header: Sequence[str], position: int) -> int | None:
    """For one of REDCap's checkboxes, the column that says whether its form was filled in."""
    later = range(position + 1, len(header)) if "___" in header[position] else ()
    return next((at for at in later if header[at].endswith("_complete")), None)


def surplus_rows(first: Sequence[Sequence[str]]) -> int:
    """How many of the rows below the header belong to it. Qualtrics adds each question's words, and its code."""
    return next((n for n, row in enumerate(first[:2], 1) if any(cell.startswith('{"ImportId"') for cell in row)), 0)


def check_rows(count: int) -> None:
    if count > limits.ROWS:
        raise UserError(f"There are {count:,} rows, and the limit is {limits.ROWS:,}. Export only the trial's rows.")


def find_header(top: Sequence[Sequence[str]], wanted: Wanted) -> tuple[int, int]:
    """Which of the first rows is the header, and how many wanted names it holds.

    It is the first with the most of them. Where none has any, it is the first that is about as full as the rest.
    """
    keys = {label_key(name) for name in wanted or ()}
    found = [len(keys.intersection(map(label_key, row))) if keys else 0 for row in top[: limits.TITLE_ROWS + 1]]
    if max(found, default=0) > 1:
        return found.index(max(found)), max(found)
    filled = [sum(bool(cell.strip()) for cell in row) for row in top]
    usual = max(Counter(filter(None, filled)).items(), key=lambda item: item[::-1], default=(0, 0))[0]
    # R and pandas leave the column of row names without a title.
    enough = min(0.8 * usual, max(usual - 1, 2))
    first = next((index for index, count in enumerate(filled) if count >= enough), 0)
    return first, found[first] if first < len(found) else 0
