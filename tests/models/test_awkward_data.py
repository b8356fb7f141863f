"""Data on which a model can go wrong in silence."""

from dataclasses import replace

import arviz
import numpy as np
import pandas as pd
import pytest
import simulated
from pytest import approx
from scipy import stats
from scipy.special import logit
from studies import counts

from trialbayes.core.errors import UserError
from trialbayes.families.context import Survey
from trialbayes.priors.mixture import Mixture
from trialbayes.sampling.diagnostics import Gate, diagnose, smooth_weights
from trialbayes.sampling.fitting import Fitter

NUMBERS = ["estimate", "lower", "upper", "p_benefit"]


def test_an_empty_cell_is_named_and_withholds_only_the_flat_prior(study):
    study.trial({"y": counts(0, 20, 5, 20, priors={"flat": "flat", "own": {"centre": 1, "log_sd": 1}})}).build()
    classical, flat, _ = study.table("effects", measure="odds_ratio").to_dict("records")
    assert "Firth" in classical["method"] and "separated" in classical["method"]
    # For one 2 x 2 table, Firth's estimate is that with a half in each cell.
    assert classical["estimate"] == approx((0.5 / 20.5) / (5.5 / 15.5), rel=1e-4)
    assert classical["upper"] < 1 and classical["p_value"] < 0.05
    assert study.table("effects", prior="frequentist")["upper"].tolist()[1:] < [1, 0]
    assert flat["status"] == "withheld" and "improper" in flat["reason"] and np.isnan([flat[c] for c in NUMBERS]).all()
    assert set(study.table("probabilities")["prior"]) == set(study.table("arms")["prior"]) - {"frequentist"} == {"own"}
    assert [path.name for path in (study.root / "results/draws").rglob("*.nc")] == ["own.nc"]
    assert study.row("diagnostics", prior="own")["sampler"] == "nuts"


def test_divergences_are_retried_and_otherwise_withheld(study):
    study.trial({"y": counts(4, 100, 0, 100, priors={"vague": {"centre": 1, "log_sd": 10}})}).build()
    retried = study.row("diagnostics")
    assert (retried["status"], retried["divergences"]) == ("ok", 0) and retried["adapt_delta"] > 0.8
    assert retried["rhat"] < 1.01 and retried["ess_bulk"] >= 10_000 and retried["ess_tail"] >= 5_000
    study.write("config/config.yaml", "sampling: {retries: 0}")
    study.run("tables")
    assert study.row("diagnostics")["divergences"] > 0
    assert study.table("effects", prior="vague")[NUMBERS].isna().all(axis=None)
    assert study.table("probabilities").empty and study.table("bayes_factors")["bf10"].isna().all()
    assert (
        "vague is withheld" in study.last.stdout.splitlines()[-1] and "diverged" in study.last.stdout.splitlines()[-1]
    )


@pytest.mark.parametrize("kind", ["count", "ordinal", "survival"])
def test_separation_is_handled_for_the_other_types(study, kind):
    rows = simulated.rows(kind, 60)
    rows.loc[rows["arm"] == 1, "y"] = 0
    study.quickly().trial({"y": {"type": kind, **simulated.KEYS[kind], "covariates": ["x"]}}, rows).build()
    classical, weak, flat = study.table("effects").to_dict("records")[:3]
    assert "Firth" in classical["method"] and 0 < classical["estimate"] < classical["upper"] < 1
    assert (weak["status"], flat["status"]) == ("ok", "withheld") and weak["p_benefit"] > 0.99


def test_counts_and_rows_give_the_same_numbers(study):
    rows = pd.DataFrame({"arm": ["t"] * 124 + ["c"] * 125, "y": [1] * 44 + [0] * 80 + [1] * 57 + [0] * 68})
    typed = study.trial({"y": counts(44, 124, 57, 125)}).build().table("effects")
    outcome = {"type": "binary", "column": "y", "event": 1, "event_is": "bad"}
    study.trial({"y": outcome}, rows.sample(frac=1, random_state=1), arm={"column": "arm", "control": "c"}).build()
    pd.testing.assert_frame_equal(study.table("effects"), typed)


def test_summaries_and_rows_give_the_same_numbers(study):
    rows = simulated.rows("continuous", 41)
    by_arm = rows.groupby("arm")["y"].agg(n="count", mean="mean", sd="std").rename(index={0: "c", 1: "t"})
    study.trial({"y": {"type": "continuous", "more_is": "worse", "summaries": by_arm.to_dict("index")}}).build()
    expected = stats.ttest_ind(rows["y"][rows["arm"] == 1], rows["y"][rows["arm"] == 0], equal_var=False)
    classical, flat = (study.row("effects", prior=prior) for prior in ("frequentist", "flat"))
    assert [classical["lower"], classical["upper"]] == approx(list(expected.confidence_interval()), rel=1e-5)
    assert classical["p_value"] == approx(expected.pvalue, rel=1e-4)
    assert flat["lower"] == approx(classical["lower"], abs=4 * flat["lower_mcse"])


def test_units_change_no_probability(study):
    def probabilities(factor):
        for kind, column in (("continuous", "y"), ("count", "exposure")):
            rows = simulated.rows(kind)
            rows[["x", column]] *= factor
            own = {"priors": {"weak": "weak", "own": {"centre": 0, "sd": 0.2 * factor}}, "thresholds": [-0.4 * factor]}
            outcome = {"type": kind, **simulated.KEYS[kind], "covariates": ["x"]} | (own if column == "y" else {})
            study.trial({"y": outcome}, rows, name=kind)
        return study.build().table("probabilities")["probability"].tolist()

    assert probabilities(1000) == approx(probabilities(1), abs=2e-4)


def test_conditional_and_marginal_odds_ratios_are_told_apart(study):
    # Two equal strata at 20% and 80% control risk, with an odds ratio of 0.25 in each.
    cells = [(0, 0, 340), (1, 0, 100), (0, 1, 1360), (1, 1, 850)]
    rows = pd.DataFrame(
        [(arm, f, int(i < events)) for arm, f, events in cells for i in range(1700)], columns=["arm", "f", "y"]
    )
    study.trial(
        {"y": {"type": "binary", **simulated.KEYS["binary"], "factors": ["f"], "priors": ["flat"]}}, rows
    ).build()
    marginal = np.exp(logit(950 / 3400) - logit(0.5))
    assert study.table("effects", measure="odds_ratio")["estimate"].tolist() == approx([0.25, 0.25], abs=0.002)
    assert study.table("effects", measure="marginal_odds_ratio")["estimate"].tolist() == approx(
        [marginal] * 2, abs=0.002
    )
    assert round(marginal, 2) == 0.39


def test_counts_with_no_overdispersion_reach_the_poisson_limit(study):
    rows = pd.DataFrame({"arm": [0] * 60 + [1] * 60, "y": [2, 3, 4] * 20 + [1, 2, 3] * 20})
    study.quickly().trial({"y": {"type": "count", "column": "y", "more_is": "worse"}}, rows).build()
    classical = study.row("effects", prior="frequentist", measure="rate_ratio")
    assert [classical["estimate"], classical["se"]] == approx([2 / 3, np.sqrt(1 / 180 + 1 / 120)], rel=1e-4)
    assert set(study.table("effects")["status"]) == {"ok"}


def test_benefit_in_survival_is_fewer_events_and_more_time(study):
    rows = simulated.rows("survival", effects=(-0.8,))
    rows.loc[0, ["time", "y"]] = 0, 1
    study.quickly().trial({"y": {"type": "survival", **simulated.KEYS["survival"]}}, rows).build()
    effects = study.table("effects").groupby("measure")
    assert effects["upper"].max()["hazard_ratio"] < 1 and effects["upper"].max()["risk_difference"] < 0
    assert effects["lower"].min()["rmst_difference"] > 0
    assert effects["p_benefit"].min().min() > 0.99 and set(study.table("effects")["n"]) == {300}


def test_a_horizon_past_follow_up_is_refused(study):
    study.trial(
        {"y": {"type": "survival", **simulated.KEYS["survival"], "horizon": 30}},
        simulated.rows("survival", effects=(-2,)),
    )
    with pytest.raises(UserError, match=r"`horizon` is 30, but follow-up in"):
        study.build()


def test_a_covariate_that_is_the_arm_is_refused(study):
    rows = simulated.rows("binary").assign(dose=lambda frame: 5 * frame["arm"])
    study.trial({"y": {"type": "binary", **simulated.KEYS["binary"], "covariates": ["dose"]}}, rows)
    with pytest.raises(UserError, match=r"trial\.yaml.*give away the arm"):
        study.build()


def test_a_level_that_nobody_has_keeps_its_place(study):
    rows = simulated.rows("ordinal").replace({"y": {2: 4}})
    study.quickly().trial(
        {"y": {"type": "ordinal", **simulated.KEYS["ordinal"], "levels": [0, 1, 2, 3, 4]}}, rows
    ).build()
    shares = study.table("arms", prior="weak", arm="0")
    assert shares["category"].tolist() == [0, 1, 2, 3, 4]
    assert shares["estimate"].tolist()[2] == 0 and shares["estimate"].sum() == approx(1, abs=0.01)


def test_arviz_opens_the_draws(study):
    study.quickly().trial({"y": counts(59, 200, 82, 200)}).build()
    posterior = arviz.from_netcdf(study.root / "results/draws/trial/y/primary/weak.nc").posterior
    median = float(np.exp(posterior["effect"].sel(treatment="t").median()))
    assert median == approx(study.row("effects", prior="weak", measure="odds_ratio")["estimate"])
    assert posterior["risk"].dims == ("chain", "draw", "arm")


def test_importance_weights_point_the_right_way_and_k_warns():
    z = np.random.default_rng(0).normal(size=20_000)
    weights, k = smooth_weights(stats.norm.logpdf(z, 0.3, 0.9) - stats.norm.logpdf(z))
    assert weights @ z == approx(0.3, abs=0.02) and k < 0.5
    assert smooth_weights(stats.norm.logpdf(z, 0, 3) - stats.norm.logpdf(z))[1] > 0.6


def test_one_participant_at_the_end_of_a_scale_does_not_trouble_the_sampler(study):
    rows = simulated.rows("ordinal")
    rows["y"] = rows["y"].clip(lower=1).mask(rows.index == 0, 0)
    study.trial({"y": {"type": "ordinal", **simulated.KEYS["ordinal"], "priors": ["weak"]}}, rows)
    study.write("config/config.yaml", "sampling: {sampler: nuts, retries: 1}")
    assert study.build().row("diagnostics")["status"] == "ok"


def test_a_short_run_grows_quickly_when_only_r_hat_fails(program, monkeypatch):
    """An imputation's run is this short. Its effect soon has the ESS, but a dispersion near 0 mixes far more slowly."""

    def slow_to_mix(*arguments, **more):
        found = diagnose(*arguments, **more)
        return replace(found, rhat=1 + 60 / found.draws)

    monkeypatch.setattr("trialbayes.sampling.diagnostics.diagnose", slow_to_mix)
    survey = Survey.of(simulated.outcome("count").model(simulated.dataset(simulated.rows("count", 100))))
    fit = Fitter(program, survey, Gate("nuts", 1000, 500), 1).fit("prior", Mixture.normal(0, 0.5))
    assert not fit.reason and fit.diagnostics.draws > 6000
