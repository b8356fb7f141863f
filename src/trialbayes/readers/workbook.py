"""Excel and OpenDocument workbooks."""

import re
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from python_calamine import CalamineWorkbook

from trialbayes.core import limits
from trialbayes.core.errors import UserError, listing, nearest
from trialbayes.core.labels import label_key, number_label, tidy_label
from trialbayes.readers.table import Cells, Table, Wanted, find_header, positions

Grid = list[list[Any]]


def _check_size(path: Path) -> None:
    """A sheet is loaded as the rectangle that holds all its cells, however few they are."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as book:
        if sum(part.file_size for part in book.infolist()) > limits.WORKBOOK_BYTES:
            raise UserError(
                f"The limit for a workbook is {limits.WORKBOOK_BYTES // 10**6} MB unpacked. Save it as CSV."
            )
        for name in (name for name in book.namelist() if "worksheets/" in name):
            with book.open(name) as part:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', part.read(4096))
            width = sum((letter - 64) * 26**power for power, letter in enumerate(corner[1][::-1])) if corner else 0
            if corner and width * int(corner[2]) > limits.WORKBOOK_CELLS:
                raise UserError(
                    f"A sheet reaches to cell {(corner[1] + corner[2]).decode()}, and the limit is "
                    f"{limits.WORKBOOK_CELLS:,} cells. Delete what lies beyond the data, or save the sheet as CSV."
                )


def _texts(row: list[Any]) -> list[str]:
    return [tidy_label(number_label(cell) if isinstance(cell, float) else str(cell)) for cell in row]


def _choose(book: CalamineWorkbook, wanted: Wanted, name: str | None, merged: bool) -> tuple[Any, int]:
    """The sheet that holds most of the wanted columns, and its header's row."""
    names = [title for title in book.sheet_names if name is None or label_key(title) == label_key(name)]
    if name and not names:
        raise UserError(f"There is no sheet '{name}'. {nearest(name, book.sheet_names)}")
    best, most = list[tuple[Any, int]](), 0
    for title in names:
        sheet = book.get_sheet_by_name(title, load_merged_cells=merged)
        top = list(map(_texts, sheet.to_python(skip_empty_area=False, nrows=4 * limits.TITLE_ROWS)))
        start, found = find_header(top, wanted)
        if any(map(any, top)) and found >= most:
            best, most = [*best * (found == most), (sheet, start)], found
    if not best:
        raise UserError("There are no rows here. Check the file and `sheet`.")
    if len(best) > 1:
        raise UserError(f"The rows could be on any of {listing(s.name for s, _ in best)}. Say which with `sheet`.")
    return best[0]


def read_workbook(path: Path, file: str, wanted: Wanted, sheet_name: str | None) -> Table:
    _check_size(path)
    with CalamineWorkbook.from_path(path) as book:
        sheet, start = _choose(book, wanted, sheet_name, merged=path.suffix.lower() != ".ods")
        grid: Grid = sheet.to_python(skip_empty_area=False)
    # A cell merged down several rows is shown in all of them, but stored in the first.
    for (first, column), (last, _) in sheet.merged_cell_ranges or ():
        for row in grid[first + 1 : last + 1] if first > start and column < len(grid[0]) else ():
            row[column] = grid[first][column]
    header = _texts(grid[start])
    rows = [index for index in range(start + 1, len(grid)) if any(str(cell).strip() for cell in grid[index])]
    cells = {position: Cells.of([grid[row][position] for row in rows]) for position in positions(header, wanted)}
    reading = f"sheet '{sheet.name}'" + f", header in row {start + 1}" * (start > 0)
    return Table(file, header, cells, np.array(rows, int) + 1, reading=reading)
