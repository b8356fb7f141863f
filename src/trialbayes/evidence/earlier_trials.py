"""The earlier trials behind a prior, as rows for their forest plot."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from trialbayes.core.formatting import format_number
from trialbayes.core.scale import Scale
from trialbayes.core.tables import Row
from trialbayes.evidence.marginals import Exact
from trialbayes.priors.forms import EarlierTrial, Prior
from trialbayes.priors.meta import meta_analyse, trial_evidence
from trialbayes.priors.published import Published, on_measure


def _trial_numbers(scale: Scale, trial: EarlierTrial, level: float) -> Row:
    evidence, note = trial_evidence(scale, trial), ""
    if isinstance(evidence, Published):
        estimate, typed = trial.estimate, trial.interval if level == trial.level else None
        lower, upper = typed or evidence.limits(scale, level)
    else:
        estimate, lower, upper = scale.from_link(np.array([evidence.crude, *evidence.interval(level)]))
        if np.isnan(evidence.crude):
            note = f"says nothing of the {scale.name}"
    return {"estimate": estimate, "lower": lower, "upper": upper, "level": level, "note": note}


def earlier_trial_rows(name: str, prior: Prior, scale: Scale, level: float) -> Iterator[Row]:
    if not (prior.trials and prior.heterogeneity):
        return
    labels = {"measure": scale.measure, "prior": name}
    for source, trial in prior.trials.items():
        yield labels | {"kind": "trial", "source": source} | _trial_numbers(scale, trial, level)
    meta = meta_analyse(scale, prior.trials, prior.heterogeneity)
    for kind, source, mixture, note in (
        ("mean", "Their mean", meta.mean, f"median SD between trials {format_number(meta.median_tau, digits=2)}"),
        ("prediction", "A new trial", meta.prediction, ""),
    ):
        summary = Exact(mixture).summary(level, partial(on_measure, scale))
        numbers = {key: summary[key] for key in ("estimate", "lower", "upper", "level")}
        yield labels | {"kind": kind, "source": source} | numbers | {"note": note}
