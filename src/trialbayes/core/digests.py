"""Checksums, and seeds that depend on names alone."""

import hashlib
import json
from pathlib import Path
from typing import Any


def digest_value(value: Any) -> str:
    # Keys keep their order, because order means something: the first prior is the primary one.
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def digest_path(path: Path) -> str | None:
    """SHA-256 of a file, or of a folder's names and files. None where nothing is there."""
    if path.is_dir():
        return digest_value([(child.name, digest_path(child)) for child in _visible_children(path)])
    if not path.is_file():
        return None
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _visible_children(folder: Path) -> list[Path]:
    return sorted(child for child in folder.iterdir() if not child.name.startswith("."))


def derive_seed(seed: int, *names: object) -> int:
    """A seed for one named task, so that adding another task or a core changes no number."""
    return int(digest_value([seed, *map(str, names)])[:8], 16) % (2**31 - 1)
