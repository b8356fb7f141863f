"""CmdStan and its compiler as conda packages: from conda-forge, from a mirror of it, or from a folder."""

import asyncio
import os
import sys
from collections.abc import Coroutine
from pathlib import Path
from typing import Any

import rattler
from rattler.index import index_fs
from rattler.package_streaming import download_to_path
from ruamel.yaml import YAML

from trialbayes.core.errors import UserError

_CONDA_FORGE = "conda-forge"


def _conda_settings() -> dict[str, Any]:
    """From the user's own files, later ones first, as conda and mamba read them."""
    home, settings = Path.home(), dict[str, Any]()
    files = (home / ".config/conda/.condarc", home / ".conda/.condarc", home / ".condarc", home / ".mambarc")
    for path in filter(Path.is_file, (*files, Path(os.environ.get("CONDARC", "")))):
        settings |= YAML(typ="safe").load(path) or {}
    return settings


def channel() -> str:
    """TRIALBAYES_CHANNEL, or else wherever conda would look for conda-forge."""
    if own := os.environ.get("TRIALBAYES_CHANNEL"):
        return Path(own).resolve().as_uri() if Path(own).is_dir() else own
    settings = _conda_settings()
    addresses = [*settings.get("mirrored_channels", {}).get(_CONDA_FORGE, []), *(settings.get("channels") or [])]
    if mirror := next((each for each in addresses if "://" in each and _CONDA_FORGE in each), ""):
        return mirror
    alias = os.environ.get("CONDA_CHANNEL_ALIAS") or settings.get("channel_alias")
    base = settings.get("custom_channels", {}).get(_CONDA_FORGE) or alias
    return f"{base.rstrip('/')}/{_CONDA_FORGE}" if base else _CONDA_FORGE


async def _solve(version: str) -> list[rattler.RepoDataRecord]:
    # On Windows the package brings MinGW and make with it, and `cxx-compiler` would be Visual Studio.
    tools = [] if sys.platform == "win32" else ["cxx-compiler", "make"]
    packages = [f"cmdstan =={version}", *tools]
    return await rattler.solve([channel()], packages, virtual_packages=rattler.VirtualPackage.detect())


def _fetch(version: str, work: Coroutine[Any, Any, None]) -> None:
    print(f"Fetching CmdStan {version} and a compiler: about 210 MB, once.", file=sys.stderr, flush=True)
    try:
        asyncio.run(work)
    except Exception as error:
        raise UserError(
            f"CmdStan could not be fetched: {error}\nBehind a proxy, set HTTPS_PROXY. On a closed network, set "
            "TRIALBAYES_CHANNEL to a mirror of conda-forge, or to a folder made by `trialbayes toolchain` elsewhere. "
            "Or set CMDSTAN to the folder of your own CmdStan, 2.37 or later."
        ) from None


def install(version: str, prefix: Path) -> None:
    async def work() -> None:
        await rattler.install(await _solve(version), prefix, cache_dir=prefix.parent / "packages", show_progress=True)

    _fetch(version, work())


def download(version: str, folder: Path) -> None:
    """Makes the folder a channel of its own, for a machine of the same kind as this one."""

    async def work() -> None:
        client = rattler.Client.default_client()
        for record in await _solve(version):
            (folder / record.subdir).mkdir(parents=True, exist_ok=True)
            await download_to_path(client, record.url, folder / record.subdir / record.file_name)
        await index_fs(folder, write_zst=False, write_shards=False)

    _fetch(version, work())
