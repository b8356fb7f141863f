"""Fisher's exact test and the fragility index (Walsh et al., J Clin Epidemiol 2014;67:622)."""

from bisect import bisect_left

import numpy as np
from scipy.special import gammaln, softmax

Arm = tuple[int, int]  # events, participants


def fisher_p(first: Arm, second: Arm) -> float:
    """Two-sided: the probability of all tables no likelier than this one."""
    (events, n), total, rest = first, first[0] + second[0], second[1]
    # Tables further out than this have no probability that a float can hold.
    middle, reach = total * n / (n + rest), 40 * np.sqrt(total) + 200
    x = np.arange(max(0, total - rest, int(middle - reach)), min(n, total, int(middle + reach)) + 1)
    chances = softmax(-gammaln(x + 1) - gammaln(n - x + 1) - gammaln(total - x + 1) - gammaln(rest - total + x + 1))
    return min(1.0, float(chances[chances <= chances[x == events].sum() * (1 + 1e-7)].sum()))


def fragility_index(first: Arm, second: Arm, alpha: float = 0.05) -> int | None:
    """How many more events in the arm with the lower risk would end significance. None if there is none to end."""
    if fisher_p(first, second) >= alpha:
        return None
    (events, n), other = sorted((first, second), key=lambda arm: arm[0] / arm[1])
    to_level = round(n * other[0] / other[1]) - events
    return bisect_left(range(to_level + 1), True, key=lambda added: fisher_p((events + added, n), other) >= alpha)
