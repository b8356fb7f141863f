"""The replays of one analysis."""

from collections.abc import Iterator

from trialbayes.plan.job import Job, Step
from trialbayes.study.load import Study
from trialbayes.study.trial import Analysis

STEPS: tuple[Step, ...] = ()


def jobs(study: Study, analysis: Analysis, key: str, chain: dict[str, Job]) -> Iterator[Job]:
    """`chain` holds the analysis's earlier jobs by step."""
    yield from ()
