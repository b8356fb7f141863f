"""What an outcome type may ask of participant rows, whatever file they came from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from trialbayes.core.scale import Array


@dataclass(frozen=True)
class Categories:
    codes: Array  # for each row an index into `names`, or -1 where the value is missing
    names: list[str]


class Columns(Protocol):
    """Every method raises UserError, with the file and the line, for a column or a cell that it cannot take."""

    def numbers(self, column: str) -> Array:
        """Finite floats, with NaN where missing."""

    def is_numeric(self, column: str) -> bool:
        """Whether every value that is not missing is a number."""

    def outcome_labels(self, column: str, declared: Sequence[str]) -> Categories:
        """`declared` in order, whether or not they occur, then the other labels found.

        A declared label may be a code or its value label. `NA` and its like are missing unless declared.
        """

    def refuse(self, rows: Array, column: str, message: str) -> None:
        """Stops if the mask holds any row, naming the first few lines and their values before `message`."""

    def refuse_gaps(self, rows: Array, column: str, message: str) -> None:
        """The same for those of the rows that are blank, unless the trial file lists a blank as missing."""
