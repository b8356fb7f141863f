"""What each job asks of a machine. The figures are generous guesses, and each retry doubles them."""

import math
from functools import cached_property
from pathlib import Path

from trialbayes.families.outcome import Modelled
from trialbayes.plan import designs, trials
from trialbayes.plan.job import slug
from trialbayes.plan.whole import Plan
from trialbayes.study.trial import Analysis

_SAMPLING = {trials.SAMPLE.name, trials.SUBGROUPS.name}
_SIMULATING = {designs.SCENARIO.name: 5, designs.CALIBRATE.name: 10, designs.SIZE.name: 30, designs.CURVE.name: 30}
_COMPRESSED = {".xlsx", ".xlsm", ".xlsb", ".ods", ".parquet", ".pq", ".zsav", ".rds", ".rda", ".rdata"}
_LONGEST_MINUTES = 24 * 60  # at the first attempt, because many partitions refuse more
_MOST_MEMORY_MB = 64_000


class Resources:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._analyses = {trials.analysis_key(analysis): analysis for analysis in plan.study.analyses}
        self._trials = {slug(name): trial for name, trial in plan.study.trials.items()}
        self._designs = {slug(name): design for name, design in plan.study.designs.items()}

    @cached_property
    def _steps_of_analyses(self) -> set[str]:
        own = {step.name for step in trials.STEPS}
        return own - {job.step.name for job in self.plan.jobs if job.key not in self._analyses}

    def group(self, step: str) -> str | None:
        """The jobs of one analysis follow one another and most take seconds, so they wait in a queue only once."""
        return "analysis" if step in self._steps_of_analyses else None

    def is_local(self, step: str) -> bool:
        """The toolchain needs the login node's network, and the rest only set out what is already computed."""
        return not self.group(step) and step not in {*_SIMULATING, "baseline", "sample_proportion"}

    def _needs_nuts(self, analysis: Analysis) -> bool:
        grouped = analysis.trial.cluster or getattr(analysis.outcome, "site", None)
        return bool(grouped) or self.plan.study.config.sampling.sampler == "nuts"

    def threads(self, step: str, key: str, cores: int | None) -> int:
        """Four for a slow model, or else cores that would otherwise idle. On a cluster, `cores` is None."""
        if step not in _SAMPLING:
            return 1
        if self._needs_nuts(self._analyses[key]) or (cores is None and step == trials.SUBGROUPS.name):
            return 4
        if cores is None:
            return 4 if self._data_mb(step, key) > 1 else 1
        return min(4, max(1, cores // sum(isinstance(a.outcome, Modelled) for a in self._analyses.values())))

    def _data_mb(self, step: str, key: str) -> float:
        """The raw data behind a job, as if they were plain text."""
        trial = self._trials.get(key.partition("/")[0]) if self.group(step) or step == "baseline" else None
        paths = [self.plan.study.root / name for name in trial.files] if trial else []
        return sum(_plain_size(path) for path in paths if path.is_file()) / 1e6

    def memory_mb(self, step: str, key: str, attempt: int) -> int:
        size = self._data_mb(step, key)
        if step in _SAMPLING:
            wanted = 1500 + 40 * size + self.plan.study.config.sampling.ess_bulk / 20
        elif step == trials.COMPILE.name:
            wanted = 4000
        else:
            wanted = (2000 if step in _SIMULATING else 1000) + 15 * size
        return math.ceil(min(wanted, _MOST_MEMORY_MB)) * 2 ** (attempt - 1)

    def minutes(self, step: str, key: str, attempt: int) -> int:
        wanted = 5 + self._data_mb(step, key) / 5
        if step in _SAMPLING:
            wanted += self._sampling_minutes(step, key)
        elif step in _SIMULATING:
            design = self._designs[key.partition("/")[0]]
            looks = design.simulations * len(design.looks) * len(design.arms)
            wanted += _SIMULATING[step] * looks / 2e6 * (10 if design.type == "survival" else 1)
        elif step in (trials.FREQUENTIST.name, trials.TIPPING.name, "replay"):
            wanted += self._data_mb(step, key) * self._imputations(key) * (10 if step == trials.TIPPING.name else 1)
        return math.ceil(min(wanted, _LONGEST_MINUTES)) * 2 ** (attempt - 1)

    def _imputations(self, key: str) -> int:
        outcome = self._analyses[key].outcome
        if isinstance(outcome, Modelled) and outcome.missing_outcomes == "impute":
            return outcome.imputation.imputations
        return 1

    def _sampling_minutes(self, step: str, key: str) -> float:
        analysis, splits = self._analyses[key], step == trials.SUBGROUPS.name
        fits = len(getattr(analysis.outcome, "subgroups" if splits else "priors", None) or [None])
        length = max(1, self.plan.study.config.sampling.ess_bulk / 10_000) * math.sqrt(self._imputations(key))
        return fits * length * (1 + 2 * self._data_mb(step, key)) * (5 if splits or self._needs_nuts(analysis) else 1)


def _plain_size(path: Path) -> int:
    return path.stat().st_size * (8 if path.suffix.lower() in _COMPRESSED else 1)
