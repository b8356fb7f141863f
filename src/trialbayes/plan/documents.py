"""The jobs that write the report."""

from collections.abc import Iterator

from trialbayes.plan.job import Job, Step
from trialbayes.study.load import Study

STEPS: tuple[Step, ...] = ()


def jobs(study: Study, results: list[Job], tables: Job) -> Iterator[Job]:
    yield from ()
