"""Compares two sets of result tables: exactly where they are deterministic, and elsewhere within Monte Carlo error."""

import csv
import io
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from scipy.special import stdtrit

from trialbayes.archive.chance import Cells, Chance, Error, TextTables, from_same_numbers, number
from trialbayes.core.digests import files_in
from trialbayes.core.errors import Problem, UserError
from trialbayes.core.formatting import format_level, format_number
from trialbayes.core.tables import unguarded

# The chance that two honest runs are said to differ anywhere, however many numbers are compared.
FALSE_ALARM = 0.001
# Another processor sums in another order, and an optimiser magnifies that.
ROUNDING = 1e-7
# A stranger's table could excuse any number by claiming a large error for it.
_MOST_ERROR_RATIO = 4

_LABELS = (
    *("trial", "outcome", "variant", "design", "scenario", "calculator", "name", "source", "claim", "arm", "versus"),
    *("measure", "prior", "question", "from", "to", "subgroup", "variable", "category", "quantity", "grouping"),
    *("stage", "visit", "look", "kind", "check", "control_risk", "imputation"),
)
_FURTHER_LABELS = {
    "baseline": ("level",),
    "operating_sizes": ("n",),
    "design_comparison": ("method",),
    "design_power": ("method",),
    "design_boundaries": ("method",),
}
_Key = tuple[tuple[tuple[str, str], ...], int]


def parse_tables(files: Mapping[str, bytes]) -> TextTables:
    tables = {}
    for name, content in files.items():
        try:
            rows = csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline=""), restval="", restkey="")
            tables[PurePosixPath(name).stem] = [
                {column: unguarded(str(cell)) for column, cell in row.items()} for row in rows
            ]
        except (UnicodeDecodeError, csv.Error):
            raise UserError(Problem("This is not a table as trialbayes writes them.", ascii(name)[1:-1])) from None
    return tables


def tables_in(folder: Path) -> TextTables:
    folder_files = (path for path in files_in(folder) if path.suffix == ".csv" and path.is_file())
    return parse_tables({path.as_posix(): path.read_bytes() for path in folder_files})


@dataclass(frozen=True)
class Change:
    table: str
    row: str
    what: str


@dataclass
class Comparison:
    changes: list[Change] = field(default_factory=list)
    same: int = 0
    rounded: int = 0
    within_error: int = 0
    limit: float = 0.0  # in standard errors
    unjudged: Counter[str] = field(default_factory=Counter)  # by table
    not_rebuilt: int = 0  # rows

    def listing(self, most: int | None) -> Iterator[str]:
        by_table: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for change in self.changes:
            by_table[change.table][change.row].append(change.what)
        for table in sorted(by_table, key=lambda name: (name not in ("effects", "probabilities"), name)):
            rows = [f"  {row}: {'; '.join(cells)}" for row, cells in by_table[table].items()]
            yield from (f"{table}.csv", *rows[:most])
            if most and rows[most:]:
                yield f"  and {len(rows) - most:,} more rows"

    def account(self) -> Iterator[str]:
        if not self.changes:
            yield "No number changed beyond Monte Carlo error."
        yield f"{self.same:,} numbers are identical."
        if self.rounded:
            yield f"{self.rounded:,} differ only by the computer's rounding, beyond the seventh digit."
        if self.within_error:
            yield (
                f"{self.within_error:,} differ within Monte Carlo error. The limit of "
                f"{format_number(self.limit, digits=2)} standard errors leaves a {format_level(FALSE_ALARM)} "
                "chance of any false alarm."
            )
        if self.unjudged:
            yield (
                f"{self.unjudged.total():,} cells differ but were not judged, because they move with the random "
                "numbers and have no error of their own, like diagnostics, errors and printed forms. They are in "
                f"{', '.join(sorted(self.unjudged))}."
            )


def _keyed(table: str, rows: list[Cells]) -> dict[_Key, Cells]:
    """By their labels, and by their order where the labels are the same."""
    seen, keyed = Counter[tuple[tuple[str, str], ...]](), {}
    for row in rows:
        labels = tuple((name, row[name]) for name in (*_LABELS, *_FURTHER_LABELS.get(table, ())) if row.get(name))
        seen[labels] += 1
        keyed[labels, seen[labels]] = row
    return keyed


def as_far_as(tables: TextTables, package: TextTables, withheld: Collection[str]) -> TextTables:
    """Without the rows that a package lacks of the trials whose results it partly withholds."""

    def is_withheld(row: Cells) -> bool:
        # A calculator goes with the analysis that it shows, which its rows do not name.
        return row["trial"] in withheld if row.get("trial") else bool(withheld and row.get("calculator"))

    kept = {}
    for table, rows in tables.items():
        held = _keyed(table, package.get(table, []))
        kept[table] = [row for key, row in _keyed(table, rows).items() if key in held or not is_withheld(row)]
    return kept


def _named(key: _Key) -> str:
    labels, place = key
    plain = {"trial", "outcome", "variant", "design", "calculator", "arm", "measure", "question", "name"}
    words = [
        text if name in plain else f"{name} {text}" for name, text in labels if (name, text) != ("variant", "primary")
    ]
    return ", ".join([*words, *[f"row {place} of these"] * (place > 1)]) or "row 1"


def _shown(old: str, new: str) -> str:
    """With digits enough to show the difference."""
    before, after = number(old), number(new)
    if before is not None and after is not None and not (before.is_integer() and after.is_integer()):
        for digits in range(3, 9):
            if (first := format_number(before, digits=digits)) != (second := format_number(after, digits=digits)):
                return f"{first} → {second}"
    return " → ".join(
        text if number(text) is not None else f"'{text[:100]}'" if text else "empty" for text in (old, new)
    )


class _Judge:
    def __init__(self, old: TextTables, new: TextTables, same_seed: bool, distrust: bool) -> None:
        self.found = Comparison()
        self._old, self._new, self._same_seed, self._distrust = Chance(old), Chance(new), same_seed, distrust
        self._sampled: list[tuple[Change, float, int]] = []
        self._with_errors = 0
        self._lone: set[tuple[str, str]] = set()

    def cell(self, table: str, key: _Key, old: Cells, new: Cells, column: str, by_chance: bool) -> None:
        before, after = number(was := old.get(column, "")), number(now := new.get(column, ""))
        errors = [self._old.error(table, old, column), self._new.error(table, new, column)] if by_chance else []
        self._with_errors += any(errors)
        if was == now or (before is not None and before == after):
            self.found.same += before is not None
            return
        change = Change(table, _named(key), f"{column} {_shown(was, now)}")
        if before is not None and after is not None:
            if math.isclose(before, after, rel_tol=ROUNDING, abs_tol=0 if "p_value" in column else 1e-13):
                self.found.rounded += 1
                return
            if errors and (errors[1] or (errors[0] and (not self._distrust or not after))):
                self._weigh(change, before, after, *errors)
                return
        moves = self._new.follows_sampling(table, new, column) or (
            not self._same_seed and self._new.follows_seed(table, new, column)
        )
        if by_chance and moves:
            self.found.unjudged[table] += 1
        else:
            self.found.changes.append(change)

    def lone_cell(self, table: str, row: Cells, column: str, is_new: bool) -> None:
        """In a column that only one of the tables has, which is told once."""
        if row[column] and (table, column) not in self._lone:
            self._lone.add((table, column))
            self.found.changes.append(Change(table, f"the column '{column}'", "it is new" if is_new else "it is gone"))

    def _weigh(self, change: Change, before: float, after: float, old: Error | None, new: Error | None) -> None:
        errors = [error for error in (old, new) if error]
        sizes = [error.size for error in errors]
        if self._distrust:
            sizes = [min(size, _MOST_ERROR_RATIO * sizes[-1]) for size in sizes]
        gap = 1 / before - 1 / after if errors[0].of_reciprocal and before and after else before - after
        self._sampled.append((change, abs(gap) / math.hypot(*sizes), sum(error.degrees for error in errors)))

    def conclude(self) -> Comparison:
        """Bonferroni's limit, on Student's t because the errors are estimates too."""
        tail = FALSE_ALARM / 2 / max(self._with_errors, 1)
        limits = {degrees: float(-stdtrit(degrees, tail)) for _, _, degrees in self._sampled}
        for change, distance, degrees in self._sampled:
            if distance <= limits[degrees]:
                self.found.within_error += 1
            else:
                what = f"{change.what} ({format_number(distance, digits=2)} standard errors)"
                self.found.changes.append(Change(change.table, change.row, what))
        self.found.limit = min(limits.values(), default=0.0)
        return self.found


def compare(
    old: TextTables,
    new: TextTables,
    same_seed: bool,
    distrust: bool = False,
    same_draws: Callable[[str, Cells], bool] = lambda table, row: False,
    excused: Callable[[Cells], bool] = lambda row: False,
) -> Comparison:
    """A row that comes from the `same_draws` leaves nothing to chance. An `excused` old row may be absent."""
    judge = _Judge(old, new, same_seed, distrust)
    for table in dict.fromkeys([*old, *new]):
        before, after = _keyed(table, old.get(table, [])), _keyed(table, new.get(table, []))
        for key in dict.fromkeys([*before, *after]):
            was, now = before.get(key), after.get(key)
            if was and not now and excused(was):
                judge.found.not_rebuilt += 1
                continue
            if table == "operating_sizes" and not (was and now) and old.get(table) and new.get(table):
                # A size that no simulated trial came to has no row.
                never = (was or now or {}) | {"probability": "0", "probability_mcse": ""}
                was, now = was or never, now or never
            if was is None or now is None:
                judge.found.changes.append(Change(table, _named(key), "a new row" if now else "this row is gone"))
                continue
            by_chance = not (same_draws(table, now) or from_same_numbers(was, now))
            for column in dict.fromkeys([*was, *now]):
                if column in was and column in now:
                    judge.cell(table, key, was, now, column, by_chance)
                else:
                    judge.lone_cell(table, was if column in was else now, column, is_new=column in now)
    return judge.conclude()
