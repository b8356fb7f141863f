"""Beta priors on the arms' risks, for trials with a margin."""

import numpy as np

from trialbayes.core.prose import joined
from trialbayes.core.scale import Array


def shapes_at_margin(sizes: Array) -> Array:
    """The a of each arm's Beta(a, a).

    Equal arms get about the two events and two non-events by which a 95% score interval moves its centre. As many would
    move a smaller arm further. Of the rules tried, this one best held claims and coverage at either end of risk.
    The two smallest arms set the scale, so that a large third arm does not move their comparison.
    """
    return np.maximum(2 * (sizes * np.mean(1 / np.sort(sizes)[:2])) ** 0.8, 1)


def beta_words(shapes: Array, arms: list[str]) -> str:
    each = [f"Beta({shape:.2g}, {shape:.2g})" for shape in shapes]
    if len(set(each)) == 1:
        return f"{each[0]} in each arm"
    return joined([f"{beta} in '{arm}'" for beta, arm in zip(each, arms, strict=True)])


def risk_prior_words(shapes: Array, arms: list[str]) -> list[str]:
    """Nothing where the priors are uniform."""
    words = (
        f"Priors on the risks follow the arms' sizes, and are {beta_words(shapes, arms)}, because uniform ones would "
        "favour non-inferiority."
    )
    return [words] if (shapes != 1).any() else []
