"""Estimates the effect in each subgroup, under the primary prior, among those whose outcome is known."""

from dataclasses import asdict

from trialbayes.core.errors import located
from trialbayes.core.files import read_json, write_json
from trialbayes.core.request import Request
from trialbayes.core.tables import Tables
from trialbayes.evidence.subgroups import fit_shrunken, raw_rows, shrunken_rows
from trialbayes.families.context import Survey, primary_prior
from trialbayes.families.dataset import Dataset
from trialbayes.families.registry import load_modelled
from trialbayes.sampling.diagnostics import Gate
from trialbayes.sampling.stan import Program


def run(request: Request) -> None:
    settings, level = request.settings, request.settings["level"]
    outcome, data = load_modelled(settings["outcome"]), Dataset.load(request.inputs["data"])
    program, gate = Program(read_json(request.inputs["program"]), request.threads), Gate(**settings["sampling"])
    tables: Tables = {"subgroups": [], "subgroup_diagnostics": []}
    with located(settings["file"], settings["place"]):
        overall = Survey.of(outcome.model(data))
        name, prior = primary_prior(outcome, overall)
        for column in data.subgroups:
            model = outcome.model(data, subgroup=column, shrink=True)
            fit = fit_shrunken(program, overall, model, prior, gate, settings["seed"], column)
            tables["subgroups"] += raw_rows(outcome, data, column, level)
            tables["subgroups"] += [{"prior": name} | row for row in shrunken_rows(outcome, model, fit, column, level)]
            status = {"status": "withheld" if fit.reason else "ok", "reason": fit.reason}
            found = asdict(fit.diagnostics) if fit.diagnostics else {}
            tables["subgroup_diagnostics"].append({"subgroup": column, "prior": name} | found | status)
    named = {table: [settings["names"] | row for row in rows] for table, rows in tables.items()}
    write_json(request.outputs["summary"], {"tables": named})
