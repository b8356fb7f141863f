"""What is asked of one job, and the receipt that says what answered it.

The receipt lists the digest of every input and output, of the project's own modules that the job imported, and the
versions of the libraries that it imported. A result is current exactly as long as its receipt still describes it.
"""

import sys
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from trialbayes.core.digests import digest_path, digest_value
from trialbayes.core.files import PACKAGE, read_json, write_json

WORK = Path("results/work")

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
    "scipy": "scipy",
    "typst": "typst",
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
    stamp: int
    threads: int = 1
    outside: list[Path] = field(default_factory=list)  # a step lists here what must stay in the cache

    @classmethod
    def load(cls, path: Path, threads: int) -> "Request":
        saved = read_json(path)
        inputs, outputs = ({name: Path(p) for name, p in saved[side].items()} for side in ("inputs", "outputs"))
        return cls(saved["step"], saved["key"], saved["settings"], inputs, outputs, saved["stamp"], threads)

    def input_digests(self) -> dict[str, str | None]:
        return {path.as_posix(): digest_path(path) for path in self.inputs.values()}

    def write_receipt(self, inputs: dict[str, str | None]) -> None:
        receipt = {
            "settings": digest_value(self.settings),
            "stamp": self.stamp,
            "inputs": inputs,
            "outputs": {path.as_posix(): digest_path(path) for path in self.outputs.values()},
            "code": {path.relative_to(PACKAGE).as_posix(): digest_path(path) for path in _imported_code()},
            "libraries": {name: library_version(name) for module, name in LIBRARIES.items() if module in sys.modules},
            "outside": [str(path) for path in self.outside],
        }
        write_json(work_file("receipts", self.step, self.key), receipt)


def _imported_code() -> list[Path]:
    files = {Path(m.__file__ or "").resolve() for name, m in sys.modules.items() if name.startswith("trialbayes.")}
    # A package keeps its templates and scripts in a folder called `assets`.
    assets = {file.parent / "assets" for file in files}
    return sorted(files | {folder for folder in assets if folder.is_dir()})
