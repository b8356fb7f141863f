"""Provides CmdStan and its compiler."""

from pathlib import Path

from trialbayes.core.files import write_json
from trialbayes.core.request import Request
from trialbayes.sampling.toolchain import provide_toolchain


def run(request: Request) -> None:
    toolchain = provide_toolchain(request.settings["cmdstan"])
    request.outside.append(Path(toolchain["cmdstan"]))
    write_json(request.outputs["toolchain"], toolchain)
