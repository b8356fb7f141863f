"""The code that is running and the libraries beneath it, in a form that pip can install."""

import hashlib
import io
from base64 import urlsafe_b64encode
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from trialbayes import __version__
from trialbayes.archive.zipping import write_zip
from trialbayes.core.digests import digest_path
from trialbayes.core.files import PACKAGE, shipped
from trialbayes.core.request import LIBRARIES

WHEEL = f"code/trialbayes-{__version__}-py3-none-any.whl"
_HEADERS = ("Summary", "License-Expression", "Requires-Python", "Requires-Dist")


def code_files() -> dict[str, Path]:
    """By their names in a wheel, which are the same from a checkout as from an installation."""
    patterns = {
        "": ("*.py", "py.typed", "assets/**/*"),
        "workflow": ("Snakefile", "*.smk", "*.yaml", "*.rst"),
        "stan": ("*.stan",),
    }
    found = {}
    for part, wanted in patterns.items():
        folder = shipped(part) if part else PACKAGE
        for path in (path for pattern in wanted for path in folder.rglob(pattern) if path.is_file()):
            name = Path("trialbayes", part, path.relative_to(folder))
            if not any(piece.startswith((".", "__pycache__")) for piece in name.parts):
                found[name.as_posix()] = path
    return dict(sorted(found.items()))


def code_digests() -> dict[str, str]:
    return {name.removeprefix("trialbayes/"): digest_path(path) or "" for name, path in code_files().items()}


def build_wheel() -> bytes:
    """Written here, because an installation has no source to give to a build tool."""
    own, info = metadata.distribution("trialbayes"), f"trialbayes-{__version__}.dist-info"
    headers = [f"{key}: {value}" for key in _HEADERS for value in own.metadata.get_all(key) or []]
    texts = {
        "METADATA": ["Metadata-Version: 2.4", "Name: trialbayes", f"Version: {__version__}", *headers],
        "WHEEL": ["Wheel-Version: 1.0", "Generator: trialbayes", "Root-Is-Purelib: true", "Tag: py3-none-any"],
        "entry_points.txt": ["[console_scripts]", "trialbayes = trialbayes.cli:main"],
        "licenses/LICENSE": (own.read_text("licenses/LICENSE") or "").splitlines(),
    }
    files = {name: path.read_bytes() for name, path in code_files().items()}
    files |= {f"{info}/{name}": "\n".join([*lines, ""]).encode() for name, lines in texts.items()}
    record = [
        f"{name},sha256={urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip('=')},{len(content)}\n"
        for name, content in files.items()
    ]
    wheel = io.BytesIO()
    write_zip(wheel, files | {f"{info}/RECORD": "".join([*record, f"{info}/RECORD,,\n"]).encode()})
    return wheel.getvalue()


def installed_libraries() -> dict[str, str]:
    """The version of everything that trialbayes needs, directly or not."""
    versions: dict[str, str] = {}
    waiting, seen = [(name, "") for name in ("trialbayes", *LIBRARIES.values())], set()
    while waiting:
        if (wanted := waiting.pop()) in seen:
            continue
        seen.add(wanted)
        name, extra = wanted
        with suppress(metadata.PackageNotFoundError):
            distribution = metadata.distribution(name)
            versions[canonicalize_name(name)] = distribution.version
            for need in map(Requirement, distribution.requires or []):
                if not need.marker or need.marker.evaluate({"extra": extra}):
                    waiting += [(canonicalize_name(need.name), each) for each in ("", *need.extras)]
    return {name: version for name, version in sorted(versions.items()) if name != "trialbayes"}
