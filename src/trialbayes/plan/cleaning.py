"""The jobs that read raw data."""

from collections.abc import Iterator

from trialbayes.families.outcome import QUESTIONS, WORDS
from trialbayes.plan.job import Job, Step
from trialbayes.study.load import Study
from trialbayes.study.trial import Analysis

CLEAN = Step("clean", {"data": "results/work/trials/{key}/data.npz", "summary": "results/work/trials/{key}/flow.json"})
STEPS = (CLEAN,)


def clean_job(analysis: Analysis, key: str) -> Job:
    outcome = {
        name: value for name, value in analysis.outcome.dump().items() if name not in {*WORDS, *QUESTIONS, "priors"}
    }
    settings = {"names": analysis.names, "file": analysis.file, "place": analysis.place}
    files = analysis.trial.files if analysis.outcome.from_rows else []
    return Job(CLEAN, key, settings | {"rows": analysis.trial.rows, "outcome": outcome}, {name: name for name in files})


def baseline_jobs(study: Study) -> Iterator[Job]:
    yield from ()
