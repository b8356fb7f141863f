"""What a calculator gives back: named numbers, and the sentences and tables that present them."""

import textwrap
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from trialbayes.core.errors import UserError, nearest
from trialbayes.core.formatting import format_level, format_number, format_parts, format_probability
from trialbayes.core.row_text import effect_parts, effect_text, in_points, p_text
from trialbayes.core.tables import Row, Tables


@dataclass(frozen=True)
class Number:
    value: float
    text: str
    mcse: float | None = None
    kind: str = ""  # "probability" or "share" where a publication may print it as a percentage
    level: float | None = None  # of the interval, for a limit
    derived: bool = False  # of a P value that was worked back from an interval


def probability(value: float, mcse: float | None = None) -> Number:
    return Number(float(value), format_probability(float(value)), mcse, "probability")


def assumed(value: float) -> Number:
    """A probability that the user gave, with all its digits."""
    return Number(float(value), format_level(float(f"{value:.6g}")), kind="probability")


def p_value(value: float, derived: bool | None = False) -> Number:
    text = p_text({"p_value": float(value), "p_derived": derived})
    return Number(float(value), text, kind="probability", derived=bool(derived))


def quantity(value: float, mcse: float | None = None, kind: str = "", level: float | None = None) -> Number:
    return Number(float(value), format_number(float(value)), mcse, kind, level)


def with_limits(values: Any, decimals: int, level: float, kind: str = "") -> dict[str, Number]:
    """An estimate and its two limits, to the decimals that they share with the rows beside them."""
    estimate, lower, upper = map(float, values)
    texts = format_parts(estimate, lower, upper, decimals=decimals)
    return {
        "estimate": Number(estimate, texts[0], kind=kind),
        "lower": Number(lower, texts[1], kind=kind, level=level),
        "upper": Number(upper, texts[2], kind=kind, level=level),
    }


def estimate_cells(row: Row, errors: Sequence[float | None] = (None, None, None)) -> dict[str, Number | str]:
    """A row of effects as one text, and as its three numbers with their Monte Carlo `errors`."""
    kind, cells = "share" * in_points(row["measure"]), dict[str, Number | str](effect=effect_text(row))
    for key, text, error in zip(("estimate", "lower", "upper"), effect_parts(row), errors, strict=True):
        cells[key] = Number(row[key], text, error, kind, row["level"])
    return cells


def whole(value: float) -> Number:
    return Number(float(value), format_number(float(value), digits=1))


@dataclass(repr=False)
class Result:
    """`result["name"]` is one unrounded number, and `print(result)` gives the tables and sentences."""

    type: str
    numbers: dict[str, Number] = field(default_factory=dict)
    findings: list[str] = field(default_factory=list)
    tables: Tables = field(default_factory=dict)
    display: list[dict[str, Any]] = field(default_factory=list)
    plot: dict[str, Any] = field(default_factory=dict)  # what the figures need, so that they compute nothing
    withheld: tuple[str, ...] = ()  # how the names begin that a failed fit would have given

    def number(self, name: str) -> Number:
        if name not in self.numbers:
            raise UserError(f"There is no number called '{name}'. {nearest(name, self.numbers)}")
        return self.numbers[name]

    def __getitem__(self, name: str) -> float:
        return self.number(name).value

    def text(self, name: str) -> str:
        return self.number(name).text

    def add_list(self, caption: str, items: dict[str, tuple[str, Number]]) -> None:
        """Numbers that stand alone, each with its words."""
        self.numbers |= {name: number for name, (_, number) in items.items()}
        rows = [[words, number.text] for words, number in items.values()]
        self.display.append({"caption": caption, "header": ["Quantity", "Value"], "rows": rows})

    def add_table(
        self, table: str, caption: str, header: dict[str, str], rows: dict[str, dict[str, Number | str]]
    ) -> None:
        """`header` names the columns to show. The first is the row's name, unless the row has a cell for it.

        Numbers are called `row.column`. With no name for `table`, they go into no tidy table of their own.
        """
        first = next(iter(header))
        rows = {name: {first: name} | row for name, row in rows.items()}
        for name, row in rows.items():
            self.numbers |= {f"{name}.{column}": cell for column, cell in row.items() if isinstance(cell, Number)}
            values = {column: cell.value if isinstance(cell, Number) else cell for column, cell in row.items()}
            if table:
                self.tables.setdefault(table, []).append(values)
        texts = [[getattr(row[key], "text", row[key]) for key in header] for row in rows.values()]
        self.display.append({"caption": caption, "header": list(header.values()), "rows": texts})

    def summary(self, name: str = "") -> dict[str, Any]:
        """As the workflow saves it. Every number also goes into the table `calculators`."""
        numbers = [
            {"type": self.type, "name": key, "value": n.value, "mcse": n.mcse} for key, n in self.numbers.items()
        ]
        tables = {"calculators": numbers} | self.tables
        named = {table: [{"calculator": name} | row for row in rows] for table, rows in tables.items()}
        return asdict(self) | {"tables": named}

    def __repr__(self) -> str:
        blocks = []
        for table in self.display:
            lines = [table["header"], *table["rows"]]
            widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
            padded = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
            blocks.append("\n".join([table["caption"], *padded]))
        return "\n\n".join([*blocks, *(textwrap.fill(finding, 80) for finding in self.findings)])
