"""A record of the user's own rules: which files each read and made, for the package and against stale results."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from trialbayes.core.digests import digest_path, digest_value
from trialbayes.core.files import read_json, write_json
from trialbayes.core.request import WORK
from trialbayes.plan.own_code import is_code, local_name, named_in, own_snakefiles, with_helpers
from trialbayes.readers.absent import absent_file
from trialbayes.study.files import own_snakefile

RECORD = WORK / "own_rules.json"
ASK = "TRIALBAYES_RECORD"  # names a file in which a dry run is to leave its record


@dataclass(frozen=True)
class OwnJob:
    rule: str
    inputs: dict[str, str | None]  # with their digests when the outputs were made
    outputs: dict[str, str | None]
    environment: str  # its conda environment, which is among the inputs
    pending: bool
    needed: bool = True  # by the last run
    code: str = ""  # the digest of its command

    def changed_input(self, root: Path) -> str:
        return next((name for name, was in self.inputs.items() if digest_path(root / name) not in (was, None)), "")

    def is_untouched(self, root: Path) -> bool:
        """Nothing has made its outputs again since it was recorded."""
        return all(was and digest_path(root / name) == was for name, was in self.outputs.items())


def read_record(path: Path) -> tuple[list[str], list[OwnJob]]:
    """The files that Snakemake read as rules or as their configuration, and the jobs."""
    try:
        record = read_json(path)
        return record["snakefiles"], [OwnJob(**job) for job in record["jobs"]]
    except (OSError, ValueError, TypeError, KeyError):
        return [], []


def outdated_files(root: Path) -> set[str]:
    """Made from a file that has changed since, which Snakemake misses if the edit leaves that file's date alone."""
    jobs, found = [job for job in read_record(root / RECORD)[1] if job.is_untouched(root)], set[str]()
    behind = [job for job in jobs if job.changed_input(root)]
    while fresh := {name for job in behind for name in job.outputs} - found:
        found |= fresh
        behind = [job for job in jobs if fresh & set(job.inputs)]
    return found


def awaited_files(names: set[str]) -> set[str]:
    """Those that a rule in the working directory has yet to make. Only Snakemake can be sure, and it starts slowly."""
    included = (path for depth in range(3) for path in Path().glob("*/" * depth + "*.smk"))
    rules = b"".join(path.read_bytes() for path in (own_snakefile(), *included) if path)
    absent = {name for name in names if absent_file(name) and name.encode() in rules}
    return absent | names & outdated_files(Path())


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


def _code_of(job: Any) -> str:
    return digest_value(job.rule.shellcmd or job.rule.run_func_src or "")


class OwnRules:
    """`workflow` is Snakemake's, with its graph built and no job run."""

    def __init__(self, workflow: Any, root: Path) -> None:
        self.workflow, self.root = workflow, root
        self._known = {tuple(job.outputs): job for job in read_record(root / RECORD)[1]}
        self._at_start: dict[str, str | None] = {}

    def unvouched(self, data: set[str]) -> dict[str, bool]:
        """The files on the way to `data` that may not be what their rules would now make.

        Each says whether its bytes are unknown to the record, and so may be somebody's work.
        """
        makers = {str(name): job for job in self._jobs() for name in job.output}
        found, waiting, seen = {}, set(data), set[str]()
        while names := (waiting & set(makers)) - seen:
            seen.add(name := names.pop())
            job, digest = makers[name], digest_path(self.root / name)
            waiting |= set(map(str, job.input))
            old = self._known.get(tuple(map(str, job.output)))
            # What comes from no file, as a download does, may not come again.
            if digest and job.input and not (old and old.outputs[name] == digest and old.code in ("", _code_of(job))):
                found[name] = not old or old.outputs[name] != digest
        return found

    def note_inputs(self) -> None:
        """Before any job, so that an edit made during the run leaves what was made from the file outdated."""
        made = {str(name) for job in self.workflow.dag.needrun_jobs() for name in job.output}
        read = {name for job in self._jobs() for name in _files_read(job) if name in job.input or is_code(name)}
        self._at_start = {name: digest_path(self.root / name) for name in read - made}

    def _jobs(self) -> list[Any]:
        return [job for job in self.workflow.dag.jobs if job.output and "receipt" not in job.output.keys()]  # noqa: SIM118

    def _entry(self, job: Any, old: OwnJob | None) -> OwnJob:
        dag, outputs = self.workflow.dag, {str(name): digest_path(self.root / name) for name in job.output}
        has_run = dag.needrun(job) and dag.finished(job) and not self.workflow.dryrun
        is_as_recorded = old and not has_run and old.outputs == outputs and all(outputs.values())
        known = self._at_start | (old.inputs if old and is_as_recorded else {})
        inputs = {name: known.get(name) or digest_path(self.root / name) for name in _files_read(job)}
        environment = _beside_rule(job.rule, job.rule.conda_env)
        code = old.code if old and is_as_recorded and old.code else _code_of(job)
        return OwnJob(job.rule.name, inputs, outputs, environment, dag.needrun(job) and not has_run, code=code)

    def write_record(self, path: Path = RECORD) -> None:
        """Jobs that this run did not need keep their old entries."""
        rules = {rule.name for rule in self.workflow.rules}
        known = {outputs: job for outputs, job in self._known.items() if job.rule in rules}
        by_outputs = {tuple(map(str, job.output)): job for job in self._jobs()}
        found = {outputs: self._entry(job, known.get(outputs)) for outputs, job in by_outputs.items()}
        jobs = [asdict(job) | {"needed": outputs in found} for outputs, job in (known | found).items()]
        snakefiles = [*sorted(own_snakefiles(self.workflow)), *map(str, self.workflow.configfiles)]
        write_json(self.root / path, {"snakefiles": snakefiles, "jobs": jobs})

    def answer_if_asked(self) -> None:
        if path := os.environ.get(ASK):
            self.write_record(Path(path))
