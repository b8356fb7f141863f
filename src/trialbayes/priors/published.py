"""Published results as an estimate and a standard error on the link scale."""

import numpy as np
from scipy.special import ndtri

from trialbayes.core.errors import UserError
from trialbayes.core.scale import Scale
from trialbayes.priors.forms import EventCount


def interval_moments(scale: Scale, interval: tuple[float, float], level: float) -> tuple[float, float]:
    """The middle and the SD of the normal distribution that has this central interval."""
    lower, upper = (scale.link_of(limit, "interval") for limit in interval)
    if lower >= upper:
        raise UserError(
            f"`interval` runs from {interval[0]:g} to {interval[1]:g}. Give the lower limit, then a higher."
        )
    return (lower + upper) / 2, float((upper - lower) / (2 * ndtri((1 + level) / 2)))


def from_interval(scale: Scale, estimate: float, interval: tuple[float, float], level: float) -> tuple[float, float]:
    _, se = interval_moments(scale, interval, level)
    if not interval[0] <= estimate <= interval[1]:
        raise UserError(
            f"The estimate {estimate:g} lies outside its interval, {interval[0]:g} to {interval[1]:g}. "
            "Check all three against the publication."
        )
    return scale.link_of(estimate, "estimate"), se


def has_empty_cell(*arms: EventCount) -> bool:
    return any(arm.events in (0, arm.n) for arm in arms)


def from_counts(scale: Scale, treatment: EventCount, control: EventCount) -> tuple[float, float]:
    """For meta-analysis: a table with an empty cell gets 0.5 in every cell, and its forest plot says so."""
    added = 0.5 * has_empty_cell(treatment, control)
    n = np.array([treatment.n, control.n]) + 2 * added
    risk = (np.array([treatment.events, control.events]) + added) / n
    if scale.measure == "odds_ratio":
        value, variance = np.log(risk / (1 - risk)), 1 / (n * risk * (1 - risk))
    elif scale.measure == "risk_ratio":
        value, variance = np.log(risk), (1 - risk) / (n * risk)
    elif scale.measure == "risk_difference":
        value, variance = risk, risk * (1 - risk) / n
    else:
        raise UserError(f"Counts do not give a {scale.name}. Give each earlier trial's `estimate` and `interval`.")
    return float(value[0] - value[1]), float(np.sqrt(variance.sum()))
