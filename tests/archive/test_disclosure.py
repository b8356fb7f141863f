"""What a recipient can work out from the zip alone. The people are invented."""

import io
import json
import os
import shutil
from itertools import combinations
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from studies import StudyFolder

from trialbayes.archive.withholding import withheld_pieces
from trialbayes.core.disclosure import singles_out
from trialbayes.plan.whole import Plan

SCORE, TIME, RARE = 35.607, 187.31, "Ruritanian"
WEAK = {"priors": ["weak"], "more_is": "worse"}
EVENT = {"priors": ["weak"], "event": 1, "event_is": "bad"}


def rows():
    rng, n = np.random.default_rng(4), np.arange(60)
    table = pd.DataFrame({"id": n, "arm": n % 2, "score": rng.normal(50, 8, 60).round(3), "pp": "Y", "days": 365.0})
    table = table.assign(
        ill=1 * (n % 5 < 2), died=0, sex=np.where(n % 4 < 2, "F", "M"), people=np.where(n < 30, "A", "B")
    )
    table.loc[7, ["score", "pp"]] = SCORE, "N"
    table.loc[[21, 2, 4, 6, 8], ["days", "died"]] = [[time, 1] for time in (TIME, 40, 90, 200, 300)]
    table.loc[[10, 13], "people"] = RARE
    return table


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    study = StudyFolder(tmp_path_factory.mktemp("small") / "study").quickly(ess_bulk=400, ess_tail=200)
    variants = {"per_protocol": {"where": {"pp": "Y"}}, "women": {"where": {"sex": "F"}}}
    outcomes = {
        "score": {"type": "continuous", "column": "score", **WEAK, "variants": variants},
        "ill": {"type": "binary", "column": "ill", **EVENT, "subgroups": ["people", "sex"]},
        "death": {"type": "survival", "column": "died", "time": "days", **EVENT, "horizon": 365},
    }
    study.trial(outcomes, rows(), id="id", simulated=True).run()
    study.said = study.command("archive", "../public.zip").stdout
    assert study.command("archive", "../all.zip", "--with-small-groups").returncode == 0
    return study


def recovered(path):
    """Every mean is tried against every other, and every restricted mean against the horizon."""
    with ZipFile(path) as package:
        observed, arms = (pd.read_csv(package.open(f"results/tables/{name}.csv")) for name in ("observed", "arms"))
        with ZipFile(io.BytesIO(package.read("results/report/tables.xlsx"))) as book:
            texts = [book.read("xl/sharedStrings.xml"), *map(package.read, package.namelist())]
        draws = [package.read(name) for name in package.namelist() if name.endswith(".nc")]
    totals = (observed["n"] * observed["mean"]).dropna()
    guesses = [abs(a - b) for a, b in combinations(totals, 2)]
    guesses += [365 - 30 * (365 - mean) for mean in arms.loc[arms["quantity"] == "rmst", "estimate"]]
    found = {value for value in (SCORE, TIME) if np.isclose(guesses, value, atol=0.01).any()}
    found |= {RARE} if any(RARE.encode() in text for text in texts) else set()
    return found | ({"rmst"} if any(b"rmst" in text for text in (texts[0], *draws)) else set())


def test_nothing_planted_can_be_recovered(small):
    assert recovered(small.root.parent / "all.zip") == {SCORE, TIME, RARE, "rmst"}
    assert recovered(small.root.parent / "public.zip") == set()


def test_the_rest_is_there_and_the_reader_is_told(small):
    with ZipFile(small.root.parent / "public.zip") as package:
        effects, subgroups = (pd.read_csv(package.open(f"results/tables/{n}.csv")) for n in ("effects", "subgroups"))
        told = [small.said, *(package.read(n).decode() for n in ("README.md", "results/report/report.html"))]
    assert set(effects["variant"]) == {"primary", "women"} and set(subgroups["subgroup"]) == {"sex"}
    assert set(effects.loc[effects["outcome"] == "death", "measure"]) == {"hazard_ratio", "risk_difference"}
    assert all("single out one or two participants" in text and "restricted means" in text for text in told)


def test_it_still_verifies_and_compares(small):
    done = small.command("verify", "../public.zip", "--rerun", "--data", "data")
    assert done.returncode == 0 and "Not verified" not in done.stdout, done.stdout
    assert small.command("diff", "../public.zip", ".", "--exit-code").returncode == 0


def test_a_manuscript_cannot_carry_a_withheld_number_out(small, tmp_path):
    study = StudyFolder(shutil.copytree(small.root, tmp_path / "study"))
    settings = json.loads((study.root / "config/config.yaml").read_text())
    study.write("config/config.yaml", json.dumps(settings | {"manuscript": "paper.md"}))
    study.write("paper.md", "{{ trial.score.per_protocol.arm_1.mean.weak.result }}")
    assert "paper.md, line 1" in study.build("report").command("archive", "a.zip").stderr


def withheld(study, monkeypatch):
    monkeypatch.chdir(study.root)
    return {(p.trial, p.outcome or p.column, p.kind) for p in withheld_pieces(Plan.of(study.root))}


def score(column="score", **keys):
    return {"type": "continuous", "column": column, **WEAK, **keys}


def test_two_trial_files_on_the_same_rows_are_judged_together(study, monkeypatch):
    study.trial({"y": score(factors=["sex"])}, rows().drop(columns="pp"), name="all")
    study.write("data/flags.csv", rows()[["id", "pp"]].to_csv(index=False))
    keys = {"data": "data/all.csv", "arm": {"column": "arm", "control": 0}, "id": "id", "where": {"pp": "Y"}}
    study.trial({"y": score("SCORE", factors=["sex"])}, name="pp", join={"data": "data/flags.csv"}, **keys)
    assert withheld(study, monkeypatch) == {("pp", "y", "results"), ("pp", "sex", "baseline figures")}


def test_a_derived_change_is_judged_with_its_sources(study, monkeypatch):
    table = rows().assign(base=lambda t: (t["score"] + t["id"]).where(t["id"] != 7))
    outcomes = {"y": score(covariates=["base"]), "gain": score("gain")}
    study.trial(outcomes, table, derive={"gain": {"change": "score", "from": "base"}})
    assert withheld(study, monkeypatch) == {("trial", "base", "baseline figures")}


def test_a_worst_case_gives_away_the_extremes(study, monkeypatch):
    table = rows().assign(score=lambda t: t["score"].where(t["id"] > 7), ill=lambda t: t["ill"].where(t["id"] > 7))
    worst = {"missing_outcomes": "worst_case"}
    study.trial({"y": score(**worst), "ill": {"type": "binary", "column": "ill", **EVENT, **worst}}, table)
    assert withheld(study, monkeypatch) == {("trial", "y", "results")}


def test_in_a_long_file_only_the_same_cells_are_compared(study, monkeypatch):
    long = pd.concat([rows().assign(visit="early", score=lambda t: t["id"] % 7), rows().assign(visit="late")])
    outcomes = {"all": score(visits={"column": "visit", "levels": ["early", "late"]})}
    study.trial(outcomes | {"pp": score(where={"visit": "late", "pp": "Y"})}, long, id="id")
    apart = {"early": score(where={"visit": "early"}), "late": score(where={"visit": "late", "pp": "Y"})}
    study.trial(apart, long, name="apart", id="id")
    assert withheld(study, monkeypatch) == {("trial", "pp", "results")}


@given(st.lists(st.lists(st.booleans(), min_size=9, max_size=9), min_size=1, max_size=4))
def test_the_rule_agrees_with_trying_every_pair_of_people(groups):
    """A total over two people follows exactly where leaving them out lowers the groups' rank."""
    groups = np.array(groups)
    ranks = {np.linalg.matrix_rank(np.delete(groups, pair, axis=1) * 1.0) for pair in combinations(range(9), 2)}
    assert singles_out(groups) == (min(ranks) < np.linalg.matrix_rank(groups * 1.0))


def test_only_an_untouched_package_is_replaced(copy, public):
    copy.write("mine.zip", "mine")
    assert "no package" in copy.command("archive", "mine.zip").stderr and (copy.root / "mine.zip").read_text() == "mine"
    shutil.copy(public, copy.root / "old.zip")
    assert copy.command("archive", "old.zip").returncode == 0
    with ZipFile(copy.root / "old.zip", "a") as package:
        package.writestr("cover letter.txt", "mine")
    assert copy.command("archive", "old.zip").returncode


def test_a_rerun_asks_for_the_conda_environment_of_a_rule(full, altered, study):
    rule = {"rules/prepare.smk": lambda text: text.replace(b"    log:", b'    conda: "env.yaml"\n    log:')}
    conda = study.write("bin/conda", '#!/bin/sh\necho "$@" >> "$0.calls"\nexit 1\n')
    conda.chmod(0o755)
    package = altered(full, rule | {"rules/env.yaml": lambda _: b"dependencies: [r-base]\n"}, forge=True)
    done = study.command("verify", package, "--rerun", env=os.environ | {"PATH": "/nowhere"})
    assert done.returncode == 3 and "install conda" in done.stdout
    study.command("verify", package, "--rerun", env=os.environ | {"PATH": f"{conda.parent}:{os.environ['PATH']}"})
    assert conda.with_suffix(".calls").exists()
