"""The tidy result tables: their fixed columns, and reading and writing them."""

import csv
import re
from pathlib import Path
from typing import Any

from trialbayes.core.files import replacing

Row = dict[str, Any]
Tables = dict[str, list[Row]]

KEY = ("trial", "outcome", "variant", "arm", "versus", "measure", "prior")
# These tables are always written, with these columns first. Any other is written when it has rows.
FIXED_COLUMNS = {
    "effects": (*KEY, "estimate", "lower", "upper", "level", "p_value", "p_benefit", "n", "status", "reason"),
    "probabilities": (*KEY, "question", "from", "to", "probability", "mcse"),
    "bayes_factors": (*KEY, "bf10"),
    "diagnostics": (
        *("trial", "outcome", "variant", "prior", "sampler"),
        *("rhat", "ess_bulk", "ess_tail", "divergences", "pareto_k", "status"),
    ),
    "operating": ("design", "scenario", "p_success", "p_success_mcse", "mean_n"),
    "reproduction": ("source", "claim", "published", "rebuilt", "verdict", "note"),
}


# A spreadsheet would run such text. An apostrophe keeps it text, and is added to any that would look guarded already.
_FORMULA = re.compile(r"'*[=+\-@\t\r].", re.DOTALL)
_NUMBER = re.compile(r"[-+](\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)


def _guarded(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell == _guarded(cell[1:]) else cell


def write_table(path: Path, rows: list[Row]) -> None:
    columns = dict.fromkeys([*FIXED_COLUMNS.get(path.stem, ()), *(column for row in rows for column in row)])
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, list(columns), lineterminator="\n")
        writer.writeheader()
        writer.writerows({column: _guarded(cell) for column, cell in row.items()} for row in rows)


def read_table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as stream:
        return [{column: unguarded(cell) for column, cell in row.items()} for row in csv.DictReader(stream)]
