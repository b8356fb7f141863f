"""The conclusion if those with a missing outcome fared better or worse than those like them.

With no shift, a cell is the main analysis. Any other moves and stretches that one's likelihood by as much as its
shifts move the imputations' pooled estimate and SE.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy.special import expit, logit, softmax, xlog1py, xlogy

from trialbayes.core.risks import link_effect, treated_risk
from trialbayes.core.scale import Scale
from trialbayes.core.tables import Row
from trialbayes.evidence.imputed import Imputed
from trialbayes.evidence.likelihood import ArmLikelihood
from trialbayes.evidence.marginals import OnGrid
from trialbayes.evidence.risk_likelihood import risk_likelihood
from trialbayes.families.by_arm import ByArm
from trialbayes.families.context import Survey
from trialbayes.families.dataset import Dataset
from trialbayes.families.imputation_keys import FEWEST
from trialbayes.families.outcome import Modelled
from trialbayes.families.quick_fits import Moments, QuickFits
from trialbayes.priors.mixture import Mixture

_POINTS = 801
_SHARES = (np.arange(300) + 0.5) / 300


def _moved_posterior(likelihood: ArmLikelihood, prior: Mixture, arm: int, centre: Moments, cell: Moments) -> OnGrid:
    """It is the same to move the prior the other way."""
    stretch = np.sqrt(cell.variances[arm] / centre.variances[arm])
    offset = cell.estimates[arm] - stretch * centre.estimates[arm]
    opposite = replace(prior, means=tuple(mean - offset for mean in prior.means)).scaled(1 / stretch)
    found = likelihood.posterior(opposite, _POINTS)
    return replace(found, points=offset + stretch * found.points)


def _moved_risks(risks: ByArm, centre: Moments, cell: Moments) -> ByArm:
    estimates = (risks.estimates + cell.estimates - centre.estimates).clip(0, 1)
    return risks.moved_to(estimates, risks.effective_sizes * cell.binomial_sizes / centre.binomial_sizes)


@dataclass(frozen=True)
class _Restating:
    """Between the model's ratio and the risk difference, with each arm as binomial at its effective size."""

    model_scale: Scale
    attenuation: float  # the marginal log ratio, as a share of the model's
    risks: ByArm

    def _factor(self, scale: Scale) -> float:
        return self.attenuation if scale == self.model_scale else 1.0

    def posterior(self, found: OnGrid, given: Scale, wanted: Scale, arm: int) -> OnGrid:
        count = len(self.risks.estimates)
        sizes = self.risks.sizes_for(np.eye(count)[arm] - np.eye(count)[0])[[0, arm]]
        events = self.risks.shares[[0, arm]] * sizes
        middles, sds = logit((events + 1) / (sizes + 2)), np.sqrt(1 / (events + 1) + 1 / (sizes - events + 1))
        control = expit(np.linspace((middles - 7 * sds).min(), (middles + 7 * sds).max(), 301))
        treated = treated_risk(given.measure, self._factor(given) * found.quantile(_SHARES)[:, None], control)
        height = xlogy(events[0] + 1, control) + xlog1py(sizes[0] - events[0] + 1, -control)
        height = height + xlogy(events[1], treated) + xlog1py(sizes[1] - events[1], -treated)
        weights = softmax(np.where((treated > 0) & (treated < 1), height, -1e300), axis=1) / len(_SHARES)
        values = link_effect(wanted.measure, treated.clip(1e-12, 1 - 1e-12), control) / self._factor(wanted)
        return OnGrid.of_weighted(values.ravel(), weights.ravel())


def _attenuation(survey: Survey, scale: Scale) -> float:
    model, (target, peak) = survey.model, survey.shape.typical
    points = peak.at + np.outer([0, 1e-3], np.arange(model.size) == 0)
    risks = model.absolute_at(points, target.scale)["risk", ""]
    return float(np.diff(link_effect(scale.measure, risks[:, 1], risks[:, 0]))[0] / 1e-3)


def _answers(outcome: Modelled, posterior: OnGrid) -> Row:
    scale = outcome.lead_scale
    row = {"estimate": scale.from_link(posterior.quantile(0.5)), "p_benefit": posterior.beyond(0, scale.benefit)[0]}
    if outcome.margin is None:
        return row
    margin = outcome.on_scale(outcome.margin)[1]
    return row | {"margin": margin, "p_non_inferior": posterior.beyond(scale.to_link(margin), scale.benefit)[0]}


def tipping_rows(outcome: Modelled, data: Dataset, observed: Survey, prior: Mixture, seed: int) -> Iterator[Row]:
    """On the margin's measure, where there is one. Treatment arms shift together.

    By default the shifts reach 2 in log odds or log rate, or one pooled SD.
    """
    imputed, scale, lead = Imputed.of(outcome, data, seed), outcome.scale, outcome.lead_scale
    (likelihoods, absolute), imputer = imputed.likelihood(outcome), imputed.imputer
    of_prior, separated = scale.on("risk_difference") if prior.absolute else scale, observed.separation.effects
    needs_risks = {lead, of_prior} != {scale}
    risks = absolute.get(("risk", "")) if needs_risks else None
    if not likelihoods or (prior.is_improper and separated) or (needs_risks and not risks):
        return
    fits, count = QuickFits(outcome, data, firm=separated), min(imputer.count, FEWEST)
    centre = fits.pooled(imputer.completed(count=count))
    attenuation = _attenuation(observed, scale) if lead != of_prior else 1.0
    shifts = outcome.imputation.shifts or np.linspace(-1, 1, 7) * (2 if scale.is_ratio else observed.model.unit)
    for control_shift, treatment_shift in product(sorted(shifts), repeat=2):
        cell = fits.pooled(imputer.completed(control_shift, treatment_shift, count))
        moved = risks and _moved_risks(risks, centre.levels, cell.levels)
        if moved and prior.absolute:
            posteriors = [each.posterior(prior, _POINTS) for each in risk_likelihood(moved, outcome)]
        else:
            posteriors = [
                _moved_posterior(each, prior, arm, centre.effects, cell.effects) for arm, each in enumerate(likelihoods)
            ]
        for arm, posterior in enumerate(posteriors, 1):
            if moved and lead != of_prior:
                posterior = _Restating(scale, attenuation, moved).posterior(posterior, of_prior, lead, arm)
            row: Row = {"arm": data.arms[arm], "versus": data.arms[0], "measure": lead.measure}
            row |= {"control_shift": control_shift, "treatment_shift": treatment_shift}
            yield row | _answers(outcome, posterior)
