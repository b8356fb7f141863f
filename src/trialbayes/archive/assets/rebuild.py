"""Installs this package's code in .venv, rebuilds the results, and compares them with those that it came with.

Options go to `trialbayes verify`. The usual one is `--data DIR`, for raw files that were left out.
"""

import itertools
import json
import os
import subprocess
import sys
from pathlib import Path


def main() -> int:
    here = Path(__file__).resolve().parent
    manifest = json.loads((here / "manifest.json").read_text(encoding="utf-8"))
    major, minor = map(int, manifest["software"]["Python"].split(".")[:2])
    if not (major, minor) <= sys.version_info < (3, 14):
        sys.exit(f"This package needs a Python from {major}.{minor} to 3.13. Start rebuild.py with such a one.")
    python = here / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    folders = (here / f"rebuilt-{number}".removesuffix("-1") for number in itertools.count(1))
    keep = next(folder for folder in folders if not folder.exists())
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    print("Installing the package's code and its libraries in .venv.", flush=True)
    commands: list[list[object]] = [
        [sys.executable, "-I", "-m", "venv", here / ".venv"],
        [python, "-I", "-m", "pip", "install", "-q", "-r", here / "code/requirements.txt", here / manifest["wheel"]],
        [python, "-P", "-m", "trialbayes", "verify", here, "--rerun", "--yes", "--keep", keep, *sys.argv[1:]],
    ]
    for command in commands:
        if status := subprocess.run(list(map(str, command)), env=environment, check=False).returncode:
            return status
    return 0


if __name__ == "__main__":
    sys.exit(main())
