"""The curves and maps that the figures of one analysis draw. Effects are on the measure itself, not its link."""

from dataclasses import asdict
from typing import Any

import numpy as np

from trialbayes.core.scale import Array
from trialbayes.evidence.findings import Belief, Findings
from trialbayes.evidence.likelihood import ArmLikelihood
from trialbayes.priors.mixture import FLAT, Mixture

_POINTS = 401
_RANK_BINS = 20
_TRACE_LENGTH = 500


def _densities(findings: Findings, arm: str, likelihood: ArmLikelihood | None) -> dict[str, Any]:
    """For each prior that was not withheld. Densities are per unit of the link scale."""
    scale, context, curves = findings.outcome.scale, findings.context, {}
    marks = [0.0, *(mark for mark in (context.important, context.margin) if mark is not None)]
    if likelihood:
        marks += [likelihood.estimate - 3.3 * likelihood.se, likelihood.estimate + 3.3 * likelihood.se]
    posteriors = {
        name: b.effects[findings.against_control(arm)] for name, b in findings.beliefs.items() if not b.reason
    }
    marks += [end for posterior in posteriors.values() for end in posterior.quantile([0.0005, 0.9995])]
    x = np.linspace(min(marks) - np.ptp(marks) / 12, max(marks) + np.ptp(marks) / 12, _POINTS)
    for name, posterior in posteriors.items():
        belief = findings.beliefs[name]
        curves[name] = {"x": scale.from_link(x), "posterior": posterior.density(x), "above": 1 - posterior.cdf(x)}
        curves[name]["prior"] = None if belief.prior.is_flat else np.exp(belief.prior.log_density(x))
        curves[name]["likelihood"] = None
        if likelihood:
            log_height = likelihood.log_likelihood(x, belief.prior)
            height = np.exp(log_height - log_height.max())
            curves[name]["likelihood"] = height / np.trapezoid(height, x)
    return curves


def _map(findings: Findings, likelihood: ArmLikelihood) -> dict[str, Any]:
    """Probabilities over normal priors, as SDs by centres. A mixture is marked at its mean and SD."""
    scale, important = findings.outcome.scale, findings.context.important
    named = {name: belief.prior for name, belief in findings.beliefs.items() if not belief.prior.is_flat}
    reach = 1.25 * max(abs(likelihood.estimate), 2.5 * likelihood.se, *(abs(prior.mean) for prior in named.values()))
    widths = [likelihood.se / 3, 5 * likelihood.se, *(prior.sd for prior in named.values())]
    centres, sds = np.linspace(-reach, reach, 33), np.geomspace(min(widths) / 1.4, max(widths) * 1.4, 25)
    posteriors = [[likelihood.posterior(Mixture.normal(centre, sd), 601) for centre in centres] for sd in sds]

    def beyond(value: float | None) -> Array | None:
        return (
            None
            if value is None
            else np.array([[p.beyond(value, scale.benefit)[0] for p in row] for row in posteriors])
        )

    marks = {
        name: {"centre": scale.from_link(p.mean), "sd": p.sd, "mixture": len(p.sds) > 1} for name, p in named.items()
    }
    layers = {
        "benefit": beyond(0.0),
        "important_benefit": beyond(important),
        "non_inferior": beyond(findings.context.margin),
    }
    return {"centres": scale.from_link(centres), "sds": sds, "marks": marks, **layers}


def _bayes_factor_curve(findings: Findings, likelihood: ArmLikelihood) -> dict[str, Any]:
    """For normal priors centred on no effect. A separated likelihood is known only so far out."""
    widest = (
        10.0 if findings.facts["separated"] else max(1000.0 * findings.outcome.scale.is_ratio, 1000 * likelihood.se)
    )
    sds = np.geomspace(likelihood.se / 20, widest, 61)
    return {
        "sds": sds,
        "log10_bf10": [likelihood.posterior(Mixture.normal(0, sd), 1201).log_evidence / np.log(10) for sd in sds],
    }


def _chains(findings: Findings, belief: Belief, arm: int) -> dict[str, Any]:
    assert belief.draws
    values = belief.draws["effect"][..., arm]
    # Only the first imputation, since each has a posterior of its own.
    values = values[:, : values.shape[1] // (findings.facts["imputations"] or 1)]
    bins = values.ravel().argsort().argsort().reshape(values.shape) * _RANK_BINS // values.size
    every = max(1, values.shape[1] // _TRACE_LENGTH)
    ranks = [np.bincount(chain, minlength=_RANK_BINS) for chain in bins]
    trace = findings.outcome.scale.from_link(values[:, ::every])
    return {"trace": trace, "every": every, "ranks": ranks, "sampler": belief.diagnostics[0]["sampler"]}


def effect_curves(findings: Findings, sensitivity: list[dict[str, Any]]) -> dict[str, Any]:
    """By treatment arm. The map, the Bayes factors and the likelihood are None where `sensitivity` was withheld."""
    scale, context, arms = findings.outcome.scale, findings.context, {}
    for index, (arm, row) in enumerate(zip(findings.arms[1:], sensitivity, strict=True)):
        likelihood = findings.likelihood[index] if findings.likelihood else None
        sound = likelihood if row["status"] == "ok" else None
        arms[arm] = {
            "densities": _densities(findings, arm, sound),
            "map": sound and _map(findings, sound),
            "bayes_factors": sound and _bayes_factor_curve(findings, sound),
            "likelihood": sound and asdict(sound),
            "chains": {
                name: _chains(findings, belief, index) for name, belief in findings.beliefs.items() if belief.draws
            },
        }
    marks = {
        name: None if v is None else scale.from_link(v)
        for name, v in (("important", context.important), ("margin", context.margin))
    }
    return {
        "arms": arms,
        "priors": {name: asdict(b.prior) for name, b in findings.beliefs.items() if b.prior != FLAT},
        **marks,
    }
