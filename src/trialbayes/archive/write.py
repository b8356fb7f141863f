"""Writes the package of the study in the working directory."""

import hashlib
import platform
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import Timeout

from trialbayes import __version__
from trialbayes.archive import describe, software
from trialbayes.archive.contents import analysed_files, gather
from trialbayes.archive.manifest import FORMAT, LARGEST_FINGERPRINTED, MANIFEST, Entry, Manifest, fingerprints
from trialbayes.archive.own_files import OwnFiles, own_files
from trialbayes.archive.package import open_package
from trialbayes.archive.public import all_results, public_results
from trialbayes.archive.withholding import withheld_pieces
from trialbayes.archive.zipping import Content, content_of, size_of, write_zip
from trialbayes.core.digests import digest_path
from trialbayes.core.errors import Problem, UserError, listing
from trialbayes.core.files import read_json, replacing
from trialbayes.core.request import DRAFTS, private_folder
from trialbayes.plan import trials
from trialbayes.plan.current_run import BUSY, lock_of
from trialbayes.plan.ledger import Ledger
from trialbayes.plan.whole import TABLES, Plan

_MOST_SHOWN = 5


@dataclass(frozen=True)
class Scope:
    with_data: bool = False
    small_groups: bool = False


def _date_built(plan: Plan) -> str:
    """Today's would make the same results give other bytes tomorrow."""
    return str(read_json(plan.job(TABLES.name, "").receipt)["date"])


def _current_plan() -> Plan:
    plan = Plan.of(Path())
    if not (stale := Ledger(plan.study.root, plan.jobs).stale):
        return plan
    if not Path("results/tables").exists() and len(stale) == len(plan.jobs):
        raise UserError("The results have not been built yet. Run `trialbayes run`, then archive.")
    lines = [f"  {f'{job.step.name} {job.key}'.strip()}: {reason}" for job, reason in stale[:_MOST_SHOWN]]
    more = [f"  and {len(stale) - _MOST_SHOWN} more"] * (len(stale) > _MOST_SHOWN)
    raise UserError("Some results are stale or not built:", *lines, *more, "Run `trialbayes run`, then archive.")


def _entry(content: Content, located: bool = False) -> Entry:
    digest = digest_path(content) if isinstance(content, Path) else hashlib.sha256(content).hexdigest()
    marks = fingerprints(content_of(content)) if located and size_of(content) <= LARGEST_FINGERPRINTED else {}
    return Entry(sha256=digest or "", bytes=size_of(content), **marks)


def _entries(files: dict[str, Content]) -> dict[str, Entry]:
    return {name: _entry(files[name], name.lower().endswith((".csv", ".tsv"))) for name in sorted(files)}


def _versions(plan: Plan) -> dict[str, str]:
    versions = {"trialbayes": __version__, "Python": platform.python_version()}
    if any(job.step is trials.COMPILE for job in plan.jobs):
        versions["CmdStan"] = read_json(Path(trials.COMPILE.outputs["program"]))["version"]
    return versions


def _assemble(
    plan: Plan, own: OwnFiles, scope: Scope, publication: describe.Publication, scratch: Path
) -> tuple[Manifest, dict[str, Content]]:
    with_data, withheld = scope.with_data, [] if scope.with_data or scope.small_groups else withheld_pieces(plan)
    results = all_results(plan) if with_data else public_results(plan, withheld, scratch)
    contents, libraries = gather(plan.study, results, own, with_data), software.installed_libraries()
    files = contents.public | (dict(contents.data) if with_data else {})
    added: dict[str, Content] = {
        software.WHEEL: software.build_wheel(),
        "code/requirements.txt": "".join(f"{name}=={version}\n" for name, version in libraries.items()).encode(),
        "rebuild.py": describe.ASSETS / "rebuild.py",
    }
    if taken := {*files, *contents.data} & {*added, MANIFEST, describe.README, describe.CRATE}:
        raise UserError(f"A package keeps the name {listing(sorted(taken))} for itself. Rename your file.")
    files |= added
    manifest = Manifest(
        format=FORMAT,
        title=plan.study.config.title,
        with_data=with_data,
        software=_versions(plan),
        libraries=libraries,
        wheel=software.WHEEL,
        code=software.code_digests(),
        files=_entries(files),
        data={name: _entry(path) for name, path in contents.data.items()},
        needs=contents.needs,
        small_groups=scope.small_groups,
        withheld={piece.trial: [str(each) for each in withheld if each.trial == piece.trial] for piece in withheld},
    )
    for name, write in ((describe.README, describe.readme), (describe.CRATE, describe.crate)):
        files[name] = write(manifest, plan.study, publication).encode()
        manifest.files[name] = _entry(files[name])
    files[MANIFEST] = manifest.model_dump_json(indent=1, exclude_defaults=True).encode()
    return manifest, dict(sorted(files.items()))


def _is_package(path: Path) -> bool:
    """One that is just as it was written: every file of its manifest, unchanged, and no other."""
    try:
        with open_package(path) as package:
            files = package.manifest.files
            is_complete = set(package.sizes) == {MANIFEST, *files}
            return is_complete and all(package.digest(name) == entry.sha256 for name, entry in files.items())
    except UserError:
        return False


def write_package(target: Path, scope: Scope, publication: describe.Publication) -> Manifest:
    if target.suffix.lower() != ".zip" or target.is_dir():
        raise UserError(Problem("Name a file that ends in .zip.", str(target)))
    if target.exists() and not _is_package(target):
        raise UserError(Problem("This exists, and is no package as trialbayes wrote it. Name another.", str(target)))
    plan = _current_plan()
    publication = replace(publication, date=publication.date or _date_built(plan))
    guarded = ["data", *(path for job in plan.jobs for path in job.outputs.values())]
    own = own_files(analysed_files(plan.study))
    if any(target.resolve().is_relative_to(Path(path).resolve()) for path in (*guarded, *own.data)):
        raise UserError(Problem("This is among the study's data or results. Put the package elsewhere.", str(target)))
    try:
        with lock_of(Path()), private_folder(DRAFTS) as scratch, replacing(target) as draft:
            manifest, files = _assemble(plan, own, scope, publication, scratch)
            write_zip(draft, files)
            if not _is_package(draft):
                raise UserError("A file changed while it was being packed. Archive again.")
            # Nor may anything have changed since the first look.
            _current_plan()
    except Timeout:
        raise UserError(BUSY) from None
    return manifest
