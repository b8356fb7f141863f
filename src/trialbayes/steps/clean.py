"""Cleans the data of one analysis, and counts who was lost on the way."""

from trialbayes.cleaning.analysis import block_of, from_rows, from_totals, outcome_columns
from trialbayes.cleaning.sheet import Sheet
from trialbayes.core.files import write_json
from trialbayes.core.request import Request
from trialbayes.families.registry import load_modelled
from trialbayes.readers.mention import pointing
from trialbayes.study.rows import Rows


def run(request: Request) -> None:
    settings = request.settings
    rows, outcome, names = Rows.model_validate(settings["rows"]), load_modelled(settings["outcome"]), settings["names"]
    with pointing(settings["file"], *block_of(names)):
        if outcome.from_rows:
            cleaned = from_rows(Sheet.open(rows, outcome_columns(outcome)), outcome)
        else:
            cleaned = from_totals(rows, outcome)
    data = cleaned.data
    data.save(request.outputs["data"])
    flow = [
        names | {"stage": stage, "arm": arm, "n": count}
        for stage, counts in cleaned.flow.items()
        for arm, count in counts.items()
    ]
    observed = [names | {"arm": arm} | row for arm, row in zip(data.arms, outcome.describe(data), strict=True)]
    write_json(request.outputs["summary"], {"tables": {"flow": flow, "observed": observed}, "notes": cleaned.notes})
