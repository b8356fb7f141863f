"""A record of the user's own rules: which files each read and made, for the package and against stale results."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from trialbayes.core.digests import digest_path
from trialbayes.core.files import read_json, write_json
from trialbayes.core.request import WORK
from trialbayes.plan.own_code import is_code, local_name, named_in, with_helpers

RECORD = WORK / "own_rules.json"
_LONG_AGO = 1  # not 0, which Snakemake takes for no date at all


@dataclass(frozen=True)
class OwnJob:
    rule: str
    inputs: dict[str, str | None]  # with their digests when the outputs were made
    outputs: dict[str, str | None]
    environment: str  # its conda environment, which is among the inputs
    pending: bool
    needed: bool = True  # by the last run

    def changed_input(self, root: Path) -> str:
        return next((name for name, was in self.inputs.items() if digest_path(root / name) not in (was, None)), "")

    def is_untouched(self, root: Path) -> bool:
        """Nothing has made its outputs again since it was recorded."""
        return all(was and digest_path(root / name) == was for name, was in self.outputs.items())


def _dated_file(path: Path) -> Path:
    # Snakemake dates a folder by a file that it keeps there.
    return path / ".snakemake_timestamp" if path.is_dir() else path


def read_record(root: Path) -> tuple[list[str], list[OwnJob]]:
    """The files that Snakemake read as rules or as their configuration, and the jobs."""
    try:
        record = read_json(root / RECORD)
        return record["snakefiles"], [OwnJob(**job) for job in record["jobs"]]
    except (OSError, ValueError, TypeError, KeyError):
        return [], []


def age_outdated(root: Path) -> None:
    """Snakemake misses an edit that leaves a file's date alone, unless what was made from the file looks older."""
    for job in read_record(root)[1]:
        if job.is_untouched(root) and job.changed_input(root):
            for path in (_dated_file(root / name) for name in job.outputs):
                # A record may have come with somebody else's folder.
                if path.exists() and path.resolve().is_relative_to(root.resolve()):
                    os.utime(path, (_LONG_AGO, _LONG_AGO))


def _beside_rule(rule: Any, name: object) -> str:
    folder = rule.basedir.get_path_or_uri(secret_free=True)
    return local_name(Path(folder, name)) if isinstance(name, str | Path) and Path(folder, name).is_file() else ""


def _files_read(job: Any) -> list[str]:
    """Its inputs, its script and environment, and what its command and its scripts name."""
    rule = job.rule
    files = {*map(str, job.input), *(_beside_rule(rule, name) for name in (rule.script, rule.notebook, rule.conda_env))}
    files |= named_in(job.shellcmd or rule.run_func_src or "")
    own = {"", *map(str, job.output), *map(str, job.log)}
    scripts = with_helpers(set(filter(is_code, files - own)))
    for script in filter(Path.is_file, map(Path, scripts)):
        files |= named_in(script.read_text(errors="replace"))
    return sorted((files | scripts) - own)


def write_record(root: Path, workflow: Any) -> None:
    """`workflow` is Snakemake's, once it has finished. Jobs that this run did not need keep their old entries."""
    if (dag := getattr(workflow, "dag", None)) is None:
        return
    known = {tuple(job.outputs): job for job in read_record(root)[1]}
    found = {}
    for job in (job for job in dag.jobs if job.output and "receipt" not in job.output.keys()):  # noqa: SIM118
        outputs, names = {str(name): digest_path(root / name) for name in job.output}, _files_read(job)
        old = known.get(tuple(outputs))
        has_run = dag.needrun(job) and dag.finished(job) and not workflow.dryrun
        kept = old.inputs if old and not has_run and old.outputs == outputs and all(outputs.values()) else {}
        inputs = {name: kept.get(name) or digest_path(root / name) for name in names}
        pending = dag.needrun(job) and not has_run
        environment = _beside_rule(job.rule, job.rule.conda_env)
        found[tuple(outputs)] = OwnJob(job.rule.name, inputs, outputs, environment, pending)
    snakefiles = [file.get_path_or_uri(secret_free=True) for file in workflow.included]
    jobs = [asdict(job) | {"needed": outputs in found} for outputs, job in (known | found).items()]
    write_json(root / RECORD, {"snakefiles": [*snakefiles, *map(str, workflow.configfiles)], "jobs": jobs})
