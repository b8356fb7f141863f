import pytest

from trialbayes.core.errors import UserError
from trialbayes.study.load import load_study

FACTOR = "type: bayes_factor, alternatives: {h: {shape: half_normal, expected: 2}}"
TEST = "type: diagnostic_test, prevalence: 0.1, sensitivity: 1"
REPORT = "type: false_positive_report, measure: odds_ratio, level: 0.95, interval: [1.1, 1.6]"


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("events: 3", "`type` is missing"),
        ("type: proportions", "Did you mean 'proportion'"),
        ("type: proportion, events: 101, n: 100", "more events (101) than participants (100)"),
        ("type: proportion, events: -1, n: 100", "events"),
        ("type: proportion, events: 1, n: 9, against: 50", "against"),
        ("type: proportion, events: 1, n: 9, ranges: {above: 25}", "Write 25% as 0.25"),
        ("type: proportion, events: 1, n: 9, ranges: {above: 0.4, below: 0.2}", "Swap them"),
        ("type: proportion, events: 1, n: 9, priors: {a: jefreys}", "Did you mean 'jeffreys'"),
        (f"{FACTOR}, measure: mean_difference, estimate: 1, se: 0", ", se:"),
        (f"{FACTOR}, estimate: 1.2, se: 0.1", "Give `measure`"),
        (f"{FACTOR}, measure: odds_ratio, estimate: 1.2, interval: [1, 1.5]", "`interval` and `level`"),
        (f"{FACTOR}, measure: odds_ratio, estimate: -0.2, se: 0.1", "not its logarithm"),
        (f"{FACTOR}, measure: odds_ratio, estimate: 2, interval: [1, 1.5], level: 0.95", "outside its interval"),
        (f"{FACTOR.replace('2}', '1}')}, measure: odds_ratio, estimate: 2, se: 1", "which is no effect"),
        (f"{FACTOR.replace('half_', '')}, t: 2, n: 20", "The shape `normal` takes `scale`"),
        (
            "type: bayes_factor, measure: odds_ratio, estimate: 2, se: 1, alternatives: {h: {shape: normal, scale: 1}}",
            "`log_scale` for a ratio",
        ),
        (f"{TEST}, specificity: 1.2, results: positive", "specificity"),
        (f"{TEST}, specificity: 1, results: [positive, negative]", "cannot occur"),
        ("type: post_study, prior: 1.5, power: 0.8", "prior"),
        ("type: post_study, prior: 0.5, prior_odds: 1, power: 0.8", "not both"),
        ("type: post_study, cases: {mine: {prior: 0.1}}", "Give `power` for the case 'mine'"),
        (f"{REPORT}, estimate: 1.3, effects: 0.8", "one side of 1"),
        (f"{REPORT}, estimate: 1.6, effects: 1.5", "standard error is 0"),
        ("type: null_world, n: 100", "Give `sd`"),
        ("type: null_world, n: 100, sd: 0", "sd"),
        ("type: null_world, n: 3, sd: 1", "fewer than 2"),
        ("type: null_world, n: 100, risk: 0.2, observed: 5", "Write 5% as 0.05"),
        ("type: null_world, n: 100, sd: 1, simulations: 1000000000", "simulations"),
        ("type: distributions, distributions: {d: {shape: negative_binomial, mean: 9, sd: 2}}", "square root"),
        ("type: proportion, events: 1, n: 9, claims: {estimate: about a tenth}", "not a printed number"),
        ("type: proportion, events: 1, n: 9, claims: {se: 1 (0 to 2)}", "Only an `estimate`"),
    ],
)
def test_impossible_input_names_the_file_and_the_cause(study, keys, words):
    study.write("config/calculators/mine.yaml", f"{{{keys}}}")
    with pytest.raises(UserError) as caught:
        load_study(study.root)
    assert str(caught.value).startswith("config/calculators/mine.yaml")
    assert words in str(caught.value)
