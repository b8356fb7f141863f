"""A user's mistake, told as the file, the place and the remedy."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from difflib import get_close_matches


@dataclass(frozen=True)
class Problem:
    message: str
    file: str = ""
    place: str = ""

    def __str__(self) -> str:
        where = ", ".join(part for part in (self.file, self.place) if part)
        return f"{where}: {self.message}" if where else self.message


class UserError(ValueError):
    """One or more problems that the user can mend. Commands print it with no traceback."""

    def __init__(self, *problems: Problem | str) -> None:
        self.problems = tuple(dict.fromkeys(Problem(p) if isinstance(p, str) else p for p in problems))
        super().__init__("\n".join(map(str, self.problems)))


@contextmanager
def located(file: str, place: str = "") -> Iterator[None]:
    """Gives a file and a place to the problems raised inside that have none."""
    try:
        yield
    except UserError as error:
        raise UserError(
            *(p if p.file else replace(p, file=file, place=p.place or place) for p in error.problems)
        ) from None


class Problems:
    """Gathers the problems of several checks, so that the user sees them all at once."""

    def __init__(self) -> None:
        self.found: list[Problem] = []

    @contextmanager
    def gather(self) -> Iterator[None]:
        try:
            yield
        except UserError as error:
            self.found.extend(error.problems)

    def raise_any(self) -> None:
        if self.found:
            raise UserError(*self.found)


def listing(names: Iterable[object], most: int = 12) -> str:
    shown = [f"'{name}'" for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most} more" if len(shown) > most else "")


def nearest(name: str, valid: Iterable[str], most: int = 200) -> str:
    """A closing sentence that suggests the name of which this is a misspelling, or else lists them."""
    by_folded = {option.casefold(): option for option in valid}
    close = get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.75 if len(name) > 3 else 0.6)
    return f"Did you mean '{by_folded[close[0]]}'?" if close else f"Choose from {listing(by_folded.values(), most)}."
