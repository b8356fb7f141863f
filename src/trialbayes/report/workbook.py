"""Every result table in one workbook, unrounded. A label is always written as text, so none becomes a formula."""

from datetime import datetime
from pathlib import Path
from typing import Any

from xlsxwriter import Workbook

from trialbayes.core.files import replacing
from trialbayes.core.tables import FIXED_COLUMNS, Row, Tables

_LONGEST_SHEET_NAME = 31


def _write_sheet(book: Any, name: str, rows: list[Row]) -> None:
    sheet, bold = book.add_worksheet(name[:_LONGEST_SHEET_NAME]), book.add_format({"bold": True})
    columns = list(dict.fromkeys([*FIXED_COLUMNS.get(name, ()), *(column for row in rows for column in row)]))
    for index, column in enumerate(columns):
        values = [row.get(column) for row in rows]
        longest = max(len(value) if isinstance(value, str) else 9 for value in (column, *values))
        sheet.set_column(index, index, min(longest, 70) + 3)
        sheet.write_string(0, index, column, bold)
        for line, value in enumerate(values, 1):
            if isinstance(value, int | float):
                sheet.write(line, index, value)
            elif value:
                sheet.write_string(line, index, str(value))
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(rows), len(columns) - 1)


def write_workbook(tables: Tables, path: Path) -> None:
    with replacing(path) as draft, Workbook(draft, {"in_memory": True}) as book:
        # The format wants a date, and the same results must give the same bytes.
        book.set_properties({"created": datetime(1980, 1, 1)})
        for name, rows in tables.items():
            if rows or name in FIXED_COLUMNS:
                _write_sheet(book, name, rows)
