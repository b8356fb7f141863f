"""The rows of a trial as one sheet: files joined, labels recoded and new columns derived."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trialbayes.cleaning.column import Column
from trialbayes.cleaning.derived import derive
from trialbayes.core.columns import Categories
from trialbayes.core.errors import Problem, Problems, UserError, nearest
from trialbayes.core.labels import label_key
from trialbayes.core.scale import Array
from trialbayes.core.where import Condition, Where
from trialbayes.readers.data_file import Source, read_data
from trialbayes.readers.mention import misnamed
from trialbayes.readers.numbers import mask_of
from trialbayes.readers.table import Table, Wanted, form_status
from trialbayes.study.rows import DataFile, Derived, Join, Rows

Value = TypeVar("Value")
Reader = Callable[[Source, Wanted], Table]


def _for_column(settings: Mapping[str, Value], name: str) -> Value | None:
    alike = (value for column, value in settings.items() if label_key(column) == label_key(name))
    return settings.get(name, next(alike, None))


def source_of(file: DataFile) -> Source:
    assert file.data
    return Source(file.data, file.sheet, file.encoding, file.catalog)


def trial_columns(settings: Rows) -> list[str]:
    """The columns that a trial names outside its outcomes."""
    names = [settings.arm.column, settings.id, settings.cluster, *settings.where, *settings.ranges, *settings.recode]
    names += [*settings.read_as, *(settings.missing if isinstance(settings.missing, dict) else ())]
    names += [source for rule in settings.derive.values() for source in rule.sources]
    names += [name for join in settings.join for name in join.taken]
    return [name for name in dict.fromkeys(names) if name]


def joining_columns(settings: Rows) -> list[str]:
    """Those that only one of the files need have."""
    return [name for join in settings.join for name in (*join.key_names(settings.id), *join.taken.values())]


@dataclass(frozen=True)
class Part:
    """One file, and for each row of the trial's own file the row of this one, or -1."""

    file: DataFile
    table: Table
    rows: Array
    unused: int = 0  # participants whom only this file has

    take: Mapping[str, str] = field(default_factory=dict)  # its only columns, which then come from nowhere else

    def find(self, name: str) -> int | None:
        own = _for_column(self.take, name) if self.take else name
        return self.table.find(own) if own else None


@dataclass(frozen=True)
class Sheet:
    """Cells are read only when asked for, so a row that `where` has left out can stop nothing."""

    settings: Rows
    parts: list[Part]
    rows: Array | None = None  # of the trial's own file; None is all of them
    _derived: dict[str, Column] = field(default_factory=dict, init=False)

    @classmethod
    def open(cls, settings: Rows, columns: Iterable[str], read: Reader = read_data) -> "Sheet":
        wanted = [*trial_columns(settings), *joining_columns(settings), *columns]

        def alone(file: DataFile) -> Sheet:
            table = read(source_of(file), [*wanted, *file.where])
            if not len(table.lines):
                raise UserError(Problem("There are no rows below the header. Export the file again.", table.file))
            _refuse_repeated_header(table)
            return cls(settings, [Part(file, table, np.arange(len(table.lines)))])

        sheet = alone(settings)
        for join in settings.join:
            sheet = cls(settings, [*sheet.parts, sheet._match(join, alone(join))])
        return sheet

    def _match(self, join: Join, other: "Sheet") -> Part:
        here, there = join.key_names(self.settings.id)
        # A `by` that only the joined file has can only be meant to match `id`.
        if here == there and self.settings.id and not any(part.find(here) is not None for part in self.parts):
            here = here if self.derivation(here) else self.settings.id
        other.check_names(join.taken.values())
        for name, condition in conditions(join.where):
            other = other.keep(other.meets(name, condition))
        theirs = other.column(there)
        keys = theirs.keys()
        named = mask_of(keys.is_valid())
        theirs.refuse(
            named & (pc.index_in(keys, keys).to_numpy() != np.arange(len(keys))),
            "This participant has an earlier row, but a joined file needs one row each. Give the join a `where`, or "
            "make this file the trial's `data` and join the other.",
        )
        ours = self.column(here)
        own_keys = ours.keys()
        found = pc.index_in(own_keys, keys, skip_nulls=True).fill_null(-1).to_numpy()
        spare = keys.filter(pc.invert(pc.is_in(keys, own_keys)))
        ours.refuse(
            (found < 0) & mask_of(pc.is_in(pc.utf8_ltrim(own_keys, "0"), pc.utf8_ltrim(spare, "0"), skip_nulls=True)),
            f"{theirs.table.file} has this identifier with other zeros in front. Write them alike in both files.",
        )
        if (found < 0).all():
            raise theirs.problem(f"No participant here is in {ours.table.file}. Write them alike, or correct `by`.")
        unused = int(named.sum()) - np.count_nonzero(np.bincount(found[found >= 0]))
        return Part(join, theirs.table, np.where(found < 0, -1, theirs.rows[found]), int(unused), join.taken)

    def __len__(self) -> int:
        return len(self.parts[0].rows if self.rows is None else self.rows)

    def keep(self, mask: Array) -> "Sheet":
        if mask.all():
            return self
        return replace(self, rows=np.flatnonzero(mask) if self.rows is None else self.rows[mask])

    def derivation(self, name: str) -> Derived | None:
        return _for_column(self.settings.derive, name)

    def check_names(self, names: Iterable[str]) -> None:
        problems = Problems()
        for name in names:
            with problems.gather():
                self.holders(name)
        problems.raise_any()

    def holders(self, name: str) -> list[Part]:
        holders = [part for part in self.parts if part.find(name) is not None]
        derived = self.derivation(name)
        if derived and holders:
            raise misnamed(name, f"{holders[0].table.file} has a column '{name}' already. Derive it under a new name.")
        if not derived and not holders:
            titles = [title for part in self.parts for title in part.take or part.table.header if title]
            files = " or ".join(part.table.file for part in self.parts)
            raise misnamed(
                name, f"There is no column '{name}' in {files}. {nearest(name, [*titles, *self.settings.derive])}"
            )
        return [part for part in holders if part.take] or holders

    def column(self, name: str) -> Column:
        if holders := self.holders(name):
            column, *others = (self._raw(part, name) for part in holders)
            for other in others:
                _check_agreement(column, other)
        else:
            if name not in self._derived:
                rule = self.derivation(name)
                assert rule
                cells, source = derive(rule, self.column, self.settings.dates), self.column(rule.sources[0])
                self._derived[name] = Column(name, cells, source.table, source.rows, is_vouched_for=True)
            column = self._derived[name]
        recode = _for_column(self.settings.recode, name)
        return _recoded(column, recode) if recode else column

    def _raw(self, part: Part, name: str) -> Column:
        position = part.find(name)
        assert position is not None
        rows = part.rows if self.rows is None else part.rows[self.rows]
        cells = part.table.cells[position]
        if self.rows is not None or part is not self.parts[0]:
            # Where the file has blanks of its own, to be absent from it is something else.
            cells = cells.take(rows).marked_missing((rows < 0) & cells.empty().any())
        codes = self.settings.missing
        missing = (_for_column(codes, name) or []) if isinstance(codes, dict) else codes
        read_as = _for_column(self.settings.read_as, name)
        is_vouched_for = read_as == "codes" or _for_column(self.settings.ranges, name) is not None
        column = Column(name, cells, part.table, rows, missing, part.file.decimal, is_vouched_for)
        if read_as != "codes":
            _refuse_doubts(column, position)
        if read_as:
            labels = cells.labels if read_as == "labels" else {}
            return column.rewritten([labels.get(label_key(text)) for text in column.spellings[1].to_pylist()], {})
        return column

    def meets(self, name: str, condition: Condition | list[str]) -> Array:
        column, kept = self.column(name), np.ones(len(self), bool)
        if not isinstance(condition, Condition):
            return self._holds(column, condition)
        if condition.other_than:
            kept &= ~self._holds(column, condition.other_than)
        for bound, test in ((condition.above, np.greater), (condition.below, np.less)):
            if bound is not None:
                kept[kept] = test(self.keep(kept).column(name).all_numbers(), bound)
        if (condition.above, condition.below) != (None, None):
            # A code for a gap may be what the bound is there to leave out, but must not get through it.
            self.keep(kept).numbers(name)
        return kept

    def _holds(self, column: Column, labels: list[str]) -> Array:
        owners = column.owners(labels)
        if len(set(owners) - {-1}) < len(labels):
            whole = replace(self, rows=None).column(column.name)
            for label in labels:
                if (whole.owners([label]) < 0).all():
                    raise misnamed(
                        label,
                        f"`where` names '{label}', but the column '{column.name}' holds {whole.values_found()}. "
                        "Correct it.",
                    )
        return owners[column.spellings[0]] >= 0

    def numbers(self, column: str) -> Array:
        return self.column(column).numbers().copy()

    def is_numeric(self, column: str) -> bool:
        return self.column(column).is_numeric()

    def outcome_labels(self, column: str, declared: Sequence[str]) -> Categories:
        found = self.column(column)
        labels = found.categories(declared, likely_gaps=True)
        found.refuse_gap_codes(labels.codes >= len(declared), words_too=True)
        return labels

    def refuse(self, rows: Array, column: str, message: str) -> None:
        if rows.any():
            self.column(column).refuse(rows, message)

    def refuse_gaps(self, rows: Array, column: str, message: str) -> None:
        rule = self.derivation(column)
        source = self.column(rule.sources[0] if rule else column)
        declared = source.owners(source.missing)[source.spellings[0]] >= 0
        if "" not in source.missing:
            remedy = f'If they are truly missing, say `missing: {{{source.name}: [""]}}`.'
            source.refuse(rows & ~declared, f"{message} {remedy}")


def _refuse_doubts(column: Column, position: int) -> None:
    for why, which in column.cells.doubts.items():
        column.refuse(which, why.replace("COLUMN", column.name))
    if (form := form_status(column.table.header, position)) is None:
        return
    name, whole = column.table.header[form], column.table.cells[form]
    status = replace(column, cells=whole.take(column.rows), missing=()).keys()
    is_open = mask_of(pc.is_in(status, pa.array(["0", "incomplete"])))
    # Some teams never mark a form as complete, and then the mark says nothing.
    if (mask_of(status.is_valid()) & ~is_open).any():
        column.refuse(
            is_open & mask_of(pc.is_in(column.keys(), pa.array(["0", "unchecked"]))),
            f"This box is unticked on a form that '{name}' says is incomplete, as it would be if nobody had opened it. "
            f"Leave such rows out with `where: {{{name}: {{not: 0}}}}`, or count them as no with "
            f"`read_as: {{{column.name}: codes}}`.",
        )


def _refuse_repeated_header(table: Table) -> None:
    """As where files were pasted one below another."""
    texts = {table.header[at]: cells.text for at, cells in table.cells.items() if cells.text is not None}
    if len(texts) == len(table.cells) > 1:
        again = np.logical_and.reduce([mask_of(pc.equal(text, title)) for title, text in texts.items()])
        if again.any():
            place = f"{table.unit} {table.lines[again.argmax()]}"
            raise UserError(Problem("The header is repeated here. Remove it.", table.file, place))


def _check_agreement(column: Column, other: Column) -> None:
    differs = mask_of(pc.not_equal(column.keys().fill_null(""), other.keys()))
    if differs.any() and column.is_numeric() and other.is_numeric():
        differs &= ~np.isclose(column.all_numbers(), other.all_numbers(), rtol=1e-6, atol=0, equal_nan=True)
    column.refuse(
        differs,
        f"{other.table.file} has this column too, with another value. Under `join`, list with `take` the columns "
        "that are to come from that file.",
    )


def _recoded(column: Column, recode: dict[str, str]) -> Column:
    new = list(recode.values())
    old = set(map(label_key, recode))
    labels = {code: label for code, label in column.cells.labels.items() if not {code, label_key(label)} & old}
    recoded = column.rewritten([None if owner < 0 else new[owner] for owner in column.owners(list(recode))], labels)
    return replace(recoded, meant=new)


def conditions(*wheres: Where) -> list[tuple[str, Condition | list[str]]]:
    """Labels come first, so that a number is asked only of the rows that they keep."""
    return sorted((item for where in wheres for item in where.items()), key=lambda item: isinstance(item[1], Condition))
