"""Real trials against independent answers, which `scripts/real_trials.R` writes. All are on the link scale."""

import json
from pathlib import Path

import numpy as np
import public_data
import pytest
from pytest import approx
from studies import StudyFolder

from trialbayes.evidence.likelihood import ArmLikelihood
from trialbayes.priors.mixture import FLAT, Mixture

CASES = json.loads((Path(__file__).parent / "expected.json").read_text())


@pytest.fixture(scope="module", params=CASES)
def fitted(request, tmp_path_factory):
    case, study = CASES[request.param], StudyFolder(tmp_path_factory.mktemp(request.param))
    public_data.save(study, case["package"], case["item"])
    study.write("config/trials/trial.yaml", json.dumps(case["trial"]))
    study.build()
    control = str(case["trial"]["arm"]["control"])
    each = [
        ({"variant": variant, "arm": arm, "versus": control}, expected)
        for variant, arms in case["expected"].items()
        for arm, expected in arms.items()
    ]
    return study, each


def on_link(row):
    values = np.array([row["estimate"], row["lower"], row["upper"]])
    return np.log(values) if row["measure"].endswith("ratio") else values


def model_row(study, prior, key):
    return study.table("effects", prior=prior, **key).iloc[0]


def test_frequentist_rows_agree_with_r(fitted):
    study, each = fitted
    for key, expected in each:
        row, own = model_row(study, "frequentist", key), expected["frequentist"]
        assert row["n"] == expected["n"]
        assert on_link(row)[0] == approx(own["estimate"], rel=1e-4)
        compared = [(row, own)]
        for measure in {"risk_difference", "risk_ratio", "rmst_difference"} & set(expected):
            compared.append((study.row("effects", prior="frequentist", measure=measure, **key), expected[measure]))
        for row, own in compared:
            assert row["se"] == approx(own["se"], rel=1e-4)
            assert on_link(row) == approx(
                [own["estimate"], own["ci_low"], own["ci_high"]], abs=1e-4 * own["se"], rel=1e-4
            )
            assert np.log(row["p_value"]) == approx(np.log(own["p"]), rel=1e-4, abs=1e-4)
        if "log_rank" in expected:
            assert study.row("tests", **key)["statistic"] == approx(expected["log_rank"], rel=1e-4)
        if "zph" in expected:
            assert study.row("model_checks", variant=key["variant"])["statistic"] == approx(expected["zph"], rel=1e-4)


def test_posteriors_and_bayes_factors_agree_with_the_reference(fitted):
    study, each = fitted
    assert set(study.table("diagnostics")["status"]) == {"ok"}
    for key, expected in each:
        for prior in {"flat", "normal"} & set(expected):
            own = expected[prior]
            found = on_link(model_row(study, prior, key))
            fast = set(study.table("diagnostics", prior=prior, variant=key["variant"])["sampler"]) == {"laplace"}
            assert found == approx([own["median"], own["q025"], own["q975"]], abs=(0.05 if fast else 0.15) * own["sd"])
        if "normal" in expected:
            assert study.row("bayes_factors", **key)["bf10"] == approx(expected["normal"]["bf10"], rel=0.15)


def test_the_integrated_likelihood_reproduces_each_stan_fit(fitted):
    study, each = fitted
    for key, _ in each:
        folder = study.root / "results/work/trials/trial/main" / key["variant"]
        saved, fits = (json.loads((folder / name).read_text()) for name in ("frequentist.json", "fits.json"))
        likelihood = ArmLikelihood.load(saved["likelihood"][saved["facts"]["arms"].index(key["arm"]) - 1])
        for name, prior in (("flat", FLAT), ("normal", Mixture.load(fits["fits"]["normal"]["prior"]))):
            row = model_row(study, name, key)
            assert likelihood.posterior(prior).cdf(0) == approx(row["p_benefit"], abs=0.01)


def test_absolute_effects_of_the_two_approaches_are_close(fitted):
    study, each = fitted
    for key, _ in each:
        rows = study.table("effects", prior="frequentist", **key)
        for _, classical in rows[rows["measure"].str.startswith(("risk", "rmst", "marginal"))].iterrows():
            bayesian = study.row("effects", prior="flat", measure=classical["measure"], **key)
            assert on_link(bayesian)[0] == approx(on_link(classical)[0], abs=0.35 * classical["se"])
            assert np.ptp(on_link(bayesian)) == approx(np.ptp(on_link(classical)), rel=0.2)
