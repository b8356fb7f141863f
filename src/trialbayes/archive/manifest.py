"""What a package says about itself. Every later release must read each format that was ever written."""

import csv
import io
import re
import zlib
from itertools import zip_longest
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

from trialbayes.core.files import stays_inside

FORMAT = 1
MANIFEST = "manifest.json"
LARGEST_FINGERPRINTED = 5 * 10**6
_MARK = 4  # hexadecimal digits for each row and column


def _inside(name: str) -> str:
    if not stays_inside(name):
        raise ValueError(f"the path {name!r} leads out of the package's folder")
    return name


Name = Annotated[str, AfterValidator(_inside)]


class Entry(BaseModel):
    sha256: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
    bytes: Annotated[int, Field(ge=0)]
    # Short checksums that say where a table has changed. A file that is left out has none: they would betray its rows.
    rows: str = ""
    columns: str = ""


class Manifest(BaseModel):
    format: int
    title: str
    with_data: bool
    software: dict[str, str]  # the versions of trialbayes, Python and, where it ran, CmdStan
    libraries: dict[str, str]
    wheel: Name
    code: dict[str, str]  # the checksum of each file in the wheel
    files: dict[Name, Entry]
    data: dict[Name, Entry]  # the raw files, whether or not they are among the files
    needs: dict[Name, list[Name]]  # for a file of settings, the raw files without which it cannot be built
    small_groups: bool = False  # whether its author chose to withhold nothing
    withheld: dict[str, list[str]] = {}  # by trial, the results that would single out participants

    @property
    def left_out(self) -> dict[str, Entry]:
        return {name: entry for name, entry in self.data.items() if name not in self.files}


def _cells(content: bytes) -> list[list[str]]:
    text = content.decode(errors="replace")
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    try:
        return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))
    except csv.Error:
        return []


def fingerprints(content: bytes) -> dict[str, str]:
    rows = _cells(content)
    columns = [[row[index : index + 1] for row in rows] for index in range(min(len(rows[0]), 500) if rows else 0)]
    return {
        name: "".join(f"{zlib.crc32(ascii(part).encode()) % 16**_MARK:0{_MARK}x}" for part in parts)
        for name, parts in (("rows", rows), ("columns", columns))
    }


def place_of_change(entry: Entry, content: bytes) -> str:
    """The first row and column whose checksums differ, counting the header as row 1."""

    def differing(listed: str, found: str) -> list[int]:
        pairs = zip_longest(*(re.findall(f".{{{_MARK}}}", marks) for marks in (listed, found)))
        return [index for index, (one, other) in enumerate(pairs) if one != other]

    found = fingerprints(content)
    rows, columns = differing(entry.rows, found["rows"]), differing(entry.columns, found["columns"])
    if not rows:
        return ""
    header = next(iter(_cells(content)), [])
    column = f", column '{header[columns[0]]}'" if len(columns) == 1 and columns[0] < len(header) else ""
    return f"{'first ' * (len(rows) > 1)}in row {rows[0] + 1}{column}"
