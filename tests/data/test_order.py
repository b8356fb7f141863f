"""The order of the rows, and of the columns to adjust for, changes nothing. The rows are simulated."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from trialbayes.cleaning.analysis import from_rows, outcome_columns
from trialbayes.cleaning.sheet import Sheet
from trialbayes.study.load import load_study

LISTS = {"covariates": ["age", "score"], "factors": ["sex", "stage"]}
DEATH = {"type": "binary", "column": "died", "event": 1, "event_is": "bad", "priors": ["weak"]}
PAIN = {"type": "continuous", "column": "pain", "more_is": "worse"}


def simulated_rows():
    rng, n = np.random.default_rng(1), 120
    rows = pd.DataFrame({"id": range(n), "arm": np.arange(n) % 2, "ward": np.arange(n) % 12, "day": np.arange(n) // 9})
    rows = rows.assign(age=rng.integers(6, 9, n) * 10.1, score=rng.integers(3, size=n), sex=rng.choice(["m", "f"], n))
    rows = rows.assign(stage=rng.choice(["stage 2", "stage 10"], n), died=rng.integers(2, size=n))
    rows = rows.assign(early=rng.normal(size=n), region=rng.choice(["north", "south"], n), pain=rng.normal(size=n))
    for column in ("age", "died", "early", "pain"):
        rows[column] = rows[column].mask(rng.random(n) < 0.15)
    return rows


def write(study, outcome, rows, turned, **keys):
    """With `turned`, the rows are shuffled and each list runs backwards."""
    step = -1 if turned else 1
    outcome = outcome | {key: names[::step] for key, names in LISTS.items()}
    if outcome.get("missing_outcomes"):
        outcome["imputation"] = {"auxiliary": ["early", "region"][::step]}
    return study.trial({"main": outcome}, rows.sample(frac=1, random_state=1) if turned else rows, id="id", **keys)


@pytest.mark.parametrize(
    ("outcome", "keys"),
    [
        (DEATH | {"subgroups": ["region"], "replay": {"enrolled": "day"}}, {}),
        (DEATH | {"missing_covariates": "drop"}, {"cluster": "ward"}),
        (PAIN | {"missing_outcomes": "impute", "site": "day"}, {}),
        (PAIN | {"visits": {"column": "week", "levels": [1, 2]}}, {}),
    ],
)
def test_the_clean_data_are_the_same(study, monkeypatch, outcome, keys):
    monkeypatch.chdir(study.root)
    rows, found = simulated_rows(), []
    if "visits" in outcome:
        rows = pd.concat([rows.assign(week=1, pain=rows.early), rows.assign(week=2)])
    for turned in (False, True):
        write(study, outcome, rows, turned, **keys)
        (analysis,) = load_study(Path()).analyses
        cleaned = from_rows(Sheet.open(analysis.trial, outcome_columns(analysis.outcome)), analysis.outcome)
        cleaned.data.save(Path("clean.npz"))
        with np.load("clean.npz") as saved:
            found.append(([saved[name].tobytes() for name in saved], cleaned.flow, cleaned.notes))
    assert found[0] == found[1]
    assert cleaned.data.factors["stage"].names == ["stage 2", "stage 10"]


def test_imputed_and_sampled_results_are_the_same_to_the_last_digit(study):
    found = []
    for turned in (False, True):
        write(study, DEATH | {"missing_outcomes": "impute"}, simulated_rows(), turned)
        tables = study.quickly().build().root / "results/tables"
        found.append({path.name: path.read_text() for path in tables.glob("*.csv")})
    assert "effects.csv" in found[0] and found[0] == found[1]
