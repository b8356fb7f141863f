"""The tidy result tables: their fixed columns, and reading and writing them."""

import csv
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


def write_table(path: Path, rows: list[Row]) -> None:
    columns = dict.fromkeys([*FIXED_COLUMNS.get(path.stem, ()), *(column for row in rows for column in row)])
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, list(columns), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def read_table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))
