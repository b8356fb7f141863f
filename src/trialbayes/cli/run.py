"""`trialbayes run`."""

import gc
import logging
from pathlib import Path
from typing import Annotated

import typer

from trialbayes.core.files import shipped
from trialbayes.study.files import own_snakefile


def _profile(name: str) -> Path:
    folders = (Path(), Path("workflow"), shipped("workflow"))
    return next(path for folder in folders if (path := folder / "profiles" / name).is_dir())


def run(
    context: typer.Context,
    slurm: Annotated[bool, typer.Option("--slurm", help="Send the work to a Slurm cluster.")] = False,
) -> None:
    """Build the study in this folder, on all cores.

    Give a target (tables, figures or report) to build less. Any other option goes to Snakemake.
    """
    gc.set_threshold(200_000)  # fewer searches for garbage among Snakemake's imports
    logging.raiseExceptions = False  # on a full disk, each line of its log would print a traceback
    from snakemake.cli import main

    snakefile = own_snakefile() or shipped("workflow") / "Snakefile"
    defaults = ["--snakefile", str(snakefile), "--workflow-profile", str(_profile("slurm" if slurm else "default"))]
    main([*defaults, *context.args])
