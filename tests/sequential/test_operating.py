import tracemalloc

import numpy as np
import pytest
from scipy import integrate, stats
from scipy.special import beta

from trialbayes.priors.mixture import FLAT, VAGUE_RISKS, Mixture
from trialbayes.priors.resolve import WEAK
from trialbayes.sequential.blueprint import Truth, truth_of
from trialbayes.sequential.likelihoods import Binomial
from trialbayes.sequential.operating import headline
from trialbayes.sequential.posterior import Posterior
from trialbayes.sequential.predictive import predictive_success

Z = stats.norm.isf(0.025)


@pytest.mark.parametrize(("looks", "error"), [(1, 0.025), (2, 0.042), (5, 0.071), (10, 0.097), (20, 0.124)])
@pytest.mark.parametrize(("kind", "arm"), [("continuous", 0), ("binary", 0.4)])
def test_looking_raises_the_type_1_error(planned, agrees, kind, arm, looks, error):
    blueprint = planned(kind, arm, arm, looks=[10_000 * (look + 1) for look in range(looks)])
    agrees(headline(blueprint, truth_of(blueprint.design, "truth"), 50_000, 1), "p_success", error, slack=0.0005)


def harm_under_a_flat_prior(control, treated, n):
    """A uniform overall risk gives one arm or the other an event and a non-event more. Each risk is then a beta
    variable, and the chance that the treatment's is the higher is a hypergeometric tail."""
    weights, tails = [], []
    for first, second in ((1, 0), (0, 1)):
        a, b, size_a, size_b = control + first, treated + second, n + 2 * first, n + 2 * second
        weights.append(beta(a, size_a - a) * beta(b, size_b - b))
        tails.append(stats.hypergeom.cdf(b - 1, size_a + size_b - 2, a + b - 1, size_b - 1))
    with np.errstate(invalid="ignore"):
        return np.average(tails, axis=0, weights=weights)


@pytest.mark.parametrize("risks", [(0.4, 0.4), (0.1, 0.03)])
def test_a_small_binary_design_against_every_possible_trial(simulated, agrees, risks):
    step, alive, successes = 20, np.ones((1, 1)), []
    for n in (20, 40, 60):
        for axis, risk in enumerate(risks):
            alive = np.apply_along_axis(np.convolve, axis, alive, stats.binom.pmf(np.arange(step + 1), step, risk))
        control, treated = np.indices(alive.shape)
        proper = (np.minimum(control, treated) > 0) & (np.maximum(control, treated) < n)
        stops = proper & (harm_under_a_flat_prior(control, treated, n) < 0.025)
        successes.append(alive[stops].sum())
        alive = alive * ~stops
    found = simulated("binary", *risks, looks=[40, 80, 120], simulations=50_000)
    for row, expected in zip(found["operating_looks"], successes, strict=True):
        agrees(row, "p_success", expected, slack=1e-4)
    agrees(found, "mean_n", 120 - 80 * successes[0] - 40 * successes[1], slack=0.01)


def test_an_empty_cell_never_gives_success_under_a_flat_prior(simulated):
    flat = simulated("binary", 0.5, 1e-9, looks=[40, 80], simulations=500)
    assert (flat["p_success"], flat["p_withheld"], flat["operating_arms"][0]["bias"]) == (0, 1, None)
    assert simulated("binary", 0.5, 1e-9, looks=[40, 80], prior="weak", simulations=500)["p_success"] > 0.99


def test_power_of_a_binary_outcome(simulated, agrees):
    null, true = np.sqrt(2 * 0.35 * 0.65 / 400), np.sqrt((0.24 + 0.21) / 400)
    # The formula knows nothing of whole numbers, which move the true power by up to a point.
    agrees(simulated("binary", 0.4, 0.3, looks=800), "p_success", stats.norm.cdf((0.1 - Z * null) / true), slack=0.005)


@pytest.mark.parametrize(("control", "treated", "shift"), [(64, 64, 0.5), (4, 4, 2), (20, 40, 0.7)])
def test_power_of_a_continuous_outcome_is_that_of_behrens_and_fisher(simulated, agrees, control, treated, shift):
    rng, sizes = np.random.default_rng(1), np.array([[control], [treated]])
    errors = np.sqrt(rng.chisquare(sizes - 1, (2, 20_000)) / (sizes - 1) / sizes)
    miss = rng.normal(0, np.sqrt((1 / sizes).sum()), 20_000)
    noise = stats.t.ppf((np.arange(200) + 0.5) / 200, control - 1)[:, None]
    benefit, below_truth = (
        stats.t.cdf((lead + errors[0] * noise) / errors[1], treated - 1).mean(axis=0) for lead in (miss + shift, miss)
    )
    allocation = {"control": 1, "a": treated // control}
    found = simulated("continuous", 50, 50 + 7 * shift, sd=7, looks=control + treated, allocation=allocation)
    agrees(found, "p_success", np.mean(benefit > 0.975))
    agrees(found["operating_arms"][0], "coverage", np.mean(np.abs(below_truth - 0.5) < 0.475))
    agrees(found["operating_arms"][0], "bias", 0)


@pytest.mark.parametrize(
    ("rate", "ratio", "dispersion", "n"), [(1, 0.8, 0.7, 250), (90, 0.8, 0.7, 250), (1, 0.98, 0, 20_000)]
)
def test_power_of_a_count(simulated, agrees, rate, ratio, dispersion, n):
    """The formula takes the dispersion as known, which at the Poisson limit is true only of a large trial."""
    se = np.sqrt((1 / (2 * rate) + 1 / (2 * rate * ratio) + 2 * dispersion) / n)
    found = simulated("count", rate, rate * ratio, exposure=2, dispersion=dispersion, looks=2 * n)
    agrees(found, "p_success", stats.norm.cdf(-np.log(ratio) / se - Z))


def test_power_of_survival_is_schoenfelds(simulated, agrees):
    found = simulated("survival", {"median": 12}, {"median": 16}, looks=300)
    agrees(found, "p_success", stats.norm.cdf(np.log(16 / 12) * np.sqrt(300 / 4) - Z))


def test_a_survival_look_comes_when_its_events_are_expected(simulated, agrees):
    found = simulated("survival", *[{"risk": 1 - np.exp(-1), "by": 10}] * 2, looks=147, simulations=2000)
    # Enrolling 20 a month at a hazard of 0.1 gives 20(t - 10(1 - exp(-t/10))) events, which is 147 at t = 15.2.
    agrees(found, "mean_duration", 15.15, slack=0.1)
    agrees(found, "mean_n", 303, slack=2)


def test_family_wise_error_is_dunnetts(simulated, agrees):
    found = simulated("continuous", 0, 0, 0, looks=3000)
    assert found["meaning"] == "type_1_error"
    agrees(found, "p_success", 1 - stats.multivariate_normal(cov=[[1, 0.5], [0.5, 1]], seed=1).cdf([Z, Z]))
    partly = simulated("continuous", 0, 1, 0, looks=3000)
    assert (partly["meaning"], partly["p_success"]) == ("power", 1)
    agrees(partly, "p_false_success", 0.025)


def test_assurance(simulated, agrees):
    found = simulated("continuous", 0, {"effect": {"centre": 0.1, "sd": 0.08}}, looks=4000)
    se = np.sqrt(4 / 4000)
    assert found["meaning"] == "assurance"
    agrees(found, "p_success", stats.norm.cdf((0.1 - Z * se) / np.hypot(se, 0.08)))


def test_coverage_under_the_prior_survives_stopping(simulated, agrees, monkeypatch):
    # The arms' effects are drawn together, as the analysis believes them to be.
    monkeypatch.setattr(Truth, "draw", lambda truth, rng, size: truth.effects[0].sample(rng, size, 2).T)
    prior = {"mixture": [{"weight": 0.7, "centre": 0.6, "log_sd": 0.15}, {"weight": 0.3, "centre": 1, "log_sd": 1}]}
    keys = {"looks": [90, 180, 300], "prior": prior, "stop": {"benefit": 0.99, "harm": 0.9}}
    for arm in simulated("binary", 0.3, {"effect": prior}, {"effect": prior}, **keys)["operating_arms"]:
        agrees(arm, "coverage", 0.95)


def test_a_prior_moves_the_boundary_as_theory_says(simulated, agrees):
    se, sd = np.sqrt(4 / 4000), 0.04
    found = simulated("continuous", 0, 0.1, looks=4000, prior={"centre": 0, "sd": sd})
    agrees(found, "p_success", stats.norm.cdf(0.1 / se - Z * np.hypot(1, se / sd)))
    agrees(found["operating_arms"][0], "bias", -0.1 * se**2 / (se**2 + sd**2))


@pytest.mark.parametrize(
    ("rule", "verdict", "bounds"),
    [
        ({"harm": 0.9}, "p_harm", (-np.inf, -stats.norm.ppf(0.9))),
        ({"futility": 0.1}, "p_futility", (-np.inf, 2 - stats.norm.ppf(0.9))),
        # At half the information the predictive probability is Phi(z√2 - 1.96).
        ({"predictive_futility": 0.1}, "p_futility", (-np.inf, (Z - stats.norm.ppf(0.9)) / np.sqrt(2))),
        # Phi(2 - z) - Phi(-2 - z) is 0.9 at z = 0.69762.
        ({"equivalence": 0.9}, "p_equivalence", (-0.69762, 0.69762)),
    ],
)
@pytest.mark.parametrize(("more_is", "sign"), [("better", 1), ("worse", -1)])
def test_each_rule_stops_where_theory_says(simulated, agrees, rule, verdict, bounds, more_is, sign):
    keys = {"looks": [10_000, 20_000], "important": sign * 0.04, "more_is": more_is, "stop": {"benefit": 0.975} | rule}
    first = simulated("continuous", 0, sign * 0.01, **keys)["operating_looks"][0]
    agrees(first, verdict, np.diff(stats.norm.cdf(bounds, loc=0.5))[0])


def test_non_inferiority(simulated, agrees):
    keys = {"looks": 10_000, "margin": -0.05, "stop": {"non_inferiority": 0.975}}
    same, at_margin = simulated("continuous", 0, 0, **keys), simulated("continuous", 0, -0.05, **keys)
    assert (same["meaning"], at_margin["meaning"]) == ("power", "type_1_error")
    agrees(same, "p_success", stats.norm.cdf(2.5 - Z))
    agrees(at_margin, "p_success", 0.025)


@pytest.mark.parametrize(
    ("kind", "control", "margin", "n"),
    [
        ("binary", 0.3, 1.5, 300),
        ("binary", 0.3, 3, 30),
        ("binary", 0.01, 2, 1000),
        ("binary", 0.002, 3, 2000),
        ("continuous", 0, -1, 30),
        ("count", 0.05, 2, 400),
        ("survival", {"median": 100}, 2, 20),
    ],
)
def test_the_default_prior_does_not_favour_non_inferiority(planned, kind, control, margin, n):
    keys = {"looks": n, "margin": margin, "prior": None, "stop": {"non_inferiority": 0.975}}
    blueprint = planned(kind, control, {"effect": margin}, **keys)
    assert blueprint.prior == (FLAT if kind == "continuous" else Mixture.normal(np.log(margin), 2))
    assert headline(blueprint, truth_of(blueprint.design, "truth"), 20_000, 1)["p_success"] < 0.035


@pytest.mark.parametrize("prior", [WEAK, Mixture.normal(0, 0.2), VAGUE_RISKS])
def test_an_arm_like_control_is_not_dragged_by_another(prior):
    events = np.array([[30.0, 30, 0], [30, 30, 0], [2, 90, 9]])
    assert Posterior(Binomial(events, np.full((3, 3), 100.0)), prior, -1).better(0.0)[0] == pytest.approx(
        0.5, abs=0.005
    )


def test_named_priors_are_built_from_the_effect_hoped_for(planned):
    keys = {"looks": 100, "prior": "enthusiastic", "important": 0.9}
    assert planned("binary", 0.4, 0.3, **keys).prior.mean == pytest.approx(np.log(0.9))
    assert planned("binary", 0.4, 0.3, **keys, hoped_for=0.6).prior.mean == pytest.approx(np.log(0.6))


def test_predictive_probability_under_a_mixture_against_quadrature():
    weights, means, sds, se = np.array([0.6, 0.4]), np.array([0.3, -0.1]), np.array([0.1, 0.4]), 0.2

    def succeeding(estimate):
        densities = weights * stats.norm.pdf(estimate, means, np.hypot(sds, se))
        precisions = sds**-2 + se**-2
        above = stats.norm.cdf((means / sds**2 + estimate / se**2) / np.sqrt(precisions))
        return densities.sum() * (densities @ above / densities.sum() > 0.975)

    expected = integrate.quad(succeeding, -1, 3, limit=200)[0]
    assert predictive_success(weights, means, sds, se**2, 0.975) == pytest.approx(expected, abs=1e-4)


def test_those_awaiting_an_outcome_count_in_the_size_and_the_estimate(simulated, agrees):
    found = simulated("continuous", 0, 3, looks=[100, 400], enrolment_rate=10, lag=6)
    assert (found["mean_n"], found["mean_duration"], found["p_early"]) == (160, 22, 1)
    agrees(found["operating_arms"][0], "mse", 4 / 160)


@pytest.mark.parametrize(("lag", "sizes"), [(0, [135, 30]), (3, [130, 40])])
def test_a_closed_arms_places_go_to_the_others(simulated, lag, sizes):
    keys = {"looks": [90, 300], "stop": {"benefit": [1, 0.975], "harm": 0.99999999}, "enrolment_rate": 10, "lag": lag}
    found = simulated("continuous", 0, 0, -9, **keys, simulations=200)
    assert [arm["mean_n"] for arm in found["operating_arms"]] == sizes


def test_a_closed_survival_arm_enrols_no_more(simulated, agrees):
    keys = {"looks": [60, 380], "stop": {"benefit": [1, 0.975], "harm": 0.9999}, "simulations": 2000}
    kept, closed = simulated("survival", {"median": 10}, {"median": 10}, {"median": 0.5}, **keys)["operating_arms"]
    assert closed["mean_n"] < 50
    assert kept["mean_n"] == pytest.approx((400 - closed["mean_n"]) / 2, abs=1)
    agrees(kept, "p_success", 0.025)


def test_the_others_may_go_on_after_a_success(simulated):
    keys = {"looks": [90, 300], "stop": {"benefit": 0.9999999}, "simulations": 200}
    assert simulated("continuous", 0, 9, 0, **keys)["mean_n"] == 90
    assert simulated("continuous", 0, 9, 0, **keys, after_success="continue")["mean_n"] == 300


def test_the_distribution_of_the_size(simulated):
    found = simulated("binary", 0.4, 0.3, looks=[200, 400, 600])
    shares = [row["probability"] for row in found["operating_sizes"]]
    assert shares == pytest.approx([row["p_stop"] for row in found["operating_looks"]])
    sizes = stats.rv_discrete(values=([200, 400, 600], shares))
    assert (found["mean_n"], found["sd_n"], found["median_n"]) == pytest.approx((sizes.mean(), sizes.std(), 400))


def test_monte_carlo_errors_match_the_scatter_between_seeds(planned):
    blueprint = planned("binary", 0.4, 0.3, looks=[200, 400, 600])
    runs = [headline(blueprint, truth_of(blueprint.design, "truth"), 300, seed) for seed in range(200)]
    for name in ("p_success", "mean_n"):
        assert np.std([run[name] for run in runs]) == pytest.approx(runs[0][f"{name}_mcse"], rel=0.2)


def test_memory_does_not_grow_with_the_simulations(simulated):
    peaks = []
    for simulations in (10_000, 100_000):
        tracemalloc.start()
        simulated("binary", 0.4, 0.3, looks=[200, 400], simulations=simulations)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]
