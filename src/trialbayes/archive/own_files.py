"""The files of the user's own rules, sorted into code, which is public, and data, which is not."""

import os
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from trialbayes.core.errors import Problem, UserError
from trialbayes.core.files import PACKAGE, shipped
from trialbayes.plan.own_rules import RECORD, OwnJob, read_record

STARTER = PACKAGE / "cli/assets/starter/Snakefile"
# Not notebooks, which keep what their cells printed.
_CODE = {".py", ".r", ".rmd", ".qmd", ".jl", ".sh", ".sas", ".do", ".sps", ".awk", ".pl", ".smk"}


@dataclass
class OwnFiles:
    code: set[str] = field(default_factory=set)
    data: set[str] = field(default_factory=set)  # what the rules read and no rule makes
    made_from: dict[str, set[str]] = field(default_factory=dict)  # for each file that they make, its share of the data


def local_name(path: str | Path) -> str:
    """Counting from the study folder, where it lies inside."""
    whole = Path(os.path.abspath(path))  # noqa: PTH100 - a link in data/ keeps its own name
    return whole.relative_to(Path.cwd()).as_posix() if whole.is_relative_to(Path.cwd()) else str(path)


def _is_code(name: str) -> bool:
    return Path(name).suffix.lower() in _CODE and Path(name).parts[0] != "data"


def _files_named(text: str, *folders: Path) -> set[str]:
    words = {*re.findall(r"[\w./-]+", text), *re.findall(r"(?=[\"']([^\"'\n]+)[\"'])", text)}
    paths = (folder / word for word in words for folder in folders)
    # Unlike Path.is_file, this answers for a name that no file could have.
    return {local_name(path) for path in paths if os.path.isfile(path)}  # noqa: PTH113


def _with_helpers(scripts: set[str]) -> set[str]:
    """With the code that they name or import, and so on."""
    found, waiting = set(scripts), list(scripts)
    while waiting:
        script = Path(waiting.pop())
        text = script.read_text(errors="replace") if script.is_file() else ""
        modules = re.findall(r"^\s*(?:from|import)\s+([\w.]+)", text, re.MULTILINE)
        text += "".join(f" {module.strip('.').replace('.', '/')}.py" for module in modules)
        helpers = {name for name in _files_named(text, Path(), script.parent) if _is_code(name)}
        helpers = {name for name in helpers if not Path(name).resolve().is_relative_to(shipped("workflow"))}
        waiting += helpers - found
        found |= helpers
    return found


def _files_in(name: str) -> list[str]:
    inside = (path for path in Path(name).rglob("*") if path.is_file() and not path.name.startswith("."))
    return [local_name(path) for path in inside] if Path(name).is_dir() else [local_name(name)]


def _ask_snakemake() -> tuple[list[str], list[OwnJob]]:
    """A dry run leaves a fresh record of the rules."""
    command = [sys.executable, "-P", "-m", "trialbayes", "run", "--dry-run", "--quiet", "all"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode or not RECORD.exists():
        cause = (done.stderr + done.stdout).strip()
        raise UserError(
            Problem(f"Its rules could not be read. Mend it until `trialbayes run` works.\n{cause}", "Snakefile")
        )
    snakefiles, jobs = read_record(Path())
    return snakefiles, [job for job in jobs if job.needed]


def _read_by(job: OwnJob) -> set[str]:
    """Its inputs, with the files that it names without declaring them."""
    declared = {file for name in job.inputs for file in _files_in(name)}
    named = {name for name in _files_named(job.command, Path()) if _is_code(name) or name.startswith("data/")}
    read = declared | named | {local_name(name) for name in job.code if Path(name).is_file()}
    made = {file for name in job.outputs for file in _files_in(name)}
    return (read | _with_helpers(set(filter(_is_code, read)))) - made


def own_files(analysed: list[str]) -> OwnFiles:
    """`analysed` are the data files that the trials name. A rule that makes one of them must be up to date."""
    if not Path("Snakefile").is_file() or Path("Snakefile").read_bytes() == STARTER.read_bytes():
        return OwnFiles()
    snakefiles, jobs = _ask_snakemake()
    makers = {file: job for job in jobs for name in job.outputs for file in _files_in(name)}
    reads = {id(job): {name for name in _read_by(job) if not name.startswith("results/")} for job in jobs}
    # A module from an address is fetched again by whoever rebuilds.
    written = {
        name for name in snakefiles if Path(name).is_file() and not Path(name).is_relative_to(shipped("workflow"))
    }
    own = OwnFiles(_with_helpers(set(map(local_name, written))) - set(makers))
    environments = {local_name(name) for job in jobs for name in job.code if name.endswith((".yaml", ".yml"))}
    for name in set().union(*reads.values()) - set(makers):
        (own.code if _is_code(name) or name in environments | own.code else own.data).add(name)

    def sources(name: str) -> set[str]:
        if not (job := makers.get(name)):
            return {name} & own.data
        if job.pending or job.changed_input(Path()):
            remedy = f"Run `trialbayes run --forcerun {job.rule}`, then archive."
            raise UserError(Problem(f"It is out of date with its rule, '{job.rule}'. {remedy}", name))
        earlier = reads[id(job)] & {file for each in job.inputs for file in _files_in(each)} | reads[id(job)] & own.data
        return set().union(*map(sources, earlier))

    # What a rule made out of nothing on disk, as a download is, cannot be counted on to come again, and so is raw.
    own.made_from = {name: found for name in map(local_name, analysed) if name in makers and (found := sources(name))}
    return own
