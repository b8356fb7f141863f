"""The jobs that write the report, the named numbers, the workbook and the user's manuscript."""

from collections.abc import Iterator
from typing import Any

from trialbayes import __version__
from trialbayes.core.errors import Problem, UserError
from trialbayes.core.labels import label_key
from trialbayes.plan import calculators, designs, trials
from trialbayes.plan.job import Job, Step, slug
from trialbayes.study.load import Study
from trialbayes.study.trial import Analysis

_FORMS = ("html", "pdf", "docx")
REPORT = Step("write_report", {form: f"results/report/report.{form}" for form in _FORMS})
NUMBERS = Step(
    "export_numbers",
    {
        "workbook": "results/report/tables.xlsx",
        "json": "results/report/numbers.json",
        "latex": "results/report/numbers.tex",
        "quarto": "results/report/_variables.yml",
    },
)
MANUSCRIPT = Step("write_manuscript", {form: f"results/report/manuscript.{form}" for form in ("md", *_FORMS)})
STEPS = (REPORT, NUMBERS, MANUSCRIPT)

_ROLES = {"draw_individuals": "individuals", "draw_replay": "replay"}


def jobs(study: Study, results: list[Job], tables: Job) -> Iterator[Job]:
    yield Job(REPORT, "", *_described(study, results))
    settings, inputs = _described(study, [job for job in results if "figures" not in job.outputs])
    summaries = list(tables.inputs.values())
    # The tables are an input so that whoever builds the report also has what it can be checked against.
    inputs |= {path: path for path in summaries} | tables.outputs
    yield Job(NUMBERS, settings=settings | {"summaries": summaries}, inputs=inputs)
    if manuscript := study.config.manuscript:
        settings, inputs = _described(study, [job for job in results if job.step.name != "draw_individuals"])
        if not (study.root / manuscript).is_file():
            message = f"There is no file {manuscript}. Give its path from the study folder, or remove the key."
            raise UserError(Problem(message, "config/config.yaml", "manuscript"))
        inputs["manuscript"] = manuscript
        yield Job(MANUSCRIPT, settings=settings | {"manuscript": manuscript}, inputs=inputs)


def _about(analysis: Analysis) -> dict[str, Any]:
    trial, outcome = analysis.trial, analysis.outcome.dump()
    conditions = [
        *trial.dump().get("where", {}).items(),
        *outcome.pop("where", {}).items(),
    ] * analysis.outcome.from_rows
    # A condition on the identifier names participants, so the report is told only that there is one.
    where = [[column, None if label_key(column) == label_key(trial.id or "") else kept] for column, kept in conditions]
    return {"title": analysis.outcome.title or analysis.names["outcome"], "outcome": outcome, "where": where}


def _described(study: Study, results: list[Job]) -> tuple[dict[str, Any], dict[str, str]]:
    """Settings and inputs, as `report.results` reads them."""
    kinds = {step.name: "calculator" for step in calculators.STEPS} | {step.name: "design" for step in designs.STEPS}
    made: dict[tuple[str, str], list[Job]] = {}
    for job in results:
        made.setdefault((kinds.get(job.step.name, "trial"), job.key), []).append(job)
    inputs: dict[str, str] = {}

    def part(key: str, names: dict[str, str], **words: Any) -> dict[str, Any]:
        saved, drawn = {}, dict[str, list[str]]()
        for job in made.get((next(iter(names)), key), []):
            for output in ("summary", "curves", "figures"):
                if path := job.outputs.get(output):
                    inputs[path] = path
                    if output == "figures":
                        drawn.setdefault(_ROLES.get(job.step.name, output), []).append(path)
                    else:
                        saved[job.step.name] = path
        return {"names": names, **words, "saved": saved, "drawn": drawn}

    def parts(kind: str, blocks: dict[str, Any]) -> list[dict[str, Any]]:
        told = {"source", "note", "unconfirmed", "simulated", "type"}
        return [
            part(slug(name), {kind: name}, title=block.title or name, **block.model_dump(include=told))
            for name, block in blocks.items()
        ]

    settings = study.config.model_dump(include={"title", "authors", "seed", "level", "sampling"})
    settings |= {"version": __version__, "trials": parts("trial", study.trials)}
    settings["analyses"] = [part(trials.analysis_key(a), a.names, **_about(a)) for a in study.analyses]
    settings |= {"designs": parts("design", study.designs), "calculators": parts("calculator", study.calculators)}
    for about, calculator in zip(settings["calculators"], study.calculators.values(), strict=True):
        trial = study.trials.get(getattr(calculator, "trial", ""))
        about["simulated"] |= bool(trial and trial.simulated)
    return settings, inputs
