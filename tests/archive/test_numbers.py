import numpy as np
import pytest

from trialbayes.archive.numbers import compare


def effects(estimates, errors, **more):
    rows = zip(estimates, np.broadcast_to(errors, len(estimates)), strict=True)
    return {
        "effects": [
            {"trial": f"t{n}", "prior": "weak", "estimate": str(value), "mcse": str(error or "")} | more
            for n, (value, error) in enumerate(rows)
        ]
    }


def changed(old, new, same_seed=False, **options):
    return [f"{change.row}: {change.what}" for change in compare(old, new, same_seed, **options).changes]


def honest_run(chance, count):
    batches = chance.normal(size=(count, 40))
    return effects(batches.mean(axis=1), batches.std(axis=1, ddof=1) / np.sqrt(40))


def test_thousands_of_honest_numbers_raise_no_alarm_and_one_shift_is_found():
    chance = np.random.default_rng(1)
    old, new = honest_run(chance, 5000), honest_run(chance, 5000)
    assert changed(old, new) == []
    new["effects"][17]["estimate"] = "2.5"
    assert [line.split(":")[0] for line in changed(old, new)] == ["t17, prior weak"]


def test_the_limit_grows_with_the_count():
    # 4 standard errors. R's qt(0.0005, 78) is -3.42, and with 1,000 numbers the limit is above 5.
    gap = 4 * np.sqrt(2)
    assert compare(effects([0], 1), effects([gap], 1), False).limit == pytest.approx(3.42, abs=0.005)
    assert changed(effects([0], 1), effects([gap], 1))
    assert not changed(effects([0] * 1000, 1), effects([gap] + [0] * 999, 1))


def test_a_number_without_an_error_must_be_the_same():
    assert changed(effects([0.812341], 0), effects([0.812342], 0)) == ["t0, prior weak: estimate 0.812341 → 0.812342"]
    assert not changed(effects([0.812345], 0), effects([0.812345 + 1e-12], 0))
    assert changed(effects([1], 0, p_value="1e-40"), effects([1], 0, p_value="1e-30"))


def test_a_package_cannot_excuse_itself_with_its_own_errors():
    assert not changed(effects([0.5], 10), effects([0.9], 0.01))
    assert changed(effects([0.5], 10), effects([0.9], 0.01), distrust=True)
    assert changed(effects([0.5], 10), effects([0.9], 0), distrust=True)


def test_the_same_errors_leave_nothing_to_chance():
    assert changed(effects([0.5], 0.0123, lower_mcse="0.0231"), effects([0.501], 0.0123, lower_mcse="0.0231"))
    assert not changed(effects([0.5], 0.0123, lower_mcse="0.0231"), effects([0.501], 0.0124, lower_mcse="0.0233"))


def test_nor_do_the_same_draws():
    assert changed(effects([0.5], 0.01), effects([0.501], 0.02), same_draws=lambda table, row: True)


def test_rows_are_matched_by_their_labels():
    old = effects([1, 2, 3], 0)
    assert not changed(old, {"effects": old["effects"][::-1]})
    assert changed(old, {"effects": old["effects"][1:]}) == ["t0, prior weak: this row is gone"]
    assert changed(old, effects([1, 2, 3], 0, se="1")) == ["the column 'se': it is new"]


def test_a_withheld_fit_is_a_change_but_its_diagnostics_are_not():
    def fit(rhat, status):
        return {"diagnostics": [{"trial": "t", "rhat": rhat, "status": status}]}

    assert compare(fit("1.001", "ok"), fit("1.002", "ok"), True).unjudged == {"diagnostics": 1}
    assert changed(fit("1.001", "ok"), fit("1.2", "withheld")) == ["t: status 'ok' → 'withheld'"]
    assert changed(effects([0.5], 0.01), effects([""], 0))


def test_a_number_needed_has_the_error_of_its_risk_difference():
    def needed(nnt):
        row = {"trial": "t0", "prior": "weak", "nnt": str(nnt)}
        return effects([0.001], 0.001, measure="risk_difference") | {"numbers_needed": [row]}

    assert not changed(needed(1000), needed(-2000))
    assert changed(needed(1000), needed(20))


def test_an_imputed_number_is_fixed_only_by_its_seed():
    imputed = {"diagnostics": [{"trial": "t0", "imputation": str(n)} for n in (1, 2, 3)]}
    old, new = (effects([value], 0) | imputed for value in (0.5, 0.51))
    assert changed(old, new, same_seed=True)
    assert compare(old, new, same_seed=False).unjudged == {"effects": 1}
