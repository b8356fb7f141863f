"""The files of the user's own rules, sorted into code, which is public, and data, which is not."""

import os
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from trialbayes.core.errors import Problem, UserError
from trialbayes.core.files import PACKAGE
from trialbayes.plan.own_code import is_code, local_name, with_helpers
from trialbayes.plan.own_rules import ASK, OwnJob, read_record
from trialbayes.study.files import own_snakefile

STARTER = PACKAGE / "cli/assets/starter/Snakefile"


@dataclass
class OwnFiles:
    code: set[str] = field(default_factory=set)
    data: set[str] = field(default_factory=set)  # what the rules read and no rule makes
    private: set[str] = field(default_factory=set)  # code that gives rows out of no data file, and so may hold them
    made_from: dict[str, set[str]] = field(default_factory=dict)  # for each file that they make, its share of the data


def _files_in(name: str) -> list[str]:
    inside = (path for path in Path(name).rglob("*") if path.is_file() and not path.name.startswith("."))
    return [local_name(path) for path in inside] if Path(name).is_dir() else [local_name(name)]


def _ask_snakemake(snakefile: Path) -> tuple[list[str], list[OwnJob]]:
    command = [sys.executable, "-P", "-m", "trialbayes", "run", "--dry-run", "--quiet", "all"]
    # Without conda every environment would seem to have changed. The record watches their files.
    command += ["--rerun-triggers", "mtime", "params", "input", "code"]
    with TemporaryDirectory() as folder:
        record = Path(folder, "record.json")
        done = subprocess.run(command, env=os.environ | {ASK: str(record)}, capture_output=True, check=False)
        if done.returncode or not record.exists():
            cause = (done.stderr + done.stdout).decode(errors="replace").strip()
            message = f"Its rules could not be read. Mend it until `trialbayes run` works.\n{cause}"
            raise UserError(Problem(message, snakefile.as_posix()))
        snakefiles, jobs = read_record(record)
    return snakefiles, [job for job in jobs if job.needed]


def _read_by(job: OwnJob) -> set[str]:
    made = {file for name in job.outputs for file in _files_in(name)}
    return {file for name in job.inputs for file in _files_in(name)} - made


def own_files(analysed: list[str]) -> OwnFiles:
    """`analysed` are the data files that the trials name. A rule that makes one of them must be up to date."""
    if not (snakefile := own_snakefile()) or snakefile.read_bytes() == STARTER.read_bytes():
        return OwnFiles()
    snakefiles, jobs = _ask_snakemake(snakefile)
    makers = {file: job for job in jobs for name in job.outputs for file in _files_in(name)}
    reads = {id(job): _read_by(job) for job in jobs}
    own = OwnFiles(with_helpers(set(map(local_name, snakefiles))) - set(makers))
    environments = {job.environment for job in jobs}
    for name in set().union(*reads.values()) - set(makers):
        if not name.startswith("results/"):
            (own.code if is_code(name) or name in environments | own.code else own.data).add(name)

    def sources(name: str, later: tuple[OwnJob, ...] = ()) -> set[str]:
        if not (job := makers.get(name)) or job in later:
            return {name} & own.data
        if job.pending or job.changed_input(Path()):
            remedy = f"Run `trialbayes run --forcerun {job.rule}`, then archive."
            raise UserError(Problem(f"It is out of date with its rule, '{job.rule}'. {remedy}", name))
        return set().union(*(sources(earlier, (*later, job)) for earlier in reads[id(job)]))

    # What a rule made out of nothing on disk, as a download is, cannot be counted on to come again, and so is raw.
    own.made_from = {name: found for name in map(local_name, analysed) if name in makers and (found := sources(name))}
    for name in {local_name(name) for name in analysed} & set(makers) - set(own.made_from):
        own.private |= set(filter(is_code, reads[id(makers[name])]))
    return own
