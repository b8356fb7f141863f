"""Excel and OpenDocument workbooks."""

import io
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, ZipError

from trialbayes.core import limits
from trialbayes.core.errors import Problems, UserError, listing, nearest
from trialbayes.core.labels import label_key, number_label, tidy_label
from trialbayes.readers import sheet_markup
from trialbayes.readers.table import Cells, Table, Wanted, find_header, positions, surplus_rows

Grid = list[list[Any]]


@dataclass(frozen=True)
class _Sheet:
    content: Any  # the library's
    merged: list[sheet_markup.Merge]
    marks: sheet_markup.Markup | None  # where they had to be read for the merged cells
    start: int  # the header's row
    found: int  # how many of the wanted columns it has


def _open(path: Path) -> CalamineWorkbook:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as book:
            if sum(part.file_size for part in book.infolist()) > limits.WORKBOOK_BYTES:
                most = limits.WORKBOOK_BYTES // 10**6
                raise UserError(f"The limit for a workbook is {most} MB unpacked. Save it as CSV.")
    try:
        return CalamineWorkbook.from_path(path)
    except ZipError:
        # The library is stricter than Excel about a zip's own records, which packing it anew puts right.
        with zipfile.ZipFile(path) as book, zipfile.ZipFile(packed := io.BytesIO(), "w") as copy:
            for name in book.namelist():
                copy.writestr(name, book.read(name))
        return CalamineWorkbook.from_filelike(io.BytesIO(packed.getvalue()))


def _texts(row: list[Any]) -> list[str]:
    return [tidy_label(number_label(cell) if isinstance(cell, float) else str(cell)) for cell in row]


def _spread_down(grid: Grid, merged: list[sheet_markup.Merge]) -> Grid:
    """A cell merged down several rows is shown in all of them, but stored in the first."""
    for (first, column), (last, _) in merged:
        for row in grid[first + 1 : last + 1]:
            if column < len(row):
                row[column] = grid[first][column]
    return grid


def _look_at(book: CalamineWorkbook, path: Path, name: str, wanted: Wanted) -> _Sheet | None:
    sheet_markup.check_extent(path, name)
    is_open_document = path.suffix.lower() == ".ods"
    content = book.get_sheet_by_name(name, load_merged_cells=not is_open_document)
    marks = sheet_markup.markup(path, name) if is_open_document else None
    merged = marks.merged if marks else content.merged_cell_ranges
    grid = _spread_down(content.to_python(skip_empty_area=False, nrows=4 * limits.TITLE_ROWS), merged)
    top = list(map(_texts, grid))
    return _Sheet(content, merged, marks, *find_header(top, wanted)) if any(map(any, top)) else None


def _choose(book: CalamineWorkbook, path: Path, wanted: Wanted, name: str | None) -> _Sheet:
    """The sheet that holds most of the wanted columns. Another that cannot be read is no obstacle."""
    titles = [each.name for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    if name and not any(label_key(title) == label_key(name) for title in titles):
        raise UserError(f"There is no sheet '{name}'. {nearest(name, titles)}")
    sheets, problems = list[_Sheet](), Problems()
    for title in (title for title in titles if name is None or label_key(title) == label_key(name)):
        with problems.gather():
            sheets += filter(None, [_look_at(book, path, title, wanted)])
    most = max((sheet.found for sheet in sheets), default=0)
    if most < 2:
        problems.raise_any()
    best = [sheet for sheet in sheets if sheet.found == most]
    if not best:
        raise UserError("There are no rows here. Check the file and `sheet`.")
    if len(best) > 1:
        raise UserError(f"The rows could be on any of {listing(s.content.name for s in best)}. Say which with `sheet`.")
    return best[0]


def _cells(grid: Grid, rows: list[int], position: int, marks: sheet_markup.Markup) -> Cells:
    values = [grid[row][position] for row in rows]
    cells = Cells.of([value.value if isinstance(value, CellError) else value for value in values])
    return replace(cells, doubts={why: np.isin(rows, where) for why, where in marks.doubts(position).items()})


def read_workbook(path: Path, file: str, wanted: Wanted, sheet_name: str | None) -> Table:
    with _open(path) as book:
        sheet = _choose(book, path, wanted, sheet_name)
        grid: Grid = sheet.content.to_python(skip_empty_area=False, preserve_errors=True)
    # Judged first, since a row of nothing but merged cells is the lower half of the one above it.
    rows = [index for index in range(sheet.start + 1, len(grid)) if any(str(cell).strip() for cell in grid[index])]
    header = _texts(_spread_down(grid, sheet.merged)[sheet.start])
    rows = rows[surplus_rows([_texts(grid[row]) for row in rows[:2]]) :]
    marks = sheet.marks or sheet_markup.markup(path, sheet.content.name)
    cells = {position: _cells(grid, rows, position, marks) for position in positions(header, wanted)}
    reading = f"sheet '{sheet.content.name}'" + f", header in row {sheet.start + 1}" * (sheet.start > 0)
    return Table(file, header, cells, np.array(rows, int) + 1, reading=reading)
