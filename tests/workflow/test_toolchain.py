"""Where the toolchain comes from, and where it lies on Windows. The packages here are stand-ins."""

import asyncio
import io
import json
import os
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from rattler.index import index_fs

from trialbayes.sampling import toolchain
from trialbayes.sampling.channel import channel
from trialbayes.sampling.toolchain import CMDSTAN_VERSION, environment_of, provide_toolchain


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in ("CONDARC", "CONDA_CHANNEL_ALIAS", "TRIALBAYES_CHANNEL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("TRIALBAYES_CACHE", str(tmp_path / "cache"))
    return tmp_path


@pytest.mark.parametrize(
    "settings",
    [
        "channel_alias: https://mirror.example/conda/",
        "custom_channels: {conda-forge: 'https://mirror.example/conda'}",
        "mirrored_channels: {conda-forge: ['https://mirror.example/conda/conda-forge']}",
        "channels: [defaults, 'https://mirror.example/conda/conda-forge']",
    ],
)
def test_condas_mirror_is_honoured(home, settings):
    assert channel() == "conda-forge"
    (home / ".condarc").write_text(settings)
    assert channel() == "https://mirror.example/conda/conda-forge"


def stand_in(folder, name):
    about = {"name": name, "version": CMDSTAN_VERSION, "build": "0", "build_number": 0, "subdir": "noarch"}
    paths = {"paths_version": 1, "paths": [{"_path": f"bin/{name}/makefile", "path_type": "hardlink"}]}
    files = {"info/index.json": json.dumps(about), "info/paths.json": json.dumps(paths), f"bin/{name}/makefile": name}
    with tarfile.open(folder / f"{name}-{CMDSTAN_VERSION}-0.tar.bz2", "w:bz2") as package:
        for path, text in files.items():
            member = tarfile.TarInfo(path)
            member.size = len(text)
            package.addfile(member, io.BytesIO(text.encode()))


def test_a_toolchain_is_carried_from_a_mirror_to_a_closed_network(home, study, monkeypatch):
    (home / "mirror/noarch").mkdir(parents=True)
    for name in ("cmdstan", "cxx-compiler", "make"):
        stand_in(home / "mirror/noarch", name)
    asyncio.run(index_fs(home / "mirror", write_zst=False, write_shards=False))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=home / "mirror")) as server:
        threading.Thread(target=server.serve_forever).start()
        address = {"TRIALBAYES_CHANNEL": f"http://127.0.0.1:{server.server_port}", "NO_PROXY": "127.0.0.1"}
        done = study.command("toolchain", "carried", env=os.environ | address)
        server.shutdown()
    assert done.returncode == 0, done.stderr
    monkeypatch.setenv("TRIALBAYES_CHANNEL", str(study.root / "carried"))
    assert provide_toolchain("")["cmdstan"].endswith("bin/cmdstan")
    assert (home / f"cache/cmdstan-{CMDSTAN_VERSION}/bin/cmdstan/makefile").read_text() == "cmdstan"


def test_condas_layout_on_windows(home, monkeypatch):
    monkeypatch.setattr(toolchain, "ON_WINDOWS", True)
    cmdstan = home / "env/Library/bin/cmdstan"
    cmdstan.mkdir(parents=True)
    (home / "env/conda-meta").mkdir()
    (cmdstan / "makefile").write_text("CMDSTAN_VERSION := 2.39.0\n")
    (cmdstan.parent / "x86_64-w64-mingw32-g++.exe").touch()
    variables = environment_of(provide_toolchain(str(cmdstan)))
    assert variables["CXX"] == "x86_64-w64-mingw32-g++.exe"
    assert {str(cmdstan.parent), str(home / "env/Library/usr/bin")} < set(variables["PATH"].split(os.pathsep))
