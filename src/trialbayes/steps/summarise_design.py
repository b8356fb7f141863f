"""Gathers a design's simulations into its tables and findings."""

from trialbayes.core.files import read_json, write_json
from trialbayes.core.request import Request
from trialbayes.core.tables import Tables
from trialbayes.sequential.requests import requested_design
from trialbayes.sequential.summary import summarise


def run(request: Request) -> None:
    tables: Tables = {}
    for part in request.settings["order"]:
        for name, rows in read_json(request.inputs[part])["tables"].items():
            tables[name] = tables.get(name, []) + rows
    write_json(request.outputs["summary"], summarise(request.settings["name"], requested_design(request), tables))
