"""The trial's likelihood for each risk difference, with the risks' common level integrated out.

Each arm counts as binomial, with its effective size. That is exact for unadjusted binary outcomes.
"""

import numpy as np
from scipy.special import logsumexp, softmax, xlog1py, xlogy

from trialbayes.core.scale import Array
from trialbayes.evidence.likelihood import ArmLikelihood
from trialbayes.families.by_arm import ByArm

_POINTS = 200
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
        step = (high - low) / _POINTS
        control = low + step * (np.arange(_POINTS) + 0.5)
        risks = np.array([control, control + nodes[:, None]]).clip(0, 1).T
        terms = (xlogy(events, risks) + xlog1py(sizes - events, -risks)).sum(axis=-1).T
        matters = np.where(terms > terms.max(axis=1, keepdims=True) - 16, control, np.nan)
        low = np.maximum(low, np.nanmin(matters, axis=1, keepdims=True) - step)
        high = np.minimum(high, np.nanmax(matters, axis=1, keepdims=True) + step)
    weights = softmax(terms, axis=1)
    mean = (weights * control).sum(axis=1)
    return logsumexp(terms, axis=1) + np.log(step[:, 0]), mean, (weights * (control - mean[:, None]) ** 2).sum(axis=1)


def risk_likelihood(risks: ByArm) -> list[ArmLikelihood]:
    """One for each treatment arm."""
    count, found = len(risks.estimates), []
    for arm in range(1, count):
        sizes = risks.sizes_for(np.eye(count)[arm] - np.eye(count)[0])
        events, others = risks.shares * sizes, [other for other in range(1, count) if other != arm]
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
        found.append(ArmLikelihood(float(estimate), se, nodes, constant[None], linear[None], precision[None], at[None]))
    return found
