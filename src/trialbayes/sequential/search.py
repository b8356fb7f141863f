"""Searches for the threshold that gives a wanted type I error, and the size that gives a wanted power.

Each result is confirmed on random numbers that the search never saw.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from scipy.special import ndtr, ndtri

from trialbayes.core.digests import derive_seed
from trialbayes.core.scale import Array
from trialbayes.core.tables import Row
from trialbayes.sequential.blueprint import Blueprint, truth_of
from trialbayes.sequential.design import MOST_FOLLOWED, MOST_PARTICIPANTS
from trialbayes.sequential.operating import headline
from trialbayes.sequential.simulate import simulate

_PILOT = 2_000
_MOST_STRETCH = 50


def with_thresholds(blueprint: Blueprint, thresholds: list[float]) -> Blueprint:
    return replace(blueprint, rules=blueprint.rules.with_success(thresholds))


def _as_calibrated(blueprint: Blueprint) -> Blueprint:
    assert blueprint.design.calibrate
    return blueprint if blueprint.design.calibrate.binding else replace(blueprint, rules=blueprint.rules.success_only())


def _round_up(threshold: float) -> float:
    """To a number that a protocol can state: four decimals, or two digits of what it lacks of 1."""
    decimals = max(4, 1 - math.floor(math.log10(1 - threshold))) if threshold < 1 else 0
    return min(1.0, (math.floor(threshold * 10**decimals) + 1) / 10**decimals)


def find_thresholds(blueprint: Blueprint, seed: int) -> tuple[list[float], list[float]]:
    """The threshold of success at each look, and its Monte Carlo error.

    The typed thresholds give the shape: their normal deviates are all multiplied by one factor. Each simulated trial
    has a largest factor at which it would still succeed, and the wanted factor is a quantile of those.
    """
    design, trial = blueprint.design, _as_calibrated(blueprint)
    assert design.calibrate
    truth, error, count = truth_of(design, design.calibrate.scenario), design.type_1_error, design.simulations
    shape = ndtri(trial.rules.success_thresholds)[:, None]
    shares = np.clip(1 - error + np.array([-1, 0, 1]) * math.sqrt(error * (1 - error) / count), 0, 1)

    def largest_factors(best: Array) -> Array:
        return (ndtri(np.clip(np.nan_to_num(best), 0.5, 1 - 1e-16)) / shape).max(axis=0)

    # Predictive futility depends on the threshold, so pilot runs bring that close first.
    pilots = [min(count, 10 * _PILOT)] * 2 if "predictive_futility" in trial.rules.thresholds else []
    for size in (*pilots, count):
        factors = np.concatenate([largest_factors(batch.best) for batch in simulate(trial, truth, size, seed, True)])
        low, found, high = ndtr(shape * np.maximum(np.quantile(factors, shares, method="higher"), 1e-9)).T
        thresholds = [_round_up(threshold) for threshold in found]
        trial = with_thresholds(trial, thresholds)
    return thresholds, ((high - low) / 2).tolist()


def confirm_error(blueprint: Blueprint, seed: int) -> Row:
    design = blueprint.design
    assert design.calibrate
    truth = truth_of(design, design.calibrate.scenario)
    found = headline(_as_calibrated(blueprint), truth, design.simulations, derive_seed(seed, "fresh", "error"))
    return {"type_1_error": found["p_success"], "type_1_error_mcse": found["p_success_mcse"]}


def calibrate(blueprint: Blueprint, seed: int) -> tuple[list[float], Row]:
    """The thresholds, and their row of the table, in which `threshold` is the lowest."""
    design = blueprint.design
    assert design.calibrate
    thresholds, errors = find_thresholds(blueprint, seed)
    lowest = int(np.argmin(thresholds))
    row = design.calibrate.model_dump() | {"wanted_error": design.type_1_error}
    row |= {"threshold": thresholds[lowest], "threshold_mcse": errors[lowest], "thresholds": _spaced(thresholds)}
    return thresholds, row | confirm_error(with_thresholds(blueprint, thresholds), seed)


def _spaced(values: Sequence[float]) -> str:
    return " ".join(map(str, values))


def _size_range(blueprint: Blueprint) -> tuple[int, int, int]:
    """The smallest and largest last look to try, and the block in which participants are allocated."""
    design = blueprint.design
    last, block = design.looks[-1], 1 if design.participants else sum(design.ratio)
    # The first look must stay large enough, and no two looks may merge.
    shrink = max(design.smallest_look / design.looks[0], 1 / np.diff(design.looks, prepend=0).min())
    stretch = MOST_FOLLOWED / design.participants if design.participants else MOST_PARTICIPANTS / last
    return math.ceil(last * shrink), int(last * min(stretch, _MOST_STRETCH)), block


def find_size(blueprint: Blueprint, seed: int) -> Row:
    """A pilot brackets the size. The full simulation then interpolates, on scales where power is nearly straight."""
    design = blueprint.design
    assert design.sample_size
    truth, wanted = truth_of(design, design.sample_size.scenario), design.sample_size.power
    smallest, largest, block = _size_range(blueprint)

    @cache
    def power(size: int, simulations: int) -> float:
        return headline(blueprint.stretched(size), truth, simulations, seed)["p_success"]

    def within(size: float) -> int:
        return int(np.clip(round(size), smallest, largest))

    pilot = min(_PILOT, design.simulations)
    low, high = smallest, design.looks[-1]
    while power(high, pilot) < wanted and high < largest:
        low, high = high, within(2 * high)
    while high - low > max(1, 0.05 * high):
        middle = within(math.sqrt(low * high))
        low, high = (middle, high) if power(middle, pilot) < wanted else (low, middle)

    if design.calibrate:
        # A prior weighs differently in a trial of another size.
        blueprint = with_thresholds(blueprint, find_thresholds(blueprint.stretched(high), seed)[0])
        power.cache_clear()
    count, low, high = design.simulations, within(high / 1.12 - 1), within(high * 1.08 + 1)
    while power(low, count) >= wanted and low > smallest:
        low, high = within(low / 1.2 - 1), low
    while power(high, count) < wanted and high < largest:
        low, high = high, within(high * 1.2 + 1)

    status, size, error = "found", float(high), None
    if power(high, count) < wanted:
        status = "not_reached"
    elif power(low, count) >= wanted:
        status, size = "smallest", low
    else:
        at_low, at_high = ndtri(np.clip([power(low, count), power(high, count)], 0.5 / count, 1 - 0.5 / count))
        slope = (math.sqrt(high) - math.sqrt(low)) / max(at_high - at_low, 1e-9)
        size = min(high, (math.sqrt(low) + slope * (ndtri(wanted) - at_low)) ** 2)
        deviate_error = math.sqrt(2 * math.pi * wanted * (1 - wanted) / count) * math.exp(ndtri(wanted) ** 2 / 2)
        error = 2 * math.sqrt(size) * slope * deviate_error
    chosen = blueprint.stretched(block * math.ceil(size / block))
    fresh = headline(chosen, truth, count, derive_seed(seed, "fresh", "power"))
    return {
        "scenario": design.sample_size.scenario,
        "wanted_power": wanted,
        "status": status,
        "size": chosen.design.looks[-1],
        "size_mcse": error,
        "max_n": chosen.design.participants or chosen.design.looks[-1],
        "looks": _spaced(chosen.design.looks),
        "thresholds": _spaced(chosen.rules.success_thresholds),
        **fresh,
        **(confirm_error(chosen, seed) if design.calibrate else {}),
    }
