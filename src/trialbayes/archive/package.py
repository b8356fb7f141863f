"""Reads a package, zipped or unpacked, as a stranger's file: nothing in it is trusted, and nothing is run."""

import hashlib
import json
import shutil
import stat
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NoReturn
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from pydantic import ValidationError

from trialbayes.archive.manifest import FORMAT, MANIFEST, Manifest
from trialbayes.archive.zipping import mode_of
from trialbayes.core.errors import Problem, UserError
from trialbayes.core.files import stays_inside

MOST_FILES = 200_000
MOST_BYTES = 20 * 10**9
MOST_IN_MEMORY = 200 * 10**6
MOST_SHRINKAGE = 200  # tables shrink about fivefold, and a file built to fill a disk about a thousandfold
_HARMLESS_BYTES = 50 * 10**6
_DAMAGE = (BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)


def printable(text: str) -> str:
    """A stranger's label must not steer the terminal, nor forge a line of the verdict."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def say(line: str) -> None:
    print(printable(line), flush=True)


class Package:
    """`sizes` has every file of a zip, and of a folder those that its manifest lists."""

    sizes: dict[str, int]

    def __init__(self, path: Path, zipped: ZipFile | None) -> None:
        self.path, self._zip = path, zipped
        self._members = self._safe_members(zipped) if zipped else {}
        self.sizes = {name: member.file_size for name, member in self._members.items()} or self._on_disk([MANIFEST])
        self.manifest = self._read_manifest()
        if not zipped:
            self.sizes |= self._on_disk(list(self.manifest.files))

    def refuse(self, reason: str) -> NoReturn:
        raise UserError(Problem(printable(f"Refused, and nothing in it was run. {reason}"), str(self.path)))

    def _safe_members(self, zipped: ZipFile) -> dict[str, ZipInfo]:
        members, total = zipped.infolist(), sum(member.file_size for member in zipped.infolist())
        if len(members) > MOST_FILES:
            self.refuse(f"It holds {len(members):,} files, and the limit is {MOST_FILES:,}.")
        if total > min(MOST_BYTES, max(_HARMLESS_BYTES, MOST_SHRINKAGE * self.path.stat().st_size)):
            self.refuse(f"It would unpack to {total / 1e6:,.0f} MB, which is an absurd size for it.")
        seen = set()
        for member in members:
            name = member.orig_filename.removesuffix("/")
            if not stays_inside(name):
                self.refuse(f"The path '{name}' leads out of the package's folder.")
            if stat.S_IFMT(member.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
                self.refuse(f"'{name}' is a link, which could lead out of the package's folder.")
            if member.flag_bits & 1 or member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                self.refuse(f"'{name}' is encrypted, or compressed in an unusual way.")
            if name in seen:
                self.refuse(f"It holds '{name}' twice.")
            seen.add(name)
        files = {m.filename: m for m in members if not m.is_dir() and not m.filename.startswith("__MACOSX/")}
        # A package that was unpacked and zipped again lies one folder down.
        top = "" if MANIFEST in files else next(iter(files), "").partition("/")[0] + "/"
        return {name.removeprefix(top): member for name, member in files.items()}

    def _on_disk(self, names: list[str]) -> dict[str, int]:
        folder = self.path.resolve()
        if name := next((name for name in names if not (folder / name).resolve().is_relative_to(folder)), ""):
            self.refuse(f"'{name}' is a link that leads out of the package's folder.")
        return {name: (folder / name).stat().st_size for name in names if (folder / name).is_file()}

    def _read_manifest(self) -> Manifest:
        if MANIFEST not in self.sizes:
            self.refuse(f"It has no {MANIFEST}, so it is not a package from `trialbayes archive`.")
        content = self.read(MANIFEST)
        try:
            version = json.loads(content)["format"]
        except (ValueError, TypeError, KeyError, RecursionError):
            self.refuse(f"Its {MANIFEST} is damaged. Fetch the package again.")
        if version != FORMAT:
            self.refuse(f"Its format is {version!r:.20}, and this trialbayes reads {FORMAT}. Install a later release.")
        try:
            return Manifest.model_validate_json(content)
        except ValidationError as error:
            fault = error.errors()[0]
            self.refuse(f"Its {MANIFEST} is unsound at `{fault['loc'][0] if fault['loc'] else ''}`: {fault['msg']}.")

    @contextmanager
    def _open(self, name: str) -> Iterator[IO[bytes]]:
        try:
            with self._zip.open(self._members[name]) if self._zip else (self.path / name).open("rb") as stream:
                yield stream
        except _DAMAGE:
            raise UserError(Problem(printable(f"'{name}' is damaged inside the zip."), str(self.path))) from None

    def read(self, name: str) -> bytes:
        if self.sizes[name] > MOST_IN_MEMORY:
            self.refuse(f"'{name}' has {self.sizes[name] / 1e6:,.0f} MB, which is an absurd size for it.")
        with self._open(name) as stream:
            return stream.read(self.sizes[name] + 1)

    def read_under(self, folder: str) -> dict[str, bytes]:
        names = [name for name in self.manifest.files if name.startswith(folder) and name in self.sizes]
        if sum(self.sizes[name] for name in names) > MOST_IN_MEMORY:
            self.refuse(f"'{folder}' has an absurd size.")
        return {name: self.read(name) for name in names}

    def digest(self, name: str) -> str:
        with self._open(name) as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]

    def copy(self, name: str, folder: Path) -> None:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with self._open(name) as stream, (folder / name).open("xb") as copy:
            shutil.copyfileobj(stream, copy)
        (folder / name).chmod(mode_of(folder / name))


@contextmanager
def open_package(path: Path) -> Iterator[Package]:
    if path.is_dir():
        yield Package(path, None)
        return
    if not path.is_file():
        raise UserError(Problem("There is no such file or folder. Check the path.", str(path)))
    try:
        zipped = ZipFile(path)
    except _DAMAGE:
        raise UserError(Problem("This is not a zip file, or it was cut short. Fetch it again.", str(path))) from None
    with zipped:
        yield Package(path, zipped)
