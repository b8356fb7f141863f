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
ON_WINDOWS = sys.platform == "win32"


def cache_folder() -> Path:
    folder = Path(os.environ.get("TRIALBAYES_CACHE") or user_cache_path("trialbayes")).absolute()
    if re.search(r"\s", str(folder)):
        raise UserError(
            f"Stan cannot compile under '{folder}'. Set TRIALBAYES_CACHE to a folder with no space in its path."
        )
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _version(cmdstan: Path) -> str:
    makefile = cmdstan / "makefile"
    found = (
        re.search(r"^CMDSTAN_VERSION := (\S+)", makefile.read_text("utf-8"), re.MULTILINE)
        if makefile.is_file()
        else None
    )
    if not found:
        raise UserError(
            f"CMDSTAN names '{cmdstan}', which holds no CmdStan. Correct it, or unset it to have one fetched."
        )
    return found[1]


def provide_toolchain(own_cmdstan: str) -> dict[str, str]:
    """Where CmdStan is, its version, and the `prefix` of its compiler where that is not the system's."""
    if own_cmdstan:
        # A CmdStan from conda links only with its own environment's compiler.
        around = Path(own_cmdstan).absolute().parents[:3]
        own_prefix = next((str(folder) for folder in around if (folder / "conda-meta").is_dir()), "")
        return {"cmdstan": own_cmdstan, "version": _version(Path(own_cmdstan)), "prefix": own_prefix}
    prefix = cache_folder() / f"cmdstan-{CMDSTAN_VERSION}"
    with FileLock(f"{prefix}.lock"):
        if not (prefix / "complete").exists():
            from trialbayes.sampling.channel import install

            shutil.rmtree(prefix, ignore_errors=True)
            install(CMDSTAN_VERSION, prefix)
            (prefix / "complete").touch()
    return {"cmdstan": str(_tool_folders(prefix)[0] / "cmdstan"), "version": CMDSTAN_VERSION, "prefix": str(prefix)}


def _tool_folders(prefix: Path) -> list[Path]:
    """Where conda puts programs. On Windows the first also has the libraries that a Stan program loads."""
    names = ("Library/bin", "Library/mingw-w64/bin", "Library/usr/bin") if ON_WINDOWS else ("bin",)
    return [prefix / name for name in names]


def environment_of(toolchain: dict[str, str]) -> dict[str, str]:
    """What activating its conda environment would set."""
    variables = {"CMDSTAN": toolchain["cmdstan"]}
    if toolchain["prefix"]:
        folders = _tool_folders(Path(toolchain["prefix"]))
        variables |= {"PATH": os.pathsep.join([*map(str, folders), os.environ.get("PATH", "")]), "MAKE": "make"}
        # By its name alone, since make would take a Windows path's backslashes for escapes.
        compilers = (path.name for folder in folders for path in sorted(folder.glob(f"*-g++{_ending()}")))
        variables["CXX"] = next(compilers, "g++" if ON_WINDOWS else "clang++")
    return variables


def _ending() -> str:
    return ".exe" * ON_WINDOWS


def _compile(toolchain: dict[str, str], program: Path) -> None:
    from unittest.mock import patch

    from cmdstanpy import compile_stan_file

    print("Compiling the Stan program: about a minute, once.", file=sys.stderr, flush=True)
    with tempfile.TemporaryDirectory(dir=program.parent) as folder, patch.dict(os.environ, environment_of(toolchain)):
        source = Path(shutil.copytree(shipped("stan"), Path(folder) / "stan"))
        try:
            built = compile_stan_file(source / "trial.stan", stanc_options={"include-paths": [str(source)]})
        except ValueError as error:
            raise UserError(f"The Stan program did not compile with {toolchain['cmdstan']}:\n{error}") from None
        Path(built).replace(program)


def provide_program(toolchain: dict[str, str]) -> Path:
    name = digest_value([digest_path(shipped("stan")), toolchain])[:16]
    program = cache_folder() / "programs" / name / f"trial{_ending()}"
    program.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{program}.lock"):
        if not program.exists():
            _compile(toolchain, program)
    return program
