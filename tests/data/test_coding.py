"""Ways in which the coding of a trial's data can give a wrong answer in silence."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from trialbayes.families.classical import maximum_likelihood
from trialbayes.families.registry import load_modelled


def two_by_two(control="a", treatment="b", no="no", yes="yes"):
    cells = [(treatment, yes, 59), (treatment, no, 141), (control, yes, 82), (control, no, 118)]
    return "arm,y\n" + "".join(f"{arm},{y}\n" * n for arm, y, n in cells)


def odds_ratio(data):
    model = load_modelled({"type": "binary", "column": "y", "event": "1", "event_is": "bad"}).model(data)
    return np.exp(maximum_likelihood(model).parameters[0])


@pytest.mark.parametrize("control", ["Control", "Placebo"])
def test_the_control_arm_is_the_declared_one_wherever_it_sorts(trial, control):
    trial.rows(two_by_two(control, "Drug"))
    expected = (59 / 141) / (82 / 118)
    assert odds_ratio(trial.keys("event: yes", arm=f"control: {control}").clean()) == pytest.approx(expected)
    assert odds_ratio(trial.keys("event: yes", arm="control: Drug").clean()) == pytest.approx(1 / expected)


@pytest.mark.parametrize(
    ("no", "yes", "typed"),
    [("0", "1", "1"), ("no", "yes", "Yes"), ("1", "2", "2"), ("False", "True", "true"), ("0.0", "1.0", '"1"')],
)
def test_every_coding_of_an_event_gives_the_same_counts(trial, no, yes, typed):
    assert trial.rows(two_by_two(no=no, yes=yes)).keys(f"event: {typed}").events() == [(82, 200), (59, 200)]


def test_a_typo_is_neither_a_non_event_nor_censored(trial):
    trial.rows(two_by_two() + "a,yse\n").keys("event: yes").stops("data/rows.csv", "line 402", "yse")
    trial.rows("arm,t,y\na,1,dead\na,2,alive\nb,3,daed\nb,4,alive\n")
    trial.keys("event: dead, time: t", kind="survival").stops("line 4", "daed", "censored")


@pytest.mark.parametrize(("control", "decoy"), [("No", "False"), ("010", "8"), ("010", "10"), ("2:1", "121")])
def test_yaml_labels_are_the_text_as_typed(trial, control, decoy):
    trial.rows(two_by_two(control, decoy, no="True", yes="Yes"))
    trial.file(f"""
        data: data/rows.csv
        arm:
          column: arm
          control: {control}
        outcomes:
          main: {{type: binary, column: y, event: Yes, event_is: bad}}
    """)
    assert trial.clean().arms == [control, decoy]
    assert trial.events() == [(82, 200), (59, 200)]


def test_spellings_of_one_arm_are_one_arm(trial):
    trial.rows("arm,y\nPlacebo,1\nplacebo,0\nPlacebo ,0\nDrug,1\nDRUG,0\nDrug,0\n")
    data = trial.keys("event: 1", arm="control: Placebo").clean()
    assert (data.arms, data.sizes().tolist()) == (["Placebo", "Drug"], [3, 3])


def test_a_label_that_is_nowhere_stops_with_those_found(trial):
    trial.rows(two_by_two())
    trial.keys("event: died").stops("config/trials/trial.yaml", "died", "'no', 'yes'")
    trial.keys("event: yes", arm="control: placebo").stops("trial.yaml, line 2, arm.control", "'a', 'b'")


@pytest.mark.parametrize("name", ["rows.csv", "rows.xpt"])
def test_adam_censoring_codes(trial, name):
    rows = pd.DataFrame({"arm": list("aabbb"), "AVAL": [5.0, 6, 7, 8, 9], "CNSR": [0.0, 1, 2, 3, 0]})
    trial.rows(rows.to_csv(index=False))
    pyreadstat.write_xport(rows, "data/rows.xpt", file_format_version=5)
    data = trial.keys("column: CNSR, event: 0, time: AVAL", kind="survival", data=name).clean()
    assert data.outcome["y"].tolist() == [1, 0, 0, 0, 1]


def test_none_and_na_can_be_names(trial):
    trial.rows("arm,y,region\nNone,None,NA\nNone,Some,EU\nb,Marked,NA\nb,None,EU\n")
    data = trial.keys("levels: [None, Some, Marked], factors: region", arm="control: None", kind="ordinal").clean()
    assert (data.arms, data.factors["region"].names) == (["None", "b"], ["EU", "NA"])
    assert data.outcome["y"].tolist() == [0, 1, 2, 0]


@pytest.mark.parametrize(("kind", "keys"), [("continuous", ""), ("binary", "event: 1")])
def test_usual_gaps_are_missing_and_counted_by_arm(trial, kind, keys):
    trial.rows("arm,y\na,1\na,0\na,NA\na,N/A\na,.\nb,\nb,1\nb,0\n").keys(keys, kind=kind).clean()
    assert trial.flow["missing_outcome"] == {"a": 3, "b": 1}
    assert trial.flow["analysed"] == {"a": 2, "b": 2}


def test_na_as_an_arm_must_be_settled(trial):
    trial.rows(two_by_two() + "NA,yes\nNA,no\n" * 20)
    trial.keys("event: yes").stops("line 402", "`treatment`", "`missing`")
    assert trial.keys("event: yes", arm="control: a, treatment: [b, NA]").clean().arms == ["a", "b", "NA"]
    assert trial.keys("event: yes", "missing: NA").clean().arms == ["a", "b"]
    assert trial.flow["no_arm"] == {"": 40}


def test_rows_with_no_arm_are_counted_but_empty_rows_are_not(trial):
    trial.rows("id,arm,y\n1,a,1\n2,a,0\n3,,\n,,\n4,b,1\n5,b,0\n6,,junk\n").keys("event: 1").clean()
    assert trial.flow["read"] == {"a": 2, "b": 2, "": 2}
    assert (trial.flow["no_arm"], trial.flow["randomised"]) == ({"": 2}, {"a": 2, "b": 2})


def test_visits_are_not_people(trial):
    rows = (f"{person},{'ab'[person % 2]},{visit},{person % 7}\n" for person in range(100) for visit in range(1, 5))
    trial.rows("id,arm,visit,y\n" + "".join(rows))
    trial.keys("", "id: id", kind="continuous").stops("400 rows are 100 people", "`where`")
    assert trial.keys("", "id: id\nwhere: {visit: 4}", kind="continuous").clean().sizes().tolist() == [50, 50]
    assert trial.flow["outside_where"] == {"a": 150, "b": 150}


def test_a_level_that_nobody_has_keeps_its_place(trial):
    trial.rows("arm,y\na,0\na,4\nb,6\nb,1\n").keys("levels: [0, 1, 2, 3, 4, 5, 6]", kind="ordinal")
    assert trial.clean().outcome["y"].tolist() == [0, 4, 6, 1]


def test_an_event_at_time_zero_is_kept(trial):
    trial.rows("arm,t,y\na,0,1\na,2,0\nb,3,1\nb,4,0\n").keys("event: 1, time: t", kind="survival")
    assert trial.events() == [(1, 2), (1, 2)]


@pytest.mark.parametrize(
    ("kind", "keys", "row"),
    [
        ("count", "exposure: t", "1,-1"),
        ("count", "exposure: t", "1,1.5"),
        ("count", "exposure: t", "0,2"),
        ("survival", "event: 1, time: t", "-1,1"),
    ],
)
def test_impossible_values_stop_with_their_line(trial, kind, keys, row):
    trial.rows(f"arm,t,y\na,1,1\na,2,0\nb,{row}\nb,4,0\n").keys(keys, kind=kind).stops("data/rows.csv", "line 4")


def test_totals(trial):
    text = "arm: {control: a}\noutcomes:\n  main:\n    type: binary\n    event_is: bad\n    counts:\n"
    assert trial.file(text + "      b: {events: 59, n: 200}\n      a: {events: 82, n: 200}").events()[0] == (82, 200)
    assert trial.flow["analysed"] == {"a": 200, "b": 200}
    trial.file(text + "      b: {events: 59, n: 50}\n      a: {events: 82, n: 200}").stops("line 7", "more events")


def test_a_stray_arm_stops(trial):
    trial.rows(two_by_two() + "bb,no\n").keys("event: yes").stops("line 402", "slip")
    trial.keys("event: yes", arm="control: a, treatment: b").stops("line 402", "neither")
    trial.keys("event: yes", "where: {arm: [a, b]}").clean()
    assert trial.flow["outside_where"] == {"a": 0, "b": 0, "(other)": 1}


def test_arms_and_levels_sort_the_same_in_any_row_order(trial):
    rows = [f"{arm},{y},{site}\n" for arm in ("10 mg", "a", "5 mg") for y, site in enumerate(("10", "9"))]
    for ordered in (rows, rows[::-1]):
        data = trial.rows("arm,y,f\n" + "".join(ordered)).keys("event: 1, factors: f").clean()
        assert (data.arms, data.factors["f"].names) == (["a", "5 mg", "10 mg"], ["9", "10"])
