"""The package as users get it, and the workflow as plain Snakemake sees it."""

import os
import shutil
import subprocess
import sys

import pytest
from studies import CHECKOUT, StudyFolder, estimate


def call(*words, **options):
    done = subprocess.run([*map(str, words)], capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_init_and_run_from_an_installed_package(tmp_path, source):
    copy, site = tmp_path / "source", tmp_path / "site packages"
    for name in ("src", "workflow", "stan"):
        shutil.copytree(CHECKOUT / name, copy / name)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(CHECKOUT / name, copy)
    pip = [sys.executable, "-m", "pip", "--quiet"]
    if source == "wheel":
        call(*pip, "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", tmp_path, copy)
        wanted = next(tmp_path.glob("*.whl"))
    else:
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
        for words in (["init"], ["add", "."], ["commit", "--message", "All"]):
            call(*git, *words, cwd=copy)
        wanted = f"git+{copy.as_uri()}"
    call(*pip, "install", "--no-deps", "--no-build-isolation", "--target", site, wanted)
    env = os.environ | {"PYTHONPATH": str(site)}
    found = call(sys.executable, "-c", "from trialbayes.core.files import shipped; print(shipped('stan'))", env=env)
    assert found.stdout.startswith(str(site))
    call(sys.executable, "-m", "trialbayes", "init", "my first study", cwd=tmp_path, env=env)
    study = StudyFolder(tmp_path / "my first study")
    if source == "wheel":
        study.run(env=env)
        assert (study.root / "results/report/report.pdf").exists()
    else:
        call(sys.executable, "-m", "snakemake", "--cores", "2", "tables", cwd=study.root, env=env)
    assert set(study.table("effects")["status"]) == {"ok"}


def test_published_estimates_need_no_cmdstan_and_no_compiler(study, tmp_path):
    (tmp_path / "bin").mkdir()
    for tool in ("bash", "which"):
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
    env = os.environ | {
        "PATH": str(tmp_path / "bin"),
        "TRIALBAYES_CACHE": str(tmp_path / "cache"),
        "CMDSTAN": "nowhere",
    }
    ran = study.trial({"y": estimate("hazard_ratio", 0.70, 0.47, 1.02)}).run("tables", env=env)
    assert ran == {"summarise:trial/y/primary", "tables"} and not (tmp_path / "cache").exists()


def test_the_example_is_planned_and_lints_clean(tmp_path):
    for name in ("config", "data", "workflow", "manuscript"):
        shutil.copytree(CHECKOUT / name, tmp_path / name)
    shutil.copy(CHECKOUT / "Snakefile", tmp_path)
    linted = call(sys.executable, "-m", "snakemake", "--lint", cwd=tmp_path)
    assert "good condition" in linted.stdout + linted.stderr
    assert "sample" in call(sys.executable, "-m", "snakemake", "--dry-run", "--quiet", "rules", cwd=tmp_path).stdout


def test_planning_imports_nothing_heavy():
    code = "import sys, pathlib; from trialbayes.plan.whole import Plan; Plan.of(pathlib.Path()); print(*sys.modules)"
    loaded = set(call(sys.executable, "-c", code, cwd=CHECKOUT).stdout.split())
    assert not loaded & {"pandas", "pyarrow", "scipy.stats", "scipy.optimize", "matplotlib", "cmdstanpy", "arviz_stats"}
