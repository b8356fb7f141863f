"""The claims of one analysis. They have a job of their own, so that editing one refits nothing."""

from collections.abc import Iterator

from trialbayes.plan.job import Job, Step
from trialbayes.study.load import Study
from trialbayes.study.trial import Analysis

JUDGE = Step("judge_claims", {"summary": "results/work/trials/{key}/claims.json"})
STEPS = (JUDGE,)


def jobs(study: Study, analysis: Analysis, key: str, chain: dict[str, Job]) -> Iterator[Job]:
    """`chain` holds the analysis's earlier jobs by step."""
    if analysis.outcome.claims:
        summarise = chain["summarise"]
        outcome = summarise.settings["outcome"] | {"claims": analysis.outcome.dump()["claims"]}
        yield Job(JUDGE, key, summarise.settings | {"outcome": outcome}, {"analysis": summarise.outputs["summary"]})
