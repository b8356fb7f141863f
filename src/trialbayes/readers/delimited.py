"""CSV and its relatives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from trialbayes.core import limits
from trialbayes.core.errors import Problem, UserError
from trialbayes.core.labels import tidy_label
from trialbayes.core.scale import Array
from trialbayes.readers.numbers import marks_shown
from trialbayes.readers.table import Cells, Table, Wanted, check_rows, find_header, positions, surplus_rows
from trialbayes.readers.text import read_text

_DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
_SAMPLE_ROWS = 4 * limits.TITLE_ROWS
_BATCH_ROWS = 2_000

Record = tuple[int, list[str]]  # the line on which a row starts, and its cells
Body = tuple[list[pa.ChunkedArray], Array]  # the wanted columns, and each row's line


def _records(data: bytes, delimiter: str, strict: bool) -> Iterator[Record]:
    lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8")
    reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict), 1
    try:
        for row in reader:
            if "".join(row).strip():
                yield line, row
            line = reader.line_num + 1
    except csv.Error:
        message = 'A quotation mark is out of place, or never closed. Inside a quoted cell, write it twice ("").'
        raise UserError(Problem(message, place=f"line {line}")) from None


def _layout(data: bytes, wanted: Wanted) -> tuple[str, list[Record]]:
    """The delimiter, and the first rows from the header on."""
    options = []
    for delimiter in _DELIMITERS:
        top: list[Record] = []
        # A wrong delimiter can make quotation marks look wrong. With the right one, the full reading reports them.
        with suppress(UserError):
            for record in islice(_records(data, delimiter, strict=False), _SAMPLE_ROWS):
                top.append(record)
                positions(record[1], ())
        if top:
            start, found = find_header([row for _, row in top], wanted)
            width = len(top[start][1])
            even = Counter(len(row) for _, row in top)[width] / len(top)
            # Any sentence has spaces, so they win only where no other delimiter does as well.
            options.append(((found, width > 1 and delimiter != " ", width > 1, even), delimiter, top[start:]))
    if not options:
        raise UserError("There are no rows in this file. Export it again.")
    return max(options, key=lambda option: option[0])[1:]


def _read_regular(data: bytes, delimiter: str, header: Record, wanted: list[int]) -> Body | None:
    """The quick way, for a file with one full row on every line. None for any other."""
    line, titles = header
    names = [str(position) for position in range(len(titles))]
    lines = data.count(b"\n") + (not data.endswith(b"\n"))
    check_rows(lines - line)
    if not wanted or delimiter == " " or (b'"' in data and f'{delimiter} "'.encode() in data):
        return None
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(skip_rows=line, column_names=names, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(
                include_columns=[names[position] for position in wanted],
                column_types=dict.fromkeys(names, pa.string()),
            ),
        )
    except pa.ArrowInvalid:
        return None
    if len(table) != lines - line:
        return None
    # Where the wanted cells are blank, only the line itself can tell an empty row from one that is to be counted.
    blank = np.arange(len(table))
    for column in table.columns:
        blank = blank[Cells(column).take(blank).empty()]
    suspects, filler = set((blank + line).tolist()), f'{delimiter}" \t\r\n'.encode()
    texts = enumerate(io.BytesIO(data) if suspects else ())
    kept = np.delete(
        np.arange(len(table)), [at - line for at, text in texts if at in suspects and not text.strip(filler)]
    )
    table = table.slice(0, len(kept)) if not len(kept) or kept[-1] == len(kept) - 1 else table.take(kept)
    return table.columns, kept + line + 1


def _refuse_swallowed_rows(batch: list[Record], delimiter: str, width: int) -> None:
    """Two stray quotation marks make one cell of all that lies between them."""
    for line, row in batch:
        for cell in (cell for cell in row if "\n" in cell and delimiter != " "):
            if all(text.count(delimiter) == width - 1 > 1 for text in _whole_lines(row, cell, delimiter)):
                message = "A quotation mark opens a cell that takes in the rows below it. Remove it, or close it."
                raise UserError(Problem(message, place=f"line {line}"))


def _whole_lines(row: list[str], cell: str, delimiter: str) -> list[str]:
    """The lines after the first that a cell runs over, as they would be without its quotation marks."""
    return delimiter.join(row[row.index(cell) :]).split("\n")[1:]


def _read_irregular(data: bytes, delimiter: str, header: Record, wanted: list[int]) -> Body:
    width = max(position for position, title in enumerate(header[1]) if title.strip()) + 1
    chunks: list[list[pa.Array]] = [[] for _ in wanted]
    lines: list[int] = []
    records = (record for record in _records(data, delimiter, strict=True) if record[0] > header[0])
    while batch := list(islice(records, _BATCH_ROWS)):
        for line, row in batch:
            if len(row) < width or "".join(row[len(header[1]) :]).strip():
                message = (
                    f"This row has {len(row)} cell{'s' * (len(row) > 1)}, but the header has {width}. Complete it or "
                    f"remove it, and put quotation marks round any cell that holds {_DELIMITERS[delimiter]}."
                )
                row_names = " In R, write it with `row.names = FALSE`." * (len(row) == width + 1 and not lines)
                raise UserError(Problem(message + row_names, place=f"line {line}"))
            lines.append(line)
        _refuse_swallowed_rows(batch, delimiter, width)
        check_rows(len(lines))
        cells = list(zip(*(row for _, row in batch), strict=False))
        for column, position in zip(chunks, wanted, strict=True):
            column.append(pa.array(cells[position], pa.string()))
    return [pa.chunked_array(column, pa.string()) for column in chunks], np.array(lines, int)


def _decimal(delimiter: str, sample: list[Record]) -> str | None:
    if delimiter == ",":
        return "point"
    cells = [cell.strip() for _, row in sample for cell in row]
    shown = [mark for mark, count in marks_shown(pa.chunked_array([cells], pa.string())).items() if count]
    if len(shown) == 1:
        return shown[0]
    return None if shown or delimiter == ";" else "point"


def _has_row_names(data: bytes, titles: list[str], sample: list[Record]) -> bool:
    """R's write.table gives them no place in the header. Without its quotes, the last title might be lacking."""
    is_one_short = {len(row) for _, row in sample} == {len(titles) + 1} and any(row[-1].strip() for _, row in sample)
    return is_one_short and data.startswith(b'"') and len({row[0] for _, row in sample}) == len(sample)


def read_delimited(path: Path, file: str, wanted: Wanted, encoding: str | None) -> Table:
    # Old Windows programs end a file with Ctrl-Z.
    data = read_text(path, encoding).encode().rstrip(b"\x1a")
    if b"\0" in data:
        raise UserError("This holds bytes that are not text. Give it the ending of its format, or set `encoding`.")
    if data.lstrip()[:1] == b"<" and re.match(rb"(?i)\s*<(!doctype|html|table|\?xml|meta)", data):
        raise UserError("This is a web page or XML, whatever its name says. Open it in Excel, and save it as .xlsx.")
    delimiter, top = _layout(data, wanted)
    last = surplus_rows([row for _, row in top[1:3]])
    sample, titles = top[last + 1 :], top[0][1]
    if _has_row_names(data, titles, sample):
        titles = ["", *titles]
    header, above = list(map(tidy_label, titles)), (top[last][0], titles)
    chosen = positions(header, wanted)
    columns, lines = _read_regular(data, delimiter, above, chosen) or _read_irregular(data, delimiter, above, chosen)
    decimal = _decimal(delimiter, sample)
    reading = f"separated by {_DELIMITERS[delimiter]}" + ", with decimal commas" * (decimal == "comma")
    reading += f", header on line {top[0][0]}" * (top[0][0] > 1)
    cells = {position: Cells(column) for position, column in zip(chosen, columns, strict=True)}
    return Table(file, header, cells, lines, "line", decimal, reading)
