import json
import runpy
import shutil
from datetime import date, timedelta
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from studies import CHECKOUT

from trialbayes.core.errors import UserError
from trialbayes.core.files import write_json
from trialbayes.core.request import Request
from trialbayes.plan.whole import Plan

START = date(2021, 1, 1)
BINARY = "type: binary, column: y, event: 1, event_is: bad, priors: [flat]"
SURVIVAL = "type: survival, column: y, time: weeks, event: 1, event_is: bad, priors: [flat]"
COUNTS = "type: binary, event_is: bad, counts: {control: {events: 57, n: 125}, drug: {events: 44, n: 124}}"


@pytest.fixture
def rows():
    """One participant a day, in a shuffled file."""
    rng, day = np.random.default_rng(1), np.arange(200)
    table = pd.DataFrame({"order": day + 1, "day": day, "arm": np.where(day % 2, "drug", "control")})
    table["date"] = [str(START + timedelta(int(each))) for each in day]
    table["y"] = 1 * (rng.random(200) < np.where(day % 2, 0.25, 0.55))
    table["weeks"] = rng.integers(1, 30, 200)
    table["score"] = rng.normal(10 - 2 * (day % 2), 3).round(3)
    table["grade"] = rng.integers(0, 3, 200)
    return table.sample(frac=1, random_state=1)


@pytest.fixture
def replayed(study, rows, monkeypatch):
    """Runs the replay's own jobs, and gives its summary."""
    monkeypatch.chdir(study.root)

    def run(outcome=None, replay="", draw=False):
        if outcome:
            study.write("data/rows.csv", rows.to_csv(index=False))
            source = (
                "arm: {control: control}"
                if "counts" in outcome
                else "data: data/rows.csv\narm: {column: arm, control: control}"
            )
            study.write("config/trials/t.yaml", f"{source}\noutcomes:\n  o: {{{outcome}, replay: {{{replay}}}}}\n")
        plan = Plan.of(Path())
        jobs = [job for job in plan.jobs if job.step.name in ("clean", "replay", "draw_replay")]
        for job in jobs[: 2 + draw]:
            write_json(job.request, job.as_request())
            import_module(f"trialbayes.steps.{job.step.name}").run(Request.load(job.request, 1))
        return json.loads(Path(jobs[1].outputs["summary"]).read_text())

    return run


def exact_benefit(control, drug):
    """Under flat priors on both log odds, from each arm's events and participants."""
    return stats.hypergeom.sf(drug[0] - 1, control[1] + drug[1] - 2, control[0] + drug[0] - 1, drug[1] - 1)


def counts(part):
    return [(arm.y.sum(), len(arm)) for _, arm in part.groupby("arm")]


def test_each_look_is_the_analysis_of_those_enrolled_first(replayed, rows):
    summary = replayed(BINARY, "enrolled: order, looks: [30, 60, 120], stop: {benefit: [1, 0.995, 0.995, 0.995]}")
    looks = summary["tables"]["replay"]
    expected = [exact_benefit(*counts(rows[rows.order <= size])) for size in (30, 60, 120, 200)]
    assert [look["p_benefit"] for look in looks] == pytest.approx(expected, abs=0.002)
    first = next(index for index, p in enumerate(expected) if index and p > 0.995)
    assert [look["first_stop"] for look in looks] == [index == first for index in range(4)]
    assert summary["numbers"]["drug.first_stop.look"]["value"] == first + 1
    for arm in summary["tables"]["replay_arms"]:
        # The uniform overall risk adds an event and a non-event to one arm or the other.
        events, n = np.transpose(counts(rows[rows.order <= arm["size"]]))
        share = np.average([arm["arm"] == "control", arm["arm"] == "drug"], weights=events * (n - events) / (n + 1))
        parts = stats.beta(arm["events"] + np.array([1, 0]), arm["n"] - arm["events"] + np.array([1, 0]))
        below = [parts.cdf(arm["estimate"] + side * arm["estimate_mcse"]) @ [share, 1 - share] for side in (-4, 4)]
        assert below[0] < 0.5 < below[1]


def test_a_look_takes_only_those_whose_follow_up_has_closed(replayed, rows):
    tables = replayed(BINARY, "enrolled: date, follow_up: 28, dates: [2021-04-11]")["tables"]
    assert [tables["replay"][0][key] for key in ("date", "enrolled", "size")] == ["2021-04-11", 101, 73]
    assert [(arm["events"], arm["n"]) for arm in tables["replay_arms"][:2]] == counts(rows[rows.day <= 72])


def test_survival_is_censored_at_the_date_of_the_look(replayed, rows):
    from statsmodels.duration.hazard_regression import PHReg

    look = replayed(SURVIVAL, "enrolled: date, time_unit: weeks, dates: [2021-07-01]")["tables"]["replay"][0]
    then = rows[rows.day <= 181]
    status, time = then.y * (then.day + 7 * then.weeks <= 181), np.minimum(7 * then.weeks, 181 - then.day)
    fit = PHReg(time, 1.0 * (then[["arm"]] == "drug"), status, ties="efron").fit()
    assert (look["n"], look["size"]) == (182, status.sum()) and status.sum() < then.y.sum()
    assert np.log(look["estimate"]) == pytest.approx(fit.params[0], abs=0.1 * fit.bse[0])


def test_an_early_look_that_falls_short_of_the_horizon_keeps_its_hazard_ratio(replayed):
    summary = replayed(f"{SURVIVAL}, horizon: 26", "enrolled: date, time_unit: weeks, looks: [12, 60]", draw=True)
    assert [look["status"] for look in summary["tables"]["replay"]] == ["ok"] * 3
    assert {arm["look"] for arm in summary["tables"]["replay_arms"]} == {2, 3}


def test_cumulative_counts_and_an_empty_cell(replayed):
    looks = "{control: {events: 9, n: 20}, drug: {events: 0, n: 20}}, "
    looks += "{drug: {events: 15, n: 60}, control: {events: 28, n: 62}}"
    replay = f"cumulative: [{looks}], stop: {{benefit: 0.98}}"
    empty, second, whole = replayed(f"{COUNTS}, priors: [flat]", replay, draw=True)["tables"]["replay"]
    assert (empty["status"], empty["first_stop"], second["first_stop"], whole["size"]) == ("withheld", False, True, 249)
    assert second["p_benefit"] == pytest.approx(exact_benefit((28, 62), (15, 60)), abs=0.001)
    assert replayed(COUNTS, replay)["tables"]["replay"][0]["first_stop"]


def test_the_other_rules_and_the_direction(replayed, rows):
    outcome = "type: continuous, column: score, more_is: better, important: 1, priors: [flat]"
    replay = "enrolled: order, looks: [100], stop: {benefit: 0.975, futility: 0.1, predictive_futility: 0.1}"
    first, last = replayed(outcome, replay)["tables"]["replay"]
    control, drug = (arm.score for _, arm in rows[rows.order <= 100].groupby("arm"))
    assert first["p_important_benefit"] == pytest.approx(
        stats.ttest_ind(drug - 1, control, alternative="less").pvalue, abs=1e-3
    )
    assert (first["rule_met"], last["rule_met"]) == ("futility", "")
    ahead = replayed(outcome.replace("better, important: 1", "worse, important: -1"), replay)["tables"]["replay"][0]
    z = stats.ttest_ind(control, drug).statistic
    assert ahead["p_final_success"] == pytest.approx(stats.norm.cdf(z * np.sqrt(2) - 1.96), abs=0.01)


@pytest.mark.parametrize(
    "outcome",
    ["type: count, column: weeks, more_is: worse", "type: ordinal, column: grade, levels: [0, 1, 2], more_is: worse"],
)
def test_other_outcome_types_with_three_arms(replayed, rows, outcome):
    rows["arm"] = np.array(["control", "$x_1$", "drug"])[rows.day % 3]
    looks = replayed(outcome, "enrolled: order, looks: 90", draw=True)["tables"]["replay"]
    assert [look["size"] for look in looks] == [90, 90, 200, 200]
    assert np.log(looks[2]["upper"] / looks[2]["lower"]) < np.log(looks[0]["upper"] / looks[0]["lower"])


def test_default_looks_show_no_single_participant_and_no_date(replayed):
    summary = replayed(
        BINARY.replace("flat", "weak") + ", where: {order: {below: 45}}", "enrolled: date, follow_up: 28"
    )
    sizes = np.array([arm["n"] for arm in summary["tables"]["replay_arms"]]).reshape(-1, 2)
    assert len(sizes) > 2 and np.diff(sizes, axis=0, prepend=0).min() >= 5
    assert "2021-" not in json.dumps(summary)


@pytest.mark.parametrize(
    ("outcome", "replay", "words"),
    [
        (BINARY, "enrolled: order, looks: [50, 51]", "single participants"),
        (BINARY, "enrolled: order, looks: [199]", "single participants"),
        (BINARY, "enrolled: order, looks: [2]", "single participants"),
        (BINARY, "enrolled: order, looks: [300]", "the trial has 200"),
        (BINARY, "enrolled: date, dates: [2021-05-01]", "Give `follow_up`"),
        (BINARY, "enrolled: date, follow_up: 0, dates: [2019-05-01]", "has 0 of"),
        (BINARY, "enrolled: date, follow_up: 0, dates: [100]", "not a date"),
        (BINARY, "enrolled: order, follow_up: 28", "running number"),
        (BINARY, "enrolled: order, looks: [50, 100], stop: {benefit: [0.99, 0.9]}", "2 thresholds for 3 looks"),
        (BINARY, "enrolled: order, stop: {futility: 0.1}", "needs `important`"),
        (SURVIVAL, "enrolled: date", "time_unit"),
        (SURVIVAL, "enrolled: order, time_unit: weeks", "running number"),
        (COUNTS, "enrolled: order", "`cumulative`"),
        (COUNTS, "cumulative: [{control: {events: 60, n: 90}, drug: {events: 9, n: 90}}]", "running totals"),
        (COUNTS, "cumulative: [{control: {events: 6, n: 20}, drg: {events: 9, n: 20}}]", "'drg'"),
    ],
)
def test_mistakes_are_named(replayed, outcome, replay, words):
    with pytest.raises(UserError) as error:
        replayed(outcome, replay)
    assert words in str(error.value) and "config/trials/t.yaml" in str(error.value)


def test_the_example_is_what_its_generator_writes():
    generator = runpy.run_path(CHECKOUT / "data/simulated_sequential.py")
    assert generator["simulated_rows"]() == (CHECKOUT / "data/simulated_sequential.csv").read_text()


def test_the_example_sharpens_and_says_that_it_is_simulated(study, replayed):
    for name in ("config/trials/sequential_example.yaml", "data/simulated_sequential.csv"):
        shutil.copy(CHECKOUT / name, study.write(name, ""))
    summary = replayed(draw=True)
    looks = summary["tables"]["replay"]
    assert (np.diff([np.log(look["upper"] / look["lower"]) for look in looks]) < 0).all()
    # 136/500 v 202/500. A prior worth 50 participants has a twentieth of the precision of these 1,000.
    assert np.log(looks[-1]["estimate"]) == pytest.approx(np.log(136 / 364 / (202 / 298)) * 20 / 21, abs=0.003)
    captions = json.loads(next(study.root.glob("results/figures/replays/**/captions.json")).read_text())
    words = [summary["findings"][0], summary["display"][0]["caption"], *(figure["caption"] for figure in captions)]
    assert len(words) == 4 and all("simulated" in text.lower() for text in words)
    assert all(row["simulated"] for table in summary["tables"].values() for row in table)
