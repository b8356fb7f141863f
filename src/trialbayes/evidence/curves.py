"""The curves and maps that the figures of one analysis draw. Effects are on the measure itself, not its link."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from trialbayes.core.scale import Array
from trialbayes.evidence.findings import Belief, Findings
from trialbayes.evidence.likelihood import ArmLikelihood
from trialbayes.evidence.sensitivity import sound_likelihood
from trialbayes.priors.mixture import Mixture
from trialbayes.priors.resolve import Context

_POINTS = 401
_RANK_BINS = 20
_TRACE_LENGTH = 500


def _drawn_on(findings: Findings, prior: Mixture) -> Context:
    """A flat prior has no shape to show, so its posterior is drawn on the leading measure."""
    return findings.lead_context if prior.is_flat else findings.context_of(prior)


def _densities(findings: Findings, arm: str, context: Context, likelihood: ArmLikelihood | None) -> dict[str, Any]:
    """For each prior that is drawn on this measure and was not withheld. Densities are per unit of the link scale."""
    scale, curves = context.scale, {}
    marks = [0.0, *(mark for mark in (context.important, context.margin) if mark is not None)]
    if likelihood:
        marks += [likelihood.estimate - 3.3 * likelihood.se, likelihood.estimate + 3.3 * likelihood.se]
    posteriors = {
        name: belief.effects[findings.against_control(arm, scale)]
        for name, belief in findings.beliefs.items()
        if not belief.reason and _drawn_on(findings, belief.prior).scale == scale
    }
    if not posteriors:
        return {}
    marks += [end for posterior in posteriors.values() for end in posterior.quantile([0.0005, 0.9995])]
    x = np.linspace(min(marks) - np.ptp(marks) / 12, max(marks) + np.ptp(marks) / 12, _POINTS)
    for name, posterior in posteriors.items():
        prior = findings.beliefs[name].prior
        curves[name] = {"x": scale.from_link(x), "posterior": posterior.density(x), "above": 1 - posterior.cdf(x)}
        curves[name] |= {"prior": None if prior.is_flat else np.exp(prior.log_density(x)), "likelihood": None}
        curves[name] |= _marks(context)
        if likelihood:
            log_height = likelihood.log_likelihood(x, prior)
            height = np.exp(log_height - log_height.max())
            curves[name]["likelihood"] = height / np.trapezoid(height, x)
    return curves


def _marks(context: Context) -> dict[str, Any]:
    """The measure, and what was asked on it."""
    asked = {"important": context.important, "margin": context.margin}
    marks = {name: None if value is None else context.scale.from_link(value) for name, value in asked.items()}
    return {"measure": context.scale.measure} | marks


def _map(findings: Findings, likelihood: ArmLikelihood) -> dict[str, Any]:
    """Probabilities over normal priors, as SDs by centres. A mixture is marked at its mean and its information."""
    context, scale = findings.lead_context, findings.lead_context.scale
    named = {
        name: belief.prior
        for name, belief in findings.beliefs.items()
        if not belief.prior.is_flat and findings.context_of(belief.prior).scale == scale
    }
    reach = 1.25 * max(abs(likelihood.estimate), 2.5 * likelihood.se, *(abs(prior.mean) for prior in named.values()))
    widths = [likelihood.se / 3, 5 * likelihood.se, *(prior.information_sd for prior in named.values())]
    centres, sds = np.linspace(-reach, reach, 33), np.geomspace(min(widths) / 1.4, max(widths) * 1.4, 25)
    posteriors = [[likelihood.posterior(Mixture.normal(centre, sd), 601) for centre in centres] for sd in sds]

    def beyond(value: float | None) -> Array | None:
        return (
            None
            if value is None
            else np.array([[p.beyond(value, scale.benefit)[0] for p in row] for row in posteriors])
        )

    marks = {
        name: {"centre": scale.from_link(prior.mean), "sd": prior.information_sd, "mixture": len(prior.sds) > 1}
        for name, prior in named.items()
    }
    layers = {"benefit": beyond(0.0), "important_benefit": beyond(context.important)}
    layers["non_inferior"] = beyond(context.margin)
    return {"centres": scale.from_link(centres), "sds": sds, "marks": marks, **layers}


def _bayes_factor_curve(findings: Findings, likelihood: ArmLikelihood) -> dict[str, Any]:
    """For normal priors centred on no effect. A separated likelihood is known only so far out."""
    scale, on_risks = findings.lead_context.scale, findings.lead_context.scale != findings.outcome.scale
    widest = 10.0 if findings.is_unbounded(scale) else max(1000.0 * scale.is_ratio, 1000 * likelihood.se)
    sds = np.geomspace(likelihood.se / 20, 1.0 if on_risks else widest, 61)
    priors = (replace(Mixture.normal(0, sd), absolute=on_risks) for sd in sds)
    return {"sds": sds, "log10_bf10": [likelihood.posterior(p, 1201).log_evidence / np.log(10) for p in priors]}


def _chains(findings: Findings, belief: Belief, arm: int) -> dict[str, Any]:
    assert belief.draws
    values = belief.draws["effect"][..., arm]
    bins = values.ravel().argsort().argsort().reshape(values.shape) * _RANK_BINS // values.size
    every = max(1, values.shape[1] // _TRACE_LENGTH)
    ranks = [np.bincount(chain, minlength=_RANK_BINS) for chain in bins]
    trace = findings.outcome.scale.from_link(values[:, ::every])
    return {"trace": trace, "every": every, "ranks": ranks}


def effect_curves(findings: Findings) -> dict[str, Any]:
    """By treatment arm. The map, the Bayes factors and the likelihood are on the leading measure, or else withheld."""
    contexts, arms = {each.scale: each for each in (findings.absolute_context, findings.context)}, {}
    # Resampled Laplace draws are no chains, and plots of them would look converged whatever the fit.
    by_nuts = {name: b for name, b in findings.beliefs.items() if b.draws and b.diagnostics[0]["sampler"] == "nuts"}
    for index, arm in enumerate(findings.arms[1:]):
        likelihoods = {scale: sound_likelihood(findings, arm, scale) for scale in contexts}
        sound, drawn = likelihoods[findings.lead_context.scale], dict[str, Any]()
        for scale, context in contexts.items():
            drawn |= _densities(findings, arm, context, likelihoods[scale])
        arms[arm] = {
            "densities": {name: drawn[name] for name in findings.beliefs if name in drawn},
            "map": sound and _map(findings, sound),
            "bayes_factors": sound and _bayes_factor_curve(findings, sound),
            "likelihood": sound and asdict(sound),
            "chains": {name: _chains(findings, belief, index) for name, belief in by_nuts.items()},
        }
    priors = {
        name: asdict(belief.prior) | {"measure": findings.context_of(belief.prior).scale.measure}
        for name, belief in findings.beliefs.items()
        if not belief.prior.is_flat
    }
    return {"arms": arms, "priors": priors} | _marks(findings.lead_context)
