"""Problems that show only in the data, but are mended in a file of settings."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from trialbayes.core.errors import Problem, UserError


@dataclass(frozen=True)
class Mention(Problem):
    text: str = ""  # what the user typed, by which its line can be found


def misnamed(text: str, message: str) -> UserError:
    return UserError(Mention(message, text=text))


@contextmanager
def pointing(file: str, *at: str) -> Iterator[None]:
    """Gives the problems that have no file the line of what they mention, or else that of the block `at`."""
    try:
        yield
    except UserError as error:
        from trialbayes.readers.settings_file import SettingsFile

        settings = SettingsFile.read(Path(), file)

        def placed(problem: Problem) -> Problem:
            found = settings.mentions(problem.text) if isinstance(problem, Mention) else []
            # A variant's own block comes first, then its outcome's, then what the whole trial shares.
            inside = [keys for block in (at, at[:2]) for keys in found if block and keys[: len(block)] == block]
            shared = [keys for keys in found if keys[:1] != at[:1]]
            values = [keys for keys in inside if len(keys) > 2]
            return replace(problem, file=file, place=settings.place(*next(iter(values + shared), at)))

        raise UserError(*(problem if problem.file else placed(problem) for problem in error.problems)) from None
