"""Who was randomised, excluded, lost and analysed. The rows are invented, and few enough to count by eye."""

import re

import pytest

WIDE = """
    id,arm,ok,age,early,y
    1,a,Y,20,1,2
    2,a,Y,30,2,4
    3,a,Y,40,3,
    4,a,Y,50,,
    5,a,N,60,1,1
    6,b,Y,21,2,1
    7,b,Y,31,,5
    8,b,Y,41,4,3
    9,b,N,51,,
    10,b,N,61,2,2
    11,,Y,70,1,1
    """
# Number 3 has no row for pain, and number 7 is not in the protocol. `base` is each parameter's own.
LONG = """
    id,arm,ok,sex,test,base,y
    1,a,Y,f,pain,1,2
    1,a,Y,f,mood,9,7
    2,a,Y,m,pain,2,4
    2,a,Y,m,mood,9,8
    3,a,Y,f,mood,9,7
    4,b,Y,m,pain,3,1
    4,b,Y,m,mood,9,5
    5,b,Y,f,pain,4,5
    6,b,Y,m,pain,5,
    7,b,N,f,pain,6,3
    7,b,N,f,mood,9,7
    """
TOTALS = """
    arm: {{control: control, treatment: texts}}
    outcomes:
      abstinence:
        type: binary
        event_is: good
        counts: {{texts: {{events: 203, n: 783{}}}, control: {{events: 105, n: 719{}}}}}
    """


def by_stage(trial):
    trial.clean()
    return {stage: (counts.get("a", 0), counts.get("b", 0)) for stage, counts in trial.flow.items()}


def test_totals_say_nothing_of_the_randomised_or_the_lost(trial):
    trial.file(TOTALS.format("", "")).clean()
    assert trial.flow == {"analysed": {"control": 719, "texts": 783}}
    assert not re.search("Randomised|missing", trial.check())


def test_totals_with_the_number_randomised_give_the_lost(trial):
    trial.file(TOTALS.format(", randomised: 827", ", randomised: 763")).clean()
    assert trial.flow["randomised"] == {"control": 763, "texts": 827}
    assert trial.flow["missing_outcome"] == {"control": 44, "texts": 44}


def test_the_number_randomised_is_needed_in_every_arm_or_none(trial):
    trial.file(TOTALS.format(", randomised: 827", "")).stops("`randomised` is not given for 'control'")


@pytest.mark.parametrize("keys", ["id: id", ""])
def test_an_outcomes_where_excludes_people_who_were_still_randomised(trial, keys):
    flow = by_stage(trial.rows(WIDE).keys("where: {ok: Y}, covariates: age", keys, kind="continuous"))
    assert [flow[stage] for stage in ("randomised", "excluded", "missing_outcome", "analysed")] == [
        (5, 5),
        (1, 2),
        (2, 0),
        (2, 3),
    ]
    assert [(row["n"], row["mean"]) for row in trial.tables["baseline"]] == [(5, 40), (5, 41)]


def test_the_trials_where_says_who_was_randomised(trial):
    flow = by_stage(trial.rows(WIDE).keys("", "where: {ok: Y}", kind="continuous"))
    assert (flow["outside_where"], flow["randomised"], "excluded" in flow) == ((1, 2), (4, 3), False)


def test_a_missing_last_visit_is_a_missing_outcome(trial):
    flow = by_stage(trial.rows(WIDE).keys("visits: {columns: [early, y]}", kind="continuous"))
    assert (flow["missing_outcome"], flow["no_visit"], flow["analysed"]) == ((2, 1), (1, 1), (4, 4))
    assert re.search(r"Outcome missing at the last visit +2 +1", trial.check())


def test_a_long_file_counts_people_and_an_absent_row_is_a_missing_outcome(trial):
    keys = "where: {test: pain, ok: Y}, covariates: base, factors: sex"
    assert by_stage(trial.rows(LONG).keys(keys, "id: id", kind="continuous")) == {
        "read": (5, 6),
        "further_visits": (2, 2),
        "randomised": (3, 4),
        "excluded": (0, 1),
        "missing_outcome": (1, 1),
        "analysed": (2, 2),
    }
    described = [(row["variable"], row["level"], row["n"], row["missing"]) for row in trial.tables["baseline"]]
    assert described[:4] == [("base", "", 2, 1), ("base", "", 4, 0), ("sex", "f", 2, 0), ("sex", "f", 2, 0)]


def test_a_long_file_without_an_identifier_says_nothing_of_the_randomised(trial):
    rows = "arm,test,y\n" + "".join(f"{'ab'[n % 2]},{test},{n}\n" for n in range(6) for test in ("pain", "mood"))
    flow = by_stage(trial.rows(rows).keys("where: {test: pain}", kind="continuous"))
    assert flow == {"read": (6, 6), "outside_where": (3, 3), "missing_outcome": (0, 0), "analysed": (3, 3)}


def test_the_first_period_of_a_crossover_counts_each_person_in_its_arm(trial):
    rows = "id,arm,period,y\n" + "".join(f"{n},{'ab'[n > 1]},1,{n}\n{n},{'ba'[n > 1]},2,0\n" for n in range(5))
    assert by_stage(trial.rows(rows).keys("where: {period: 1}", "id: id", kind="continuous"))["randomised"] == (2, 3)


def test_a_baseline_column_that_changes_between_visits_is_refused(trial):
    keys = "visits: {column: test, levels: [mood, pain]}"
    trial.rows(LONG).keys(keys, "id: id\nbaseline: [base]", kind="continuous").stops("'base'", "at baseline")


@pytest.mark.parametrize(
    ("rows", "keys"),
    [
        (WIDE, "where: {ok: Y}"),
        (WIDE, "where: {ok: Y}, missing_outcomes: worst_case"),
        (WIDE, "covariates: early, missing_covariates: drop"),
        (LONG, "where: {test: pain, ok: Y}"),
        (LONG, "where: {test: pain}, missing_outcomes: best_case"),
        (LONG, "where: {ok: Y}, visits: {column: test, levels: [mood, pain]}"),
    ],
)
def test_the_stages_that_check_prints_add_up(trial, rows, keys):
    printed = trial.rows(rows).keys(keys, "id: id", kind="continuous").check()
    lines = printed[printed.index("    Rows read") :].splitlines()
    left = None
    for line in lines[: next(n for n, line in enumerate(lines) if "Analysed" in line) + 1]:
        count = sum(map(int, re.findall(r"\d+", line)))
        if line.startswith(" " * 6):
            left -= count
        else:
            assert left in (None, count), printed
            left = count
