"""One small study with everything awkward in it, built once. Its data are simulated."""

import json
import shutil

import lxml.html
import numpy as np
import pandas as pd
import public_data
import pytest
from studies import CHECKOUT, StudyFolder, counts, estimate

HOSTILE = ["<script>alert(1)</script>", "=1+1", "$x_1$", "50%", "#let x = *y*", "{{ 7*7 }} & \\input"]
LONG = "a_very_long_label_" * 4 + "with several more words after it"
MARKER = 987654.321

AWKWARD = {
    "title": f"Awkward {HOSTILE[0]} {LONG}",
    "note": " ".join(HOSTILE),
    "simulated": True,
    "arm": {"control": LONG, "treatment": HOSTILE[0]},
    "outcomes": {
        "separated": {
            "type": "binary",
            "event_is": "bad",
            "counts": {LONG: {"events": 5, "n": 20}, HOSTILE[0]: {"events": 0, "n": 20}},
            "priors": ["flat", "weak"],
        },
        "nine": {
            **{"type": "estimate", "measure": "odds_ratio", "event_is": "bad", "control_risk": 0.49, "n": 1010},
            **{"estimate": 1.27, "interval": [0.99, 1.63], "level": 0.95, "important": 0.66, "margin": 1.2},
            "priors": {"nine": "zampieri"} | {name: {"centre": 1, "log_sd": 0.3} for name in (*HOSTILE[1:], LONG)},
            "claims": {"estimate": "1.27", "p_value": "0.5"},
        },
    },
}
THREE_ARMS = """
    title: Three arms
    simulated: true
    show_individuals: true
    data: data/three.csv
    id: id
    where: {id: {not: [SUBJECT-4471]}, age: {above: 17}}
    arm: {column: arm, control: 0}
    outcomes:
      score:
        type: continuous
        column: score
        more_is: better
        covariates: [age]
        important: 3
        priors:
          doubter: {centre: 0, sd: 2, rationale: Earlier drugs did little.}
          zealot: {centre: 9, sd: 1, rationale: The makers expect much.}
        variants:
          unadjusted: {covariates: [], priors: [weak]}
"""


def three_armed_rows():
    rng = np.random.default_rng(5)
    rows = [f"S{i},{i % 3},{rng.integers(20, 70)},{50 + 2.5 * (i % 3) + rng.normal(0, 6):.2f},1" for i in range(75)]
    return "\n".join(["id,arm,age,score,unused", *rows, f"SUBJECT-4471,1,40,{MARKER},{MARKER}"])


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    study = StudyFolder(tmp_path_factory.mktemp("report") / "my study")
    study.write("config/config.yaml", "title: A <b>study</b>\nauthors: [A & B]\nseed: 77\nmanuscript: paper.md")
    study.write("config/trials/awkward.yaml", json.dumps(AWKWARD))
    study.write("config/trials/three.yaml", THREE_ARMS)
    study.write("data/three.csv", three_armed_rows())
    for name in ("trials/eolia.yaml", "calculators/mrs_jones.yaml"):
        shutil.copy(CHECKOUT / "config" / name, study.write(f"config/{name}", ""))
    study.write(
        "config/designs/one_look.yaml",
        """
        {type: binary, event_is: bad, looks: [200], prior: flat, stop: {benefit: 0.975}, simulations: 2000,
         scenarios: {no_effect: {control: 0.4, treatment: 0.4}}}
        """,
    )
    paper = (CHECKOUT / "manuscript/eolia.md").read_text(encoding="utf-8")
    study.write("paper.md", paper + "\n{{ awkward.nine.table }}\n")
    study.hostile, study.long, study.marker = HOSTILE, LONG, MARKER
    study.report = study.root / "results/report"
    return study.build("report")


@pytest.fixture(scope="session")
def page(built):
    return lxml.html.fromstring((built.report / "report.html").read_text(encoding="utf-8"))


@pytest.fixture(scope="session")
def numbers(built):
    return json.loads((built.report / "numbers.json").read_text(encoding="utf-8"))


def _visits_with_gaps():
    """Of 60 randomised, 6 are outside the outcome's population, 4 more have no visit and 10 more miss the last."""
    rng = np.random.default_rng(2)
    rows = pd.DataFrame({"id": range(60), "arm": np.arange(60) % 2, "treated": ["N"] * 6 + ["Y"] * 54})
    rows["early"] = rng.normal(size=60) * 7
    rows["late"] = rows.early + rng.normal(size=60) * 4
    rows.loc[6:9, "early"] = rows.loc[6:19, "late"] = np.nan
    return rows


def _crossing_curves():
    """Treatment kills 35% early and spares most of the rest, while nearly all controls die late."""
    rng = np.random.default_rng(3)
    treated = np.concatenate([rng.uniform(0, 4, 35), rng.uniform(20, 120, 65)])
    time = np.concatenate([rng.uniform(8, 30, 100), treated]).round(2)
    return pd.DataFrame({"arm": np.repeat([0, 1], 100), "time": time.clip(0.01, 36), "status": 1 * (time < 36)})


@pytest.fixture(scope="session")
def readings(tmp_path_factory):
    """Trials whose results are easily misread."""
    study = StudyFolder(tmp_path_factory.mktemp("readings")).quickly()
    excel = {"PCI": {"events": 137, "n": 948}, "CABG": {"events": 135, "n": 957}}
    priors = ["vague_risks", "weak", "sceptical"]
    outcome = counts(0, 1, 0, 1, counts=excel, margin={"risk_difference": 0.042}, priors=priors)
    study.trial({"o": outcome}, name="excel", arm={"control": "CABG"}, unconfirmed="The counts are from memory")
    cure = counts(96, 100, 99, 100, event_is="good", margin={"risk_difference": -0.075}, priors=["vague_risks"])
    failure = counts(5, 100, 1, 100, margin={"risk_difference": 0.1}, priors=["vague_risks"])
    failure["replay"] = {"cumulative": [counts(2, 50, 0, 50)["counts"]], "stop": {"non_inferiority": 0.975}}
    nothing = counts(0, 30, 0, 30, priors={"doubter": {"centre": 1, "log_sd": 0.355}})
    study.trial({"cure": cure, "failure": failure, "nothing": nothing}, name="near", simulated=True)
    doubter = {"doubter": {"centre": 1, "log_sd": 0.355}}
    study.trial({"o": counts(8, 17411, 162, 17511, measure="risk_ratio", priors=doubter)}, name="vaccine")
    study.trial({"o": counts(74, 212, 92, 212, important={"risk_difference": -0.02})}, name="shock")
    huge = {"o": estimate("odds_ratio", 156, 39, 624, priors=["weak", "flat"], claims={"p_value": "<0.001"})}
    study.trial(huge, name="huge", arm={"control": "c", "treatment": "huge"}, simulated=True)
    earlier = {
        "heterogeneity": {"half_normal": 0.5},
        "trials": {"A": {"estimate": 0.8, "interval": [0.5, 1.3], "level": 0.95}},
    }
    study.trial({"o": estimate("hazard_ratio", 0.7, 0.47, 1.02, priors={"earlier": earlier})}, name="lappe")
    colon = public_data.load("survival", "colon").query("etype == 2 and rx != 'Lev'")
    death = {"type": "survival", "time": "time", "column": "status", "event": 1, "event_is": "bad", "horizon": 1826}
    study.trial({"o": death | {"priors": ["weak"]}}, colon, "colon", arm={"column": "rx", "control": "Obs"})
    crossing = death | {"horizon": 12, "priors": ["weak"]}
    outcomes = {"o": crossing | {"important": {"risk_difference": -0.05}}}
    outcomes["margin"] = crossing | {"margin": {"risk_difference": 0.05}}
    study.trial(outcomes, _crossing_curves(), "crossing", simulated=True)
    outcomes = {"o": estimate("hazard_ratio", 1.05, 0.85, 1.3, level=0.9, margin=1.33, priors=["at_margin"])}
    totals = {"c": {"events": 30, "exposure": 3274}, "t": {"events": 8, "exposure": 3305}}
    outcomes["rate"] = {"type": "count", "more_is": "worse", "counts": totals, "priors": ["weak"]}
    outcomes["small"] = counts(3, 200, 0, 100, margin={"risk_difference": 0.05}, priors=["vague_risks"])
    study.trial(outcomes, name="typed", simulated=True)
    score = {"type": "continuous", "more_is": "worse", "where": {"treated": "Y"}, "priors": ["weak"]}
    outcomes = {"visits": score | {"visits": {"columns": ["early", "late"]}}}
    outcomes["imputed"] = score | {"column": "late", "missing_outcomes": "impute", "imputation": {"imputations": 3}}
    study.trial(outcomes, _visits_with_gaps(), "gaps", id="id", simulated=True)
    return study.build("report")
