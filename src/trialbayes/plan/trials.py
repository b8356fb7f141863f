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

_WORK = "results/work/trials/{key}"
TOOLCHAIN = Step("toolchain", {"toolchain": "results/work/stan/toolchain.json"})
COMPILE = Step("compile", {"program": "results/work/stan/program.json"})
FREQUENTIST = Step("frequentist", {"frequentist": f"{_WORK}/frequentist.json"})
SAMPLE = Step("sample", {"fits": f"{_WORK}/fits.json", "draws": "results/draws/{key}/"})
SUMMARISE = Step("summarise", {"summary": f"{_WORK}/summary.json"})
SUBGROUPS = Step("subgroups", {"summary": f"{_WORK}/subgroups.json"})
TIPPING = Step("tipping", {"summary": f"{_WORK}/tipping.json"})
CURVES = Step("curves", {"curves": f"{_WORK}/curves.json"})
STEPS = (
    *(TOOLCHAIN, COMPILE, FREQUENTIST, SAMPLE, SUMMARISE, SUBGROUPS, TIPPING, CURVES),
    *(*cleaning.STEPS, *claims.STEPS, *replays.STEPS, *drawings.STEPS),
)


def analysis_key(analysis: Analysis) -> str:
    return "/".join(map(slug, analysis.names.values()))


def stan_jobs() -> list[Job]:
    toolchain = Job(TOOLCHAIN, settings={"cmdstan": os.environ.get("CMDSTAN", "")})
    return [toolchain, Job(COMPILE, settings={"source": digest_path(shipped("stan"))}, inputs=toolchain.outputs)]


def jobs(study: Study) -> Iterator[Job]:
    for analysis in study.analyses:
        key = analysis_key(analysis)
        chain = {job.step.name: job for job in _fit_jobs(analysis, key, study.config)}
        for part in (replays, claims, drawings):
            chain |= {job.step.name: job for job in part.jobs(study, analysis, key, chain)}
        yield from chain.values()
    yield from cleaning.baseline_jobs(study)


def _to_fit(analysis: Analysis, prior_names: list[str]) -> dict[str, Any]:
    """The outcome's keys that can change a fit under these priors."""
    priors = {name: prior for name, prior in (analysis.outcome.priors or {}).items() if name in prior_names}
    built_from = {"important", "hoped_for"} if any(prior.needs_important for prior in priors.values()) else set()
    left_out = WORDS | QUESTIONS - built_from | {"replay", "priors"}
    keys = {name: value for name, value in analysis.outcome.dump().items() if name not in left_out}
    return keys | ({"priors": {name: prior.definition() for name, prior in priors.items()}} if priors else {})


def _fit_jobs(analysis: Analysis, key: str, config: Config) -> Iterator[Job]:
    outcome, priors, level = analysis.outcome, list(analysis.outcome.priors or {}), {"level": config.level}
    common: dict[str, Any] = {"file": analysis.file, "place": analysis.place, "names": analysis.names}
    common |= {"seed": derive_seed(config.seed, *analysis.names.values())}
    fitted: dict[str, str] = {}
    if isinstance(outcome, Modelled):
        clean = cleaning.clean_job(analysis, key)
        data, sampling = {"data": clean.outputs["data"]}, {"sampling": config.sampling.model_dump()}
        frequentist = Job(FREQUENTIST, key, common | level | {"outcome": _to_fit(analysis, [])}, data)
        own = {"outcome": _to_fit(analysis, priors), "draw_files": {name: f"{slug(name)}.nc" for name in priors}}
        sample = Job(SAMPLE, key, common | sampling | own, data | COMPILE.outputs)
        yield from (clean, frequentist, sample)
        fitted = data | frequentist.outputs | sample.outputs
        primary = common | {"outcome": _to_fit(analysis, priors[:1])}
        if outcome.subgroups:
            yield Job(SUBGROUPS, key, primary | level | sampling, data | COMPILE.outputs)
        if outcome.missing_outcomes == "impute":
            yield Job(TIPPING, key, primary, data)
    asked = {name: value for name, value in outcome.dump().items() if name not in WORDS | {"replay"}}
    settings = common | level | {"outcome": asked, "arms": [analysis.trial.arm.control, *analysis.trial.arm.treatment]}
    yield Job(SUMMARISE, key, settings, fitted)
    yield Job(CURVES, key, settings, fitted)
