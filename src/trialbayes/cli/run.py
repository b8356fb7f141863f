"""`trialbayes run`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from trialbayes.core.files import shipped

# `python -m snakemake`, with fewer searches for garbage among its imports.
_SNAKEMAKE = "import gc, runpy; gc.set_threshold(200_000); runpy.run_module('snakemake', None, '__main__', True)"


def _profile(name: str) -> Path:
    own = Path("profiles", name)
    return own if own.is_dir() else shipped("workflow") / "profiles" / name


def run(
    context: typer.Context,
    slurm: Annotated[bool, typer.Option("--slurm", help="Send the work to a Slurm cluster.")] = False,
) -> None:
    """Build the study in this folder, on all cores.

    Give a target (tables, figures or report) to build less. Any other option goes to Snakemake.
    """
    snakefile = Path("Snakefile") if Path("Snakefile").exists() else shipped("workflow") / "Snakefile"
    defaults = ["--snakefile", str(snakefile), "--workflow-profile", str(_profile("slurm" if slurm else "default"))]
    os.execv(sys.executable, [sys.executable, "-P", "-c", _SNAKEMAKE, *defaults, *context.args])
