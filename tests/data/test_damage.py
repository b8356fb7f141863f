"""Damaged data and settings end in a result or in a message that names a file, and in nothing else."""

import io
from pathlib import Path

import pandas as pd
import pyreadstat
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from trialbayes.core.errors import UserError

ROWS = "id,arm,y,x,f,site,start,end\n" + "".join(
    f"{n},{'ab'[n % 2]},{'yes' if n % 3 else 'no'},{n * 1.5},{'uv'[n % 5 > 1]},{n % 3},2024-01-{n:02},2024-03-{n:02}\n"
    for n in range(1, 25)
)
TRIAL = """data: data/rows.csv
id: id
arm: {column: arm, control: a}
missing: [-99]
where: {x: {above: 0}, f: [u, v]}
recode: {f: {u: U}}
derive:
  days: {time: end, from: start}
  logged: {log: x}
ranges: {x: [0, 100]}
outcomes:
  main:
    type: binary
    column: y
    event: yes
    event_is: bad
    covariates: [logged]
    factors: f
    priors: {doubt: {centre: 1, log_sd: 0.3}}
    variants:
      sites: {site: site}
  time: {type: survival, time: days, column: y, event: yes, event_is: bad}
"""
PIECES = [*b",;\t\n\r\"' :-[]{}&*!#%.0\x00\xff", "é", "NA", "1e999", "1,234", "null", "<<", "\ufeff", "\n---\n", "\\"]
PIECES = [piece.encode() if isinstance(piece, str) else bytes([piece]) for piece in PIECES]
edits = st.lists(
    st.tuples(st.integers(0, 10**6), st.sampled_from([0, 1, 1, 3, 20]), st.sampled_from(PIECES)), max_size=3
)
quick = settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])


def damaged(content, changes, same_length=False):
    for place, cut, piece in changes:
        start = place * 7919 % len(content)
        content = content[:start] + piece + content[start + (len(piece) if same_length else cut) :]
    return content


def survives(trial):
    try:
        assert "No problems found" in trial.check()
    except UserError as error:
        assert all(problem.file for problem in error.problems[1:]), error


def test_the_undamaged_study_is_sound(trial):
    assert "No problems found" in trial.rows(ROWS).file(TRIAL).check()


@quick
@given(changes=edits)
def test_damaged_text(trial, changes):
    survives(trial.rows(damaged(ROWS.encode(), changes)).file(TRIAL))


@quick
@given(changes=edits)
def test_damaged_settings(trial, changes):
    trial.rows(ROWS).file(TRIAL)
    Path("config/trials/trial.yaml").write_bytes(damaged(TRIAL.encode(), changes))
    survives(trial)


WRITERS = {
    "xlsx": lambda rows, path: rows.to_excel(path, index=False, engine="xlsxwriter"),
    "parquet": pd.DataFrame.to_parquet,
    "dta": pyreadstat.write_dta,
    "sav": pyreadstat.write_sav,
    "xpt": pyreadstat.write_xport,
}


@pytest.mark.parametrize("ending", WRITERS)
@settings(quick, max_examples=20)
@given(changes=edits, kept=st.sampled_from([1, 1, 1, 0.9, 0.3, 0]))
def test_damaged_binary_files(trial, ending, changes, kept):
    trial.rows("").file(TRIAL.replace("csv", ending))
    whole = Path(f"data/whole.{ending}")
    if not whole.exists():
        WRITERS[ending](pd.read_csv(io.StringIO(ROWS)), str(whole))
    content = damaged(whole.read_bytes(), changes, same_length=True)
    survives(trial.rows(content[: int(kept * len(content))], f"rows.{ending}"))
