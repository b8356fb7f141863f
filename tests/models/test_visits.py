"""Continuous outcomes at repeated visits. R's values come from tests/reference/scripts/continuous.R."""

import numpy as np
import pytest
import simulated_scores
from agreement import assert_agrees, example
from pytest import approx
from scipy import stats

from trialbayes.core.errors import UserError

REPEATED = {
    "type": "continuous",
    "visits": {"columns": simulated_scores.VISITS},
    "more_is": "worse",
    "priors": ["flat"],
}


def built(study, name, trial=None, **keys):
    return study.quickly().trial({"y": REPEATED | keys}, simulated_scores.rows(name), **(trial or {})).build()


@pytest.mark.parametrize("long", [False, True])
def test_repeated_visits(study, long):
    rows, names = example("periodontal"), ["V3.PD.avg", "V5.PD.avg"]
    outcome = REPEATED | {"covariates": ["BL.PD.avg"], "factors": ["Clinic"], "equal_variances": True}
    if long:
        rows = rows.melt(rows.columns.difference(names), names, "visit", "depth")
    outcome |= (
        {"column": "depth", "visits": {"column": "visit", "levels": names}} if long else {"visits": {"columns": names}}
    )
    study.quickly().trial({"y": outcome}, rows, arm={"column": "Group", "control": "C"}, id="PID")
    assert assert_agrees(study.build(), -0.38550493, 0.025305776)["n"] == 722
    classical, flat = study.table("visits", visit=names[0]).to_dict("records")
    assert [classical["estimate"], classical["se"]] == approx([-0.34730615, 0.023081269], rel=1e-4)
    assert flat["estimate"] == approx(-0.3473, abs=0.003)


@pytest.mark.parametrize(
    ("equal", "last", "second", "control"),
    [
        (True, [3.0185975, 0.5795813, 21.12184], [1.6260522, 0.4933155, 27.68062], [-0.6248085, 0.4098259, 21.12184]),
        (False, [2.9443246, 0.6265979, 17.24678], [1.6142014, 0.4857001, 26.92672], [-0.6243147, 0.4409999, 11.73526]),
    ],
)
def test_each_visit_and_arm_has_satterthwaites_degrees_of_freedom(study, equal, last, second, control):
    built(study, "few_completers", equal_variances=equal)
    for row, (estimate, se, df) in (
        (study.row("effects", prior="frequentist"), last),
        (study.row("visits", prior="frequentist", visit="v2"), second),
        (study.row("arms", prior="frequentist", arm="0"), control),
    ):
        assert [row["lower"], row["upper"]] == approx(stats.t.interval(0.95, df, estimate, se), abs=2e-4)
    assert study.row("effects", prior="flat")["estimate"] == approx(last[0], abs=0.3 * last[1])


def test_with_complete_data_the_last_visit_has_its_own_regression(study):
    keys = {"covariates": ["x"], "subgroups": ["f"]}
    last_alone = {"type": "continuous", "column": "v3", "more_is": "worse", "priors": ["flat"]}
    outcomes = {"all": REPEATED | keys, "equal": REPEATED | keys | {"equal_variances": True}, "last": last_alone | keys}
    study.quickly().trial(outcomes, simulated_scores.rows("late_interaction")).build()

    def numbers(table, outcome, prior="frequentist", columns=("estimate", "se", "df")):
        return study.table(table, outcome=outcome, prior=prior)[list(columns)].to_numpy()

    assert numbers("effects", "equal")[0] == approx([-1.2422421, 0.31464757, 157], rel=1e-4)
    assert numbers("subgroups", "equal")[:, :2].ravel() == approx(
        [0.264415, 0.3476283, -2.7477645, 0.3476874], rel=1e-4
    )
    for table in ("effects", "subgroups"):
        assert numbers(table, "all") == approx(numbers(table, "last"), rel=1e-5)
    shrunken = (numbers("subgroups", outcome, "flat", ["estimate"]) for outcome in ("all", "last"))
    assert next(shrunken) == approx(next(shrunken), abs=0.08)


@pytest.mark.parametrize(("equal", "expected"), [(True, [0.064685955, 0.21093937]), (False, [0.069580246, 0.21027544])])
def test_a_baselines_slope_may_fade(study, equal, expected):
    assert_agrees(built(study, "fading_baseline", covariates=["x"], equal_variances=equal), *expected)


def test_clusters_may_act_differently_at_each_visit(study):
    assert_agrees(built(study, "clusters_by_visit", {"cluster": "site"}), 0.10746047, 0.71857228)
    classical, flat = study.table("groups", quantity="between_sd")["estimate"]
    assert classical == approx(1.3559376, rel=1e-3) and flat == approx(classical, rel=0.1)


def test_a_category_with_nobody_at_the_last_visit_changes_nothing_there(study):
    rows = simulated_scores.rows("fading_baseline").assign(f=np.where(np.arange(300) < 6, "rare", "usual"))
    rows.loc[rows["f"] == "rare", ["v2", "v3"]] = np.nan
    outcomes = {"adjusted": REPEATED | {"factors": ["f"]}, "without": REPEATED | {"where": {"f": "usual"}}}
    study.quickly().trial(outcomes, rows).build()
    for table in ("effects", "arms"):
        adjusted, without = (
            study.table(table, outcome=name, prior="frequentist")["upper"].tolist() for name in outcomes
        )
        assert adjusted == approx(without, abs=0.03)


def test_two_visits_that_nobody_has_together_are_refused(study):
    rows = simulated_scores.rows("late_interaction")
    rows.loc[:79, "v1"] = rows.loc[80:, "v2"] = np.nan
    checked = study.trial({"y": REPEATED}, rows).command("check")
    assert checked.returncode and "Nobody has an outcome at both 'v1' and 'v2'" in checked.stdout + checked.stderr


def test_a_visit_that_the_others_predict_exactly_is_refused(study):
    rows = simulated_scores.rows("few_completers")
    rows.loc[4:, "v3"] = np.nan
    with pytest.raises(UserError, match=r"Only 4 participants have an outcome at 'v3'.* need 5"):
        study.trial({"y": REPEATED}, rows).build()
