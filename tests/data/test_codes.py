"""No code is given a meaning that the trial file has not declared. All rows here are invented."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from trialbayes.cleaning.gap_codes import filler_numbers

ARM = ["a", "b"] * 20
SCORES = [12 + n * 7 % 17 for n in range(40)]


def with_columns(trial, **columns):
    return trial.rows(pd.DataFrame({"arm": ARM} | columns).to_csv(index=False))


@pytest.mark.parametrize("code", [-99, -9, -2, -97, 99, 999, 9999, 888, 999.9])
def test_a_filler_among_scores(trial, code):
    with_columns(trial, y=[code, code, *SCORES[2:]]).keys(kind="continuous").stops("line 2", "missing answer")
    trial.keys("", f"missing: [{code}]", kind="continuous").clean()
    assert trial.flow["missing_outcome"] == {"a": 1, "b": 1}
    for meant in ("read_as: {y: codes}", "ranges: {y: [-100, 10000]}"):
        assert trial.keys("", meant, kind="continuous").clean().outcome["y"][0] == code


@pytest.mark.parametrize("seed", range(5))
def test_ordinary_measurements_are_seldom_taken_for_fillers(seed):
    rng = np.random.default_rng(seed)
    kinds = {
        "age": lambda n: rng.normal(68, 11, n),
        "change": lambda n: rng.normal(4, 3, n),
        "count": lambda n: rng.negative_binomial(1, 0.4, n),
        "stay": lambda n: rng.lognormal(2, 1, n),
        "days": lambda n: rng.exponential(300, n),
    }
    alarms = [bool(filler_numbers(np.round(draw(n)) + 0.0, [])) for draw in kinds.values() for n in (20, 60, 500) * 20]
    assert np.mean(alarms) < 0.01


def test_labelled_codes(trial):
    rows = pd.DataFrame({"arm": ARM, "y": [-2, -4, *SCORES[2:]], "f": [1, 1, 2, 2] * 9 + [3] * 4, "z": SCORES})
    labels = {
        "y": {-2: "Keine Angabe", -4: "Not asked"},
        "f": {1: "Low", 2: "High", 3: "Don't know"},
        "z": {12: "Least"},
    }
    trial.rows("")
    pyreadstat.write_dta(rows, "data/a.dta", variable_value_labels=labels)
    trial.keys(kind="continuous", data="a.dta").stops("Keine Angabe", "Not asked")
    trial.keys("column: z, factors: f", kind="continuous", data="a.dta").stops("Don't know", "missing answer")
    data = trial.keys("column: z, factors: f", "missing: [Don't know]", kind="continuous", data="a.dta").clean()
    assert data.factors["f"].names == ["High", "Low", "(missing)"]


@pytest.mark.parametrize("code", ["UNK", "NASK", "-99", "##USER_MISSING_99##"])
def test_a_code_does_not_become_a_category_or_an_arm(trial, code):
    with_columns(trial, y=SCORES, f=["1", "1", "2", "2"] * 8 + [code] * 8)
    trial.keys("subgroups: f", kind="continuous").stops(code, "missing answer")
    assert (
        "Other"
        in trial.keys("subgroups: f", f"recode: {{f: {{'{code}': Other}}}}", kind="continuous")
        .clean()
        .subgroups["f"]
        .names
    )
    with_columns(trial, y=SCORES, arm=["1", "2"] * 16 + [code] * 8)
    trial.keys(kind="continuous", arm="control: 1").stops(code, "missing answer")


def test_the_special_gaps_of_stata_and_sas_as_text(trial):
    with_columns(trial, y=[".a", ".Z", *SCORES[2:]], f=["x", "x", "y", "y"] * 9 + [".b"] * 4)
    assert trial.keys("factors: f", kind="continuous").clean().factors["f"].names == ["x", "y", "(missing)"]
    assert trial.flow["missing_outcome"] == {"a": 1, "b": 1}


def test_unknown_is_not_the_absence_of_an_event(trial):
    with_columns(trial, y=["died"] * 15 + ["Unknown"] * 25).keys("event: died").stops("Unknown", "missing answer")
    with_columns(trial, y=["1", "0", "unknown", "0"] * 10, t=SCORES)
    trial.keys("event: 1, time: t", kind="survival").stops("unknown")


def test_a_flag_that_is_y_or_blank(trial):
    with_columns(trial, y=["Y"] * 11 + [""] * 29, t=SCORES).keys("event: Y").stops('`no_event: [""]`')
    assert trial.keys('event: Y, no_event: [""]').events() == [(6, 20), (5, 20)]
    assert "y is blank" in trial.check()
    assert trial.keys("event: Y", 'recode: {y: {"": N}}').events() == [(6, 20), (5, 20)]
    assert trial.keys("event: Y", 'missing: {y: [""]}').events() == [(6, 6), (5, 5)]
    trial.keys("event: Y, time: t", kind="survival").stops('`censored: [""]`')
    assert trial.keys('event: Y, time: t, censored: ""', kind="survival").events() == [(6, 20), (5, 20)]
    assert len(trial.keys("column: t", 'where: {y: ""}', kind="continuous").clean().arm) == 29
    assert len(trial.keys("column: t", 'where: {y: {not: ""}}', kind="continuous").clean().arm) == 11


@pytest.mark.parametrize("stray", ["N", "Yes", "?"])
def test_a_stray_value_does_not_make_blanks_gaps(trial, stray):
    with_columns(trial, y=["Y"] * 11 + [stray] + [""] * 28).keys("event: Y").stops("line 1")


@pytest.mark.parametrize("ending", ["dta", "sav"])
def test_a_special_missing_code_is_no_blank(trial, ending):
    trial.rows("")
    rows = pd.DataFrame({"arm": ARM, "y": pd.Series([1.0] * 10 + [np.nan] * 22 + [9.0] * 8, dtype=object)})
    if ending == "dta":
        pyreadstat.write_dta(rows.replace(9.0, "a"), "data/a.dta", missing_user_values={"y": ["a"]})
    else:
        pyreadstat.write_sav(rows.astype({"y": float}), "data/a.sav", missing_ranges={"y": [9]})
    assert trial.keys('event: 1, no_event: [""]', data=f"a.{ending}").events() == [(5, 16)] * 2


@pytest.mark.parametrize(("listed", "known"), [(10, 20), (32, 16)])
def test_whom_a_joined_file_lacks_is_blank_only_in_a_list_of_events(trial, listed, known):
    flags = pd.DataFrame({"id": range(40), "y": ["Y"] * 10 + [""] * 30})
    with_columns(trial, id=range(40)).rows(flags[:listed].to_csv(index=False), "more.csv")
    assert trial.keys('event: Y, no_event: [""]', "id: id\njoin: {data: data/more.csv}").events() == [(5, known)] * 2


@pytest.mark.parametrize(("code", "lowest", "highest"), [(99, 0, 52), (-99, -74, 48), (-1, 0, 51), (999, 1, 730)])
def test_a_code_that_is_heaped_just_beyond_the_values(code, lowest, highest):
    assert filler_numbers(np.append(np.linspace(lowest, highest, 50).round(), [code] * 10), []) == [code]


def test_exposure_that_is_known_only_with_events(trial):
    with_columns(trial, y=[0, 0, 1, 2] * 10, t=["", "", 1, 2] * 10).keys("exposure: t", kind="count").stops("no time")


def test_a_key_that_no_variant_uses_is_refused(trial):
    with_columns(trial, y=SCORES).keys("imputation: {imputations: 5}", kind="continuous").stops("does nothing")
    variant = "imputation: {imputations: 5}, variants: {filled: {missing_outcomes: impute}}"
    assert len(trial.keys(variant, kind="continuous").clean().arm) == 40


def test_counts_with_a_blank_for_none(trial):
    with_columns(trial, y=["1", "2", "3", "1", "", "", "", ""] * 5).keys(kind="count").stops("Nobody has a count of 0")
    assert trial.keys("", 'recode: {y: {"": 0}}', kind="count").clean().outcome["y"].mean() == 35 / 40


@pytest.mark.parametrize("with_time", [0, 12])
def test_survivors_with_no_time(trial, with_time):
    status = [1] * 20 + [0] * 20
    with_columns(trial, y=status, t=SCORES[: 20 + with_time] + [""] * (20 - with_time))
    trial.keys("event: 1, time: t", kind="survival").stops(f"{20 - with_time} of the 20 with no event have no time")
    with_columns(trial, y=status, t=["", *SCORES[1:-2], "", ""]).clean()
    assert sum(trial.flow["missing_outcome"].values()) == 3


def test_a_date_that_stands_for_none(trial):
    with_columns(trial, start="2024-01-01", end=["2999-01-01"] + [f"2024-02-{day}" for day in SCORES[1:]])
    trial.keys("", "derive: {y: {time: end, from: start}}", kind="continuous").stops("line 2", "missing one")


def test_two_codes_with_one_label(trial):
    rows = pd.DataFrame({"arm": [1, 2, 3, 3] * 10, "y": [1, 0, 0] * 13 + [1]})
    trial.rows("")
    pyreadstat.write_dta(rows, "data/a.dta", variable_value_labels={"arm": {1: "Placebo", 2: "Placebo", 3: "Drug"}})
    trial.keys("event: 1", arm="control: 1", data="a.dta").stops("same value label")
    trial.keys("event: 1", arm="control: 1, treatment: [2, 3]", data="a.dta").stops("same value label")
    assert [n for _, n in trial.keys("event: 1", arm="control: Placebo", data="a.dta").events()] == [20, 20]


def test_a_checkbox_on_a_form_that_nobody_opened(trial):
    with_columns(trial, ae___1=[1] * 10 + [0] * 30, ae___2=0, events_complete=[2] * 30 + [0] * 10)
    trial.keys("column: ae___1, event: 1").stops("line 32", "'events_complete' says is incomplete")
    assert trial.keys("column: ae___1, event: 1", "where: {events_complete: {not: 0}}").events() == [(5, 15)] * 2
    assert trial.keys("column: ae___1, event: 1", "read_as: {ae___1: codes}").events() == [(5, 20)] * 2


@pytest.mark.parametrize(
    ("key", "words"),
    [("strata: site", "`factors`"), ("weights: w", "not supported"), ("colour: red", "'subgroups'")],
)
def test_an_unknown_key_gets_advice_or_every_valid_key(trial, key, words):
    said = with_columns(trial, y=SCORES).keys(key, kind="continuous").stops(words)
    assert "Did you mean" not in said and " more" not in said.replace("more_is", "")
