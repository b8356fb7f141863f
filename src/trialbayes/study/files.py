"""Where a study keeps its settings and its own rules."""

import re
from collections.abc import Iterator
from pathlib import Path

from trialbayes.core import limits
from trialbayes.core.errors import Problem

KINDS = ("trials", "calculators", "designs")
_ENDINGS = (".yaml", ".yml")
# What editors add to a name when they save plain text.
_MISNAMED = re.compile(r"\.ya?ml\.(txt|rtf|docx?)$", re.IGNORECASE)
_OPENING_KEY = re.compile(rb"^(outcomes|scenarios) *:", re.MULTILINE)


def files_of(root: Path, kind: str) -> list[str]:
    """Of one of the kinds, or with "" the study's own file."""
    paths = (root / "config" / kind).glob("[!.]*" if kind else "config.*")
    chosen = (path for path in paths if path.suffix.lower() in _ENDINGS and (kind or path.stem == "config"))
    return sorted(path.relative_to(root).as_posix() for path in chosen)


def settings_files(root: Path) -> list[str]:
    return sorted(name for kind in ("", *KINDS) for name in files_of(root, kind))


def unread_settings(root: Path) -> Iterator[Problem]:
    """Files that were surely meant to be read. A backup, or a file put away in a folder further down, is none."""
    read = set(settings_files(root))
    for folder in ("", *KINDS, *(kind.removesuffix("s") for kind in KINDS)):
        for path in sorted((root / "config" / folder).glob("[!.]*")):
            name = path.relative_to(root).as_posix()
            if name not in read and path.is_file() and (_MISNAMED.search(name) or _holds_settings(path)):
                yield Problem(
                    "This looks like settings, but is not read. They go in config/config.yaml, or in config/trials, "
                    "designs or calculators under a name that ends in .yaml. To put it by, end its name in .bak.",
                    name,
                )


def _holds_settings(path: Path) -> bool:
    is_plain = path.suffix.lower() in ("", ".txt", *_ENDINGS) and path.stat().st_size <= limits.SETTINGS_BYTES
    return is_plain and bool(_OPENING_KEY.search(path.read_bytes()))


def own_snakefile() -> Path | None:
    """In the working directory, by Snakemake's own order of search."""
    paths = (Path(folder, name) for folder in ("", "workflow") for name in ("Snakefile", "snakefile"))
    return next(filter(Path.is_file, paths), None)
