"""The jobs that read raw data."""

from collections.abc import Iterator

from trialbayes.families.outcome import QUESTIONS, WORDS
from trialbayes.plan.job import Job, Step, slug
from trialbayes.study.baseline import baseline_variables
from trialbayes.study.load import Study
from trialbayes.study.trial import Analysis

CLEAN = Step("clean", {"data": "results/work/trials/{key}/data.npz", "summary": "results/work/trials/{key}/flow.json"})
BASELINE = Step("baseline", {"summary": "results/work/baseline/{key}.json"})
STEPS = (CLEAN, BASELINE)


def clean_job(analysis: Analysis, key: str) -> Job:
    outcome = {
        name: value
        for name, value in analysis.outcome.dump().items()
        if name not in {*WORDS, *QUESTIONS, "margin", "priors"}
    }
    settings = {"names": analysis.names, "file": analysis.file}
    files = analysis.trial.files if analysis.outcome.from_rows else []
    return Job(CLEAN, key, settings | {"rows": analysis.trial.rows, "outcome": outcome}, {name: name for name in files})


def baseline_jobs(study: Study) -> Iterator[Job]:
    for name, trial in study.trials.items():
        analyses = [analysis for analysis in study.analyses if analysis.names["trial"] == name]
        if variables := [variable.dump() for variable in baseline_variables(analyses)]:
            settings = {"trial": name, "file": analyses[0].file, "rows": trial.rows, "variables": variables}
            yield Job(BASELINE, slug(name), settings, {file: file for file in trial.files})
