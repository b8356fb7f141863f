"""The earlier trials behind a prior, as rows for their forest plot."""

from collections.abc import Iterator

import numpy as np

from trialbayes.core.formatting import format_number
from trialbayes.core.scale import Scale
from trialbayes.core.tables import Row
from trialbayes.evidence.marginals import Exact
from trialbayes.priors.forms import Prior
from trialbayes.priors.meta import meta_analyse
from trialbayes.priors.mixture import Mixture
from trialbayes.priors.published import has_empty_cell


def earlier_trial_rows(name: str, prior: Prior, scale: Scale, level: float) -> Iterator[Row]:
    if not (prior.trials and prior.heterogeneity):
        return
    meta = meta_analyse(scale, prior.trials, prior.heterogeneity)

    def row(kind: str, source: str, mixture: Mixture, note: str = "") -> Row:
        summary = Exact(mixture).summary(level, scale.from_link)
        numbers = {key: summary[key] for key in ("estimate", "lower", "upper", "level")}
        return {"measure": scale.measure, "prior": name, "kind": kind, "source": source, **numbers, "note": note}

    for (source, trial), estimate, se in zip(prior.trials.items(), meta.estimates, meta.ses, strict=True):
        corrected = trial.treatment and trial.control and has_empty_cell(trial.treatment, trial.control)
        yield row("trial", source, Mixture.normal(estimate, se), "0.5 added to each cell" if corrected else "")
    tau = meta.tau[np.searchsorted(np.cumsum(meta.tau_weights), 0.5)]
    yield row("mean", "Their mean", meta.mean, f"median SD between trials {format_number(tau, digits=2)}")
    yield row("prediction", "A new trial", meta.prediction)
