"""The jobs that read raw data."""

import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

from trialbayes.core.errors import Problems, UserError
from trialbayes.families.outcome import QUESTIONS, WORDS
from trialbayes.plan.job import Job, Step, slug
from trialbayes.readers.absent import absent_file
from trialbayes.readers.mention import pointing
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


def with_data(inputs: Callable[[Any], list[str]], study: Study, rules: Iterable[Any]) -> Callable[[Any], list[str]]:
    """A rule's inputs, once every data file is known to exist or to be the output of one of the user's own rules."""

    @cache
    def check() -> None:
        problems = Problems()
        for file, trial in {a.file: a.trial for a in study.analyses if a.outcome.from_rows}.items():
            for name in trial.files:
                with problems.gather(), pointing(file):
                    if (absent := absent_file(name)) and not any(rule.is_producer(name) for rule in rules):
                        raise UserError(absent)
        if problems.found:
            print(UserError(*problems.found), file=sys.stderr)
            sys.exit(1)

    def checked(wildcards: Any) -> list[str]:
        check()
        return inputs(wildcards)

    return checked
