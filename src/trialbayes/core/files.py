"""Writes that leave either the whole file or none of it, and the files that ship with the package."""

import json
import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).resolve().parents[1]


def shipped(name: str) -> Path:
    """The `workflow` or `stan` folder: inside the package once installed, beside `src` in a checkout."""
    return PACKAGE / name if (PACKAGE / name).is_dir() else PACKAGE.parents[1] / name


def stays_inside(name: str) -> bool:
    """On every system: Windows also has drives and backslashes."""
    return not re.search(r"[\x00-\x1f\x7f\\]|(^|/)\w:", name) and not {"", ".", ".."} & set(name.split("/"))


def keep_from_git(folder: Path) -> None:
    """For a folder that may hold participant rows, whatever the repository around it ignores."""
    if not (folder / ".gitignore").exists():
        write_text(folder / ".gitignore", "# Participant rows may lie here.\n*\n")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a hidden path to write to, which takes the place of `path` once the block has finished."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")


def plain(value: Any) -> Any:
    """NumPy values as JSON's own types, with None for a number that is not finite."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(plain(value), ensure_ascii=False))


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))
