"""Results are deleted only where a receipt vouches for their bytes. Anything else in their place is moved aside."""

import os
import shutil
import time
from itertools import count
from pathlib import Path

from trialbayes.core.digests import INDEX, digest_path, files_in, index_of
from trialbayes.core.files import keep_from_git

ASIDE = "set-aside"
_BOOKKEEPING = (INDEX, ".snakemake_timestamp")


def _vouched(path: Path, digest: str | None) -> list[Path]:
    is_unchanged = digest is not None and digest_path(path) == digest
    if not path.is_dir():
        return [path] * is_unchanged
    if is_unchanged:
        return files_in(path)
    return [path / name for name, was in (index_of(path) or {}).items() if digest_path(path / name) == was]


class Keeper:
    """Names count from the study folder. `moved` tells what went where."""

    def __init__(self, root: Path) -> None:
        self.root, self.moved = root, list[str]()
        self._folder = Path(ASIDE, time.strftime("%Y-%m-%d_%H%M%S"))

    def clear(self, name: str, digest: str | None) -> None:
        """Leaves nothing under this name. `digest` is the receipt's, if there is one."""
        path = self.root / name
        for file in _vouched(path, digest):
            file.unlink(missing_ok=True)
        if path.is_dir():
            for own in _BOOKKEEPING:
                (path / own).unlink(missing_ok=True)
        if path.is_dir() and not path.is_symlink():
            for child in sorted(path.iterdir()):
                self.set_aside(Path(name, child.name))
            path.rmdir()
        elif os.path.lexists(path):
            self.set_aside(Path(name))

    def set_aside(self, name: Path) -> None:
        places = (
            Path(f"{self._folder}_{n}".removesuffix("_1"), name.as_posix().removeprefix("results/")) for n in count(1)
        )
        place = next(place for place in places if not os.path.lexists(self.root / place))
        keep_from_git(self.root / ASIDE)
        (self.root / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(self.root / name, self.root / place)
        self.moved.append(f"Moved {name.as_posix()} to {place.as_posix()}, since it may be yours or hold your edits.")
