"""Nothing of the user's is lost and no stale result stays, through the real command. All data are simulated."""

import errno
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from functools import cache

import psutil
import pytest
import simulated
from studies import StudyFolder, counts, estimate

from trialbayes.core.request import Request
from trialbayes.plan.current_run import lock_of
from trialbayes.steps.__main__ import main as run_step

SCORE = {"y": {"type": "continuous", **simulated.KEYS["continuous"], "priors": ["flat"]}}
ROWS = simulated.rows("continuous", 40)
SNAKEFILE = """\
from trialbayes.core.files import shipped
include: str(shipped("workflow") / "Snakefile")
rule study:
    default_target: True
    input: rules.all.input
onstart:
    print("My own handler")
rule copy:
    input: "data/raw.csv"
    output: "derived/rows.csv"
    shell: "cp {input} {output}"
"""


def set_up(study, people=40, ratio=0.8):
    """Rows that come by a rule of the user's, and a published estimate unless `ratio` is None."""
    study.quickly(ess_bulk=400, ess_tail=200).write("workflow/Snakefile", SNAKEFILE)
    raw = study.write("data/raw.csv", ROWS[:people].to_csv(index=False))
    os.utime(raw, (1e9, 1e9))
    study.trial(SCORE, data="derived/rows.csv", arm={"column": "arm", "control": 0}, simulated=True)
    study.trial({"y": estimate("odds_ratio", ratio or 1, 0.5, 1.2, priors=["flat"])}, name="other")
    if ratio is None:
        (study.root / "config/trials/other.yaml").unlink()
    return study


def files(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def start(study, *words, env=None):
    line = [sys.executable, "-m", "trialbayes", "run", *words]
    return subprocess.Popen(
        line,
        cwd=study.root,
        env=env,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )


def wait_for(run, found):
    while not found():
        assert run.poll() is None, run.stdout.read()
        time.sleep(0.01)


def kill(run):
    with suppress(psutil.NoSuchProcess):
        for process in [psutil.Process(run.pid), *psutil.Process(run.pid).children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
    run.communicate()


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    study = set_up(StudyFolder(tmp_path_factory.mktemp("original") / "a study"))
    study.run()
    assert "My own handler" in study.last.stdout
    return study


@pytest.fixture
def built(original, tmp_path):
    return StudyFolder(shutil.copytree(original.root, tmp_path / "a study"))


def test_the_users_files_stay_until_they_are_in_the_way_and_then_move_aside(built):
    own = ["tables/mine.xlsx", "tables/submitted/t.csv", "figures/trials/other/y/primary/forest_edited.svg"]
    for name in own:
        built.write(f"results/{name}", name)
    among_the_records = [
        built.write(f"results/work/{name}/mine.json", "{}") for name in ("logs", "requests", "receipts")
    ]
    assert built.run() == set() and all(path.exists() for path in among_the_records)
    assert not (built.root / "set-aside").exists()
    built.write("results/report/report.docx", "report/report.docx")
    set_up(built, ratio=0.7).run("tables")
    (aside,) = (built.root / "set-aside").glob("2*")
    assert files(aside) == {name: name.encode() for name in (*own, "report/report.docx")}
    assert f"Moved results/tables/mine.xlsx to set-aside/{aside.name}/tables/mine.xlsx" in built.last.stdout


@pytest.mark.parametrize(
    ("name", "text", "words", "said"),
    [
        ("config/trials/typo.yaml", None, [], "no column 'yy'"),
        ("config/trials/a.yaml.txt", "outcomes:", [], "is not read"),
        ("config/trial/a.yaml", "outcomes:", [], "is not read"),
        ("config/config.yaml", "manuscript: results/tables/effects.csv", [], "outside results/"),
        ("config/config.yaml", "manuscript: nowhere.md", ["tables"], "no file nowhere.md"),
        ("config/config.yaml", "seed: 2", ["--touch"], "`--touch`"),
        ("config/config.yaml", "seed: 2", ["--delete-all-output"], "files of yours"),
        ("config/config.yaml", "seed: 2", ["--config", "seed=3"], "no rule of yours reads `seed`"),
        ("more.yaml", "level: 0.9", ["--configfile", "more.yaml"], "no rule of yours reads `level`"),
        ("config/config.yaml", "seed: 2", ["tabels"], "tabels"),
    ],
)
def test_a_refused_run_changes_no_result(built, name, text, words, said):
    before = files(built.root / "results")
    typo = (built.root / "config/trials/trial.yaml").read_text().replace('"column": "y"', '"column": "yy"')
    built.write(name, text or typo)
    done = built.command("run", *words)
    assert done.returncode and said in done.stderr and "Traceback" not in done.stderr
    assert files(built.root / "results") == before
    assert words or said in built.command("check").stderr


def test_a_rule_of_the_users_may_read_config(built):
    built.write("workflow/Snakefile", SNAKEFILE + 'print(config["colour"])\n')
    built.run("tables", "--config", "colour=teal")
    assert "teal" in built.last.stdout


@pytest.mark.parametrize("change", ["no record", "another command", "edited by hand"])
def test_data_that_a_rule_made_are_made_again_unless_known_to_be_current(built, change):
    shutil.rmtree(built.root / ".snakemake")
    if change == "no record":
        shutil.rmtree(set_up(built, people=30).root / "results")
    elif change == "another command":
        built.write("workflow/Snakefile", SNAKEFILE.replace("cp {input}", "head -31 {input} >"))
    else:
        built.write("derived/rows.csv", ROWS[:20].to_csv(index=False))
    before = (built.root / "derived/rows.csv").read_bytes()
    assert built.command("archive", "a.zip").returncode
    built.run("tables")
    assert built.row("effects", trial="trial", prior="flat")["n"] == (40 if change == "edited by hand" else 30)
    assert (before in files(built.root / "set-aside").values()) == (change != "another command")


def test_a_rule_that_fails_costs_no_result(built):
    before = files(built.root / "results/report")
    built.write("workflow/Snakefile", SNAKEFILE.replace("cp {input}", "exit 1; cp {input}"))
    for _ in range(2):
        assert built.command("run").returncode and files(built.root / "results/report") == before


def test_a_rule_that_reads_one_table_is_told_to_name_the_folder(built):
    rule = 'rule mine:\n    input: "results/tables/effects.csv"\n    output: "mine"\n    shell: "cp {input} mine"\n'
    built.write("workflow/Snakefile", SNAKEFILE + rule)
    assert 'Give "results/tables" as the input' in built.command("run", "mine").stderr


def test_a_dry_run_changes_no_file_and_takes_no_lock(built):
    def state():
        return {name: (built.root / name).stat().st_mtime_ns for name in files(built.root) if name[0] != "."}

    with lock_of(set_up(built, people=30, ratio=0.7).root):
        before = state()
        built.run("--dry-run")
        assert state() == before and "sample" in built.last.stdout


@pytest.mark.parametrize("linked", ["", "results", "results/report", "results/tables"])
def test_no_old_report_survives_new_data(built, original, tmp_path, linked):
    if linked:
        (built.root / linked).symlink_to(shutil.move(built.root / linked, tmp_path / "elsewhere"))
    assert "No problems found" not in set_up(built, people=30, ratio=0.7).command("check").stdout
    built.run("tables")
    assert built.row("effects", trial="trial", prior="flat")["n"] == 30
    assert not [path for path in tmp_path.rglob("*") if path.name in ("report.html", "numbers.tex", "forest.png")]
    assert "estimate: 0.8 → 0.7" in built.command("diff", original.root, ".").stdout


def test_an_edit_during_a_run_ends_it_with_an_error(study):
    study.quickly().trial({"y": SCORE["y"] | {"covariates": ["x"]}}, ROWS)
    run = start(study, "tables", "--cores", "1")
    wait_for(run, (study.root / "results/work/receipts/clean/trial/y/primary.json").exists)
    study.write("data/trial.csv", ROWS[:30].to_csv(index=False))
    study.write("config/config.yaml", "level: 0.9")
    said = run.communicate()[0]
    assert run.returncode and "data/trial.csv has changed" in said and "'config/config.yaml' changed" in said
    assert "P(benefit)" not in said and not (study.root / "results/tables").exists()


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_fit_leaves_no_rows_in_the_temporary_folder(study, tmp_path, sent):
    study.quickly(sampler="nuts", ess_bulk=200_000).trial(
        {"y": {"type": "binary", **simulated.KEYS["binary"]}}, simulated.rows("binary")
    )
    (tmp_path / "temporary").mkdir()
    run = start(study, "tables", env=os.environ | {"TMPDIR": str(tmp_path / "temporary")})
    wait_for(run, lambda: any("data.json" in names for _, _, names in os.walk(tmp_path)))
    os.killpg(run.pid, sent)
    said = run.communicate()[0]
    assert run.returncode and not list((tmp_path / "temporary").rglob("*.json"))
    if sent == signal.SIGINT:
        assert said.splitlines()[-1].startswith("Interrupted") and "Traceback" not in said
        assert not list(tmp_path.rglob("data.json"))


def test_a_full_disk_is_told_in_one_line(built, monkeypatch, capsys):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.chdir(built.root)
    monkeypatch.setattr(Request, "_write_receipt", fail)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    assert run_step("results/work/requests/tables.json", "1") == 1
    assert capsys.readouterr().err == "The disk is full. Make room, and give the command again.\n"


def test_text_stays_text(study):
    arms = {"=1+1": {"events": 5, "n": 20}, "+drug": {"events": 9, "n": 20}}
    study.quickly().trial({"y": counts(0, 1, 0, 1, counts=arms, priors=["flat"])}, arm={"control": "=1+1"})
    study.write("data/export {v2}.csv", ROWS.to_csv(index=False))
    study.trial(SCORE, name="rows", data="data/export {v2}.csv", arm={"column": "arm", "control": 0}).run("tables")
    assert ",'+drug,'=1+1," in (study.root / "results/tables/effects.csv").read_text()
    assert "+drug v =1+1" in study.last.stdout
    assert (study.table("effects", trial="rows")["lower"] < 0).all()


@pytest.mark.parametrize("outcomes", [{"Death": {}, "death": {}}, {"y": {"priors": {"Mine": "flat", "mine": "weak"}}}])
def test_names_that_differ_only_in_case_are_refused(study, outcomes):
    study.trial({name: counts(5, 20, 9, 20, **keys) for name, keys in outcomes.items()})
    assert "differ only in letter case" in study.command("check").stderr


def test_init_keeps_rows_out_of_a_repository_that_has_its_own_gitignore(study, tmp_path):
    ROWS.to_csv(tmp_path / "export.csv", index=False)
    study.write(".gitignore", "*.Rproj\n")
    subprocess.run(["git", "init", "--quiet"], cwd=study.root, check=True)
    assert study.command("init", ".", "--from", tmp_path / "export.csv").returncode == 0
    seen = subprocess.check_output(["git", "status", "--short", "-uall"], cwd=study.root, text=True)
    assert "export.yaml" in seen and "export.csv" not in seen
    assert (study.root / ".gitignore").read_text() == "*.Rproj\n"


def test_any_sequence_of_edits_runs_kills_and_own_files(built, tmp_path):
    """After every run that ends, each result is what a fresh build of the study as it then stands would give."""

    @cache
    def fresh(people, ratio):
        study = set_up(StudyFolder(tmp_path / f"fresh {people} {ratio}"), people, ratio)
        study.write("derived/rows.csv", (study.root / "data/raw.csv").read_text())
        return files(study.build("report").root / "results")

    chance, state, own = random.Random(7), (40, 0.8), []
    places = [
        "tables/mine.csv",
        "tables/effects.csv",
        "report/report.docx",
        "report/notes.md",
        "draws/trial/y/primary/x",
    ]
    for turn in range(9):
        if turn % 3 != 2:
            state = chance.choice([(40, 0.8), (30, 0.8), (40, None)])
            set_up(built, *state)
        for place in chance.sample(places, 2):
            if (path := built.root / "results" / place).exists() and path.read_bytes() in own:
                continue
            own.append(built.write(f"results/{place}", f"mine, {turn}, {place}").read_bytes())
        if turn == 5:
            shutil.rmtree(built.root / ".snakemake")
        if chance.random() < 0.6:
            run = start(built, *chance.choice([[], ["--forceall"]]))
            time.sleep(chance.uniform(1, 5))
            kill(run)
        built.run(*chance.choice([["tables"], ["tables"], ["figures"], ["derived/rows.csv"], []]))
        assert set(own) <= set(files(built.root).values())
        results = {n: content for n, content in files(built.root / "results").items() if content not in own}
        shown = {n: content for n, content in results.items() if not n.startswith("work/") and "/." not in n}
        assert [name for name, content in shown.items() if content != fresh(*state).get(name)] == []
