"""`trialbayes toolchain`."""

from pathlib import Path
from typing import Annotated

import typer

from trialbayes.core.errors import Problem, UserError


def toolchain(folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder.")]) -> None:
    """Download CmdStan and its compiler into a folder, to carry to a machine of this kind that has no network."""
    from trialbayes.sampling.channel import download
    from trialbayes.sampling.toolchain import CMDSTAN_VERSION

    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise UserError(Problem("This exists already. Name a new folder.", str(folder)))
    download(CMDSTAN_VERSION, folder)
    print(f"Copy {folder} to the other machine, and set TRIALBAYES_CHANNEL there to its path.")
