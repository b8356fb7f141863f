"""Rebuilds a package in a clean folder. Only here is any of its code run."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Mapping
from pathlib import Path

from trialbayes.archive import software
from trialbayes.archive.manifest import Manifest
from trialbayes.archive.package import Package
from trialbayes.core.errors import UserError


def is_installed(manifest: Manifest) -> bool:
    """Is this the package's own code, on its own libraries? Another system may need a few more, or fewer."""
    here = software.installed_libraries()
    same_libraries = all(here.get(name, version) == version for name, version in manifest.libraries.items())
    return same_libraries and manifest.code == software.code_digests()


def lay_out(package: Package, supplied: Mapping[str, Path], skipped: set[str], folder: Path) -> None:
    """The settings, the rules and the data, and none of the results."""
    for name in package.manifest.files:
        is_result = name.startswith(("results/", ".snakemake/")) and name not in package.manifest.data
        if not is_result and name not in skipped:
            package.copy(name, folder)
    (folder / "config").mkdir(exist_ok=True)
    for name, path in supplied.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, folder / name)


def _without(*names: str) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in names}


def install(manifest: Manifest, folder: Path, environment: Path) -> Path:
    """A new environment with the package's code and pins. Gives its Python."""
    python = environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    wanted = ["-r", folder / "code/requirements.txt", folder / manifest.wheel]
    for command in (
        [sys.executable, "-I", "-m", "venv", environment],
        [python, "-I", "-m", "pip", "install", "-q", *wanted],
    ):
        if subprocess.run(list(map(str, command)), stdout=sys.stderr, check=False).returncode:
            raise UserError(
                "its code could not be installed. That needs a network, and a Python close to "
                f"{manifest.software.get('Python')}. `--installed` reruns it with this trialbayes instead."
            )
    return python


def declares_conda(package: Package) -> bool:
    """Whether a rule of the study's own has a conda environment."""
    rule_files = (name for name in package.manifest.files if name.lower().endswith(("snakefile", ".smk")))
    return any(re.search(rb"(?m)^\s+conda:", package.read(name)) for name in rule_files)


def call(folder: Path, python: Path | None, *words: str, quietly: bool = False) -> bool:
    """A command of trialbayes, with the Python of a new environment or else with this one."""
    variables = _without("SNAKEMAKE_PROFILE", *["PYTHONPATH"] * bool(python))
    # A rule of the study's own may call `python`, and means the one with the pinned libraries.
    variables["PATH"] = os.pathsep.join(
        [str(python.parent) if python else sysconfig.get_path("scripts"), variables.get("PATH", "")]
    )
    command = [str(python or sys.executable), "-P", "-m", "trialbayes", *words]
    output = subprocess.DEVNULL if quietly else sys.stderr
    return not subprocess.run(command, cwd=folder, env=variables, stdout=output, stderr=output, check=False).returncode


def public_forms(folder: Path, python: Path | None, manifest: Manifest, scratch: Path) -> Path:
    """A folder with the rebuilt results as a package without data holds them, by the code that rebuilt them."""
    again = scratch / "again.zip"
    options = ["--with-small-groups"] * manifest.small_groups
    differs = not manifest.with_data and (manifest.withheld or (folder / "results/figures/individuals").exists())
    if not differs or not call(folder, python, "archive", str(again), *options, quietly=True):
        return folder
    shutil.unpack_archive(again, scratch / "again")
    return scratch / "again"
