"""The replay of one analysis."""

from collections.abc import Iterator

from trialbayes.core.digests import derive_seed
from trialbayes.families.outcome import QUESTIONS, WORDS, Modelled
from trialbayes.plan.job import Job, Step
from trialbayes.study.load import Study
from trialbayes.study.trial import Analysis

REPLAY = Step("replay", {"summary": "results/work/trials/{key}/replay.json"})
DRAW = Step("draw_replay", {"figures": "results/figures/replays/{key}/"})
STEPS = (REPLAY, DRAW)


def jobs(study: Study, analysis: Analysis, key: str, chain: dict[str, Job]) -> Iterator[Job]:
    """`chain` holds the analysis's earlier jobs by step."""
    outcome, names, place = analysis.outcome, analysis.names, f"{analysis.place}.replay"
    if not isinstance(outcome, Modelled) or not outcome.replay:
        return
    name, prior = next(iter((outcome.priors or {}).items()))
    keys = {k: value for k, value in outcome.dump().items() if k not in WORDS | QUESTIONS - {"important", "hoped_for"}}
    settings = {
        "outcome": keys | {"priors": {name: prior.definition()}},
        "names": names,
        "file": analysis.file,
        "place": place,
        "simulated": analysis.trial.simulated,
        "level": study.config.level,
        "seed": derive_seed(study.config.seed, *names.values()),
    }
    replay = Job(REPLAY, key, settings, {"data": chain["clean"].outputs["data"]})
    variant = f" ({names['variant']})" * (names["variant"] != "primary")
    title = f"{analysis.trial.title or names['trial']}: {outcome.title or names['outcome']}{variant}"
    yield from (replay, Job(DRAW, key, {"title": title}, replay.outputs))
