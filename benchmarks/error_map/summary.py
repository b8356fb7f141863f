"""The manual's table of the worst cell of each kind."""

import re
from pathlib import Path

from error_map.rates import SIDES, Rate, read

MANUAL = Path(__file__).parents[2] / "docs/validation.md"
_HEADER = "| Outcome | Rate | Worst | Withheld | Measure | Cell |\n|---|---|---|---|---|---|\n"


def _line(worst: Rate) -> str:
    error = f" ± {100 * worst.error:.1f}" if worst.trials else ""
    cells = (
        worst.type.capitalize(),
        f"{worst.side.capitalize()} {worst.check}",
        f"{worst.rate:.1%}{error}",
        f"{worst.withheld:.1%}" if worst.withheld else "none",
        worst.measure.replace("_", " "),
        worst.cell,
    )
    return f"| {' | '.join(cells)} |\n"


def table(rates: list[Rate]) -> str:
    lines = []
    for outcome in dict.fromkeys(rate.type for rate in rates):
        for kind in ((outcome, check, side) for check in ("coverage", "claims") for side in SIDES):
            own = [rate for rate in rates if (rate.type, rate.check, rate.side) == kind and rate.withheld < 1]
            lines.append(_line(max(own, key=lambda rate: rate.excess)))
    return _HEADER + "".join(lines)


def renew_manual() -> None:
    text = MANUAL.read_text(encoding="utf-8")
    MANUAL.write_text(re.sub(re.escape(_HEADER) + r"(\|.*\n)*", table(read()), text), encoding="utf-8")
