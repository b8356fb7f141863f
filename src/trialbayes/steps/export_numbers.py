"""Writes every named number for JSON, LaTeX and Quarto, and every table into one workbook."""

from trialbayes.core.files import read_json, write_text
from trialbayes.core.request import Request
from trialbayes.core.tables import FIXED_COLUMNS, Tables
from trialbayes.report.exports import as_json, as_latex, as_quarto
from trialbayes.report.naming import named_numbers
from trialbayes.report.results import Results
from trialbayes.report.workbook import write_workbook


def run(request: Request) -> None:
    names = named_numbers(Results(request.settings, request.inputs))
    for form, export in {"json": as_json, "latex": as_latex, "quarto": as_quarto}.items():
        write_text(request.outputs[form], export(names))
    # From the summaries, since a CSV file cannot tell the label 010 from the number 10.
    tables: Tables = {name: [] for name in FIXED_COLUMNS}
    for summary in request.settings["summaries"]:
        for name, rows in read_json(request.inputs[summary])["tables"].items():
            tables.setdefault(name, []).extend(rows)
    tables["named_numbers"] = [{"name": name} | entry for name, entry in names.known.items()]
    write_workbook(tables, request.outputs["workbook"])
