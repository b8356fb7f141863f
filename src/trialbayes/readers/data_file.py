"""Any file of participant rows, by the ending of its name."""

from pathlib import Path

from trialbayes.core import limits
from trialbayes.core.errors import UserError, located
from trialbayes.readers.delimited import read_delimited
from trialbayes.readers.table import Table, Wanted


def read_data(file: str, wanted: Wanted, sheet: str | None = None, encoding: str | None = None) -> Table:
    path = Path(file)
    with located(file):
        if path.stat().st_size > limits.DATA_BYTES:
            raise UserError(f"The limit for a data file is {limits.DATA_BYTES / 1e9:g} GB. Export fewer columns.")
        return read_delimited(path, file, wanted, encoding)
