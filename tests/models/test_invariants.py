"""What must hold of any trial, for every outcome type in the registry. The rows are simulated."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import simulated
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pytest import approx
from studies import counts, estimate

from trialbayes.core.errors import UserError
from trialbayes.evidence.frequentist import frequentist_analysis
from trialbayes.evidence.likelihood import effect_likelihood
from trialbayes.evidence.quick import quick_analysis
from trialbayes.families.outcome import Modelled
from trialbayes.families.registry import FAMILIES, load_outcome
from trialbayes.priors.mixture import Mixture
from trialbayes.priors.resolve import WEAK

KINDS = [name for name, family in FAMILIES.items() if issubclass(family, Modelled)]
every_type = pytest.mark.parametrize("kind", KINDS)
few = settings(max_examples=8)
seeds, sizes, effects = st.integers(0, 10**6), st.integers(15, 60), st.floats(-2, 2)
NEUTRAL = (WEAK, Mixture.normal(0, 0.2))
LIMITS = ("estimate", "lower", "upper")


def arm_rows(kind, arm, n, effect, seed):
    rng = np.random.default_rng([seed, arm])
    x, f = rng.normal(size=n), rng.integers(3, size=n)
    return pd.DataFrame({"arm": arm, "x": x, "f": f, **simulated.outcome_columns(kind, effect + 0.5 * x, rng)})


def analysed(outcome, data):
    """The frequentist rows on the link scale, and the first treatment's likelihood."""
    try:
        outcome.check_data(data)
    except UserError:
        assume(False)
    rows = frequentist_analysis(outcome, [data], 0.95).tables["effects"]
    with np.errstate(divide="ignore"):
        numbers = {
            row["measure"]: [
                *outcome.scale.on(row["measure"]).to_link(np.array([row[k] for k in LIMITS])),
                row["p_value"],
            ]
            for row in rows
            if row["status"] == "ok" and (row["arm"], row["versus"]) == (data.arms[1], data.arms[0])
        }
    return numbers, effect_likelihood(outcome.model(data))[0]


def assert_mirrored(first, second, measures):
    for measure in measures:
        middle, lower, upper, p_value = second[0][measure]
        assert first[0][measure] == approx([-middle, -upper, -lower, p_value], rel=1e-3, abs=1e-4)
    for prior in NEUTRAL:
        own, other = (each[1].posterior(prior) for each in (first, second))
        assert other.cdf(-own.quantile([0.025, 0.5, 0.975])) == approx([0.975, 0.5, 0.025], abs=0.002)


@every_type
@few
@given(n=sizes, others=sizes, effect=effects, seed=seeds, adjusted=st.booleans())
def test_identical_arms_give_a_half_whatever_another_shows(kind, n, others, effect, seed, adjusted):
    control = arm_rows(kind, 0, n, 0, seed)
    frame = pd.concat([control, control.assign(arm=1), arm_rows(kind, 2, others, effect, seed)])
    rows, likelihood = analysed(simulated.outcome(kind), simulated.dataset(frame, adjusted))
    assert [row[0] for row in rows.values()] == approx([0] * len(rows), abs=1e-4)
    assert [likelihood.posterior(prior).cdf(0) for prior in NEUTRAL] == approx([0.5, 0.5], abs=0.01)


@every_type
def test_stan_gives_identical_arms_a_half_on_every_measure(study, kind):
    control = arm_rows(kind, 0, 40, 0, 1)
    frame = pd.concat([control, control.assign(arm=1), arm_rows(kind, 2, 90, 1.5, 1)])
    priors = {
        "weak": "weak",
        "narrow": {"centre": 0, "sd": 0.2} if kind == "continuous" else {"centre": 1, "log_sd": 0.2},
    }
    outcome = {"type": kind, **simulated.KEYS[kind], "covariates": ["x"], "priors": priors}
    rows = study.quickly().trial({"y": outcome}, frame).build().table("effects", arm="1").dropna(subset="p_benefit")
    assert set(rows["prior"]) == {*priors} and (abs(rows["p_benefit"] - 0.5) < 4 * rows["p_benefit_mcse"]).all()


@every_type
@few
@given(n=sizes, treated=sizes, effect=effects, seed=seeds, adjusted=st.booleans())
def test_swapping_the_arms_mirrors_the_result(kind, n, treated, effect, seed, adjusted):
    data = simulated.dataset(
        pd.concat([arm_rows(kind, 0, n, 0, seed), arm_rows(kind, 1, treated, effect, seed)]), adjusted
    )
    first, second = (analysed(simulated.outcome(kind), each) for each in (data, replace(data, arm=1 - data.arm)))
    assert first[0].keys() == second[0].keys()
    assert_mirrored(first, second, first[0])


@pytest.mark.parametrize(("kind", "top"), [("binary", 1), ("ordinal", 3), ("continuous", 0)])
@few
@given(n=sizes, treated=sizes, effect=effects, seed=seeds, adjusted=st.booleans())
def test_turning_the_scale_over_mirrors_the_result(kind, top, n, treated, effect, seed, adjusted):
    data = simulated.dataset(
        pd.concat([arm_rows(kind, 0, n, 0, seed), arm_rows(kind, 1, treated, effect, seed)]), adjusted
    )
    first, second = (
        analysed(simulated.outcome(kind), each) for each in (data, data.with_outcome(y=top - data.outcome["y"]))
    )
    assert_mirrored(first, second, first[0].keys() - {"risk_ratio"})


@few
@given(middle=st.floats(-2, 2), below=st.floats(0.3, 0.6), above=st.floats(0.3, 0.6))
def test_turning_a_published_estimate_over_mirrors_the_result(middle, below, above):
    ratios = np.exp([middle, middle - below, middle + above])
    first = quick_analysis(**estimate("odds_ratio", *ratios.tolist()))
    second = quick_analysis(**estimate("odds_ratio", *(1 / ratios[[0, 2, 1]]).tolist()))
    assert first["weak.benefit"] == approx(second["weak.harm"], abs=1e-3)


@every_type
@few
@given(n=sizes, effect=effects, seed=seeds)
def test_the_order_of_rows_and_of_treatments_changes_nothing(kind, n, effect, seed):
    frame = pd.concat([arm_rows(kind, arm, n + 9 * arm, arm * effect / 2, seed) for arm in range(3)])
    outcome, data = simulated.outcome(kind), simulated.dataset(frame)
    first = analysed(outcome, data)
    other = data.take(np.random.default_rng(seed).permutation(len(frame)))
    other = replace(other, arms=["0", "2", "1"], arm=np.array([0, 2, 1])[other.arm])
    rows = frequentist_analysis(outcome, [other], 0.95).tables["effects"]
    found = {row["measure"]: row["p_value"] for row in rows if (row["arm"], row["versus"]) == ("1", "0")}
    assert found == approx({measure: row[3] for measure, row in first[0].items()}, rel=1e-3)
    second = effect_likelihood(outcome.model(other))[1]
    assert second.posterior(WEAK).cdf(0) == approx(first[1].posterior(WEAK).cdf(0), abs=1e-3)


def test_the_order_of_priors_and_thresholds_changes_nothing(study):
    found = []
    for step in (1, -1):
        keys = {
            "priors": ["weak", "flat", "cochrane"][::step],
            "thresholds": [0.5, 0.8, {"risk_difference": 0}][::step],
        }
        table = study.quickly().trial({"y": counts(8, 40, 15, 40, **keys)}).build().table("probabilities")
        found.append(sorted(table.astype(str).to_numpy().tolist(), key=str))
    assert found[0] == found[1]


@pytest.mark.parametrize("kind", ["binary", "continuous"])
@few
@given(n=sizes, treated=sizes, effect=effects, seed=seeds)
def test_rows_and_their_totals_agree(kind, n, treated, effect, seed):
    frame = pd.concat([arm_rows(kind, 0, n, 0, seed), arm_rows(kind, 1, treated, effect, seed)])
    key, figures = ("counts", {"events": "sum"}) if kind == "binary" else ("summaries", {"mean": "mean", "sd": "std"})
    totals = frame.groupby("arm")["y"].agg(n="count", **figures).rename(index=str).to_dict("index")
    direction = {name: value for name, value in simulated.KEYS[kind].items() if name.endswith("_is")}
    typed = load_outcome({"type": kind, key: totals} | direction)
    first = analysed(simulated.outcome(kind), simulated.dataset(frame, adjusted=False))
    second = analysed(typed, typed.totals(["0", "1"]))
    assert all(first[0][measure] == approx(second[0][measure], rel=1e-5) for measure in first[0])
    assert first[1].posterior(WEAK).cdf(0) == approx(second[1].posterior(WEAK).cdf(0), abs=1e-4)


@pytest.mark.parametrize("kind", FAMILIES)
def test_every_table_gives_one_answer_to_one_question(study, kind):
    margin, threshold = (0.4, 0) if kind == "continuous" else (1.5, 1)
    asked = {"margin": margin, "thresholds": [threshold, margin], "priors": ["flat", "sceptical"]}
    if kind == "estimate":
        study.trial({"y": estimate("odds_ratio", 0.9, 0.55, 1.47, **asked)})
    else:
        outcome = {"type": kind, **simulated.KEYS[kind]} | asked
        study.quickly().trial({"y": outcome}, simulated.rows(kind, 60, effects=(0.1,)))
    rows = study.build().table("effects").dropna(subset="margin")
    classical, *bayesian = rows.to_dict("records")
    assert (classical["non_inferiority_p"] < 0.025) == (classical["upper"] < margin)
    assert (classical["p_value"] < 0.05) == (not classical["lower"] < threshold < classical["upper"])
    for row in bayesian:
        answers = study.table("probabilities", prior=row["prior"]).groupby("question")["probability"].apply(list)
        assert [row["p_benefit"], row["p_non_inferior"]] == approx([*answers["benefit"], *answers["non_inferior"]])
        assert answers["above"] == approx([1 - row["p_benefit"], 1 - row["p_non_inferior"]])
        assert sum(answers["band"]) == approx(1) and (row["p_non_inferior"] > 0.975) == (row["upper"] < margin)
    flat, tipping = bayesian[0]["p_non_inferior"], study.row("sensitivity")
    if max(flat, 1 - flat) < 0.95:
        assert f"under 'flat' it is {100 * max(flat, 1 - flat):.1f}%" in tipping["words"]
    else:
        assert tipping["tipping_lower"] < margin < tipping["tipping_upper"]
