"""Missing outcomes. The values from mice are those of tests/reference/scripts/missing.R."""

from dataclasses import replace

import dropout
import numpy as np
import pandas as pd
import pytest
import simulated
from pytest import approx
from scipy import stats

from trialbayes.core.errors import UserError
from trialbayes.evidence.from_likelihood import from_likelihood
from trialbayes.evidence.pooling import pooled
from trialbayes.families.by_arm import ByArm
from trialbayes.families.missing import analysed_sets


def test_imputation_removes_the_bias_of_complete_cases(study):
    rng, rows = np.random.default_rng(5), simulated.rows("continuous", 1500, site_sd=0.3)
    rows["early"] = rows["y"] + rng.normal(0, 0.4, len(rows))
    full = np.polyfit(rows["arm"], rows["y"], 1)[0]
    rows.loc[(rows["arm"] == 1) & (rows["early"] + rng.normal(0, 0.7, len(rows)) > 10), "y"] = np.nan
    rows.loc[rng.random(len(rows)) < 0.05, ["y", "early"]] = np.nan
    outcome = {"type": "continuous", **simulated.KEYS["continuous"], "priors": ["flat"]}
    imputed = {
        "missing_outcomes": "impute",
        "imputation": {"imputations": 5, "auxiliary": ["early"], "shifts": [-1, 0, 2]},
    }
    study.quickly().trial({"y": outcome | {"variants": {"imputed": imputed}}}, rows).build()
    assert study.row("effects", variant="primary", prior="frequentist")["estimate"] < full - 0.3
    assert study.table("effects", variant="imputed")["estimate"].tolist() == approx([full] * 2, abs=0.08)
    assert set(study.table("effects", variant="imputed")["n"]) == {1500}
    assert study.row("diagnostics", variant="imputed")["ess_bulk"] >= 1500
    assert "5 imputations" in study.row("effects", variant="imputed", prior="frequentist")["method"]
    tipping = study.table("missing_tipping", control_shift=0).set_index("treatment_shift")
    assert tipping["estimate"][0] == approx(
        study.row("effects", variant="imputed", prior="frequentist")["estimate"], abs=0.002
    )
    assert tipping["estimate"][2] - tipping["estimate"][0] == approx(
        2 * rows["y"][rows["arm"] == 1].isna().mean(), abs=0.005
    )
    assert tipping["p_benefit"][2] < 0.5 < tipping["p_benefit"][0]


@pytest.mark.parametrize("kind", ["binary", "count", "ordinal"])
def test_imputing_at_random_with_sites_changes_little(study, kind):
    rows = simulated.rows(kind, 400, site_sd=0.3)
    rows.loc[::7, "y"] = np.nan
    outcome = {"type": kind, **simulated.KEYS[kind], "covariates": ["x"], "site": "site", "priors": ["weak"]}
    imputed = {"missing_outcomes": "impute", "imputation": {"imputations": 3, "shifts": [-1, 1]}}
    effects = study.quickly().trial({"y": outcome | {"variants": {"imputed": imputed}}}, rows).build().table("effects")
    complete, pooled = (effects[effects["variant"] == variant].iloc[:2] for variant in ("primary", "imputed"))
    assert np.log(pooled["estimate"]).tolist() == approx(
        np.log(complete["estimate"]).tolist(), abs=0.7 * complete["se"].iloc[0]
    )


def test_an_imputed_risk_ratio_has_the_bayes_factor_of_its_pooled_estimate(study):
    rows = simulated.rows("binary", 600)
    rows.loc[::7, "y"] = np.nan
    outcome = {"type": "binary", **simulated.KEYS["binary"], "measure": "risk_ratio", "missing_outcomes": "impute"}
    own = {"priors": {"own": {"centre": 1, "log_sd": 0.3}}, "imputation": {"imputations": 5, "shifts": [-1, 1]}}
    pooled = (
        study.quickly()
        .trial({"y": outcome | own}, rows)
        .build()
        .row("effects", prior="frequentist", measure="risk_ratio")
    )
    estimate, se = np.log(pooled["estimate"]), pooled["se"]
    expected = stats.norm.pdf(estimate, 0, np.hypot(se, 0.3)) / stats.norm.pdf(estimate, 0, se)
    assert study.row("bayes_factors", prior="own")["bf10"] == approx(expected, rel=0.1)


def test_rubins_rules_by_hand():
    found = pooled([ByArm(np.array([value]), np.array([[4.0]])) for value in (1.0, 2.0, 3.0)])
    assert (found.estimates[0], found.covariance[0, 0], found.df(np.ones(1))) == approx((2, 4 + 4 / 3, 2 * 4**2))


@pytest.mark.parametrize(("event_is", "best"), [("bad", (10 / 50) / (30 / 50)), ("good", (20 / 50) / (20 / 50))])
def test_best_and_worst_cases_follow_the_direction_of_benefit(study, event_is, best):
    rows = pd.DataFrame(
        {"arm": [1] * 50 + [0] * 50, "y": [1] * 10 + [0] * 30 + [None] * 10 + [1] * 20 + [0] * 20 + [None] * 10}
    )
    variants = {case: {"missing_outcomes": case} for case in ("best_case", "worst_case")}
    outcome = {
        "type": "binary",
        "column": "y",
        "event": 1,
        "event_is": event_is,
        "priors": ["weak"],
        "variants": variants,
    }
    ratios = (
        study.quickly().trial({"y": outcome}, rows).build().table("effects", prior="frequentist", measure="risk_ratio")
    )
    assert ratios["estimate"].tolist() == approx([0.5, best, 1 + 1 / 3 - best], rel=1e-5)


def with_auxiliaries(rows, *names):
    return replace(simulated.dataset(rows, False), auxiliary={name: rows[name].to_numpy() for name in names})


def pooled_row(kind, data, seed=1, **keys):
    found = from_likelihood(simulated.outcome(kind, missing_outcomes="impute", **keys), data, 0.95, seed)
    return found["tables"]["effects"][0] | {"imputations": found["facts"]["imputations"]}


def missing_at_random(kind, n=240, effect=-0.9, share=0.35):
    rows, rng = simulated.rows(kind, n, effects=(effect,)), np.random.default_rng(2)
    rows.loc[rng.random(n) < share, "y"] = np.nan
    return rows.assign(noise=rng.normal(size=n))


@pytest.mark.parametrize(
    ("kind", "estimate", "se", "error"),
    [("continuous", 0.02389911, 0.1065631, 0.003101542), ("binary", -0.03589836, 0.2160843, 0.006029566)],
)
def test_chained_equations_agree_with_mice_in_any_order(kind, estimate, se, error):
    rows = dropout.rows(kind)
    row = pooled_row(kind, with_auxiliaries(rows, "early", "middle"))
    assert row == pooled_row(kind, with_auxiliaries(rows, "middle", "early"))
    found = simulated.outcome(kind).scale.to_link(row["estimate"])
    assert found == approx(estimate, abs=3 * np.hypot(error, 0.04 * se)) and row["se"] == approx(se, rel=0.05)


def test_the_p_value_hardly_moves_with_the_seed_and_has_its_error():
    rows = missing_at_random("continuous", effect=-0.4)
    found = pd.DataFrame([pooled_row("continuous", with_auxiliaries(rows), seed) for seed in range(8)])
    complete = stats.ttest_ind(*(arm["y"].dropna() for _, arm in rows.groupby("arm")), equal_var=False)
    assert stats.norm.isf(found["p_value"] / 2) == approx(stats.norm.isf(complete.pvalue / 2), rel=0.05)
    assert found["estimate"].std() < 1.5 * found["mcse"].mean() < 0.06 * found["se"].mean()


def test_the_number_of_imputations_follows_the_missing_information():
    def count(share, **keys):
        outcome = simulated.outcome("continuous", missing_outcomes="impute", **keys)
        return len(analysed_sets(outcome, with_auxiliaries(missing_at_random("continuous", 600, share=share)), 1))

    assert (count(0.03), count(0.7), count(0.7, imputation={"imputations": 7})) == (20, 100, 7)
    assert count(0.3) == approx(60, abs=10)


@pytest.mark.parametrize("auxiliary", [[], ["noise"]])
@pytest.mark.parametrize(
    ("kind", "keys"),
    [
        ("continuous", {"priors": {"against": {"centre": 0, "sd": 0.15}}}),
        ("binary", {"priors": {"against": {"centre": 1.5, "log_sd": 0.2}}}),
        ("binary", {"priors": ["pessimistic"], "important": {"risk_difference": -0.08}}),
    ],
)
def test_imputed_values_are_no_evidence_against_a_prior(study, kind, keys, auxiliary):
    imputed = {"missing_outcomes": "impute", "imputation": {"auxiliary": auxiliary, "shifts": [0, 1]}}
    outcome = {"type": kind, **simulated.KEYS[kind], **keys, "variants": {"imputed": imputed}}
    study.quickly(ess_bulk=6000).trial({"y": outcome}, missing_at_random(kind)).build()
    of = {"prior": next(iter(keys["priors"]))}
    for table in ("effects", "arms"):
        complete, pooled = (study.table(table, variant=variant, **of) for variant in ("primary", "imputed"))
        sds = ((complete["upper"] - complete["lower"]) / 4).to_numpy()
        for key, within in (("estimate", 0.15), ("lower", 0.25), ("upper", 0.25)):
            assert (np.abs(pooled[key].to_numpy() - complete[key].to_numpy()) < within * sds).all()
    centre = study.row("missing_tipping", control_shift=0, treatment_shift=0)
    main = study.row("effects", variant="imputed", measure=centre["measure"], **of)
    assert centre["p_benefit"] == approx(main["p_benefit"], abs=0.02)
    complete, pooled = study.table("bayes_factors", **of)["log10_bf10"]
    assert pooled == approx(complete, rel=0.1 * bool(auxiliary), abs=1e-6)


@pytest.mark.parametrize("prior", ["vague_risks", "weak"])
@pytest.mark.parametrize("margin", [{"risk_difference": 0.05}, 1.3])
def test_the_tipping_map_leads_with_non_inferiority_on_the_margins_measure(study, margin, prior):
    """Shifts this large give every missing control no event and all others one, which is the worst case."""
    imputed = {"missing_outcomes": "impute", "imputation": {"shifts": [-30, 0, 30]}}
    outcome = {"type": "binary", **simulated.KEYS["binary"], "covariates": ["x"], "margin": margin, "priors": [prior]}
    outcome["variants"] = {"imputed": imputed, "worst": {"missing_outcomes": "worst_case"}}
    study.quickly(ess_bulk=6000).trial({"y": outcome}, missing_at_random("binary", 300, 0.0, 0.04)).build()
    for variant, shift in (("imputed", 0), ("worst", 30)):
        cell = study.row("missing_tipping", control_shift=-shift, treatment_shift=shift)
        main = study.row("probabilities", variant=variant, question="non_inferior")
        assert cell["measure"] == main["measure"] and cell["p_non_inferior"] == approx(main["probability"], abs=0.025)


def test_a_risk_ratio_is_imputed_by_the_logistic_model():
    data = with_auxiliaries(dropout.rows("binary"), "early")
    ratio, odds = (
        simulated.outcome("binary", missing_outcomes="impute", measure=measure)
        for measure in ("risk_ratio", "odds_ratio")
    )
    assert np.array_equal(*([each.outcome["y"] for each in analysed_sets(o, data, 1)] for o in (ratio, odds)))
    row = pooled_row("binary", data, measure="risk_ratio")
    assert row["measure"] == "risk_ratio" and row["lower"] < 1 < row["upper"]


@pytest.mark.parametrize("known", [0, 2])
def test_an_auxiliary_that_is_hardly_ever_known_is_refused_by_name(known):
    rows = missing_at_random("continuous")
    rows.loc[2 * known :, "noise"] = np.nan
    with pytest.raises(UserError, match=r"'noise' is known for .* Remove it from `auxiliary`"):
        pooled_row("continuous", with_auxiliaries(rows, "noise"))
