"""CmdStan, its compiler and the compiled program, each made once in the user's cache and shared by every study."""

import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from trialbayes.core.digests import digest_path, digest_value
from trialbayes.core.errors import UserError
from trialbayes.core.files import shipped

CMDSTAN_VERSION = "2.39.0"


def cache_folder() -> Path:
    folder = Path(os.environ.get("TRIALBAYES_CACHE") or user_cache_path("trialbayes")).absolute()
    if re.search(r"\s", str(folder)):
        raise UserError(
            f"Stan cannot compile under '{folder}'. Set TRIALBAYES_CACHE to a folder with no space in its path."
        )
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _install(prefix: Path) -> None:
    import asyncio

    import rattler

    async def solve_and_install() -> None:
        packages = [f"cmdstan =={CMDSTAN_VERSION}", "cxx-compiler", "make"]
        records = await rattler.solve(["conda-forge"], packages, virtual_packages=rattler.VirtualPackage.detect())
        await rattler.install(records, prefix, cache_dir=prefix.parent / "packages", show_progress=True)

    _say(f"Fetching CmdStan {CMDSTAN_VERSION} and a compiler from conda-forge: about 210 MB, once.")
    shutil.rmtree(prefix, ignore_errors=True)
    try:
        asyncio.run(solve_and_install())
    except Exception as error:
        raise UserError(
            f"CmdStan could not be fetched: {error}\nRun once where there is a network, or set CMDSTAN to the folder "
            "of your own CmdStan, 2.37 or later."
        ) from None


def _version(cmdstan: Path) -> str:
    makefile = cmdstan / "makefile"
    found = re.search(r"^CMDSTAN_VERSION := (\S+)", makefile.read_text(), re.MULTILINE) if makefile.is_file() else None
    if not found:
        raise UserError(
            f"CMDSTAN names '{cmdstan}', which holds no CmdStan. Correct it, or unset it to have one fetched."
        )
    return found[1]


def provide_toolchain(own_cmdstan: str) -> dict[str, str]:
    """Where CmdStan is, its version, and the `prefix` of its compiler where that is not the system's."""
    if own_cmdstan:
        # A CmdStan from conda links only with its own environment's compiler.
        around = Path(own_cmdstan).absolute().parent.parent
        own_prefix = str(around) if (around / "conda-meta").is_dir() else ""
        return {"cmdstan": own_cmdstan, "version": _version(Path(own_cmdstan)), "prefix": own_prefix}
    prefix = cache_folder() / f"cmdstan-{CMDSTAN_VERSION}"
    with FileLock(f"{prefix}.lock"):
        if not (prefix / "complete").exists():
            _install(prefix)
            (prefix / "complete").touch()
    return {"cmdstan": str(prefix / "bin/cmdstan"), "version": CMDSTAN_VERSION, "prefix": str(prefix)}


def _compile(toolchain: dict[str, str], program: Path) -> None:
    from unittest.mock import patch

    from cmdstanpy import compile_stan_file

    environment = {"CMDSTAN": toolchain["cmdstan"]}
    if toolchain["prefix"]:
        tools = Path(toolchain["prefix"]) / "bin"
        environment["PATH"] = f"{tools}{os.pathsep}{os.environ.get('PATH', '')}"
        environment["CXX"] = str(min(tools.glob("*-g++"), default=tools / "clang++"))
    _say("Compiling the Stan program: about a minute, once.")
    with tempfile.TemporaryDirectory(dir=program.parent) as folder, patch.dict(os.environ, environment):
        source = Path(shutil.copytree(shipped("stan"), Path(folder) / "stan"))
        try:
            built = compile_stan_file(source / "trial.stan", stanc_options={"include-paths": [str(source)]})
        except ValueError as error:
            raise UserError(f"The Stan program did not compile with {toolchain['cmdstan']}:\n{error}") from None
        Path(built).replace(program)


def provide_program(toolchain: dict[str, str]) -> Path:
    name = digest_value([digest_path(shipped("stan")), toolchain])[:16]
    program = cache_folder() / "programs" / name / "trial"
    program.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{program}.lock"):
        if not program.exists():
            _compile(toolchain, program)
    return program
