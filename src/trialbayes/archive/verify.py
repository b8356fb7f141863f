"""Checks a package, and keeps account of what was verified, what failed and what could not be checked."""

import re
import shutil
from collections.abc import Callable, Iterator
from itertools import zip_longest
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from trialbayes.archive.chance import Cells, analysis_of
from trialbayes.archive.manifest import LARGEST_FINGERPRINTED, MANIFEST, Entry, place_of_change
from trialbayes.archive.package import Package, say
from trialbayes.core.digests import digest_path
from trialbayes.core.errors import Problem, UserError, listing
from trialbayes.core.files import read_json

VERIFIED, FAILED, INCOMPLETE = 0, 1, 3
_MOST_SHOWN = 20
_TABLES = "results/tables/"
_TEXTS = (".html", ".md", ".tex", ".json", ".yml")


def _printed(content: bytes) -> list[str]:
    """The numbers in a document's text, apart from the versions of software."""
    text = re.sub(r"<[^<>]*>|\b\d+\.\d+\.\d+", " ", content.decode(errors="replace"))
    return re.findall(r"[−-]?\d+(?:\.\d+)?", text)


def _candidates(name: str, entry: Entry, folder: Path) -> Iterator[Path]:
    """The files that go by this name, then any other of the right size."""
    parts = PurePosixPath(name).parts
    yield from (folder.joinpath(*parts[start:]) for start in range(len(parts)))
    yield from (path for path in folder.rglob("*") if path.is_file() and path.stat().st_size == entry.bytes)


class Verification:
    def __init__(self, package: Package) -> None:
        self.package, self.manifest = package, package.manifest
        self._failed = self._incomplete = self._has_gaps = self._unsafe_to_run = False
        self._supplied: dict[str, Path] = {}
        versions = ", ".join(f"{name} {version}" for name, version in self.manifest.software.items())
        say(f"'{self.manifest.title}', built with {versions}.")
        for trial, pieces in self.manifest.withheld.items():
            say(f"To protect participants, it leaves out of {trial}: {'; '.join(pieces)}.")
        if package.path.is_file():
            say(f"The SHA-256 of {package.path} is {digest_path(package.path)}.")

    def _fail(self, what: str) -> None:
        self._failed = True
        say(f"FAILED: {what}")

    def pass_over(self, what: str, was_asked: bool = False) -> None:
        self._has_gaps = True
        self._incomplete |= was_asked
        say(f"Not verified: {what}")

    def _fault(self, name: str, entry: Entry) -> str:
        if name not in self.package.sizes:
            return "is missing"
        try:
            if self.package.digest(name) == entry.sha256:
                return ""
        except UserError:
            return "is damaged inside the zip"
        is_small = entry.rows and self.package.sizes[name] <= LARGEST_FINGERPRINTED
        return f"has changed {place_of_change(entry, self.package.read(name)) if is_small else ''}".strip()

    def check_files(self) -> None:
        listed = self.manifest.files
        faults = {name: fault for name, entry in listed.items() if (fault := self._fault(name, entry))}
        faults |= {name: "is not in the manifest" for name in self.package.sizes if name not in (MANIFEST, *listed)}
        for name, entry in self.manifest.data.items():
            if name in listed and listed[name].sha256 != entry.sha256:
                faults.setdefault(name, "is not the file that was analysed")
        for name, fault in faults.items():
            self._fail(f"{name} {fault}.")
        self._unsafe_to_run = any(not name.startswith("results/") for name in faults)
        say(f"Verified: the checksums of {sum(name not in faults for name in listed):,} of its {len(listed):,} files.")

    def check_data(self, folder: Path | None) -> None:
        left_out = self.manifest.left_out
        if folder and not folder.is_dir():
            raise UserError(Problem("There is no such folder. `--data` names the one with the raw files.", str(folder)))
        if not folder:
            if left_out:
                self.pass_over(f"the raw data, which were left out: {listing(left_out)}. `--data DIR` supplies them.")
            return
        if not left_out:
            say(f"No raw file was left out of this package, so {folder} is not read.")
        for name, entry in left_out.items():
            namesake = None
            for path in filter(Path.is_file, _candidates(name, entry, folder)):
                if digest_path(path) == entry.sha256:
                    self._supplied[name] = path
                    say(f"Verified: {path} is the {name} that was analysed.")
                    break
                namesake = namesake or (path if path.name == PurePosixPath(name).name else None)
            else:
                if namesake:
                    self._unsafe_to_run = True
                    self._fail(f"{namesake} is not the {name} that was analysed. Its checksum differs.")
                else:
                    self.pass_over(f"{name}, which is not in {folder}.", was_asked=True)

    def rerun(self, installed: bool, keep: Path | None, agrees: Callable[[], bool]) -> None:
        from trialbayes.archive import rerun

        if keep and keep.exists() and (keep.is_file() or any(keep.iterdir())):
            raise UserError(Problem("A rebuild needs a clean folder. Name a new one.", str(keep)))
        if self._unsafe_to_run:
            return self.pass_over("the results. Nothing was run, because the code, settings or data have changed.")
        absent = set(self.manifest.left_out) - set(self._supplied)
        skipped = {file for file, needed in self.manifest.needs.items() if absent & set(needed)}
        if skipped:
            self.pass_over(f"the results of {listing(sorted(skipped))}, for lack of their data.", was_asked=True)
            if not any(
                name.count("/") == 2 and name.startswith("config/") for name in set(self.manifest.files) - skipped
            ):
                return None
        options = ["--software-deployment-method", "conda"] * rerun.declares_conda(self.package)
        if options and not shutil.which("conda"):
            return self.pass_over("the results. A rule needs its conda environment: install conda.", was_asked=True)
        say("A rerun will run code from this package, with your rights. Go on only if you trust its authors.")
        if not agrees():
            return self.pass_over("the results. Nothing was run.", was_asked=True)
        with TemporaryDirectory(prefix="trialbayes-") as scratch:
            folder, python = (keep or Path(scratch, "study")).absolute(), None
            folder.mkdir(parents=True, exist_ok=True)
            rerun.lay_out(self.package, self._supplied, skipped, folder)
            if is_own := rerun.is_installed(self.manifest):
                say("The installed trialbayes and its libraries are the package's own.")
            elif installed:
                say("Rebuilding with the installed trialbayes, which differs from the package's own.")
            else:
                say("Installing the package's code and its libraries in a new environment.")
                try:
                    python = rerun.install(self.manifest, folder, Path(scratch, "environment"))
                except UserError as error:
                    return self.pass_over(f"the results, because {error}", was_asked=True)
            if not rerun.call(folder, python, "run", *["tables"] * bool(absent), *options):
                return self._fail("the rebuild stopped, for the reason given above.")
            self._compare(folder, {(Path(file).parent.name, Path(file).stem) for file in skipped})
            if absent:
                self.pass_over("the figures and the report, which need all the data.", was_asked=True)
            else:
                public = rerun.public_forms(folder, python, self.manifest, Path(scratch))
                self._compare_documents(public, own_code=is_own or not installed)
            if keep:
                say(f"The rebuilt study is in {keep}.")
        return None

    def _compare(self, folder: Path, skipped: set[tuple[str, str]]) -> None:
        from trialbayes.archive.numbers import as_far_as, compare, parse_tables, tables_in
        from trialbayes.plan.job import slug

        draws: dict[str, bool] = {}
        for name, entry in self.manifest.files.items():
            if name.startswith("results/draws/"):
                analysis = PurePosixPath(name).parent.relative_to("results/draws").as_posix()
                draws[analysis] = draws.get(analysis, True) and digest_path(folder / name) == entry.sha256

        def same_draws(table: str, row: Cells) -> bool:
            # Subgroups have fits of their own, whose draws are not kept.
            return not table.startswith("subgroup") and draws.get("/".join(map(slug, analysis_of(row))), False)

        def excused(row: Cells) -> bool:
            kind = "calculator" if row.get("calculator") else "trial"
            return (f"{kind}s", row.get(kind)) in skipped

        program = folder / "results/work/stan/program.json"
        if program.exists() and (used := read_json(program)["version"]) != self.manifest.software.get("CmdStan"):
            say(f"The rebuild used CmdStan {used}, which is not the package's. CMDSTAN names another.")
        packed = parse_tables(self.package.read_under(_TABLES))
        rebuilt = as_far_as(tables_in(folder / _TABLES), packed, self.manifest.withheld)
        found = compare(packed, rebuilt, same_seed=True, distrust=True, same_draws=same_draws, excused=excused)
        if found.changes:
            self._fail("the rebuilt tables differ from the package's. Each is given as package → rebuilt.")
        else:
            say("Verified: the rebuilt tables agree with the package's" + (", as far as they go." if skipped else "."))
        for line in (*found.listing(_MOST_SHOWN), *found.account()):
            say(f"  {line}")
        if found.not_rebuilt:
            say(f"  {found.not_rebuilt:,} rows were not rebuilt.")

    def _compare_documents(self, folder: Path, own_code: bool) -> None:
        """Their bytes also depend on the machine. But from identical tables, the same code prints the same numbers."""
        rebuilt = {name: folder / name for name in self.manifest.files if name.startswith("results/")}
        others = [name for name, path in rebuilt.items() if digest_path(path) != self.manifest.files[name].sha256]
        say(f"Verified: {len(rebuilt) - len(others):,} of its {len(rebuilt):,} result files came out byte for byte.")
        is_settled = own_code and not any(name.startswith(_TABLES) for name in others)
        unjudged = []
        for name in (name for name in others if not name.startswith(_TABLES) and name in self.package.sizes):
            if not (is_settled and name.endswith(_TEXTS) and rebuilt[name].is_file()):
                unjudged.append(name)
                continue
            pairs = zip_longest(
                _printed(self.package.read(name)), _printed(rebuilt[name].read_bytes()), fillvalue="nothing"
            )
            if pair := next(((packed, new) for packed, new in pairs if packed != new), None):
                self._fail(f"{name} prints {pair[0]} where the rebuilt one prints {pair[1]}.")
        if unjudged:
            self.pass_over(f"{listing(unjudged, 6)}. Their bytes differ, as they may on another machine.")

    def conclude(self) -> int:
        if self._failed:
            say("The package FAILED verification.")
            return FAILED
        if self._incomplete:
            say("Nothing failed, but not all that was asked could be verified.")
            return INCOMPLETE
        say("The package passed every check that was made." + " Mind what is listed as not verified." * self._has_gaps)
        return VERIFIED
