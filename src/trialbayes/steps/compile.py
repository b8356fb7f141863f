"""Provides the compiled Stan program."""

from trialbayes.core.files import read_json, write_json
from trialbayes.core.request import Request
from trialbayes.sampling.toolchain import provide_program


def run(request: Request) -> None:
    toolchain = read_json(request.inputs["toolchain"])
    program = provide_program(toolchain)
    request.outside.append(program)
    write_json(request.outputs["program"], toolchain | {"program": str(program), "source": request.settings["source"]})
