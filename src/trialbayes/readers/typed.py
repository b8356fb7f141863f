"""Formats whose columns have names and types: Stata, SPSS, SAS and Parquet."""

import mmap
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from trialbayes.core.errors import UserError
from trialbayes.core.labels import label_key, number_label, tidy_label
from trialbayes.core.scale import Array
from trialbayes.readers.stored_dates import as_shown
from trialbayes.readers.table import Cells, Table, Wanted, check_rows, positions

STATISTICAL = {
    ".dta": ("read_dta", "Stata"),
    ".sav": ("read_sav", "SPSS"),
    ".zsav": ("read_sav", "SPSS"),
    ".por": ("read_por", "SPSS"),
    ".sas7bdat": ("read_sas7bdat", "SAS"),
    ".xpt": ("read_xport", "SAS"),
}
_MEMBER = b"HEADER RECORD*******MEMB"
Loader = Callable[[list[int]], list[Cells]]


def typed_table(file: str, names: list[str], wanted: Wanted, load: Loader, kind: str) -> Table:
    header = list(map(tidy_label, names))
    chosen = positions(header, wanted) or [0]
    columns = load(chosen)
    empty = np.logical_and.reduce([cells.empty() for cells in columns])
    if empty.any():
        # A column that cannot be read is not one that the study uses.
        with suppress(Exception):
            for cells in load([position for position in range(len(names)) if position not in chosen]):
                empty &= cells.empty()
        columns = [cells.take(np.flatnonzero(~empty)) for cells in columns]
    return Table(file, header, dict(zip(chosen, columns, strict=True)), np.flatnonzero(~empty) + 1, reading=kind)


def from_arrow(column: pa.ChunkedArray) -> Cells:
    column.validate(full=True)
    kind = column.type
    if pa.types.is_dictionary(kind):
        return from_arrow(column.cast(kind.value_type))
    if pa.types.is_float32(kind) or pa.types.is_decimal(kind):
        # By way of its digits, a single-precision 0.3 becomes 0.3 and not 0.30000001.
        column = column.cast(pa.string())
    elif pa.types.is_duration(kind):
        return Cells(stored=column.to_numpy() / np.timedelta64(1, "D"))
    elif pa.types.is_nested(kind):
        return Cells.of([None if cell is None else str(cell) for cell in column.to_pylist()])
    elif not (pa.types.is_floating(kind) or pa.types.is_integer(kind)):
        return Cells(column.cast(pa.string()))
    stored = column.cast(pa.float64(), safe=False).to_numpy()
    too_long = pa.types.is_integer(kind) and (np.abs(stored) >= 2**53).any()
    return Cells(column.cast(pa.string())) if too_long else Cells(stored=stored)


def read_parquet(path: Path, file: str, wanted: Wanted) -> Table:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path) as source:
        check_rows(source.metadata.num_rows)
        names = source.schema_arrow.names

        def load(chosen: list[int]) -> list[Cells]:
            return [from_arrow(source.read([names[position]]).column(0)) for position in chosen]

        return typed_table(file, names, wanted, load, "Parquet")


def value_labels(labels: dict[Any, Any]) -> dict[str, str]:
    return {
        label_key(code if isinstance(code, str) else number_label(float(code))): tidy_label(label)
        for code, label in labels.items()
        if label.strip()
    }


def _format_name(sas_format: str | None) -> str:
    return (sas_format or "").upper().rstrip("0123456789.")


def _check_transport_file(path: Path) -> None:
    """This format does not say how many rows it has, so the library reads on to the end, whatever lies there."""
    if path.stat().st_size % 80:
        raise UserError("A transport file is made of 80-byte records, so this one is cut short. Copy it again.")
    with path.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if content.find(_MEMBER) != content.rfind(_MEMBER):
            raise UserError("This transport file holds more than one data set. Export each to a file of its own.")


def _declared_gaps(values: list[Any], is_text: bool, ranges: list[dict[str, Any]]) -> Array:
    """SPSS lists its codes for a missing value. Those of Stata and SAS arrive as letters among numbers."""
    if ranges:
        return np.array([v is not None and any(r["lo"] <= v <= r["hi"] for r in ranges) for v in values], bool)
    if is_text or str not in set(map(type, values)):
        return np.zeros(len(values), bool)
    return np.array([isinstance(value, str) for value in values], bool)


def read_statistical(path: Path, file: str, wanted: Wanted, encoding: str | None, catalog: str | None) -> Table:
    import pyreadstat

    function, package = STATISTICAL[path.suffix.lower()]
    if function == "read_xport":
        _check_transport_file(path)

    def read(**options: Any) -> Any:
        reader = partial(getattr(pyreadstat, function), str(path), output_format="dict", **options)
        if function not in ("read_por", "read_xport"):
            reader = partial(reader, user_missing=True)
        if function == "read_por":
            return reader()
        try:
            return reader(encoding=encoding)
        except UnicodeDecodeError:
            # Transport files, and old ones of any package, do not name their encoding.
            return reader(encoding=encoding or "cp1252")

    _, about = read(metadataonly=True)
    check_rows(about.number_rows or 0)
    labels, names = about.variable_value_labels, about.column_names
    if catalog:
        formats = pyreadstat.read_sas7bcat(catalog, encoding=encoding, output_format="dict")[1].value_labels
        formats = {_format_name(name): values for name, values in formats.items()}
        labels = {name: formats.get(_format_name(used), {}) for name, used in about.original_variable_types.items()}

    def cells(name: str, values: list[Any]) -> Cells:
        kind = {"string": pa.string(), "float": pa.float32()}.get(about.readstat_variable_types[name], pa.float64())
        is_gap = _declared_gaps(values, kind == pa.string(), about.missing_ranges.get(name, []))
        values = [None if gap else value for value, gap in zip(values, is_gap, strict=True)] if is_gap.any() else values
        found = from_arrow(pa.chunked_array([pa.array(values, kind)]))
        if found.stored is not None:
            found = as_shown(found.stored, package, about.original_variable_types[name] or "") or found
        return replace(found, labels=value_labels(labels.get(name, {}))).marked_missing(is_gap)

    def load(chosen: list[int]) -> list[Cells]:
        # The library gives Python objects, several times the size of the numbers, so a wide file is read in parts.
        step = max(1, 26_000_000 // (about.number_rows or path.stat().st_size // (8 * len(names)) or 1))
        loaded = []
        for start in range(0, len(chosen), step):
            part = [names[position] for position in chosen[start : start + step]]
            values, _ = read(usecols=part, disable_datetime_conversion=True)
            loaded += [cells(name, values.pop(name)) for name in part]
        return loaded

    return typed_table(file, names, wanted, load, package)
