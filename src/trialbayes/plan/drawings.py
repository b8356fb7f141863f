"""The drawings of one analysis."""

from collections.abc import Iterator

from trialbayes.plan.job import Job, Step
from trialbayes.study.load import Study
from trialbayes.study.trial import Analysis

DRAW = Step("draw", {"figures": "results/figures/trials/{key}/"})
# A job and a folder of their own, because whatever shows a single participant is participant data.
INDIVIDUALS = Step("draw_individuals", {"figures": "results/figures/individuals/{key}/"})
STEPS = (DRAW, INDIVIDUALS)

_SUMMARIES = {"summarise": "summary", "clean": "flow", "subgroups": "subgroups", "tipping": "tipping"}


def jobs(study: Study, analysis: Analysis, key: str, chain: dict[str, Job]) -> Iterator[Job]:
    """`chain` holds the analysis's earlier jobs by step."""
    trial, outcome, names = analysis.trial, analysis.outcome, analysis.names
    label = outcome.title or names["outcome"]
    variant = f" ({names['variant']})" * (names["variant"] != "primary")
    title = f"{trial.title or names['trial']}: {label}{variant}"
    settings = {"title": title, "label": label, "simulated": trial.simulated}
    inputs = {name: chain[step].outputs["summary"] for step, name in _SUMMARIES.items() if step in chain}
    inputs |= chain["curves"].outputs
    yield Job(DRAW, key, settings, inputs)
    if trial.show_individuals and outcome.from_rows:
        yield Job(INDIVIDUALS, key, settings, inputs | {"data": chain["clean"].outputs["data"]})
