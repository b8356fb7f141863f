import re
import shutil
from pathlib import Path
from zipfile import ZipFile

from trialbayes.plan.current_run import lock_of
from trialbayes.plan.resources import Resources
from trialbayes.plan.whole import Plan

PARENT = """\
from trialbayes.core.files import shipped

module reanalysis:
    snakefile: str(shipped("workflow") / "Snakefile")
    prefix: "trials"

use rule * from reanalysis as tb_*

use rule summarise from reanalysis as tb_summarise with:
    priority: 1

rule count:
    default_target: True
    input: rules.tb_tables.input
    output: "count.txt"
    shell: "cat {input}/effects.csv | wc -l > {output}"
"""


def test_the_workflow_has_no_lint(study):
    done = study.command("run", "--lint")
    assert done.returncode == 0, done.stdout + done.stderr


def test_snakemakes_report_holds_tables_and_figures(copy):
    assert copy.run("--report", "report.zip") == set()
    with ZipFile(copy.root / "report.zip") as report:
        assert {"effects.csv", "forest.png"} <= {Path(name).name for name in report.namelist()}


def test_it_runs_as_a_module_beside_another_workflows_config(study, built):
    study.write("Snakefile", PARENT)
    study.write("config/config.yaml", "samples: samples.tsv")
    shutil.copytree(built.root / "derived", study.root / "trials/derived")
    shutil.copytree(built.root / "config", study.root / "trials/config")
    cleaned = "results/work/trials/rows/pain/primary/flow.json"
    study.run(f"trials/{cleaned}")
    assert (study.root / "trials" / cleaned).read_text() == (built.root / cleaned).read_text()
    (study.root / "trials/config/trials/rows.yaml").unlink()
    study.run()
    assert (study.root / "count.txt").read_text().strip() == "3"
    assert not (study.root / "trials" / cleaned).exists()


def test_a_second_run_or_an_archive_waits_for_the_first(copy):
    with lock_of(copy.root):
        for words in (["run"], ["archive", "a.zip"]):
            assert "Another run is at work" in copy.command(*words).stderr


def test_the_slurm_profile_groups_an_analysis_and_yields_to_the_user(copy):
    options = ["--dry-run", "--forceall", "--set-resources", "sample:mem_mb=4321", "--set-threads", "sample=2"]
    done = copy.command("run", "--slurm", *options, "--cores", "8")
    told = done.stdout + done.stderr
    assert told.count("Group job analysis") == 2
    assert re.search(r"rule sample:(\n +\w+: .*)*?\n +threads: 2\n +resources: .*mem_mb=4321.*runtime=\d", told)


def test_requests_grow_with_the_data_and_on_a_retry(copy):
    resources, job = Resources(Plan.of(copy.root)), ("sample", "rows/pain/primary")

    def asked(attempt):
        return resources.memory_mb(*job, attempt), resources.minutes(*job, attempt)

    small = asked(1)
    assert asked(3) == (4 * small[0], 4 * small[1])
    assert resources.threads(*job, None) == 1
    (copy.root / "derived/rows.csv").write_bytes(bytes(50 * 10**6))
    assert all(large > 2 * was for large, was in zip(asked(1), small, strict=True))
    assert resources.threads(*job, None) == 4
    assert [resources.is_local(step) for step in ("toolchain", "compile", "sample")] == [True, True, False]
