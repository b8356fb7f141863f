"""The trial's likelihood for each risk difference, with the risks' common level integrated out.

Each arm counts as binomial, with its effective size. That is exact for unadjusted binary outcomes.
"""

import numpy as np
from scipy.special import betaln, logsumexp, softmax, xlog1py, xlogy

from trialbayes.core.scale import Array
from trialbayes.evidence.likelihood import ArmLikelihood
from trialbayes.families.by_arm import ByArm
from trialbayes.families.outcome import Outcome

_POINTS = 200
# Close together at the ends of a range, where a density may be infinite.
_EVEN = (np.arange(_POINTS) + 0.5) / _POINTS
_PLACES, _WIDTHS = _EVEN**3 * (10 - 15 * _EVEN + 6 * _EVEN**2), (_EVEN * (1 - _EVEN)) ** 2
_EDGE = 1 - 1e-6
_FAR = 1.0  # SDs
_DRAWN = (0.25, 0.5, 0.75, 1.0)
Quadratic = tuple[Array, Array, Array, Array]  # as in `ArmLikelihood`, for one anchor


def _nodes(estimate: float, se: float) -> Array:
    ends = np.arcsinh((np.array([-_EDGE, _EDGE]) - estimate) / se)
    nodes = estimate + se * np.sinh(np.linspace(ends[0], ends[1], 1 + int(np.ceil(np.ptp(ends) / 0.08))))
    nodes[np.abs(nodes[1:-1]).argmin() + 1] = 0
    return nodes


def _log_binomial(events: Array, sizes: Array, risks: Array) -> Array:
    return xlogy(events, risks) + xlog1py(sizes - events, -risks)


def _over_control_risks(nodes: Array, events: Array, sizes: Array) -> tuple[Array, Array]:
    """At each difference, control risks and their terms in the log of the two arms' integral. Control comes first."""
    low, high = np.maximum(0, -nodes)[:, None], np.minimum(1, 1 - nodes)[:, None]
    # Each pass narrows the range to where the likelihood is.
    for _ in range(5):
        control, step = low + (high - low) * _PLACES, 2 * (high - low) / _POINTS
        risks = np.stack([control, control + nodes[:, None]], axis=-1).clip(1e-300, 1 - 1e-16)
        terms = _log_binomial(events, sizes, risks).sum(axis=-1)
        matters = np.where(terms > terms.max(axis=1, keepdims=True) - 25, control, np.nan)
        low = np.maximum(low, np.nanmin(matters, axis=1, keepdims=True) - step)
        high = np.minimum(high, np.nanmax(matters, axis=1, keepdims=True) + step)
    return control, terms + np.log(_WIDTHS * step)


def _beta_moments(events: Array, sizes: Array) -> tuple[Array, Array]:
    means = (events + 1) / (sizes + 2)
    return means, means * (1 - means) / (sizes + 3)


def _others_as_normal(control: Array, terms: Array, means: Array, variances: Array) -> Quadratic:
    """`means` and `variances` are of the other arms' risks."""
    weights = softmax(terms, axis=1)
    mean = (weights * control).sum(axis=1)
    shared = (weights * (control - mean[:, None]) ** 2).sum(axis=1)
    at, precision = means - mean[:, None], np.linalg.inv(np.diag(variances) + shared[:, None, None])
    height = logsumexp(terms, axis=1) + np.linalg.slogdet(precision / (2 * np.pi))[1] / 2
    return _expanded(height, np.zeros_like(at), precision, at)


def _others_near(at: Array, control: Array, terms: Array, events: Array, sizes: Array) -> Quadratic:
    """Taylor's series where the other arms' differences are `at`."""
    least = 0.1 / sizes
    risks = (control[..., None] + at[:, None]).clip(least, 1 - least)
    terms = terms + (_log_binomial(events, sizes, risks) - betaln(events + 1, sizes - events + 1)).sum(axis=-1)
    weights, slopes = softmax(terms, axis=1), events / risks - (sizes - events) / (1 - risks)
    bends = np.einsum("nc,nco->no", weights, events / risks**2 + (sizes - events) / (1 - risks) ** 2)
    slope = np.einsum("nc,nco->no", weights, slopes)
    away = slopes - slope[:, None]
    through_control = np.einsum("nc,nci,ncj->nij", weights, away, away)
    values, axes = np.linalg.eigh(bends[..., None] * np.eye(len(sizes)) - through_control)
    precision = (axes * np.maximum(values, 1)[:, None]) @ axes.transpose(0, 2, 1)
    return _expanded(logsumexp(terms, axis=1), slope, precision, at)


def _where_far(series: Quadratic, normal: Quadratic) -> Quadratic:
    """Near the other arms' own estimates, their moments say more than a series."""
    away = series[3] - normal[3]
    is_far = np.einsum("ni,nij,nj->n", away, normal[2], away) > _FAR**2
    constant, linear, precision, at = (
        np.where(is_far, far.T, near.T).T for far, near in zip(series, normal, strict=True)
    )
    return constant, linear, precision, at


def _expanded(height: Array, slope: Array, precision: Array, at: Array) -> Quadratic:
    pull = np.einsum("nij,nj->ni", precision, at)
    return height - ((slope + pull / 2) * at).sum(axis=1), slope + pull, precision, at


def risk_likelihood(risks: ByArm, outcome: Outcome) -> list[ArmLikelihood]:
    """One for each treatment arm."""
    count, added, found = len(risks.estimates), outcome.risk_shapes(risks.sizes) - 1, []
    for arm in range(1, count):
        sizes = risks.sizes_for(np.eye(count)[arm] - np.eye(count)[0])
        events, sizes = risks.shares * sizes + added, sizes + 2 * added
        pair, others = [0, arm], [other for other in range(1, count) if other != arm]
        means, variances = _beta_moments(events, sizes)
        estimate, se = float(means[arm] - means[0]), float(np.sqrt(variances[pair].sum()))
        nodes = _nodes(estimate, se)
        control, terms = _over_control_risks(nodes, events[pair], sizes[pair])
        normal = _others_as_normal(control, terms, means[others], variances[others])
        # A narrow prior draws the other differences towards this one, and far from where they are normal.
        drawn = ((1 - share) * normal[3] + share * nodes[:, None] for share in _DRAWN if others)
        series = (_others_near(at, control, terms, events[others], sizes[others]) for at in drawn)
        quadratics = [normal, *(_where_far(each, normal) for each in series)]
        constant, linear, precision, at = map(np.array, zip(*quadratics, strict=True))
        log_room = logsumexp(_over_control_risks(nodes, added[pair], 2 * added[pair])[1], axis=1)
        found.append(ArmLikelihood(estimate, se, nodes, constant, linear, precision, at, log_room))
    return found
