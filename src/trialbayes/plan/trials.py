"""The jobs of the trials. Each gets only the settings that can change its result."""

import os
from collections.abc import Iterator
from typing import Any

from trialbayes.core.digests import derive_seed, digest_path
from trialbayes.core.files import shipped
from trialbayes.families.outcome import QUESTIONS, WORDS, Modelled
from trialbayes.plan import claims, cleaning, drawings, replays
from trialbayes.plan.job import Job, Step, slug
from trialbayes.study.config import Config
from trialbayes.study.load import Study
from trialbayes.study.trial import Analysis

TOOLCHAIN = Step("toolchain", {"toolchain": "results/work/stan/toolchain.json"})
COMPILE = Step("compile", {"program": "results/work/stan/program.json"})
FREQUENTIST = Step("frequentist", {"frequentist": "results/work/trials/{key}/frequentist.json"})
SAMPLE = Step("sample", {"fits": "results/work/trials/{key}/fits/"})
SUMMARISE = Step("summarise", {"summary": "results/work/trials/{key}/summary.json", "draws": "results/draws/{key}/"})
STEPS = (
    *(TOOLCHAIN, COMPILE, FREQUENTIST, SAMPLE, SUMMARISE),
    *(*cleaning.STEPS, *claims.STEPS, *replays.STEPS, *drawings.STEPS),
)


def analysis_key(analysis: Analysis) -> str:
    return "/".join(map(slug, analysis.names.values()))


def jobs(study: Study) -> Iterator[Job]:
    toolchain = Job(TOOLCHAIN, settings={"cmdstan": os.environ.get("CMDSTAN", "")})
    program = Job(COMPILE, settings={"source": digest_path(shipped("stan"))}, inputs=toolchain.outputs)
    if any(isinstance(analysis.outcome, Modelled) for analysis in study.analyses):
        yield from (toolchain, program)
    for analysis in study.analyses:
        key = analysis_key(analysis)
        chain = {job.step.name: job for job in _fit_jobs(analysis, key, study.config, program)}
        for part in (replays, claims, drawings):
            chain |= {job.step.name: job for job in part.jobs(study, analysis, key, chain)}
        yield from chain.values()
    yield from cleaning.baseline_jobs(study)


def _fit_jobs(analysis: Analysis, key: str, config: Config, program: Job) -> Iterator[Job]:
    outcome, priors = analysis.outcome, analysis.outcome.priors or {}
    common = {
        "file": analysis.file,
        "place": analysis.place,
        "seed": derive_seed(config.seed, *analysis.names.values()),
    }

    def without(keys: set[str]) -> dict[str, Any]:
        return {"outcome": {name: value for name, value in outcome.dump().items() if name not in keys | {"replay"}}}

    fitted: dict[str, str] = {}
    if isinstance(outcome, Modelled):
        clean = cleaning.clean_job(analysis, key)
        data = {"data": clean.outputs["data"]}
        likelihood_only = without(WORDS | QUESTIONS - {"horizon"} | {"priors"})
        frequentist = Job(FREQUENTIST, key, common | likelihood_only | {"level": config.level}, data)
        built_from = {"important", "margin", "horizon"} if any(p.needs_important for p in priors.values()) else set()
        settings = common | without(WORDS | QUESTIONS - built_from) | {"sampling": config.sampling.model_dump()}
        settings["outcome"]["priors"] = {name: prior.definition() for name, prior in priors.items()}
        sample = Job(SAMPLE, key, settings, data | program.outputs)
        yield from (clean, frequentist, sample)
        fitted = data | frequentist.outputs | sample.outputs
    arms = [analysis.trial.arm.control, *analysis.trial.arm.treatment]
    settings = common | without(WORDS) | {"names": analysis.names, "arms": arms, "level": config.level}
    yield Job(SUMMARISE, key, settings, fitted)
