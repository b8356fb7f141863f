"""The allow-list: every file that goes into a package is named by the plan, or by one of the user's own rules."""

import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from trialbayes.archive.leaks import refuse_local_paths, refuse_quoted_rows
from trialbayes.archive.own_files import STARTER, OwnFiles
from trialbayes.archive.zipping import Content
from trialbayes.calculators import TwoApproaches
from trialbayes.core.errors import Problem, UserError
from trialbayes.core.files import shipped, stays_inside
from trialbayes.plan.own_code import local_name
from trialbayes.readers.text import read_text
from trialbayes.study.calculator import analysis_named_by
from trialbayes.study.files import own_snakefile, settings_files
from trialbayes.study.load import Study

_FORWARDER = b'from trialbayes.core.files import shipped\n\n\ninclude: str(shipped("workflow") / "Snakefile")\n'


@dataclass(frozen=True)
class Contents:
    """All by their names in the package."""

    public: dict[str, Content]
    data: dict[str, Path]
    needs: dict[str, list[str]]


def analysed_files(study: Study) -> list[str]:
    return list(dict.fromkeys(name for trial in study.trials.values() for name in trial.files))


def _places(names: set[str], own: OwnFiles) -> dict[str, str]:
    """A place in the package for each file. One from elsewhere moves in, since its path would betray the machine."""
    places = {name: local_name(name) for name in names}
    for name in sorted(name for name in names if not stays_inside(places[name])):
        folder, file = "rules/outside" if name in own.code else "data/outside", PurePosixPath(name).name
        free = (f"{folder}/{file}", *(f"{folder}/{number}/{file}" for number in range(2, len(names) + 2)))
        places[name] = next(place for place in free if place not in places.values())
    return places


def _with_new_paths(files: dict[str, Path], moves: dict[str, str]) -> dict[str, Content]:
    """The files of settings and rules, with the paths that moved written anew."""
    if not moves:
        return dict(files)
    either_slash = (re.escape(old).replace("/", r"(?:/|\\\\?)") for old in sorted(moves, key=len, reverse=True))
    pattern, unseen = re.compile(rf"(?<![\w/.])(?:{'|'.join(either_slash)})(?![\w.])"), set(moves)

    def moved(match: re.Match[str]) -> str:
        old = re.sub(r"\\+", "/", match[0])
        unseen.discard(old)
        return moves[old]

    rewritten: dict[str, Content] = {}
    for name, path in files.items():
        text, count = pattern.subn(moved, read_text(path))
        rewritten[name] = text.encode() if count else path
    if unseen:
        remedy = "Put it, or a link to it, in the study folder, and name it from there."
        raise UserError(*(Problem(f"A package cannot hold a path outside the study. {remedy}", old) for old in unseen))
    return rewritten


def _needs(study: Study, own: OwnFiles, places: dict[str, str]) -> dict[str, list[str]]:
    needs = {}
    for analysis in study.analyses:
        raw = {file for name in analysis.trial.files for file in own.made_from.get(local_name(name), {name})}
        needs[analysis.file] = sorted(places[name] for name in raw)
    for file in settings_files(study.root):
        calculator = study.calculators.get(Path(file).stem) if file.startswith("config/calculators/") else None
        if isinstance(calculator, TwoApproaches):
            needs[file] = needs[analysis_named_by(calculator, study.analyses, file).file]
    return {file: raw for file, raw in needs.items() if raw}


def gather(study: Study, results: dict[str, Path], own: OwnFiles, with_data: bool) -> Contents:
    analysed = {name for name in analysed_files(study) if Path(name).is_file()}
    raw = own.data | {name for name in analysed if local_name(name) not in own.made_from}
    code = own.code if with_data else own.code - own.private
    words = {*settings_files(study.root), *code, *filter(None, [study.config.manuscript])}
    places = _places({*analysed_files(study), *raw, *words}, own)
    # Rows stay rows, wherever they lie and whatever else names them.
    rows = {Path(name).resolve() for name in raw | analysed}
    raw |= {name for name in words if Path(name).resolve() in rows}
    moves = {name: place for name, place in places.items() if name != place}
    public = _with_new_paths({places[name]: Path(name) for name in words - raw}, moves)
    if not with_data:
        refuse_quoted_rows(public, [Path(name) for name in sorted(raw | analysed)])
    public.setdefault((own_snakefile() or Path("Snakefile")).as_posix(), STARTER)
    if shipped("workflow") == Path.cwd() / "workflow":
        # A checkout's Snakefile includes the workflow by its place there.
        public["workflow/Snakefile"] = _FORWARDER
    if with_data and Path("data/README.md").is_file():
        public["data/README.md"] = Path("data/README.md")
    public |= results
    refuse_local_paths(public, [name for name in moves if name.startswith("/")])
    data = {places[name]: Path(name) for name in sorted(raw) if Path(name).is_file()}
    return Contents(
        public, data, {file: [n for n in names if n in data] for file, names in _needs(study, own, places).items()}
    )
