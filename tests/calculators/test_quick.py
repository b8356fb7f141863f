"""Values from R come from tests/reference/scripts/reanalyses.R."""

import os

import numpy as np
import pytest
from scipy import stats

from trialbayes.core.errors import UserError
from trialbayes.evidence.quick import quick_analysis

FIVE = ("benefit", "important_benefit", "no_important_difference", "important_harm", "harm")


def table(treatment, control, **keys):
    arms = {"treatment": treatment, "control": control}
    return quick_analysis(counts={arm: {"events": events, "n": n} for arm, (events, n) in arms.items()}, **keys)


def test_an_estimate_gives_the_pipelines_numbers(study):
    keys = {"measure": "hazard_ratio", "estimate": 0.7, "interval": [0.47, 1.02], "level": 0.95, "event_is": "bad"}
    keys |= {"important": 0.8}
    study.write(
        "config/trials/t.yaml", f"arm: {{control: a, treatment: b}}\noutcomes: {{o: {keys | {'type': 'estimate'}}}}"
    )
    rows, result = study.build().table("probabilities").to_dict("records"), quick_analysis(**keys)
    assert len(rows) == 25
    assert all(result[f"{row['prior']}.{row['question']}"] == row["probability"] for row in rows)
    assert round(result["flat.benefit"], 3) == 0.964


def test_the_level_and_the_direction_count():
    keys = {"measure": "risk_ratio", "estimate": 0.86, "interval": [0.68, 1.08], "level": 0.99}
    assert round(quick_analysis(**keys, event_is="bad")["flat.benefit"], 3) == 0.953
    assert round(quick_analysis(**keys, event_is="good")["flat.harm"], 3) == 0.953


def test_a_table_gives_the_exact_posterior_and_not_the_normal_approximation():
    # NEXit: 6.916% by quadrature, and 6.687% by the normal approximation.
    result = table((203, 783), (105, 719), event_is="good", important=2.5)
    assert result["flat.important_benefit"] == pytest.approx(0.069159, abs=1e-4)
    assert sum(result[f"weak.{question}"] for question in FIVE[1:4]) == pytest.approx(1)


def test_eolia_on_the_risk_ratio():
    result = table(
        (44, 124), (57, 125), event_is="bad", measure="risk_ratio", priors={"p": {"centre": 1, "log_sd": 0.15}}
    )
    assert result["p.benefit"] == pytest.approx(0.87667, abs=2e-3)


def test_every_key_is_honoured_or_refused(study):
    keys = {"measure": "hazard_ratio", "estimate": 1.05, "interval": [0.90, 1.22], "level": 0.95, "event_is": "bad"}
    result = quick_analysis(**keys, margin=1.3, thresholds=[1.1], control_risk=0.1, control_risks=[0.2])
    posterior = stats.norm(np.log(1.05), np.log(1.22 / 0.90) / 2 / stats.norm.ppf(0.975))
    assert result["flat.non_inferior"] == pytest.approx(posterior.cdf(np.log(1.3)))
    assert result["flat.above_1.1"] == pytest.approx(posterior.sf(np.log(1.1)))
    assert result["flat.risk_difference.estimate"] == pytest.approx(0.9 - 0.9**1.05)
    assert result["sceptical.non_inferior"] < result["flat.non_inferior"]
    assert {row["control_risk"] for row in result.tables["absolute_effects"]} == {0.2}
    assert str(result).index("non-inferiority") < str(result).index("P value") < str(result).index("Any benefit")
    in_points = table((74, 212), (92, 212), event_is="bad", important={"risk_difference": -0.02})
    assert in_points["flat.important_benefit"] == pytest.approx(
        stats.norm.cdf(-0.02, 74 / 212 - 92 / 212, np.sqrt((74 * 138 + 92 * 120) / 212**3)), abs=0.003
    )
    with pytest.raises(UserError, match="`claims` has no effect here"):
        quick_analysis(**keys, claims={})
    with pytest.raises(UserError, match="Call the arms `treatment` and `control`"):
        quick_analysis(counts={"CRT": {"events": 1, "n": 9}, "lactate": {"events": 2, "n": 9}}, event_is="bad")


def test_separation_withholds_the_flat_prior():
    result = table((0, 20), (5, 20), event_is="bad")
    assert not [name for name in result.numbers if name.startswith("flat.")]
    assert "'flat' is withheld" in str(result)


def test_the_command_needs_no_compiler_and_writes_nothing(study):
    words = "quick --measure mean_difference --estimate -7.57 --interval -10.27 -4.86 --level 95% --more-is worse"
    done = study.command(*words.split(), "--important", "-6", env=os.environ | {"PATH": ""})
    (line,) = [line for line in done.stdout.splitlines() if line.startswith("Important benefit")]
    assert line.split()[2] == "87.2%"
    assert [path.name for path in study.root.rglob("*")] == ["config"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "Give either --measure"),
        ("--treatment 130/124 --control 57/125 --event-is bad", "--treatment: There are more events"),
        ("--treatment 44/124 --event-is bad", "Give --control as events and participants"),
        ("--treatment 44/124 --control 57/125", "--event-is bad or --event-is good"),
        ("--treatment 44/124 --control 57/125 --event-is bad --important 1.2", "must lie on the side of benefit"),
        ("--measure odds_ratio --estimate 0.7 --interval 0.5 0.9 --event-is bad", "--level is missing"),
        ("--measure odds_ratio --estimate 0.7 --interval 0.7 0.7 --level 0.95 --event-is bad", "then a higher"),
    ],
)
def test_mistakes_are_told_in_terms_of_options(study, words, message):
    done = study.command("quick", *words.split())
    assert done.returncode == 1
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_probabilities_on_two_measures_each_name_theirs():
    totals = {"control": {"events": 10, "n": 100}, "treatment": {"events": 12, "n": 200}}
    result = quick_analysis(type="binary", event_is="bad", counts=totals, margin={"risk_difference": 0.05})
    assert [row[0] for row in result.display[-1]["rows"]] == [
        *("Non-inferior (risk difference)", "Equivalent (risk difference)"),
        *("Any benefit (odds ratio)", "Any harm (odds ratio)"),
    ]
