"""A data file that is not where the trial file says."""

import os
from difflib import get_close_matches
from pathlib import Path

from trialbayes.readers.mention import Mention


def absent_file(name: str) -> Mention | None:
    # Unlike Path.is_file, this answers for a name that no file could have.
    if os.path.isfile(name):  # noqa: PTH113
        return None
    others = [path.as_posix() for pattern in ("*", "data/*", "data/*/*") for path in Path().glob(pattern)]
    close = get_close_matches(name.casefold(), {path.casefold() for path in others if Path(path).is_file()}, n=1)
    hint = next((f"Did you mean '{path}'?" for path in others if path.casefold() in close), "Put it there.")
    return Mention(f"There is no file '{name}', counting from the study folder. {hint}", text=name)
