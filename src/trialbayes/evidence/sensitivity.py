"""How much the answer owes to the prior: each prior's weight and conflict, Bayes factors, and the tipping point."""

import numpy as np
from scipy.special import ndtri

from trialbayes.core.formatting import format_level, format_number, format_probability, format_rough
from trialbayes.core.scale import Scale
from trialbayes.core.tables import Row, Tables
from trialbayes.evidence.credibility import credibility
from trialbayes.evidence.earlier_trials import earlier_trial_rows
from trialbayes.evidence.findings import Belief, Findings
from trialbayes.evidence.likelihood import ArmLikelihood
from trialbayes.evidence.marginals import Exact, Marginal, OnGrid
from trialbayes.priors.mixture import FLAT, Mixture

_LARGEST_GAP = 0.02
DISAGREES = "The integrated likelihood does not reproduce the sampled posterior closely enough for this."


def _agrees(integrated: OnGrid, fitted: Marginal) -> bool:
    """Stan's fit is the judge of the approximation on which the Bayes factors and the map rest."""
    sampled = [(x, *fitted.between(-np.inf, x)) for x in (0, *fitted.quantile([0.1, 0.5, 0.9]))]
    return all(abs(integrated.cdf(x) - share) <= _LARGEST_GAP + 3 * error for x, share, error in sampled)


def trusted(findings: Findings, arm: str, likelihood: ArmLikelihood, belief: Belief) -> OnGrid | None:
    if belief.reason:
        return None
    integrated = likelihood.posterior(belief.prior)
    # Pooled draws meet the prior one imputation at a time, so they are no judge of the pooled likelihood.
    judged = not findings.facts["imputations"]
    return integrated if not judged or _agrees(integrated, belief.effects[findings.against_control(arm)]) else None


def _width(scale: Scale, centre: float, sd: float) -> str:
    low, high = (format_number(scale.from_link(centre + side * ndtri(0.975) * sd)) for side in (-1, 1))
    return f"{low} to {high}"


def _prior_row(findings: Findings, prior: Mixture, likelihood: ArmLikelihood | None) -> Row:
    if prior.is_flat:
        return {}
    row: Row = Exact(prior).effect(findings.outcome.scale, 0.95)
    row = {"centre": row["estimate"], "lower": row["lower"], "upper": row["upper"], "p_benefit": row["p_benefit"]}
    row |= {"sd": prior.sd, "worth": findings.context.worth(_information_sd(prior))}
    if likelihood and not findings.facts["separated"]:
        below = float(prior.predictive(likelihood.se).cdf(likelihood.estimate))
        row["conflict_p"] = 2 * min(below, 1 - below)
    return row


def _information_sd(prior: Mixture) -> float:
    """The SD of a normal prior with the same Fisher information (Neuenschwander et al., Biometrics 2020;76:578)."""
    if len(prior.weights) == 1:
        return prior.sd
    x = prior.quantile((np.arange(2000) + 0.5) / 2000)
    shares = np.exp(prior.component_log_densities(x) - prior.log_density(x)[:, None])
    return float(np.mean((shares * (x[:, None] - prior.means) / np.square(prior.sds)).sum(axis=1) ** 2) ** -0.5)


def _between_treatments(prior: Mixture) -> Mixture:
    """What independent priors on two contrasts with control imply for the contrast between them."""
    if prior.is_flat:
        return prior
    weights, means, sds = (np.array(part) for part in (prior.weights, prior.means, prior.sds))
    return Mixture.of(
        np.outer(weights, weights).ravel(), np.subtract.outer(means, means).ravel(), np.hypot.outer(sds, sds).ravel()
    )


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


def _tipping_row(findings: Findings, likelihood: ArmLikelihood) -> Row:
    scale, credible, margin = findings.outcome.scale, findings.outcome.credible, findings.context.margin
    centre, wide = margin or 0.0, Mixture.normal(0, 30 * likelihood.se)
    p_good = likelihood.posterior(wide if findings.facts["separated"] else FLAT).beyond(centre, scale.benefit)[0]
    good, bad, at = ("non-inferiority", "inferiority", "the margin") if margin else ("benefit", "harm", "no effect")
    conclusion, side = (good, scale.benefit) if p_good >= 0.5 else (bad, -scale.benefit)
    row: Row = {"conclusion": conclusion, "credible": credible}
    if (sd := tipping_sd(likelihood, side, credible, centre)) is None:
        words = (
            f"No prior centred on {at} gives {conclusion} a probability of {format_level(credible)}: with a vague one "
            f"it is {format_probability(max(p_good, 1 - p_good))}."
        )
        return row | {"words": words}
    worth = findings.context.worth(sd)
    words = (
        f"The probability of {conclusion} stays above {format_level(credible)} unless one was already 95% sure that "
        f"the {scale.name} lies within {_width(scale, centre, sd)}"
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
    scale = findings.outcome.scale
    row = findings.frequentist["effects"][findings.contrasts.index(findings.against_control(arm))]
    if row["status"] != "ok" or findings.facts["separated"]:
        return {}
    found = credibility(scale.to_link(row["estimate"]), row["se"], findings.level)
    limit, advocacy = found.pop("scepticism_limit"), found.pop("advocacy_limit")
    critical = {"critical_lower": scale.from_link(-limit), "critical_upper": scale.from_link(limit)} if limit else {}
    return critical | found | {"advocacy_limit": None if advocacy is None else scale.from_link(advocacy)}


def sensitivity_tables(findings: Findings) -> Tables:
    outcome, arms, scale = findings.outcome, findings.arms, findings.outcome.scale
    written = outcome.priors or {}
    tables: Tables = {"priors": [], "bayes_factors": [], "sensitivity": []}
    tables["earlier_trials"] = [
        r for name, p in written.items() for r in earlier_trial_rows(name, p, scale, findings.level)
    ]
    likelihoods = dict(zip(arms[1:], findings.likelihood, strict=False))
    for arm, versus, _ in (contrast for contrast in findings.contrasts if contrast[2] == scale.measure):
        labels = {"arm": arm, "versus": versus, "measure": scale.measure}
        likelihood = likelihoods.get(arm) if versus == arms[0] else None
        confirmed = []
        for name, belief in findings.beliefs.items():
            prior = belief.prior if versus == arms[0] else _between_treatments(belief.prior)
            words = {"rationale": written[name].rationale, "source": written[name].source}
            tables["priors"].append(labels | {"prior": name} | _prior_row(findings, prior, likelihood) | words)
            integrated = trusted(findings, arm, likelihood, belief) if likelihood else None
            confirmed += [integrated is not None] * (not belief.reason)
            if versus == arms[0] and written[name].is_hypothesis:
                result: Row = {"status": "withheld", "reason": belief.reason or DISAGREES}
                if integrated:
                    with np.errstate(over="ignore"):
                        result = {
                            "bf10": np.exp(integrated.log_evidence),
                            "log10_bf10": integrated.log_evidence / np.log(10),
                        }
                tables["bayes_factors"].append(labels | {"prior": name, "status": "ok"} | result)
        if versus == arms[0]:
            sound = likelihood and confirmed and all(confirmed)
            tipping = _tipping_row(findings, likelihood) if likelihood and sound else {"status": "withheld"}
            if not sound:
                tipping["words"] = DISAGREES if confirmed else "No posterior passed its diagnostics."
            tables["sensitivity"].append(labels | {"status": "ok"} | tipping | _credibility_row(findings, arm))
    return tables
