"""`trialbayes diff`."""

from pathlib import Path
from typing import Annotated

import typer

_KINDS = "A study folder, a results folder or a package."


def diff(
    old: Annotated[Path, typer.Argument(metavar="OLD", help=_KINDS)],
    new: Annotated[Path, typer.Argument(metavar="NEW", help=_KINDS)],
    every: Annotated[bool, typer.Option("--all", help="List every change, not the first 40 rows of a table.")] = False,
    exit_code: Annotated[bool, typer.Option("--exit-code", help="Exit with 1 if a result changed.")] = False,
) -> None:
    """List the numbers that changed beyond Monte Carlo error, and the settings and data that changed with them."""
    from trialbayes.archive.numbers import as_far_as, compare
    from trialbayes.archive.package import say
    from trialbayes.archive.revision import causes, open_revision

    before, after = open_revision(old), open_revision(new)
    was = as_far_as(before.tables, after.tables, after.withheld)
    now = as_far_as(after.tables, before.tables, before.withheld)
    comparison = compare(was, now, same_seed=before.seed is not None and before.seed == after.seed)
    for line in (*causes(before, after), "", *comparison.listing(None if every else 40), *comparison.account()):
        say(line)
    raise typer.Exit(int(exit_code and bool(comparison.changes)))
