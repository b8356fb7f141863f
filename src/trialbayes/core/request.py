"""What is asked of one job, and the receipt that says what answered it.

The receipt lists the digest of every input and output, of the project's own modules that the job imported, and the
versions of the libraries that it imported. A result is current exactly as long as its receipt still describes it.
"""

import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from trialbayes.core.digests import INDEX, digest_path, digest_value, files_in
from trialbayes.core.files import PACKAGE, read_json, write_json
from trialbayes.core.keeping import Keeper

WORK = Path("results/work")
DRAFTS = WORK / "drafts"

# The libraries that can change a result, by the name under which each is imported.
LIBRARIES = {
    "arviz_stats": "arviz-stats",
    "charset_normalizer": "charset-normalizer",
    "cmdstanpy": "cmdstanpy",
    "docx": "python-docx",
    "h5netcdf": "h5netcdf",
    "jinja2": "jinja2",
    "markdown_it": "markdown-it-py",
    "matplotlib": "matplotlib",
    "numpy": "numpy",
    "PIL": "pillow",
    "pandas": "pandas",
    "pyarrow": "pyarrow",
    "pyreadstat": "pyreadstat",
    "python_calamine": "python-calamine",
    "rdata": "rdata",
    "scipy": "scipy",
    "typst": "typst",
    "xlrd": "xlrd",
    "xlsxwriter": "xlsxwriter",
}


@cache
def library_version(distribution: str) -> str:
    return metadata.version(distribution)


def work_file(kind: str, step: str, key: str, ending: str = "json") -> Path:
    """Where a job's request, receipt or log is kept."""
    return WORK / kind / (f"{step}/{key}.{ending}" if key else f"{step}.{ending}")


@dataclass
class Request:
    """What a step's `run` is given. Paths are relative to the study folder, which is the working directory."""

    step: str
    key: str
    settings: dict[str, Any]
    inputs: dict[str, Path]
    outputs: dict[str, Path]
    threads: int = 1
    outside: list[Path] = field(default_factory=list)  # a step lists here what must stay in the cache

    @classmethod
    def load(cls, path: Path, threads: int) -> "Request":
        saved = read_json(path)
        inputs, outputs = ({name: Path(p) for name, p in saved[side].items()} for side in ("inputs", "outputs"))
        return cls(saved["step"], saved["key"], saved["settings"], inputs, outputs, threads)

    def file(self, kind: str, ending: str = "json") -> Path:
        return work_file(kind, self.step, self.key, ending)

    def perform(self, run: Callable[["Request"], None]) -> None:
        """The step writes drafts, which take their places only once a receipt vouches for them."""
        # Read first, so that an edit made while the job runs leaves its result stale.
        inputs = {path.as_posix(): digest_path(path) for path in self.inputs.values()}
        with private_folder(DRAFTS) as folder:
            drafts = {name: folder / name / path.name for name, path in self.outputs.items()}
            for draft in drafts.values():
                draft.parent.mkdir()
            run(replace(self, outputs=drafts))
            for draft in filter(Path.is_dir, drafts.values()):
                write_json(draft / INDEX, {file.name: digest_path(file) for file in files_in(draft)})
            self._write_receipt(inputs, {self.outputs[name].as_posix(): digest_path(d) for name, d in drafts.items()})
            self._publish(drafts)

    def _publish(self, drafts: dict[str, Path]) -> None:
        keeper = Keeper(Path())
        for name, path in self.outputs.items():
            keeper.clear(path.as_posix(), None)
            path.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(drafts[name], path)
        for line in keeper.moved:
            print(line, file=sys.stderr)

    def _write_receipt(self, inputs: dict[str, str | None], outputs: dict[str, str | None]) -> None:
        receipt = {
            "settings": digest_value(self.settings),
            "date": date.today().isoformat(),
            "inputs": inputs,
            "outputs": outputs,
            "code": {path.relative_to(PACKAGE).as_posix(): digest_path(path) for path in _imported_code()},
            "libraries": {name: library_version(name) for module, name in LIBRARIES.items() if module in sys.modules},
            "outside": [str(path) for path in self.outside],
        }
        write_json(self.file("receipts"), receipt)


@contextmanager
def private_folder(parent: Path) -> Iterator[Path]:
    """It also takes the job's temporary files. Those hold rows, which a kill must not leave outside the study."""
    parent.mkdir(parents=True, exist_ok=True)
    usual = tempfile.tempdir
    with tempfile.TemporaryDirectory(dir=parent.absolute(), ignore_cleanup_errors=True) as folder:
        tempfile.tempdir = folder
        try:
            yield Path(folder)
        finally:
            tempfile.tempdir = usual


def _imported_code() -> list[Path]:
    files = {Path(m.__file__ or "").resolve() for name, m in sys.modules.items() if name.startswith("trialbayes.")}
    # A package keeps its templates and scripts in a folder called `assets`.
    assets = {file.parent / "assets" for file in files}
    return sorted(files | {folder for folder in assets if folder.is_dir()})
