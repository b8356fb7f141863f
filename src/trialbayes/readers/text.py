"""Bytes into text."""

from pathlib import Path

from charset_normalizer import from_path

from trialbayes.core.errors import UserError

_USUAL = ["utf_8", "utf_16", "utf_32", "cp1252"]


def read_text(path: Path, encoding: str | None = None) -> str:
    # With no sample to judge, the first encoding that fits wins. Judged on how the text looks, UTF-8 can lose.
    tried = [encoding] if encoding else _USUAL
    match = from_path(path, steps=1, chunk_size=0, cp_isolation=tried, preemptive_behaviour=False).best()
    if match is None:
        raise UserError(f"This is not text in {encoding or 'a usual encoding'}. Save it as UTF-8, or set `encoding`.")
    return str(match)
