"""Finds the files that a user's rule names without declaring them. Paths count from the working directory."""

import os
import re
from pathlib import Path
from typing import Any

from trialbayes.core.files import shipped

# Not notebooks, which keep what their cells printed.
_CODE = {".py", ".r", ".rmd", ".qmd", ".jl", ".sh", ".sas", ".do", ".sps", ".awk", ".pl", ".smk"}


def local_name(path: str | Path) -> str:
    """Counting from the study folder, where it lies inside."""
    whole = Path(os.path.abspath(path))  # noqa: PTH100 - a link in data/ keeps its own name
    return whole.relative_to(Path.cwd()).as_posix() if whole.is_relative_to(Path.cwd()) else str(path)


def is_code(name: str) -> bool:
    return Path(name).suffix.lower() in _CODE and Path(name).parts[0] != "data"


def own_snakefiles(workflow: Any) -> set[str]:
    """Those that Snakemake's `workflow` has read. A module from an address is fetched again by whoever rebuilds."""
    paths = (Path(file.get_path_or_uri(secret_free=True)) for file in workflow.included)
    return {local_name(path) for path in paths if path.is_file() and not path.is_relative_to(shipped("workflow"))}


def _files_named(text: str, *folders: Path) -> set[str]:
    words = {*re.findall(r"[\w./-]+", text), *re.findall(r"(?=[\"']([^\"'\n]+)[\"'])", text)}
    paths = (folder / word for word in words for folder in folders)
    # Unlike Path.is_file, this answers for a name that no file could have.
    return {local_name(path) for path in paths if os.path.isfile(path)}  # noqa: PTH113


def with_helpers(scripts: set[str]) -> set[str]:
    """With the code that they name or import, and so on."""
    found, waiting = set(scripts), list(scripts)
    while waiting:
        script = Path(waiting.pop())
        text = script.read_text(errors="replace") if script.is_file() else ""
        modules = re.findall(r"^\s*(?:from|import)\s+([\w.]+)", text, re.MULTILINE)
        text += "".join(f" {module.strip('.').replace('.', '/')}.py" for module in modules)
        helpers = {name for name in _files_named(text, Path(), script.parent) if is_code(name)}
        helpers = {name for name in helpers if not Path(name).resolve().is_relative_to(shipped("workflow"))}
        waiting += helpers - found
        found |= helpers
    return found


def named_in(command: str) -> set[str]:
    """Scripts, and files in `data`. Any other is as likely to be a log as something that the command reads."""
    return {name for name in _files_named(command, Path()) if is_code(name) or name.startswith("data/")}
