"""The trial's likelihood for each risk difference, with the risks' common level integrated out.

Each arm counts as binomial, with its effective size. That is exact for unadjusted binary outcomes.
"""

import numpy as np
from scipy.special import logsumexp, softmax, xlog1py, xlogy

from trialbayes.core.scale import Array
from trialbayes.evidence.likelihood import ArmLikelihood
from trialbayes.families.by_arm import ByArm
from trialbayes.families.outcome import Outcome

_POINTS = 200
# Close together at the ends of a range, where a density may be infinite.
_EVEN = (np.arange(_POINTS) + 0.5) / _POINTS
_PLACES, _WIDTHS = _EVEN**3 * (10 - 15 * _EVEN + 6 * _EVEN**2), (_EVEN * (1 - _EVEN)) ** 2
_EDGE = 1 - 1e-6


def _nodes(estimate: float, se: float) -> Array:
    ends = np.arcsinh((np.array([-_EDGE, _EDGE]) - estimate) / se)
    nodes = estimate + se * np.sinh(np.linspace(ends[0], ends[1], 1 + int(np.ceil(np.ptp(ends) / 0.08))))
    nodes[np.abs(nodes[1:-1]).argmin() + 1] = 0
    return nodes


def _over_control_risks(nodes: Array, events: Array, sizes: Array) -> tuple[Array, Array, Array]:
    """At each difference: the log likelihood, and the control risk's mean and variance. The control comes first."""
    low, high = np.maximum(0, -nodes)[:, None], np.minimum(1, 1 - nodes)[:, None]
    # Each pass narrows the range to where the likelihood is.
    for _ in range(5):
        control, step = low + (high - low) * _PLACES, 2 * (high - low) / _POINTS
        risks = np.array([control, control + nodes[:, None]]).clip(1e-300, 1 - 1e-16).T
        terms = (xlogy(events, risks) + xlog1py(sizes - events, -risks)).sum(axis=-1).T
        matters = np.where(terms > terms.max(axis=1, keepdims=True) - 25, control, np.nan)
        low = np.maximum(low, np.nanmin(matters, axis=1, keepdims=True) - step)
        high = np.minimum(high, np.nanmax(matters, axis=1, keepdims=True) + step)
    terms = terms + np.log(_WIDTHS)
    weights = softmax(terms, axis=1)
    mean = (weights * control).sum(axis=1)
    return logsumexp(terms, axis=1) + np.log(step[:, 0]), mean, (weights * (control - mean[:, None]) ** 2).sum(axis=1)


def risk_likelihood(risks: ByArm, outcome: Outcome) -> list[ArmLikelihood]:
    """One for each treatment arm."""
    count, added, found = len(risks.estimates), outcome.risk_shapes(risks.sizes) - 1, []
    for arm in range(1, count):
        sizes = risks.sizes_for(np.eye(count)[arm] - np.eye(count)[0])
        events, sizes = risks.shares * sizes + added, sizes + 2 * added
        others = [other for other in range(1, count) if other != arm]
        means = (events + 1) / (sizes + 2)
        variances = means * (1 - means) / (sizes + 3)
        estimate, se = means[arm] - means[0], float(np.sqrt(variances[arm] + variances[0]))
        nodes = _nodes(estimate, se)
        height, control, control_variance = _over_control_risks(nodes, events[[0, arm]], sizes[[0, arm]])
        # The other differences count as normal.
        at = means[others] - control[:, None]
        precision = np.linalg.inv(np.diag(variances[others]) + control_variance[:, None, None])
        linear = np.einsum("nij,nj->ni", precision, at)
        constant = height + (np.linalg.slogdet(precision)[1] - (linear * at).sum(axis=1)) / 2
        log_room = _over_control_risks(nodes, added[[0, arm]], 2 * added[[0, arm]])[0]
        found.append(
            ArmLikelihood(float(estimate), se, nodes, constant[None], linear[None], precision[None], at[None], log_room)
        )
    return found
