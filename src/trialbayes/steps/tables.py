"""Gathers the rows of every summary into the tidy tables."""

from trialbayes.core.files import read_json
from trialbayes.core.request import Request
from trialbayes.core.tables import FIXED_COLUMNS, Tables, write_table


def run(request: Request) -> None:
    tables: Tables = {name: [] for name in FIXED_COLUMNS}
    for summary in request.settings["order"]:
        for name, rows in read_json(request.inputs[summary])["tables"].items():
            tables.setdefault(name, []).extend(rows)
    for name, rows in tables.items():
        if rows or name in FIXED_COLUMNS:
            write_table(request.outputs["tables"] / f"{name}.csv", rows)
