import hashlib
import json
import random
import shutil
from zipfile import ZipFile

import pytest
from studies import StudyFolder

TRIAL = """\
simulated: true
data: derived/rows.csv
arm: {column: arm, control: usual}
outcomes:
  pain:
    type: continuous
    column: pain
    more_is: worse
    priors: {doubter: {centre: 0, sd: 2}}
"""
PUBLISHED = """\
arm: {control: usual, treatment: new}
outcomes:
  death:
    type: estimate
    event_is: bad
    measure: hazard_ratio
    estimate: 0.75
    interval: [0.55, 1.02]
    level: 0.95
    priors: [flat]
"""
SNAKEFILE = """\
from trialbayes.core.files import shipped

include: str(shipped("workflow") / "Snakefile")
include: "rules/prepare.smk"

rule study:
    default_target: True
    input: rules.all.input
"""
RULE = """\
rule prepare:
    input: "config/export.csv"
    output: "derived/rows.csv"
    log: "logs/prepare.log"
    shell: "scripts/prepare.py {input} {output} 2> {log}"
"""


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """Rows that lie in config/ by mistake, and reach their trial through a rule of the study's own."""
    study, chance = StudyFolder(tmp_path_factory.mktemp("built") / "my study"), random.Random(1)
    rows = [f"PERSON{n},{('usual', 'new')[n % 2]},{chance.gauss(10 - n % 2, 2):.2f}\n" for n in range(60)]
    study.write("config/export.csv", "".join(["id,ARM,pain\n", *rows]))
    study.write(
        "config/config.yaml",
        "title: <b>Pain</b>\nauthors: [A. Author]\nsampling: {ess_bulk: 400, ess_tail: 200}",
    )
    study.write("config/trials/rows.yaml", TRIAL)
    study.write("config/trials/published.yaml", PUBLISHED)
    study.write("Snakefile", SNAKEFILE)
    study.write("rules/prepare.smk", RULE)
    study.write(
        "scripts/prepare.py", "#!/usr/bin/env python3\nimport sys\nimport tidy\ntidy.tidy(*sys.argv[1:])\n"
    ).chmod(0o755)
    study.write("scripts/tidy.py", "def tidy(a, b):\n    open(b, 'w').write(open(a).read().replace('ARM', 'arm'))\n")
    study.write("scripts/notes.py", "# PERSON1 withdrew\n")
    study.run()
    for words in (["../public.zip"], ["../full.zip", "--with-data"]):
        done = study.command("archive", *words)
        assert done.returncode == 0, done.stderr
    return study


@pytest.fixture
def copy(built, tmp_path):
    return StudyFolder(shutil.copytree(built.root, tmp_path / "elsewhere"))


@pytest.fixture
def public(built):
    return built.root.parent / "public.zip"


@pytest.fixture
def full(built):
    return built.root.parent / "full.zip"


@pytest.fixture
def altered(tmp_path):
    """A copy of a package with files edited. A forger also mends the manifest."""

    def alter(package, edits, forge=False):
        with ZipFile(package) as source:
            files = {name: source.read(name) for name in source.namelist()}
        manifest = json.loads(files["manifest.json"])
        for name, edit in edits.items():
            before, files[name] = files.get(name), edit(files.get(name))
            assert files[name] != before
            if forge:
                manifest["files"][name] = {"sha256": hashlib.sha256(files[name]).hexdigest(), "bytes": len(files[name])}
                files["manifest.json"] = json.dumps(manifest).encode()
        with ZipFile(tmp_path / "altered.zip", "w") as target:
            for name, content in files.items():
                if content is not None:
                    target.writestr(name, content)
        return tmp_path / "altered.zip"

    return alter
