"""What the library that reads a workbook's values leaves out: formulas, number formats, and a sheet's extent."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree.ElementTree import Element, fromstring, iterparse
from zipfile import ZipFile

from trialbayes.core import limits
from trialbayes.core.errors import UserError

Merge = tuple[tuple[int, int], tuple[int, int]]  # the first and the last cell, as row and column

_UNCOMPUTED = "This is a formula whose value was never worked out. Open the file in Excel, and save it again."
_FORMATTED = (
    "This cell's format shows something other than the number that it holds, as 35% does for 0.35. Make the two the "
    "same, or take the numbers as they are held with `read_as: {COLUMN: codes}`."
)
_BUILT_IN_PERCENTAGES = ("9", "10")
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


@dataclass
class Markup:
    """Each set of rows is by column."""

    merged: list[Merge] = field(default_factory=list)
    uncomputed: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    formatted: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))

    def doubts(self, column: int) -> dict[str, list[int]]:
        found = {_UNCOMPUTED: self.uncomputed.get(column), _FORMATTED: self.formatted.get(column)}
        return {why: rows for why, rows in found.items() if rows}


def _changes_meaning(code: str) -> bool:
    """A percentage, a number shown in thousands, or a word in a number's place."""
    for section in code.split(";")[:3]:
        bare = re.sub(r'"[^"]*"|\\.|[_*].|\[[^\]]*\]', "", section)
        if re.search(r"%|[0#?],+(?![,0#?])", bare) or (re.search(r'"[^"]*\w', section) and not bare.strip()):
            return True
    return False


def _place(reference: str) -> tuple[int, int]:
    letters = reference.rstrip("0123456789")
    column = sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters)))
    return int(reference[len(letters) :]) - 1, column - 1


def _part(book: ZipFile, sheet: str) -> str:
    (entry,) = (
        each for each in fromstring(book.read("xl/workbook.xml")).iterfind(".//{*}sheet") if each.get("name") == sheet
    )
    wanted = next(value for key, value in entry.items() if key.endswith("}id"))
    links = {link.get("Id"): link.get("Target", "") for link in fromstring(book.read("xl/_rels/workbook.xml.rels"))}
    return links[wanted][1:] if links[wanted].startswith("/") else f"xl/{links[wanted]}"


def _excel_cells(content: bytes) -> Iterator[tuple[int, int, Element]]:
    row = -1
    for _, element in iterparse(io.BytesIO(content)):
        if element.tag.endswith("}row"):
            row, column = int(element.get("r", row + 2)) - 1, -1
            for cell in element:
                column = _place(reference)[1] if (reference := cell.get("r")) else column + 1
                yield row, column, cell
            element.clear()


def _misleading_styles(book: ZipFile) -> set[str]:
    if "xl/styles.xml" not in book.namelist():
        return set()
    styles = fromstring(book.read("xl/styles.xml"))
    own = styles.iterfind("{*}numFmts/{*}numFmt")
    formats = {*_BUILT_IN_PERCENTAGES, *(f.get("numFmtId") for f in own if _changes_meaning(f.get("formatCode", "")))}
    return {str(n) for n, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")) if style.get("numFmtId") in formats}


def _of_excel(path: Path, sheet: str) -> Markup:
    with ZipFile(path) as book:
        content, styles = book.read(_part(book, sheet)), _misleading_styles(book)
        # Programs that cannot compute a formula store 0, and ask Excel to compute it on opening.
        is_deferred = bool(re.search(rb'fullCalcOnLoad="(1|true)"', book.read("xl/workbook.xml")))
    found, zeros, computed = Markup(), defaultdict(list), set()
    for row, column, cell in _excel_cells(content) if styles or re.search(rb"[<:]f[ >]", content) else ():
        value, is_number = cell.findtext("{*}v"), cell.get("t", "n") == "n"
        if value and is_number and cell.get("s", "0") in styles:
            found.formatted[column].append(row)
        if cell.find("{*}f") is None:
            continue
        if value is None or (is_number and not value):
            found.uncomputed[column].append(row)
        elif value == "0":
            zeros[column].append(row)
        else:
            computed.add(column)
    for column in zeros.keys() - computed if is_deferred else ():
        found.uncomputed[column] += zeros[column]
    return found


def _of_old_excel(path: Path, sheet: str) -> Markup:
    import xlrd

    found = Markup()
    with xlrd.open_workbook(path, io.StringIO(), formatting_info=True, on_demand=True) as book:
        codes = (getattr(book.format_map.get(style.format_key), "format_str", "") for style in book.xf_list)
        styles = {index for index, code in enumerate(codes) if _changes_meaning(code or "")}
        for row, cells in enumerate(book.sheet_by_name(sheet).get_rows() if styles else ()):
            for column, cell in enumerate(cells):
                if cell.ctype == xlrd.XL_CELL_NUMBER and cell.xf_index in styles:
                    found.formatted[column].append(row)
    return found


def _open_document_rows(path: Path, sheet: str) -> Iterator[tuple[range, Element]]:
    """One element stands for a run of equal rows."""
    name, rows = None, range(0)
    with ZipFile(path) as book, book.open("content.xml") as content:
        for event, element in iterparse(content, ("start", "end")):
            if event == "start" and element.tag == f"{_TABLE}table":
                name, rows = element.get(f"{_TABLE}name"), range(0)
            elif event == "end" and element.tag == f"{_TABLE}table-row":
                rows = range(rows.stop, rows.stop + int(element.get(f"{_TABLE}number-rows-repeated", 1)))
                if name == sheet:
                    yield rows, element
                element.clear()


def _of_open_document(path: Path, sheet: str) -> Markup:
    found = Markup()
    for rows, element in _open_document_rows(path, sheet):
        columns = range(0)
        for cell in element:
            columns = range(columns.stop, columns.stop + int(cell.get(f"{_TABLE}number-columns-repeated", 1)))
            if (down := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
                found.merged.append(((rows.start, columns.start), (rows.start + down - 1, columns.start)))
            kind, is_formula = cell.get(f"{_OFFICE}value-type"), cell.get(f"{_TABLE}formula")
            if kind == "percentage" or (is_formula and not kind and not len(cell)):
                for column in columns:
                    (found.formatted if kind else found.uncomputed)[column] += rows
    return found


def markup(path: Path, sheet: str) -> Markup:
    read = {".xlsx": _of_excel, ".xlsm": _of_excel, ".xls": _of_old_excel, ".ods": _of_open_document}
    return read[ending](path, sheet) if (ending := path.suffix.lower()) in read else Markup()


def check_extent(path: Path, sheet: str) -> None:
    """A sheet is loaded as the rectangle that holds all its values, however few they are."""

    def is_too_large(row: int, column: int) -> bool:
        return (row + 1) * (column + 1) > limits.WORKBOOK_CELLS

    if path.suffix.lower() not in (".xlsx", ".xlsm"):
        return
    with ZipFile(path) as book:
        with book.open(part := _part(book, sheet)) as stream:
            corner = re.search(rb'dimension ref="\w+:([A-Z]+\d+)"', stream.read(4096))
        # What the sheet says of itself counts empty cells too, if they have a format.
        if not corner or not is_too_large(*_place(corner[1].decode())):
            return
        content = book.read(part)
    widest = 0
    for row, column, cell in (each for each in _excel_cells(content) if len(each[2])):
        if is_too_large(row, widest := max(widest, column)):
            raise UserError(
                f"The sheet '{sheet}' reaches to cell {cell.get('r')}, and the limit is {limits.WORKBOOK_CELLS:,} "
                "cells. Delete what lies beyond the data, or save the sheet as CSV."
            )
