"""Checksums, and seeds that depend on names alone."""

import hashlib
import json
from pathlib import Path
from typing import Any

INDEX = ".written.json"  # in a folder of results, the digest of each file that its job wrote


def digest_value(value: Any) -> str:
    # Keys keep their order, because order means something: the first prior is the primary one.
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def digest_path(path: Path) -> str | None:
    """SHA-256 of a file, or of a folder's names and files. None where nothing is there."""
    if path.is_dir():
        return digest_value([(child.name, digest_path(child)) for child in files_in(path)])
    if not path.is_file():
        return None
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def index_of(folder: Path) -> dict[str, str] | None:
    try:
        listed = json.loads((folder / INDEX).read_bytes())
        return {name: digest for name, digest in listed.items() if Path(name).name == name}
    except (OSError, ValueError, AttributeError):
        return None


def files_in(folder: Path) -> list[Path]:
    """In a job's folder, only those that the job wrote."""
    if (index := index_of(folder)) is not None:
        return [folder / name for name in sorted(index)]
    return sorted(folder.glob("[!.]*"))


def derive_seed(seed: int, *names: object) -> int:
    """A seed for one named task, so that adding another task or a core changes no number."""
    return int(digest_value([seed, *map(str, names)])[:8], 16) % (2**31 - 1)
