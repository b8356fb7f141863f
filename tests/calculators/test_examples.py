"""The example study's share of the source documents, and the examples in the manual."""

import doctest
import re
import shutil

import pytest
from studies import CHECKOUT, StudyFolder

from trialbayes.core.errors import UserError
from trialbayes.core.files import read_json
from trialbayes.plan.whole import Plan

TRIALS = ("nexit", "amadeus", "hap", "lappe", "lancet_example")
MANUAL = (CHECKOUT / "docs/calculators.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    study = StudyFolder(tmp_path_factory.mktemp("example"))
    shutil.copytree(CHECKOUT / "config/calculators", study.root / "config/calculators")
    for name in TRIALS:
        study.write(f"config/trials/{name}.yaml", (CHECKOUT / f"config/trials/{name}.yaml").read_text(encoding="utf-8"))
    return study.build()


def test_the_documents_reproduce_except_for_their_own_slips(example):
    table = example.table("reproduction")
    assert len(table) > 40
    found = {verdict: set(rows.source + " " + rows.claim) for verdict, rows in table.groupby("verdict", dropna=False)}
    assert set(found) == {"agrees", "within_rounding", "differs"}
    assert found["differs"] == {
        *("mrs_jones test_2.after", "hap_null_world percentile", "post_study elvis_repeated_biased.ppv"),
        *("post_study beam.ppv", "post_study beam_alone.npv", "post_study beam_biased.ppv"),
    }
    assert table[table.verdict == "differs"].note.notna().all()
    bands = ("below_0.9", "between_0.9_and_1", "between_1_and_1.1", "above_1.1")
    assert found["within_rounding"] == {
        *(f"amadeus weekly_drinks: {band}" for band in bands),
        *("hap depression (rounded): below_-6", "lappe time_to_cancer: p_value"),
    }
    assert list((100 * table[table.source == "amadeus"].rebuilt).round(1)) == [2.6, 55.6, 40.3, 1.6]


def test_the_stated_cause_of_the_beam_slip_is_the_cause(example):
    assert round(example.row("post_study", case="beam_at_5")["ppv"], 4) == 0.1791
    assert round(example.row("post_study", case="beam_alone_at_5")["npv"], 4) == 0.9679


def test_stan_matches_the_coins_closed_form(example):
    row = example.table("calculators", calculator="coin").set_index("name").loc["stan.above_0.5"]
    assert 0 < abs(row["value"] - 0.994292) < 3 * row["mcse"] < 0.003


def test_every_summary_has_what_the_report_needs(example):
    summaries = [read_json(path) for path in example.root.glob("results/work/calculators/*/summary.json")]
    assert len(summaries) == len(list((CHECKOUT / "config/calculators").iterdir()))
    for summary in summaries:
        assert summary["findings"]
        assert all(isinstance(number["text"], str) for number in summary["numbers"].values())
        assert all(len(row) == len(table["header"]) for table in summary["display"] for row in table["rows"])


def test_every_figure_that_the_manual_names_is_drawn(example):
    named = set(re.findall(r"`(calculators/\w+/\w+)`", MANUAL))
    assert len(named) > 15
    example.run(*{f"results/figures/{name.rpartition('/')[0]}" for name in named})
    assert [name for name in named if not (example.root / f"results/figures/{name}.pdf").exists()] == []


def test_the_manuals_python_examples():
    outcome = doctest.testfile(str(CHECKOUT / "docs/calculators.md"), module_relative=False, encoding="utf-8")
    assert outcome.attempted > 15
    assert outcome.failed == 0


def test_the_manuals_files_build_without_a_compiler(study):
    (trial,) = re.findall(r"```yaml\n(.*?)```", (CHECKOUT / "docs/claims.md").read_text(encoding="utf-8"), re.DOTALL)
    study.write("config/trials/hap.yaml", trial.replace("cancer", "depression"))
    for number, text in enumerate(re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)):
        study.write(f"config/calculators/example {number}.yaml", text)
    assert study.build().table("calculators").calculator.nunique() == 6
    assert list(study.table("reproduction").verdict) == ["within_rounding", "agrees"]
    assert not (study.root / "results/work/stan").exists()


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("trial: hop, outcome: depression", "no trial called 'hop' here. Did you mean 'hap'"),
        ("trial: hap, outcome: depression, priors: weak", "no prior called 'weak'"),
    ],
)
def test_two_approaches_must_name_what_exists(study, keys, words):
    study.write("config/trials/hap.yaml", (CHECKOUT / "config/trials/hap.yaml").read_text(encoding="utf-8"))
    study.write("config/calculators/both.yaml", f"{{type: two_approaches, {keys}}}")
    with pytest.raises(UserError, match=words):
        Plan.of(study.root)
