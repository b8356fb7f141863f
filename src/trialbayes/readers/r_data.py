"""Data frames that R saved, alone or among other objects."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rdata.conversion import SimpleConverter
from rdata.parser import RData, RObject, RObjectType, parse_file

from trialbayes.core.errors import UserError, listing, nearest
from trialbayes.core.labels import label_key
from trialbayes.readers.stored_dates import DAY, as_moments
from trialbayes.readers.table import Cells, Table, Wanted, check_rows
from trialbayes.readers.typed import from_arrow, typed_table, value_labels

_PLAIN = (RObjectType.LGL, RObjectType.INT, RObjectType.REAL, RObjectType.STR)


def _pairs(node: RObject | None) -> Iterator[tuple[RObject, RObject]]:
    """The names and values of one of R's pair lists."""
    while node and node.info.type == RObjectType.LIST and node.tag:
        yield node.tag, node.value[0]
        node = node.value[1]


class _Reader:
    """Only what is asked for is converted, so that another object or column can stop nothing."""

    def __init__(self, encoding: str) -> None:
        self.convert = SimpleConverter({}, default_encoding=encoding).convert

    def attribute(self, item: RObject, name: str) -> RObject | None:
        return next((value for tag, value in _pairs(item.attributes) if self.convert(tag) == name), None)

    def plain(self, item: RObject | None) -> list[Any]:
        """A vector's values, with None for a gap."""
        return np.ma.ravel(self.convert(replace(item, attributes=None))).tolist() if item else []

    def listed(self, item: RObject, name: str) -> list[Any]:
        return self.plain(self.attribute(item, name))

    def cells(self, column: RObject, size: int) -> Cells:
        values = self.plain(column) if column.info.type in _PLAIN else []
        if len(values) != size:
            return Cells.of(["(a list)"] * size)
        kinds, numbers = self.listed(column, "class"), column.info.type in (RObjectType.INT, RObjectType.REAL)
        if "factor" in kinds:
            levels = self.listed(column, "levels")
            return Cells.of([code and levels[code - 1] for code in values])
        if not numbers:
            codes = set(self.listed(column, "na_values"))
            return self._labelled(column, Cells.of(values)).marked_missing(np.array([v in codes for v in values], bool))
        stored = np.array(values, float)
        if "Date" in kinds:
            return as_moments(np.floor(stored) * DAY)
        if "POSIXct" in kinds:
            return _moments(stored, "".join(self.listed(column, "tzone")[:1]))
        if "integer64" in kinds:
            whole = np.ma.getdata(column.value).view(np.int64)
            return from_arrow(pa.chunked_array([pa.array(whole, mask=whole == np.iinfo(np.int64).min)]))
        lowest, highest = self.listed(column, "na_range") or (np.inf, -np.inf)
        is_gap = np.isin(stored, self.listed(column, "na_values")) | ((stored >= lowest) & (stored <= highest))
        # haven keeps the letter of Stata's `.a` and its like in the fifth byte of an NA.
        is_gap |= np.isnan(stored) & (stored.view(np.uint64) >> 32 & 0xFF > 0)
        return self._labelled(column, Cells(stored=stored)).marked_missing(is_gap)

    def _labelled(self, column: RObject, cells: Cells) -> Cells:
        """As the package haven keeps the value labels of Stata, SPSS and SAS."""
        labels = self.attribute(column, "labels")
        pairs = zip(self.plain(labels), self.listed(labels, "names"), strict=False) if labels else ()
        return replace(cells, labels=value_labels({code: name for code, name in pairs if code is not None}))


def _moments(seconds: np.ndarray, zone: str) -> Cells:
    if zone:
        times = pa.array(seconds.round(), from_pandas=True).cast(pa.int64()).cast(pa.timestamp("s", zone))
        return as_moments(pc.local_timestamp(times).cast(pa.int64()).to_numpy(zero_copy_only=False).astype(float))
    why = (
        "R saved this time with no zone, so its date depends on where it is read. Save it with `as.Date` or a `tz`, "
        "or take it in UTC with `read_as: {COLUMN: codes}`."
    )
    return replace(as_moments(seconds), doubts={why: seconds % DAY > 0})


def _choose(frames: dict[str, list[str]], wanted: Wanted, name: str | None) -> str:
    """`frames` are each one's columns."""
    if not frames:
        raise UserError("There is no data frame in this file. Save one, as with `saveRDS(as.data.frame(x), file)`.")
    if name and name not in frames:
        raise UserError(f"There is no data frame '{name}'. {nearest(name, frames)}")
    found = {
        title: len({*map(label_key, columns)} & {*map(label_key, wanted or ())}) for title, columns in frames.items()
    }
    best = [name] if name else [title for title in frames if found[title] == max(found.values())]
    if len(best) > 1:
        raise UserError(f"The rows could be in any of the data frames {listing(best)}. Say which with `sheet`.")
    return best[0]


def _parse(path: Path) -> RData:
    try:
        return parse_file(path)
    except (ValueError, NotImplementedError) as error:
        raise UserError(
            "This holds an object that cannot be read outside R, as many fitted models and plots are, or it is no R "
            f"file ({str(error)[:80]}). Save the data frame alone, with `saveRDS`."
        ) from None


def read_r(path: Path, file: str, wanted: Wanted, name: str | None, encoding: str | None) -> Table:
    # The library warns of every class that it has no constructor for.
    with warnings.catch_warnings(action="ignore"):
        parsed = _parse(path)
        reader = _Reader(encoding or parsed.extra.encoding or "utf-8")
        objects = {str(reader.convert(tag)): item for tag, item in _pairs(parsed.object)} or {path.stem: parsed.object}
        frames = {title: item for title, item in objects.items() if "data.frame" in reader.listed(item, "class")}
        names = {title: list(map(str, reader.listed(item, "names"))) for title, item in frames.items()}
        title = _choose(names, wanted, name)
        # R stores the row names 1 to n as NA and n.
        rows = reader.listed(frames[title], "row.names")
        check_rows(size := abs(rows[1]) if rows[:1] == [None] else len(rows))

        def load(chosen: list[int]) -> list[Cells]:
            return [reader.cells(frames[title].value[position], size) for position in chosen]

        return typed_table(file, names[title], wanted, load, f"R, data frame '{title}'")
