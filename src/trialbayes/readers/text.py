"""Bytes into text."""

from pathlib import Path

from charset_normalizer import from_path

from trialbayes.core.errors import UserError

_USUAL = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


def read_text(path: Path, encoding: str | None = None) -> str:
    match = from_path(path, cp_isolation=[encoding] if encoding else _USUAL, threshold=1.0).best()
    if match is None:
        raise UserError(f"This is not text in {encoding or 'a usual encoding'}. Save it as UTF-8, or set `encoding`.")
    return str(match)
