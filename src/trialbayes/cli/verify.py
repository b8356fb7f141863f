"""`trialbayes verify`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from trialbayes.core.errors import UserError


def verify(
    file: Annotated[Path, typer.Argument(metavar="FILE.zip", help="A package, zipped or unpacked.")],
    rerun: Annotated[bool, typer.Option("--rerun", help="Run the package's code, and compare every number.")] = False,
    data: Annotated[Path | None, typer.Option(metavar="DIR", help="Holds the raw files that were left out.")] = None,
    installed: Annotated[bool, typer.Option("--installed", help="Rerun with this trialbayes, not its own.")] = False,
    keep: Annotated[Path | None, typer.Option(metavar="DIR", help="Rebuild in this new folder, and keep it.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask before running the package's code.")] = False,
) -> None:
    """Check a package's checksums. Nothing in it is run without --rerun.

    Exits with 0 if all that was asked is verified, 1 if a check failed, and 3 if a part could not be checked.
    """
    from trialbayes.archive.package import open_package
    from trialbayes.archive.verify import Verification

    if (installed or keep) and not rerun:
        raise UserError("`--installed` and `--keep` go with `--rerun`. Add it.")
    with open_package(file) as package:
        verification = Verification(package)
        verification.check_files()
        verification.check_data(data)
        if rerun:
            verification.rerun(installed, keep, lambda: yes or not sys.stdin.isatty() or typer.confirm("Go on?"))
        else:
            verification.pass_over("that the results follow from the data. `--rerun` rebuilds them.")
    raise typer.Exit(verification.conclude())
