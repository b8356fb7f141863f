"""What a finding says beside a margin."""

import re

import lxml.html
import numpy as np
import pandas as pd
import simulated
from pytest import approx
from scipy import stats
from studies import counts, estimate

from trialbayes.core.files import read_json
from trialbayes.core.formatting import format_probability


def test_a_finding_tells_of_the_time_of_slower_recovery_and_of_inferiority(study):
    arm = np.repeat([0, 1], 100)
    rows = pd.DataFrame({"arm": arm, "y": 1, "time": np.arange(200) % 10 + 1 + 4 * arm})
    rows.loc[[0, 100], ["y", "time"]] = 0, 28
    keys = {"event_is": "good", "horizon": 21, "margin": {"risk_difference": -0.1}, "priors": ["flat"]}
    study.quickly().trial({"y": {"type": "survival", **simulated.KEYS["survival"], **keys}}, rows, name="slow")
    worse = counts(160, 200, 198, 200, event_is="good", margin={"risk_difference": -0.05}, priors=["vague_risks"])
    study.trial({"y": worse}, name="worse")
    said = study.command("run", "report").stdout
    numbers = read_json(study.root / "results/report/numbers.json")["numbers"]
    slow, worse = (
        next(v["text"] for k, v in numbers.items() if k.startswith(n) and k.endswith("finding"))
        for n in ("slow", "worse")
    )
    for text in (slow, said):
        assert "risk difference by time 21" in text and "The hazard ratio, 0." in text and "), favours 0." in text
    assert "lies wholly beyond the non-inferiority margin" in worse


def test_a_probability_on_the_line_has_no_tipping_point_and_no_contradiction(study):
    """Under a flat prior non-inferiority is 95.004% sure, and under the widest normal one that is tried, 94.99%."""
    se = np.log(1.3) / 1.6452
    study.trial({"y": estimate("hazard_ratio", 1.0, *np.exp(1.959964 * se * np.array([-1, 1])).tolist(), margin=1.3)})
    words = study.build().row("sensitivity")["words"]
    assert "close to 95%" in words and "No normal prior" not in words


def report_words(study):
    page = lxml.html.parse(study.build("report").root / "results/report/report.html")
    return " ".join(page.getroot().text_content().split())


def test_subgroups_are_judged_at_the_margin_and_give_their_method(study):
    rows = simulated.rows("continuous", 80).assign(sex=["F", "F", "M", "M"] * 20)
    keys = {"margin": 0.5, "subgroups": ["sex"], "priors": ["flat"], "more_is": "worse", "equal_variances": True}
    text = report_words(study.quickly().trial({"y": {"type": "continuous", "column": "y", **keys}}, rows))
    raw, shrunken = study.table("subgroups", category="F").to_dict("records")
    assert raw["non_inferiority_p"] == approx(stats.t.cdf((raw["estimate"] - 0.5) / raw["se"], 76))
    assert shrunken["p_non_inferior"] > shrunken["p_benefit"]
    assert f"Frequentist method for sex: {raw['method']}." in text
    assert re.search(r"Non-inferior ?More benefit", text)


def test_shifted_outcomes_are_told_arm_by_arm(study):
    rows = simulated.rows("continuous", 90).assign(arm=np.arange(90) % 3)
    rows.loc[::7, "y"] = np.nan
    keys = {"missing_outcomes": "impute", "imputation": {"imputations": 3}, "priors": ["flat"]}
    text = report_words(
        study.quickly().trial({"y": {"type": "continuous", **simulated.KEYS["continuous"], **keys}}, rows)
    )
    first, second = study.table("missing_tipping").groupby("arm")["p_benefit"].min().map(format_probability)
    assert f"the probability of benefit is {first} for 1 and {second} for 2." in text


def test_the_summary_tells_of_a_withheld_ratio_and_of_added_halves(study):
    outcomes = {"none": counts(0, 30, 0, 30), "one_arm": counts(0, 30, 5, 30, measure="risk_ratio")}
    text = report_words(study.quickly().trial({name: o | {"priors": ["weak"]} for name, o in outcomes.items()}))
    assert "Withheld: the frequentist odds ratio in trial: none." in text
    assert "its estimate has 0.5 added to each cell" in text


def test_an_interval_that_ends_at_no_effect_has_no_critical_prior(study):
    study.trial({"y": estimate("hazard_ratio", 0.7, 0.49, 1.0, priors=["flat"])})
    assert "Critical prior interval" not in report_words(study)


def test_a_sparse_subgroup_claims_no_more_than_the_same_table_does_alone(study):
    one = pd.DataFrame({"arm": np.repeat([0, 1], [100, 300]), "y": 1 * np.isin(np.arange(400), [0, 1, 100])})
    rows = pd.concat([one.assign(sex="F"), one.assign(sex="M", y=1 * (np.arange(400) % 9 == 0))])
    outcome = {"type": "binary", **simulated.KEYS["binary"], "margin": 2.0, "priors": ["at_margin"]}
    outcomes = {"split": outcome | {"subgroups": ["sex"]}, "alone": outcome | {"where": {"sex": "F"}}}
    study.quickly().trial(outcomes, rows).build()
    alone = study.row("effects", outcome="alone", prior="frequentist", measure="odds_ratio")
    assert study.row("subgroups", category="F", prior="frequentist")["upper"] == approx(alone["upper"])
