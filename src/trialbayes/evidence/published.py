"""The findings of a published estimate, which need no sampling."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from trialbayes.core.formatting import format_level
from trialbayes.core.risks import link_effect, treated_risk
from trialbayes.core.tables import Row
from trialbayes.evidence.findings import Belief, Contrast, Findings
from trialbayes.evidence.likelihood import ArmLikelihood, normal_likelihood
from trialbayes.evidence.marginals import Exact, Marginal
from trialbayes.families.context import prior_context
from trialbayes.families.estimate import Estimate
from trialbayes.priors.mixture import Mixture
from trialbayes.priors.published import Published
from trialbayes.priors.resolve import resolve


@dataclass(frozen=True)
class _Restated(Marginal):
    """A ratio's posterior as a risk difference. A risk ratio that would take the risk past 1 takes it to 1."""

    ratio: Marginal
    measure: str
    control: float

    def cdf(self, x: Any) -> Any:
        risk = np.clip(self.control + x, 0, 1)
        return np.where(risk < 1, self.ratio.cdf(link_effect(self.measure, risk, self.control)), 1.0)

    def quantile(self, probability: Any) -> Any:
        return treated_risk(self.measure, self.ratio.quantile(probability), self.control) - self.control


def _likelihood(published: Published) -> ArmLikelihood:
    (normal,) = normal_likelihood(np.array([published.median]), np.array([[published.se**2]]))
    if not published.skew:
        return normal
    reach = np.arcsinh(max(30, abs(published.z_of(0.0)) + 8))
    nodes = published.at(np.sinh(np.linspace(-reach, reach, 121)))
    nodes[np.abs(nodes[1:-1]).argmin() + 1] = 0
    no_others = np.zeros((1, len(nodes), 0))
    heights = published.log_likelihood(nodes)[None]
    return ArmLikelihood(
        normal.estimate, normal.se, nodes, heights, no_others, np.zeros((1, len(nodes), 0, 0)), no_others
    )


def _non_inferiority(outcome: Estimate, measure: str) -> Row:
    """From the limits just as they were printed, so that the test and the interval cannot disagree."""
    if outcome.margin is None or outcome.on_scale(outcome.margin)[0].measure != measure:
        return {}
    scale, margin = outcome.scale, outcome.on_scale(outcome.margin)[1]
    if measure == scale.measure:
        link = scale.to_link(margin)
    else:
        assert outcome.control_risk
        link = link_effect(scale.measure, np.clip(outcome.control_risk + margin, 0, 1), outcome.control_risk)
    lower, upper = scale.to_link(np.array(outcome.interval))
    exact = Published.through(lower, outcome.likelihood().median, upper, outcome.level)
    return {"margin": margin, "non_inferiority_p": exact.p_beyond(link, -scale.benefit), "p_derived": True}


def _frequentist_rows(outcome: Estimate, labels: Row, level: float) -> list[Row]:
    scale, published = outcome.scale, outcome.likelihood()
    lower, upper = outcome.interval if level == outcome.level else published.limits(scale, level)
    numbers = {"estimate": outcome.estimate, "lower": lower, "upper": upper}
    row: Row = labels | {"measure": scale.measure, **numbers, "level": level}
    row |= {"p_value": 2 * min(published.p_beyond(0, side) for side in (-1, 1)), "p_derived": True}
    source = (
        "as published"
        if level == outcome.level
        else f"rescaled from the published {format_level(outcome.level)} interval"
    )
    row |= {"se": published.se_towards(0), "df": np.inf, "method": f"{source}; P derived from the interval"}
    rows = [row]
    if risk := outcome.control_risk:
        restated = {key: treated_risk(scale.measure, np.log(ratio), risk) - risk for key, ratio in numbers.items()}
        method = "restated at the control risk"
        rows.append(labels | {"measure": "risk_difference", **restated, "level": level, "method": method})
    return [row | _non_inferiority(outcome, row["measure"]) for row in rows]


def from_estimate(outcome: Estimate, arms: list[str], level: float) -> Findings:
    """`arms` are the control and the treatment. Only a skewed likelihood needs quadrature."""
    published, scale, context = outcome.likelihood(), outcome.scale, prior_context(outcome, None)
    likelihood = _likelihood(published)

    def effects(prior: Mixture) -> dict[Contrast, Marginal]:
        posterior = (
            likelihood.posterior(prior) if published.skew else Exact(prior.update(published.median, published.se))
        )
        found: dict[Contrast, Marginal] = {(arms[1], arms[0], scale.measure): posterior}
        if outcome.control_risk:
            found[arms[1], arms[0], "risk_difference"] = _Restated(posterior, scale.measure, outcome.control_risk)
        return found

    labels = {"arm": arms[1], "versus": arms[0], "prior": "frequentist", "n": outcome.n, "status": "ok"}
    rows = _frequentist_rows(outcome, labels, level)
    priors = {name: resolve(prior, context) for name, prior in (outcome.priors or {}).items()}
    beliefs = {name: Belief(prior, effects(prior)) for name, prior in priors.items()}
    facts: dict[str, Any] = {"arms": arms, "n": outcome.n}
    shape = "skewed" if published.skew else "normal"
    facts |= {"model": f"{shape} likelihood from the published estimate and its interval"}
    facts |= {"adjusted_for": [], "grouping": "", "n_groups": 0, "nuisance_priors": [], "separated": False}
    facts |= {"imputations": 0, "control_risk": outcome.control_risk, "cmdstan": None, "notes": outcome.notes()}
    return Findings(outcome, level, facts, {"effects": rows}, [likelihood], context, beliefs)
