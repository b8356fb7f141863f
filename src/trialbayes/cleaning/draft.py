"""The first draft of a trial file, from a data file's columns. It leaves every decision to the user."""

import json
import re
from dataclasses import dataclass

import numpy as np

from trialbayes.cleaning.column import Column
from trialbayes.cleaning.predictors import holds_numbers
from trialbayes.core import limits
from trialbayes.core.disclosure import FEWEST
from trialbayes.core.errors import Problem, UserError
from trialbayes.core.labels import label_key
from trialbayes.readers.table import Table

_ARM = re.compile(r"(?<![a-z])(arm|trt|treat|group|rx|alloc|rando|interven)", re.IGNORECASE)
_IDENTIFIER = re.compile(r"(?<![a-z])(id|pid)$|subj|participant|patient|record", re.IGNORECASE)
_OUTCOME = re.compile("outcome|endpoint", re.IGNORECASE)
_MOST_SUGGESTED = 30


def _quoted(text: str) -> str:
    if re.fullmatch(r"\w([\w ./()-]*[\w)])?", text) and text != "null":
        return text
    return json.dumps(text, ensure_ascii=not text.isprintable())


@dataclass(frozen=True)
class _Profile:
    """`levels` are the names of a column's categories, where they are few and each is common."""

    name: str
    levels: list[str]
    numeric: bool
    unique: bool
    gaps: int

    @classmethod
    def of(cls, column: Column) -> "_Profile":
        keys = column.keys()
        different, levels = len(keys.drop_null().unique()), []
        if different <= min(limits.ARMS, len(keys) / 3):
            found = column.categories(likely_gaps=True)
            counts = np.bincount(found.codes + 1, minlength=len(found.names) + 1)[1:]
            levels = [
                _quoted(name) if count >= FEWEST else "…" for name, count in zip(found.names, counts, strict=True)
            ]
        return cls(column.name, levels, holds_numbers(column), different == len(keys), keys.null_count)

    @property
    def choices(self) -> str:
        return f"one of {', '.join(self.levels)}"

    def __str__(self) -> str:
        kind = ", ".join(self.levels) or ("numbers" if self.numeric else "text") + ", all different" * self.unique
        return f"{_quoted(self.name)}: {kind}" + f" ({self.gaps:,} empty)" * bool(self.gaps)


def _line(key: str, value: str, comment: str = "") -> str:
    return f"{f'{key}: {value}':<29} # {comment}" if comment else f"{key}: {value}"


def _outcome(column: _Profile | None, with_levels: bool) -> list[str]:
    levels = ", ".join(column.levels) if column and with_levels else ""
    name = _quoted(column.name) if column else ""
    lines = [f"{name or 'main'}:"]
    if column and len(column.levels) != 2:
        kind = _line("  type", "", "FILL IN: continuous, count or ordinal") if column.numeric else "  type: ordinal"
        lines += [kind, f"  column: {name}"]
        lines += [] if column.numeric else [_line("  levels", "", f"FILL IN, in order: {levels or 'its values'}")]
        return [*lines, _line("  more_is", "", "FILL IN: worse or better")]
    return [
        *lines,
        _line("  type", "binary", "or count, continuous, ordinal, survival"),
        _line("  column", name, "" if column else "FILL IN"),
        _line("  event", "", f"FILL IN: one of {levels}" if levels else "FILL IN: the value that marks an event"),
        _line("  event_is", "", "FILL IN: bad or good"),
    ]


def _refuse_without_header(columns: list[Column]) -> None:
    """The first row would be a participant's, and its cells would go into the draft as the names of columns."""
    figures = [bool(re.fullmatch(r"[-+\d.,/: ]+", column.name)) for column in columns]
    recurs = [label_key(column.name) in column.keys().unique().to_pylist() for column in columns]
    if sum(figures) > len(columns) / 2 or any(
        again and not figure for again, figure in zip(recurs, figures, strict=True)
    ):
        message = "The first row looks like a participant's. Put a row with the columns' names above it."
        raise UserError(Problem(message, columns[0].table.file))


def draft_trial(table: Table, title: str, keys: dict[str, str]) -> tuple[str, list[str]]:
    """The file, and an account of the columns. `keys` say where the data are.

    The file is published, so the only values in it are the arms and the outcome's categories.
    """
    rows = np.arange(len(table.lines))
    read = [Column(table.header[at], cells, table, rows) for at, cells in table.cells.items()]
    _refuse_without_header(read)
    columns = list(map(_Profile.of, read))
    arms = [column for column in columns if len(column.levels) > 1 and _ARM.search(column.name)]
    arm = arms[0] if len(arms) == 1 else None
    identifier = next((column for column in columns if column.unique and _IDENTIFIER.search(column.name)), None)
    usable = [
        c for c in columns if c not in (*arms, identifier) and (len(c.levels) > 1 or (c.numeric and not c.levels))
    ]
    named = [column for column in usable if _OUTCOME.search(label_key(column.name))]
    first = named[0] if len(named) == 1 else None
    which_arm = f"FILL IN: perhaps {' or '.join(_quoted(column.name) for column in arms)}" if arms else "FILL IN"
    lines = [
        "# yaml-language-server: $schema=../schemas/trial.json",
        "# A draft. Complete each line marked FILL IN, then run `trialbayes check`.",
        "",
        *(_line(key, _quoted(value)) for key, value in ({"title": title} | keys).items()),
        _line("id", _quoted(identifier.name)) if identifier else _line("# id", "", "the column of participants"),
        "arm:",
        _line("  column", _quoted(arm.name), "taken from its name: check it")
        if arm
        else _line("  column", "", which_arm),
        _line("  control", "", f"FILL IN: {arm.choices if arm else 'the arm with which the others are compared'}"),
        "",
        "outcomes:",
        *(f"  {line}" for line in _outcome(first, with_levels=True)),
        _line("    # covariates", "[]", "numbers, measured at baseline"),
        _line("    # factors", "[]", "categories, measured at baseline"),
    ]
    for column in [column for column in usable if column is not first][:_MOST_SUGGESTED]:
        lines += ["", *(f"  # {line}" for line in _outcome(column, with_levels=False))]
    lines += [
        "",
        f"# The file has {len(rows):,} rows, and these columns:",
        *(f"#   {_quoted(c.name)}" for c in columns[:1000]),
    ]
    return "\n".join(lines) + "\n", [f"  {column}" for column in columns[:1000]]
