"""One column over some rows, read as numbers or as labels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from string import ascii_lowercase

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trialbayes.cleaning.gap_codes import filler_numbers, is_capture_code, says_no_answer
from trialbayes.core import limits
from trialbayes.core.columns import Categories
from trialbayes.core.errors import Problem, UserError, listing
from trialbayes.core.labels import label_key, label_order, number_label, tidy_label
from trialbayes.core.scale import Array
from trialbayes.readers.numbers import Parsed, mask_of, parse_numbers
from trialbayes.readers.table import Cells, Table

# As label keys. The second kind is a gap among numbers and outcomes, but elsewhere may be a name.
GAPS = ("", ".", "#n/a", "#null!", *(f".{letter}" for letter in f"{ascii_lowercase}_"))
LIKELY_GAPS = ("na", "n/a", "nan", "<na>", "null")
_LARGEST = 1e100  # so that squares and their sums stay finite
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")


def _number(text: str) -> float | None:
    return float(text) if _NUMBER.fullmatch(text) else None


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text[:40])


def _match_key(text: str) -> str:
    """Lets what a trial file names find its cell, though one says 0.50 and the other 0,5."""
    key = label_key(text)
    decimal = re.fullmatch(r"-?[0-9]+\.[0-9]+|-?0,[0-9]+|-?[0-9]+,([0-9]{1,2}|[0-9]{4,})", key)
    return number_label(float(key.replace(",", "."))) if decimal else key


@dataclass(frozen=True)
class Column:
    name: str
    cells: Cells
    table: Table
    rows: Array  # each cell's row in the table, or -1 where a join found none
    missing: Sequence[str] = ()
    decimal: str | None = None
    is_vouched_for: bool = False  # the trial file says that no value is a code for a gap
    meant: Sequence[str] = ()  # and these are none, since `recode` gives them

    def problem(self, message: str, place: str = "") -> UserError:
        return UserError(Problem(message, self.table.file, f"column '{self.name}'{place}"))

    def refuse(self, mask: Array, message: str) -> None:
        found = np.flatnonzero(mask)
        if not len(found):
            return
        first = self.cells.take(found[:5])
        codes, spellings = replace(self, cells=first, rows=self.rows[found[:5]]).spellings
        places = [
            f"{self.table.unit} {self.table.lines[row]} ('{_printable(first.labels.get(label_key(text), text))}')"
            for row, text in zip(self.rows[found[:5]], (spellings[code].as_py() for code in codes), strict=True)
            if row >= 0
        ] or [f"no {self.table.unit} for {len(found[:5])} of the participants"]
        more = f" and {len(found) - 5:,} more" if len(found) > 5 else ""
        raise self.problem(message, f", {', '.join(places)}{more}")

    @cached_property
    def _parsed(self) -> tuple[Parsed, Array]:
        """The numbers, and which cells hold something else."""
        nowhere = np.zeros(len(self.rows), bool)
        values = np.full(len(self.rows), np.nan) if self.cells.stored is None else self.cells.stored
        unclear = other = nowhere
        if self.cells.text is not None:
            text = pc.utf8_trim_whitespace(self.cells.text)
            gaps = pa.array([*GAPS, *LIKELY_GAPS, *map(label_key, self.missing), *map(str.lower, self.missing)])
            lowered = pc.ascii_lower(text) if "".join(self.missing).isascii() else pc.utf8_lower(text)
            text = pc.if_else(pc.is_in(lowered, gaps), None, text)
            parsed, filled = parse_numbers(text, self.decimal, self.table.decimal), mask_of(text.is_valid())
            values, unclear = np.where(filled, parsed.values, values), parsed.unclear
            other = filled & np.isnan(values) & ~unclear
        codes = [code for text in self.missing if (code := _number(_match_key(text))) is not None]
        named = set(map(label_key, self.missing))
        codes += [
            float(c) for c, label in self.cells.labels.items() if label_key(label) in named and _NUMBER.fullmatch(c)
        ]
        return Parsed(np.where(np.isin(values, codes), np.nan, values) if codes else values, unclear), other

    def is_numeric(self) -> bool:
        return not self._parsed[1].any()

    def has_value(self) -> Array:
        parsed, other = self._parsed
        return other | ~np.isnan(parsed.values)

    def numbers(self) -> Array:
        values = self.all_numbers()
        named = [
            float(c) for c, label in self.cells.labels.items() if _NUMBER.fullmatch(c) and says_no_answer(label, True)
        ]
        self._ask_about(np.isin(values, [*named, *self._fillers(values)]))
        return values

    def _fillers(self, values: Array) -> list[float]:
        found = filler_numbers(values, [float(code) for code in self.cells.labels if _NUMBER.fullmatch(code)])
        return [number for number in found if number_label(number) not in self.meant]

    def refuse_gap_codes(self, among: Array, words_too: bool = False, any_number: bool = False) -> None:
        """For categories that the trial file does not name. A plain word such as `Unknown` may well be one."""
        codes, spellings = self.spellings
        keys, meant = [label_key(self._tidy(text)) for text in spellings.to_pylist()], {*map(label_key, self.meant)}
        words = [self.cells.labels.get(key, key * words_too) for key in keys]
        odd = [
            key not in meant and (is_capture_code(key) or says_no_answer(w)) for key, w in zip(keys, words, strict=True)
        ]
        values = np.where(self.owners(self.missing) < 0, np.array(list(map(_number, keys)), float), np.nan)[codes]
        fillers = [number for number in self._fillers(values) if number < 0 or not any_number]
        self._ask_about(among & (np.array(odd, bool)[codes] | np.isin(values, fillers)))

    def _ask_about(self, doubtful: Array) -> None:
        if not self.is_vouched_for:
            self.refuse(
                doubtful,
                "This looks like a code for a missing answer. If it is one, list it under `missing`. If it is a real "
                f"value, say `read_as: {{{self.name}: codes}}`.",
            )

    def all_numbers(self) -> Array:
        """With whatever may be a code for a gap."""
        parsed, other = self._parsed
        labels = self.cells.labels
        if len(labels) > 1 and all(_NUMBER.fullmatch(label) and label_key(label) != c for c, label in labels.items()):
            raise self._codes_or_labels()
        self.refuse(other, "This is not a number. Correct it, or list it under `missing` if it stands for a gap.")
        self.refuse(
            parsed.unclear,
            "The mark in this number could stand for decimals or for thousands, or is not the one that the rest of the "
            "column uses. Correct it, or say which the file uses with `decimal: point` or `decimal: comma`.",
        )
        self.refuse(np.abs(parsed.values) > _LARGEST, "This is too large to be a measurement. Correct it.")
        return parsed.values

    def _codes_or_labels(self) -> UserError:
        pairs = ", ".join(f"{code} is labelled {label}" for code, label in list(self.cells.labels.items())[:3])
        return self.problem(
            f"The value labels are themselves numbers ({pairs}), so a number could mean either. Say which with "
            f"`read_as: {{{self.name}: labels}}` or `read_as: {{{self.name}: codes}}`."
        )

    @cached_property
    def spellings(self) -> tuple[Array, pa.Array]:
        """For each row an index into the different cells, which are given as text."""
        text = pa.nulls(len(self.rows), pa.string()) if self.cells.text is None else self.cells.text.combine_chunks()
        if self.cells.stored is not None:
            numbers = pa.array(self.cells.stored, from_pandas=True).dictionary_encode()
            written = pa.array(map(number_label, numbers.dictionary.to_pylist()), pa.string())
            text = pc.coalesce(text, written.take(numbers.indices))
        encoded = text.fill_null("").dictionary_encode()
        return encoded.indices.to_numpy(), encoded.dictionary

    def keys(self) -> pa.Array:
        """Each row's label key, or null for a gap. This is quick enough for a column of identifiers."""
        codes, spellings = self.spellings
        odd = pc.invert(pc.match_substring_regex(spellings, r"^[\w/:-]*$"))
        mended = pa.array([label_key(self._tidy(text)) for text in spellings.filter(odd).to_pylist()], pa.string())
        keys = pc.replace_with_mask(pc.ascii_lower(spellings), odd, mended)
        return pc.if_else(pc.is_in(keys, pa.array([*GAPS, *LIKELY_GAPS])), None, keys).take(codes)

    def _tidy(self, text: str) -> str:
        if (self.decimal or self.table.decimal) == "comma":
            text = re.sub(r"^\s*(-?[0-9]+),([0-9]+)\s*$", r"\1.\2", text)
        return tidy_label(text)

    def shown(self, text: str) -> str:
        """A cell's value label, or else the cell."""
        tidy = self._tidy(text)
        return self.cells.labels.get(label_key(tidy), tidy)

    def owners(self, declared: Sequence[str]) -> Array:
        """For each different cell, which of `declared` names it by its code or its value label, or -1."""
        asked = {_match_key(text): index for index, text in enumerate(declared)}
        exact = {label_key(text): index for index, text in enumerate(declared)}
        labels = self.cells.labels
        for code, label in labels.items():
            if (key := _match_key(label)) in asked and key != code and key in labels:
                raise self._codes_or_labels()
        texts = self.spellings[1].to_pylist()
        if not declared:
            return np.full(len(texts), -1)
        owners = np.array([exact.get(label_key(text), -1) for text in texts], int)
        # Where a label is found as it was typed, 1.10 is not also 1.1.
        asked = {key: index for key, index in asked.items() if index not in owners or not _NUMBER.fullmatch(key)}
        for position in np.flatnonzero(owners < 0) if asked or labels else ():
            code, label = self._tidy(texts[position]), self.shown(texts[position])
            loosely = asked.get(_match_key(code), asked.get(_match_key(label), -1))
            owners[position] = exact.get(label_key(code), exact.get(label_key(label), loosely))
        return owners

    def categories(self, declared: Sequence[str] = (), likely_gaps: bool | None = None) -> Categories:
        """`declared` in order, then the other labels found, sorted.

        `likely_gaps` says whether `NA` and its like are missing. By default they are, among numbers.
        """
        codes, spellings = self.spellings
        if len(spellings) > limits.LABELS:
            raise self.problem(f"There are {len(spellings):,} different values, too many for categories. Is it right?")
        texts = spellings.to_pylist()
        names, owners = [self.shown(text) for text in texts], self.owners(declared)
        keys = list(map(label_key, names))
        self._refuse_shared_labels(keys, owners)
        if likely_gaps is None:
            likely_gaps = all(key in GAPS or key in LIKELY_GAPS or _NUMBER.fullmatch(key) for key in keys)
        gaps = {*GAPS, *(LIKELY_GAPS if likely_gaps else ())}
        free = (owners < 0) & (self.owners(self.missing) < 0) & np.array([key not in gaps for key in keys], bool)
        # Of several spellings the commonest is shown.
        counts, spelt = np.bincount(codes, minlength=len(texts)), dict[str, str]()
        for position in sorted(np.flatnonzero(free), key=lambda p: (-counts[p], names[p])):
            spelt.setdefault(keys[position], names[position])
        order = {key: index for index, key in enumerate(sorted(spelt, key=label_order), len(declared))}
        owners[free] = [order[keys[position]] for position in np.flatnonzero(free)]
        return Categories(owners[codes], [*map(tidy_label, declared), *(spelt[key] for key in order)])

    def _refuse_shared_labels(self, keys: list[str], owners: Array) -> None:
        """A code that the trial file names, and another with the same value label that it does not."""
        named = {key for key, owner in zip(keys, owners, strict=True) if owner >= 0} if self.cells.labels else set()
        twins = (owners < 0) & (self.owners(self.missing) < 0) & np.array([key in named for key in keys], bool)
        self.refuse(
            twins[self.spellings[0]],
            "Another code has the same value label, and the trial file names only that one. Name the label to take "
            f"both, or say `read_as: {{{self.name}: codes}}` to keep them apart.",
        )

    def values_found(self) -> str:
        names = {_printable(self.shown(text)) for text in self.spellings[1][: limits.LABELS].to_pylist()} - {""}
        return listing(sorted(names, key=lambda name: (label_order(name), name))) or "nothing"

    def rewritten(self, new: Sequence[str | None], labels: dict[str, str]) -> "Column":
        """With each different cell replaced by its entry in `new`, unless that is None."""
        codes, _ = self.spellings
        # A new value that is plainly a number is stored as one, so that the file's decimal mark cannot touch it.
        numbers = [_number(text or "") for text in new]
        stored = np.array(
            [n if n is not None and number_label(n) == t else np.nan for n, t in zip(numbers, new, strict=True)]
        )
        changed = np.array([text is not None for text in new], bool)[codes]
        text = pa.chunked_array([pa.array(new, pa.string(), mask=~np.isnan(stored)).take(codes)])
        if self.cells.text is not None:
            text = pc.if_else(pa.array(changed), text, self.cells.text)
        old = np.nan if self.cells.stored is None else self.cells.stored
        return replace(self, cells=Cells(text, np.where(changed, stored[codes], old), labels))
