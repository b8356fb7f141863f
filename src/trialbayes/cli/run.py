"""`trialbayes run`."""

import os
import sys
from pathlib import Path

import typer

from trialbayes.core.files import shipped


def run(context: typer.Context) -> None:
    """Build the study in this folder, on all cores.

    Give a target (tables, figures or report) to build less. Any other option goes to Snakemake.
    """
    snakefile = Path("Snakefile") if Path("Snakefile").exists() else shipped("workflow") / "Snakefile"
    defaults = ["--snakefile", str(snakefile), "--workflow-profile", str(shipped("workflow") / "profiles/default")]
    os.execv(sys.executable, [sys.executable, "-P", "-m", "snakemake", *defaults, *context.args])
