"""Any file of participant rows, by the ending of its name."""

from dataclasses import dataclass
from pathlib import Path

from trialbayes.core import limits
from trialbayes.core.errors import UserError, located
from trialbayes.readers.absent import absent_file
from trialbayes.readers.delimited import read_delimited
from trialbayes.readers.table import Table, Wanted
from trialbayes.readers.typed import STATISTICAL, read_parquet, read_statistical

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PARQUET = (".parquet", ".pq")
_R = (".rds", ".rda", ".rdata")
_UNREAD = (".json", ".xml", ".zip", ".gz", ".pdf", ".docx", ".feather", ".numbers", ".jmp", ".mdb", ".accdb", ".mat")
_WORKBOOK_OPENINGS = (b"PK", b"\xd0\xcf", b"\x09\x08")


@dataclass(frozen=True)
class Source:
    file: str
    sheet: str | None = None
    encoding: str | None = None
    catalog: str | None = None


def _is_text(path: Path) -> bool:
    """Some data-capture systems call their text .xls, so that Excel opens it."""
    with path.open("rb") as stream:
        return stream.read(2) not in _WORKBOOK_OPENINGS


def read_data(source: Source, wanted: Wanted) -> Table:
    path = Path(source.file)
    for name in filter(None, (source.file, source.catalog)):
        if message := absent_file(name):
            raise UserError(message)
    with located(source.file):
        if path.stat().st_size > limits.DATA_BYTES:
            raise UserError(f"The limit for a data file is {limits.DATA_BYTES / 1e9:g} GB. Export fewer columns.")
        ending = path.suffix.lower()
        if ending in _UNREAD:
            raise UserError(f"A {ending} file cannot be read. Export it as CSV, Excel, R, Stata, SPSS, SAS or Parquet.")
        if source.sheet and ending not in (*_WORKBOOKS, *_R):
            raise UserError(f"A {ending or 'text'} file has no sheets. Remove `sheet`.")
        if source.catalog and ending not in (".sas7bdat", ".xpt"):
            raise UserError("Only SAS data have a catalogue. Remove `catalog`.")
        if ending not in (*_WORKBOOKS, *_PARQUET, *_R, *STATISTICAL) or (ending == ".xls" and _is_text(path)):
            return read_delimited(path, source.file, wanted, source.encoding)
        if source.encoding and ending in (*_WORKBOOKS, *_PARQUET):
            raise UserError(f"A {ending} file knows its own encoding. Remove `encoding`.")
        try:
            return _read_binary(path, source, wanted)
        except (UserError, KeyboardInterrupt, SystemExit):
            raise
        # Each library fails in its own ways on a damaged file, and one of them by a panic, which is no Exception.
        except BaseException as error:
            raise UserError(
                f"This cannot be read as a {ending} file ({str(error).strip()[:200]}). If it is damaged, has a "
                "password or is in another format, export it again."
            ) from None


def _read_binary(path: Path, source: Source, wanted: Wanted) -> Table:
    if path.suffix.lower() in _WORKBOOKS:
        from trialbayes.readers.workbook import read_workbook

        return read_workbook(path, source.file, wanted, source.sheet)
    if path.suffix.lower() in _R:
        from trialbayes.readers.r_data import read_r

        return read_r(path, source.file, wanted, source.sheet, source.encoding)
    if path.suffix.lower() in _PARQUET:
        return read_parquet(path, source.file, wanted)
    return read_statistical(path, source.file, wanted, source.encoding, source.catalog)
