"""How much the answer owes to the prior: each prior's weight and conflict, Bayes factors, and the tipping point."""

import numpy as np
from scipy.special import ndtri

from trialbayes.core.formatting import format_level, format_probability, format_rough
from trialbayes.core.row_text import effect_parts
from trialbayes.core.scale import Scale
from trialbayes.core.tables import Row, Tables
from trialbayes.evidence.credibility import credibility
from trialbayes.evidence.earlier_trials import earlier_trial_rows
from trialbayes.evidence.findings import Belief, Findings
from trialbayes.evidence.likelihood import ArmLikelihood
from trialbayes.evidence.marginals import Exact, Marginal, OnGrid
from trialbayes.priors.forms import REFERENCES, Prior
from trialbayes.priors.mixture import FLAT, Mixture
from trialbayes.priors.resolve import outweighs

_LARGEST_GAP, _ON_THE_LINE = 0.02, 0.005
DISAGREES = "The integrated likelihood does not reproduce the sampled posterior closely enough for this."


def _agrees(integrated: OnGrid, fitted: Marginal) -> bool:
    """Stan's fit is the judge of the approximation on which the Bayes factors and the map rest."""
    sampled = [(x, *fitted.between(-np.inf, x)) for x in (0, *fitted.quantile([0.1, 0.5, 0.9]))]
    return all(abs(integrated.cdf(x) - share) <= _LARGEST_GAP + 3 * error for x, share, error in sampled)


def trusted(findings: Findings, arm: str, belief: Belief) -> OnGrid | None:
    """The posterior by way of the likelihood, on the measure that the prior is on."""
    scale = findings.context_of(belief.prior).scale
    if belief.reason or not (likelihood := findings.likelihood_of(arm, scale)):
        return None
    integrated = likelihood.posterior(belief.prior)
    fitted = belief.effects[findings.against_control(arm, scale)]
    return integrated if _agrees(integrated, fitted) else None


def sound_likelihood(findings: Findings, arm: str, scale: Scale) -> ArmLikelihood | None:
    """The likelihood on this measure, unless no fit has passed or a fit under a prior on that measure belies it."""
    fitted = [belief for belief in findings.beliefs.values() if not belief.reason]
    judges = (belief for belief in fitted if findings.context_of(belief.prior).scale == scale)
    is_sound = fitted and all(trusted(findings, arm, belief) for belief in judges)
    return findings.likelihood_of(arm, scale) if is_sound else None


def _width(scale: Scale, centre: float, sd: float) -> str:
    lower, upper = (scale.from_link(centre + side * ndtri(0.975) * sd) for side in (-1, 1))
    row = {"measure": scale.measure, "estimate": scale.from_link(centre), "lower": lower, "upper": upper}
    return " to ".join(effect_parts(row)[1:])


def _prior_row(findings: Findings, prior: Mixture, written: Prior, likelihood: ArmLikelihood | None) -> Row:
    if prior.is_flat:
        return {}
    context = findings.context_of(prior)
    row: Row = Exact(prior).effect(context.scale, 0.95)
    row = {"centre": row["estimate"], "lower": row["lower"], "upper": row["upper"], "p_benefit": row["p_benefit"]}
    row |= {"sd": prior.sd, "worth": context.worth(prior.information_sd)}
    row["outweighs"] = outweighs(written, prior, context)
    if likelihood and not findings.is_unbounded(context.scale):
        below = float(prior.predictive(likelihood.se).cdf(likelihood.estimate))
        row["conflict_p"] = 2 * min(below, 1 - below)
    return row


def _bayes_factor_row(integrated: OnGrid | None, belief: Belief) -> Row:
    if not integrated:
        return {"status": "withheld", "reason": belief.reason or DISAGREES}
    log_factor = integrated.log_evidence
    with np.errstate(over="ignore"):
        return {"status": "ok", "bf10": np.exp(log_factor), "log10_bf10": log_factor / np.log(10)}


def tipping_sd(likelihood: ArmLikelihood, side: int, credible: float, centre: float = 0.0) -> float | None:
    """The narrowest prior at `centre` from which on the effect lies on that side of it with this probability."""

    def holds(sd: float) -> bool:
        return likelihood.posterior(Mixture.normal(centre, sd), 801).beyond(centre, side)[0] >= credible

    widths = likelihood.se * np.geomspace(30, 1e-3, 12)
    failing = next((index for index, sd in enumerate(widths) if not holds(sd)), len(widths) - 1)
    if not failing:
        return None
    wide, narrow = widths[failing - 1], widths[failing]
    for _ in range(14):
        middle = np.sqrt(wide * narrow)
        wide, narrow = (middle, narrow) if holds(middle) else (wide, middle)
    return float(wide)


def _without_belief(findings: Findings, arm: str, likelihood: ArmLikelihood, centre: float) -> tuple[float, str]:
    """The probability of the better side of `centre` under no belief, and the prior's name. A reported one counts."""
    scale = findings.lead_context.scale
    for name, belief in findings.beliefs.items():
        if belief.prior.is_flat and not belief.reason:
            return belief.effects[findings.against_control(arm, scale)].beyond(centre, scale.benefit)[0], f"'{name}'"
    vague = Mixture.normal(0, 30 * likelihood.se) if findings.is_unbounded(scale) else FLAT
    return likelihood.posterior(vague).beyond(centre, scale.benefit)[0], "a vague prior"


def _tipping_row(findings: Findings, arm: str, likelihood: ArmLikelihood) -> Row:
    context, credible = findings.lead_context, findings.outcome.credible
    scale, margin, centre = context.scale, context.margin, context.margin or 0.0
    p_good, vague = _without_belief(findings, arm, likelihood, centre)
    good, bad, at = ("non-inferiority", "inferiority", "the margin") if margin else ("benefit", "harm", "no effect")
    conclusion, side = (good, scale.benefit) if p_good >= 0.5 else (bad, -scale.benefit)
    row: Row = {"conclusion": conclusion, "credible": credible}
    sd, chance = tipping_sd(likelihood, side, credible, centre), max(p_good, 1 - p_good)
    if sd is None and chance > credible - _ON_THE_LINE:
        # The reported probability and the integrated one may then fall on either side.
        words = (
            f"The probability of {conclusion} is close to {format_level(credible)} before any doubt is allowed for: "
            f"under {vague} it is {format_probability(chance)}. No tipping point can be told from that."
        )
        return row | {"words": words}
    if sd is None:
        words = (
            f"No normal prior on the {scale.name} that is centred on {at} gives {conclusion} a probability of "
            f"{format_level(credible)}: under {vague} it is {format_probability(chance)}."
        )
        return row | {"words": words}
    worth = context.worth(sd)
    words = (
        f"Under a normal prior centred on {at}, the probability of {conclusion} stays above {format_level(credible)} "
        f"unless that prior is 95% sure that the {scale.name} lies within {_width(scale, centre, sd)}"
        + (f", a belief worth about {format_rough(worth)} participants." if worth else ".")
    )
    lower, upper = (scale.from_link(centre + end * ndtri(0.975) * sd) for end in (-1, 1))
    return row | {
        "tipping_sd": sd,
        "tipping_lower": lower,
        "tipping_upper": upper,
        "tipping_worth": worth,
        "words": words,
    }


def _credibility_row(findings: Findings, arm: str) -> Row:
    scale = findings.lead_context.scale
    row = findings.frequentist["effects"][findings.contrasts.index(findings.against_control(arm, scale))]
    if row["status"] != "ok" or findings.facts["separated"] or not row["se"]:
        return {}
    # The SE that gives a normal estimate this row's own P value, which may be from a t or a score test.
    estimate = scale.to_link(row["estimate"])
    se = abs(estimate / ndtri(row["p_value"] / 2)) if estimate and 0 < row["p_value"] < 0.999 else row["se"]
    found = credibility(estimate, se, findings.level)
    limit, advocacy = found.pop("scepticism_limit"), found.pop("advocacy_limit")
    critical = {"critical_lower": scale.from_link(-limit), "critical_upper": scale.from_link(limit)} if limit else {}
    return critical | found | {"advocacy_limit": None if advocacy is None else scale.from_link(advocacy)}


def _sensitivity_row(findings: Findings, arm: str) -> Row:
    if likelihood := sound_likelihood(findings, arm, findings.lead_context.scale):
        row = {"status": "ok"} | _tipping_row(findings, arm, likelihood)
    else:
        any_passed = any(not belief.reason for belief in findings.beliefs.values())
        row = {"status": "withheld", "words": DISAGREES if any_passed else "No posterior passed its diagnostics."}
    labels = {"arm": arm, "versus": findings.arms[0], "measure": findings.lead_context.scale.measure}
    return labels | row | _credibility_row(findings, arm)


def sensitivity_tables(findings: Findings) -> Tables:
    outcome, arms, written = findings.outcome, findings.arms, findings.outcome.priors or {}
    tables: Tables = {"priors": [], "bayes_factors": []}
    for arm, versus, _ in (contrast for contrast in findings.contrasts if contrast[2] == outcome.scale.measure):
        for name, belief in findings.beliefs.items():
            scale, against_control = findings.context_of(belief.prior).scale, versus == arms[0]
            labels = {"arm": arm, "versus": versus, "measure": scale.measure, "prior": name}
            prior = belief.prior if against_control else belief.prior.between_treatments()
            likelihood = findings.likelihood_of(arm, scale) if against_control else None
            words = {"rationale": written[name].rationale, "source": written[name].source}
            tables["priors"].append(labels | _prior_row(findings, prior, written[name], likelihood) | words)
            if against_control and written[name].rule not in (*REFERENCES, findings.outcome.default_rule):
                tables["bayes_factors"].append(labels | _bayes_factor_row(trusted(findings, arm, belief), belief))
    tables["sensitivity"] = [_sensitivity_row(findings, arm) for arm in arms[1:]]
    tables["earlier_trials"] = [
        row for name, prior in written.items() for row in earlier_trial_rows(name, prior, outcome.scale, findings.level)
    ]
    return tables
