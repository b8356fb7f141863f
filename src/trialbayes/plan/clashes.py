"""Paths that a study would write twice, or over a file of the user's."""

from pathlib import PurePosixPath

from trialbayes.core.errors import Problem, UserError
from trialbayes.plan.job import Job
from trialbayes.study.load import Study


def refuse_clashes(study: Study, jobs: list[Job]) -> None:
    _refuse_case_alone(jobs)
    written = {(study.root / path).resolve() for job in jobs for path in job.outputs.values()}
    for name in filter(None, [study.config.manuscript, *(n for trial in study.trials.values() for n in trial.files)]):
        if written & {(path := (study.root / name).resolve()), *path.parents}:
            raise UserError(Problem("A run writes its results here. Keep your file outside results/.", name))


def _refuse_case_alone(jobs: list[Job]) -> None:
    seen: dict[str, PurePosixPath] = {}
    for job in jobs:
        draws = (f"{job.outputs['draws']}/{name}" for name in job.settings.get("draw_files", {}).values())
        for path in map(PurePosixPath, (*job.outputs.values(), *draws)):
            for part in (*reversed(path.parents), path):
                if (other := seen.setdefault(str(part).casefold(), part)) != part:
                    message = (
                        f"The names '{other.stem}' and '{part.stem}' differ only in letter case, and would share a "
                        "file on Windows and on a Mac. Rename one."
                    )
                    raise UserError(Problem(message, job.settings.get("file", "config")))
