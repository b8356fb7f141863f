import pytest

from trialbayes.calculators import BayesFactor, PostStudy
from trialbayes.calculators.result import probability, quantity
from trialbayes.claims.calculators import judge_calculator
from trialbayes.claims.verdict import judge
from trialbayes.core.claims import Claim
from trialbayes.core.errors import UserError

TRIAL = """
arm: {{control: placebo, treatment: 0.5 mg}}
outcomes:
  cancer:
    type: estimate
    event_is: bad
    measure: hazard_ratio
    estimate: {estimate}
    interval: [0.47, 1.02]
    level: 0.95
    control_risk: 0.1
    thresholds: [0.5, 0.8, 1]
    priors: {{flat: flat, doubter: {{centre: 1, log_sd: 0.355}}}}
    claims: {claims}
"""
THREE_ARMS = """
arm: {control: placebo}
outcomes:
  death:
    type: binary
    event_is: bad
    counts: {placebo: {events: 5, n: 20}, low: {events: 4, n: 20}, high: {events: 0, n: 20}}
    priors: [flat, weak]
    claims: %s
"""


def verdict(published, number, **keys):
    return judge({"x": Claim(published=published, **keys)}, lambda _: number, list, "", "")[0]["verdict"]


def judged(study, claims, estimate="0.70"):
    study.write("config/trials/t.yaml", TRIAL.format(claims=claims, estimate=estimate))
    return study.build().table("reproduction")


@pytest.mark.parametrize(
    ("published", "value", "expected"),
    [
        ("0.7", 0.74, "agrees"),
        ("0.70", 0.74, "differs"),
        ("0.70", 0.705, "agrees"),
        ("0.70", 0.7051, "differs"),
        ("70%", 0.704, "agrees"),
        ("70.0 %", 0.704, "differs"),
        ("P=.06", 0.057, "agrees"),
        ("p < 0·0001", 0.00009, "agrees"),
        ("<0.001", 0.0012, "differs"),
        (">99%", 0.989, "differs"),
        ("8.0e-8", 8.04e-8, "agrees"),
        ("8.0e-8", 8.06e-8, "differs"),
    ],
)
def test_the_printed_digits_decide(published, value, expected):
    assert verdict(published, probability(value)) == expected


def test_monte_carlo_error_on_either_side_is_allowed_for():
    assert verdict("7.05%", probability(0.0702)) == "differs"
    assert verdict("7.05%", probability(0.0702), draws=10_000) == "agrees"
    assert verdict("7.05%", probability(0.0650, 0.002)) == "agrees"
    assert verdict("7.05%", probability(0.0640, 0.002)) == "differs"


def test_a_mean_in_per_cent_is_not_a_proportion():
    assert verdict("−0.5%", quantity(-0.52)) == "agrees"
    assert verdict("−0.5%", quantity(-0.0052, kind="share")) == "agrees"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2·05 (95% CI 1·57–2·67)", [2.05, 1.57, 2.67]),
        ("−7.57 (−10.27 to −4.86)", [-7.57, -10.27, -4.86]),
        ("-7.57 [-10.27, -4.86]", [-7.57, -10.27, -4.86]),
        ("1.69% (-0.06%-3.46%)", [1.69, -0.06, 3.46]),
    ],
)
def test_an_estimate_may_be_pasted_with_its_interval(text, expected):
    parts = Claim(published=text).parts("flat.estimate")
    assert list(parts) == ["flat.estimate", "flat.lower", "flat.upper"]
    assert [part.value for part in parts.values()] == expected


def test_each_kind_of_name_finds_its_number(study):
    # The log hazard ratio is N(log 0.7, 0.19766), and N(-0.27227, 0.17270) under the doubter's prior.
    claims = {
        "benefit": "96.4%",
        "below_0.8": "75.0%",
        "above_0.8": "25.0%",
        "between_0.5_and_1": "92.0%",
        "doubter.estimate": "0.76 (0.54 to 1.07)",
        "0.5 MG.hazard_ratio.Doubter.harm": "5.7%",
        "doubter.bf10": "1.69",
        "risk_difference.estimate": "-2.9%",
    }
    table = judged(study, claims)
    assert list(table.verdict) == ["agrees"] * 10
    assert (table.source[0], table.claim[0], table.published[0]) == ("t", "cancer: benefit", "96.4%")


@pytest.mark.parametrize(
    ("estimate", "claim", "expected"),
    [
        ("0.70", "p_value: 0.06", "within_rounding"),
        ("0.70", "p_value: 0.05", "differs"),
        ("0.70", "estimate: 0.74", "differs"),
        ("0.7", "estimate: 0.74", "within_rounding"),
    ],
)
def test_rounding_reaches_as_far_as_the_typed_digits_allow(study, estimate, claim, expected):
    assert list(judged(study, f"{{{claim}}}", estimate).verdict) == [expected]


def test_published_inputs_of_a_calculator_carry_rounding_and_assumed_ones_do_not():
    alternatives = {"h": {"shape": "half_normal", "expected": "2.69"}}
    keys = {"measure": "mean_difference", "estimate": "0.63", "se": "0.43", "alternatives": alternatives}
    factor = BayesFactor(**keys, claims={"h.bf10": "0.85"})
    # A prior of 0.0105, which rounds to 0.01, would give 16%.
    study = PostStudy(prior="0.01", power="0.9", claims={"study.ppv": "16%"})
    verdicts = [judge_calculator(each, each.calculate())[0]["verdict"] for each in (factor, study)]
    assert verdicts == ["within_rounding", "differs"]


@pytest.mark.parametrize(
    ("claims", "words"),
    [
        ("{benifit: 96%}", "Did you mean 'benefit'"),
        ("{benefit: 96}", "Write a percentage with its sign"),
        ("{above_0.9: 10%}", "needs 0.9 among this outcome's `thresholds`"),
        ("{between_1_and_0.5: 10%}", "empty range"),
        ("{sceptic.benefit: 90%}", "'sceptic' is not an arm"),
        ("{flat.bf10: 2}", "gives no `bf10`"),
        ("{flat.p_value: 0.06}", "gives no `p_value`"),
        ("{important_benefit: 50%}", "gives no `important_benefit`"),
        ("{risk_difference.above_0.5: 1%}", "gives no `above_0.5`"),
        ('{estimate: "0,70"}', "decimal point"),
        ("{estimate: 0.70 (99% CI 0.4 to 1.2)}", "This is a 99% interval"),
        ("{estimate: {published: 0.7, draws: 100}}", "is not one"),
    ],
)
def test_a_faulty_claim_names_the_file_the_place_and_the_remedy(study, claims, words):
    with pytest.raises(UserError, match=r"^config/trials/t.yaml, .*outcomes.cancer.claims") as caught:
        judged(study, claims)
    assert words in str(caught.value)


def test_check_finds_a_mistyped_name_in_a_claim(study):
    study.write("config/trials/t.yaml", THREE_ARMS % "{hihg.benefit: 99%, low.risk.flat.estimate: 20%}")
    said = study.command("check").stderr
    assert "1 problem to mend" in said and "'hihg' is not an arm" in said and "outcomes.death.claims" in said


def test_a_withheld_fit_gives_no_number_and_editing_a_claim_refits_nothing(study):
    study.write("config/trials/t.yaml", THREE_ARMS % "{high.benefit: 99%, low.risk.flat.estimate: 20%}")
    study.write("config/calculators/both.yaml", "{type: two_approaches, trial: t, outcome: death, arm: high}")
    table = study.build().table("reproduction")
    assert table.rebuilt.isna().tolist() == table.verdict.isna().tolist() == [True, True]
    assert table.note.str.contains("withheld").all()
    assert {name.split(".")[0] for name in study.table("calculators")["name"]} == {"frequentist", "weak"}

    study.write("config/trials/t.yaml", THREE_ARMS % "{high.weak.benefit: '>80%', n: 60}")
    assert study.run("tables") == {"judge_claims:t/death/primary", "tables"}
    assert list(study.table("reproduction").verdict) == ["agrees", "agrees"]

    study.write("config/trials/t.yaml", THREE_ARMS % "{weak.benefit: 90%}")
    with pytest.raises(UserError, match="several arms"):
        study.build()
