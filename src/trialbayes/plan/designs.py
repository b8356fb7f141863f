"""The jobs of the designs."""

from collections.abc import Iterator

from trialbayes.plan.job import Job, Step
from trialbayes.study.load import Study

STEPS: tuple[Step, ...] = ()


def jobs(study: Study) -> Iterator[Job]:
    yield from ()
