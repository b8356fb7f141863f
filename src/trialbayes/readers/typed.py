"""Formats whose columns have names and types: Stata, SPSS, SAS and Parquet."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from trialbayes.core.errors import UserError
from trialbayes.core.labels import label_key, number_label, tidy_label
from trialbayes.readers.table import Cells, Table, Wanted, check_rows, positions

STATISTICAL = {
    ".dta": ("read_dta", "Stata"),
    ".sav": ("read_sav", "SPSS"),
    ".zsav": ("read_sav", "SPSS"),
    ".sas7bdat": ("read_sas7bdat", "SAS"),
    ".xpt": ("read_xport", "SAS transport"),
}


def _table(file: str, names: list[str], wanted: Wanted, load: Callable[[list[str]], list[Cells]], kind: str) -> Table:
    header = list(map(tidy_label, names))
    chosen = positions(header, wanted) or [0]
    columns = load([names[position] for position in chosen])
    empty = np.logical_and.reduce([cells.empty() for cells in columns])
    if empty.any():
        empty = np.logical_and.reduce([cells.empty() for cells in load(names)])
        columns = [cells.take(np.flatnonzero(~empty)) for cells in columns]
    return Table(file, header, dict(zip(chosen, columns, strict=True)), np.flatnonzero(~empty) + 1, reading=kind)


def _from_arrow(column: pa.ChunkedArray) -> Cells:
    column.validate(full=True)
    kind = column.type
    if pa.types.is_dictionary(kind):
        return _from_arrow(column.cast(kind.value_type))
    if pa.types.is_float32(kind) or pa.types.is_decimal(kind):
        # By way of its digits, a single-precision 0.3 becomes 0.3 and not 0.30000001.
        column = column.cast(pa.string())
    elif pa.types.is_nested(kind) or pa.types.is_duration(kind):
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
        return _table(
            file,
            source.schema_arrow.names,
            wanted,
            lambda names: [_from_arrow(source.read([name]).column(0)) for name in names],
            "Parquet",
        )


def _value_labels(labels: dict[Any, Any]) -> dict[str, str]:
    return {
        label_key(code if isinstance(code, str) else number_label(float(code))): tidy_label(label)
        for code, label in labels.items()
        if label.strip()
    }


def _format_name(sas_format: str | None) -> str:
    return (sas_format or "").upper().rstrip("0123456789.")


def read_statistical(path: Path, file: str, wanted: Wanted, encoding: str | None, catalog: str | None) -> Table:
    """The library turns special and user-defined missing codes into gaps."""
    import pyreadstat

    function, kind = STATISTICAL[path.suffix.lower()]

    # This format does not say how many rows it has, so the library cannot tell that some are lost.
    if function == "read_xport" and path.stat().st_size % 80:
        raise UserError("A transport file is made of 80-byte records, so this one is cut short. Copy it again.")

    def read(**options: Any) -> Any:
        return getattr(pyreadstat, function)(str(path), encoding=encoding, output_format="dict", **options)

    _, about = read(metadataonly=True)
    check_rows(about.number_rows or 0)
    labels = about.variable_value_labels
    if catalog:
        formats = pyreadstat.read_sas7bcat(catalog, encoding=encoding, output_format="dict")[1].value_labels
        formats = {_format_name(name): values for name, values in formats.items()}
        labels = {name: formats.get(_format_name(used), {}) for name, used in about.original_variable_types.items()}

    def cells(name: str, values: list[Any]) -> Cells:
        # A date is stored as a number too, but arrives as a date.
        is_number = isinstance(next((value for value in values if value is not None), None), float)
        number = pa.float32() if about.readstat_variable_types[name] == "float" else pa.float64()
        found = _from_arrow(pa.chunked_array([pa.array(values, number if is_number else None)]))
        return replace(found, labels=_value_labels(labels.get(name, {})))

    def load(names: list[str]) -> list[Cells]:
        # The library gives Python objects, several times the size of the numbers, so a wide file is read in parts.
        step = max(1, 26_000_000 // (about.number_rows or path.stat().st_size // (8 * len(about.column_names)) or 1))
        loaded = []
        for start in range(0, len(names), step):
            values, _ = read(usecols=names[start : start + step])
            loaded += [cells(name, values.pop(name)) for name in names[start : start + step]]
        return loaded

    return _table(file, about.column_names, wanted, load, kind)
