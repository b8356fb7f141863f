"""Exactly which jobs rerun after each kind of change, through the real command."""

import os
import shutil
import signal
import subprocess
import sys
import time
from importlib import metadata

import psutil
import pytest
import simulated
from studies import CHECKOUT, StudyFolder, counts, estimate

from trialbayes.sampling.toolchain import CMDSTAN_VERSION, cache_folder

ROWS = {"type": "binary", **simulated.KEYS["binary"], "covariates": ["x"], "thresholds": [0.8]}
PRIORS = {"first": {"centre": 1, "log_sd": 0.3}, "second": {"centre": 1, "log_sd": 0.6}}
KEY = "trial/y/primary"
SUMMARY = {f"summarise:{KEY}", "tables"}
RESAMPLED = SUMMARY | {f"sample:{KEY}"}
REFITTED = RESAMPLED | {f"clean:{KEY}", f"frequentist:{KEY}"}


def write(study, **changes):
    title = changes.pop("title", "A trial")
    keys = {"data": "data/trial.csv", "arm": {"column": "arm", "control": 0}, "title": title}
    return study.trial({"y": ROWS | {"priors": PRIORS} | changes}, **keys)


def tables(study):
    return {path.name: path.read_bytes() for path in (study.root / "results/tables").iterdir()}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    study = StudyFolder(tmp_path_factory.mktemp("original") / "a study").quickly()
    simulated.rows("binary").to_csv(study.write("data/trial.csv", ""), index=False)
    write(study).trial({"y": estimate("odds_ratio", 0.8, 0.6, 1.1)}, name="other").run("tables")
    return study


@pytest.fixture
def built(original, tmp_path):
    shutil.copytree(original.root, tmp_path / "a study")
    return StudyFolder(tmp_path / "a study")


@pytest.fixture
def own_code(tmp_path):
    """A copy of the product that a test may edit, and the environment that runs it."""
    for name in ("src", "workflow", "stan"):
        shutil.copytree(CHECKOUT / name, tmp_path / "code" / name)
    return tmp_path / "code", os.environ | {"PYTHONPATH": str(tmp_path / "code/src")}


def test_nothing_reruns_when_nothing_changed_and_the_results_are_still_shown(built):
    assert built.run("tables") == set()
    assert "P(benefit)" in built.last.stdout and "results/tables" in built.last.stdout


def test_an_edited_cell_with_an_older_time_refits(built):
    path = built.root / "data/trial.csv"
    path.write_text(path.read_text().replace(",0.0\n", ",1.0\n", 1))
    os.utime(path, (1e9, 1e9))
    before = tables(built)
    assert built.run("tables") == REFITTED | {"baseline:trial"}
    assert tables(built)["effects.csv"] != before["effects.csv"]


def test_swapped_values_resample(built):
    write(built, priors={"first": PRIORS["second"], "second": PRIORS["first"]})
    assert built.run("tables") == RESAMPLED


def test_a_prior_edited_after_losing_snakemakes_records_resamples(built):
    shutil.rmtree(built.root / ".snakemake")
    before = built.table("effects", prior="first")
    write(built, priors=PRIORS | {"second": {"centre": 0.5, "log_sd": 0.1}, "third": "weak"})
    assert built.run("tables") == RESAMPLED
    assert built.row("effects", prior="second", measure="odds_ratio")["estimate"] < 0.6
    assert built.table("effects", prior="first").to_csv(index=False) == before.to_csv(index=False)


def test_a_change_undone_after_a_dry_run_gives_the_old_numbers(built):
    before = tables(built)
    assert write(built, priors={"first": "weak"}).run("tables", "--dry-run") == set()
    write(built).run("tables")
    assert tables(built) == before


def test_words_and_thresholds_refit_nothing(built):
    assert write(built, title="Another title").run("tables") == set()
    assert write(built, thresholds=[0.5], important=0.9).run("tables") == SUMMARY


def test_what_is_removed_is_gone_everywhere(built):
    (built.root / "config/trials/other.yaml").unlink()
    write(built, priors={"first": PRIORS["first"]}).run("tables")
    assert not any(word in text for text in tables(built).values() for word in (b"\nother,", b",second,"))
    assert not [path for path in (built.root / "results").rglob("*.*") if "second" in path.name]
    assert not (built.root / "results/work/trials/other").exists()


def test_a_table_edited_by_hand_is_rebuilt(built):
    before = tables(built)
    built.write("results/tables/effects.csv", "edited")
    assert built.run("tables") == {"tables"} and tables(built) == before


def test_a_slip_in_the_data_stops_the_run_before_anything_is_removed(built):
    path, before = built.root / "data/trial.csv", tables(built)
    path.write_text(path.read_text().replace(",0.0\n", ",O\n", 1))
    done = built.command("run", "tables")
    assert done.returncode and "Traceback" not in done.stderr
    assert "data/trial.csv" in done.stderr and "'O'" in done.stderr and "Nothing was changed" in done.stderr
    assert tables(built) == before and "P(benefit)" not in done.stdout


def test_a_failed_job_is_named_last_and_leaves_no_old_table(built):
    done = built.command("run", "tables", env=os.environ | {"CMDSTAN": "nowhere"})
    assert done.returncode and done.stderr.splitlines()[-1].startswith("CMDSTAN names 'nowhere'")
    assert not (built.root / "results/tables").exists()


def test_an_edited_module_reruns_the_jobs_that_import_it(built, own_code):
    code, env = own_code
    with (code / "src/trialbayes/sampling/fitting.py").open("a") as module:
        module.write("# edited\n")
    assert built.run("tables", env=env) == RESAMPLED


def test_an_edited_stan_include_recompiles_and_resamples(built, own_code):
    code, env = own_code
    with (code / "stan/functions/mixture.stan").open("a") as include:
        include.write("// edited\n")
    built.run("tables", "--dry-run", env=env)
    planned = built.last.stdout.split("Job stats:")[1].split("total")[0].split()
    assert {word for word in planned if word.isidentifier()} - {"job", "count"} == {
        "compile",
        "sample",
        "summarise",
        "gather_tables",
        "tables",
    }


def test_an_upgraded_library_reruns_the_jobs_that_import_it(built, tmp_path):
    record = tmp_path / "site/arviz_stats-99.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: arviz-stats\nVersion: 99\n")
    assert metadata.version("arviz-stats") != "99"
    assert built.run("tables", env=os.environ | {"PYTHONPATH": str(record.parent)}) == RESAMPLED


def test_after_a_kill_one_core_finishes_with_the_numbers_of_two(built, original):
    shutil.rmtree(built.root / "results")
    run = subprocess.Popen(
        [sys.executable, "-m", "trialbayes", "run", "tables"], cwd=built.root, stderr=subprocess.DEVNULL
    )
    while not (built.root / f"results/work/logs/sample/{KEY}.log").exists():
        assert run.poll() is None
        time.sleep(0.02)
    for process in [psutil.Process(run.pid), *psutil.Process(run.pid).children(recursive=True)]:
        process.send_signal(signal.SIGKILL)
    run.wait()
    # What a full disk leaves behind.
    built.write(f"results/work/trials/{KEY}/fits.json", '{"fits": {"fir')
    built.write(f"results/work/receipts/sample/{KEY}.json", '{"sett')
    assert f"sample:{KEY}" in built.run("tables", "--cores", "1")
    assert tables(built) == tables(original)


def test_two_cold_studies_at_once_compile_once(tmp_path, program):
    """The cache is empty but for CmdStan, and a stand-in compiler counts its calls and hands over the real program."""
    cache, prefix = tmp_path / "cache", f"cmdstan-{CMDSTAN_VERSION}"
    tools = cache / prefix / "bin"
    (tools / "cmdstan/bin").mkdir(parents=True)
    (tools / "cmdstan/makefile").write_text(f"CMDSTAN_VERSION := {CMDSTAN_VERSION}\n")
    (tools / "cmdstan/bin/stanc").symlink_to(cache_folder() / prefix / "bin/cmdstan/bin/stanc")
    (cache / prefix / "complete").touch()
    make = f'#!/bin/bash\necho call >> "{tmp_path}/calls"\nsleep 2\ncp "{program.executable.exe_file}" "${{@: -1}}"\n'
    (tools / "make").write_text(make)
    (tools / "make").chmod(0o755)
    env = {name: value for name, value in os.environ.items() if name != "CMDSTAN"} | {"TRIALBAYES_CACHE": str(cache)}
    studies = [StudyFolder(tmp_path / name).quickly() for name in ("one", "two")]
    for study in studies:
        study.trial({name: counts(59, 200, 82, 200) for name in "ab"})
    command = [sys.executable, "-m", "trialbayes", "run", "tables", "--cores", "4"]
    runs = [subprocess.Popen(command, cwd=study.root, env=env) for study in studies]
    assert [run.wait() for run in runs] == [0, 0]
    assert (tmp_path / "calls").read_text() == "call\n"
    assert tables(studies[0]) == tables(studies[1]) and len(studies[0].table("diagnostics", status="ok")) == 4
