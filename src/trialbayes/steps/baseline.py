"""Describes the participants of one trial by arm."""

from trialbayes.cleaning.baseline import baseline_table, variable_columns
from trialbayes.cleaning.sheet import Sheet
from trialbayes.core.files import write_json
from trialbayes.core.request import Request
from trialbayes.readers.mention import pointing
from trialbayes.study.baseline import Variable
from trialbayes.study.rows import Rows


def run(request: Request) -> None:
    settings = request.settings
    variables = [Variable.model_validate(keys) for keys in settings["variables"]]
    with pointing(settings["file"], "baseline"):
        sheet = Sheet.open(Rows.model_validate(settings["rows"]), variable_columns(variables))
        rows = [{"trial": settings["trial"]} | row for row in baseline_table(sheet, variables)]
    write_json(request.outputs["summary"], {"tables": {"baseline": rows}})
