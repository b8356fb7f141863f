"""A factor with many small levels, such as matched pairs, whose levels are taken as blocks.

With a coefficient for each of k levels among n participants, a log ratio comes out too large by about k / n of itself,
while its standard error falls with the root of n. So the bias matters unless n is well above k squared.
"""

from dataclasses import replace

import numpy as np

from trialbayes.core.scale import Array
from trialbayes.families.dataset import Dataset

BLOCK = "block"
_LEAST_LEVELS = 6
# Leaving out the strata of a cluster trial costs much precision, so they must be smaller than this.
_SMALL_AMONG_CLUSTERS = 20


def small_strata(data: Dataset) -> str:
    """The name of the factor with the most levels, if they are many and small and compare arms."""
    levels = {name: len(np.unique(factor.codes)) for name, factor in data.factors.items()}
    if not levels or data.grouping == BLOCK:
        return ""
    name = max(levels, key=levels.__getitem__)
    count, size = levels[name], data.weight.sum() / levels[name]
    if count < _LEAST_LEVELS or size >= (_SMALL_AMONG_CLUSTERS if data.grouping == "cluster" else 2 * count):
        return ""
    if data.grouping == "site" and data.group and len(data.group.names) > count:
        return ""
    compares_arms = len(np.unique(data.factors[name].codes * len(data.arms) + data.arm)) > count
    return name if compares_arms or len(data.arms) == 1 else ""


def _allocation(data: Dataset, name: str) -> dict[str, Array]:
    """Each treatment's share of a participant's block.

    Without a coefficient for each block, arms would otherwise be compared across blocks that were allocated differently
    (Mundlak, Econometrica 1978;46:69). Where all were allocated alike, these are constant and drop out.
    """
    codes = data.factors[name].codes
    sizes = np.maximum(np.bincount(codes), 1)
    return {
        f"the share of each {name} given {data.arms[arm]}": (np.bincount(codes, data.arm == arm) / sizes)[codes]
        for arm in range(1, len(data.arms))
    }


def with_blocks(data: Dataset) -> tuple[Dataset, str]:
    """The data with such a factor as their groups, and its name. There is one set of groups, so sites give way and
    become a factor, whereas clusters stay and the factor is left out."""
    if not (name := small_strata(data)):
        return data, ""
    factors = {other: factor for other, factor in data.factors.items() if other != name}
    data = replace(data, covariates=data.covariates | _allocation(data, name))
    if data.grouping == "cluster":
        return replace(data, factors=factors), ""
    if data.group:
        factors["the site"] = data.group
    return replace(data, factors=factors, group=data.factors[name], grouping=BLOCK), name
