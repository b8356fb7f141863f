import hashlib
import io
import json
import os
import re
import sys
from importlib import metadata
from pathlib import Path
from zipfile import ZipFile

import pytest

from trialbayes.core.files import PACKAGE, shipped


def files_of(package):
    with ZipFile(package) as zipped:
        return {name: zipped.read(name) for name in zipped.namelist()}


def test_the_default_package_has_the_rules_and_no_rows(built, public):
    files = files_of(public)
    assert {name for name in files if not name.startswith(("results/", "code/"))} == {
        *("README.md", "manifest.json", "ro-crate-metadata.json", "rebuild.py"),
        *("Snakefile", "rules/prepare.smk", "scripts/prepare.py", "scripts/tidy.py"),
        *("config/config.yaml", "config/trials/rows.yaml", "config/trials/published.yaml"),
    }
    assert {name.split("/")[1] for name in files if name.startswith("results/")} == {
        "tables",
        "draws",
        "figures",
        "report",
    }
    assert not [name for name, content in files.items() if b"PERSON" in content]
    raw = (built.root / "config/export.csv").read_bytes()
    expected = {"config/export.csv": {"sha256": hashlib.sha256(raw).hexdigest(), "bytes": len(raw)}}
    assert json.loads(files["manifest.json"])["data"] == expected


def test_with_data_adds_the_raw_file_alone(public, full):
    assert set(files_of(full)) - set(files_of(public)) == {"config/export.csv"}


def test_it_holds_the_code_that_ran_and_its_pins(public):
    files = files_of(public)
    manifest = json.loads(files["manifest.json"])
    wheel = files_of(io.BytesIO(files[manifest["wheel"]]))
    assert wheel["trialbayes/steps/sample.py"] == (PACKAGE / "steps/sample.py").read_bytes()
    assert wheel["trialbayes/stan/trial.stan"] == (shipped("stan") / "trial.stan").read_bytes()
    assert "trialbayes/workflow/profiles/slurm/config.yaml" in wheel
    pins = files["code/requirements.txt"].decode().split()
    assert all(re.fullmatch(r"[a-z0-9-]+==[\w.+!]+", pin) for pin in pins)
    assert {f"{name}=={metadata.version(name)}" for name in ("numpy", "snakemake", "stanio")} <= set(pins)
    assert not any(pin.startswith("pytest==") for pin in pins)
    assert manifest["software"]["CmdStan"] in files["README.md"].decode()


def test_the_crate_and_the_readme_describe_it(public):
    files = files_of(public)
    graph = {entity["@id"]: entity for entity in json.loads(files["ro-crate-metadata.json"])["@graph"]}
    assert {part["@id"] for part in graph["./"]["hasPart"]} == set(files) - {"ro-crate-metadata.json"}
    assert all(link in graph for link in re.findall(r'"@id": "(#[^"]+)"', json.dumps(list(graph.values()))))
    assert graph[graph["./"]["author"][0]["@id"]]["name"] == "A. Author"
    readme = files["README.md"].decode()
    assert readme.startswith(r"# \<b\>Pain\</b\>")
    assert "python3 rebuild.py --data DIR" in readme


def test_it_holds_no_path_of_this_machine(built, full):
    files = files_of(full)
    for name in [name for name in files if name.endswith((".whl", ".docx", ".xlsx"))]:
        files |= {f"{name}/{inner}": content for inner, content in files_of(io.BytesIO(files[name])).items()}
    for path in (built.root.parent, PACKAGE, sys.prefix, Path.home() / ".cache"):
        assert not [name for name, content in files.items() if str(path).encode() in content]


def test_the_same_results_give_the_same_bytes_elsewhere(copy, public):
    copy.write("results/report/stray.csv", "PERSON1")
    copy.write("config/trials/rows.csv", "PERSON1")
    assert copy.command("archive", "again.zip", env=os.environ | {"TZ": "Asia/Tokyo"}).returncode == 0
    assert (copy.root / "again.zip").read_bytes() == public.read_bytes()


def test_results_that_are_not_built_are_refused(study):
    done = study.command("archive", "a.zip")
    assert done.returncode == 1
    assert "trialbayes run" in done.stderr
    assert not list(study.root.glob("*.zip"))


@pytest.mark.parametrize(
    ("name", "old", "new", "said"),
    [
        ("config/trials/rows.yaml", "sd: 2", "sd: 3", "sample rows/pain/primary: its settings have changed"),
        ("results/tables/effects.csv", "0.75", "0.76", "results/tables has changed"),
        ("config/export.csv", "PERSON0,usual", "PERSON0,new", "out of date with its rule, 'prepare'"),
        ("scripts/tidy.py", "'arm'", "'arm', 1", "out of date with its rule, 'prepare'"),
    ],
)
def test_stale_results_are_refused(copy, name, old, new, said):
    path = copy.root / name
    before = path.stat()
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    done = copy.command("archive", "a.zip")
    assert done.returncode == 1
    assert said in done.stderr
    assert not list(copy.root.glob("*.zip"))


def test_a_path_of_this_machine_in_a_comment_is_named(copy):
    with (copy.root / "config/trials/rows.yaml").open("a") as file:
        file.write(f"# copied from {copy.root}/old.yaml\n")
    assert "config/trials/rows.yaml, line 10: A package must hold no path" in copy.command("archive", "a.zip").stderr


def test_rows_pasted_into_a_rule_are_refused(copy):
    rows = (copy.root / "config/export.csv").read_text().splitlines()[5:8]
    with (copy.root / "rules/prepare.smk").open("a") as file:
        file.write(f"\nCHECKED = {rows}\n")
    assert "rules/prepare.smk: It holds rows of config/export.csv" in copy.command("archive", "a.zip").stderr


def test_a_script_that_makes_rows_out_of_nothing_stays_out(copy):
    rule = (
        'rule prepare:\n    input: "raw/rows.sh"\n    output: "derived/rows.csv"\n    shell: "sh {input} > {output}"\n'
    )
    copy.write("rules/prepare.smk", rule)
    copy.write("raw/rows.sh", f"cat <<END\n{(copy.root / 'derived/rows.csv').read_text()}END\n")
    copy.run("derived/rows.csv")
    assert copy.command("archive", "a.zip").returncode == 0
    files = files_of(copy.root / "a.zip")
    assert not [name for name, content in files.items() if b"PERSON" in content]
    assert list(json.loads(files["manifest.json"])["data"]) == ["derived/rows.csv"]
