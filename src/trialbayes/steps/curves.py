"""Computes what one analysis's figures draw, so that the tables need not wait for it."""

from typing import Any

import numpy as np

from trialbayes.core.digests import derive_seed
from trialbayes.core.files import read_json, write_json
from trialbayes.core.request import Request
from trialbayes.evidence.curves import effect_curves
from trialbayes.evidence.findings import Findings
from trialbayes.evidence.fitted import load_findings
from trialbayes.families.dataset import Dataset
from trialbayes.families.missing import analysed_sets
from trialbayes.families.outcome import Modelled
from trialbayes.families.registry import load_outcome
from trialbayes.sampling.predictive import predictive_checks


def _of_data(request: Request, outcome: Modelled, findings: Findings) -> dict[str, Any]:
    data, seed = Dataset.load(request.inputs["data"]), request.settings["seed"]
    fitted = [name for name, belief in findings.beliefs.items() if not belief.reason]
    # The first prior that predicts the model's effect by itself is shown, where there is one.
    priors = {name: findings.beliefs[name].prior for name in fitted}
    shown = min(fitted, key=lambda name: priors[name].is_flat or priors[name].absolute, default=None)
    checks = []
    if shown:
        draws = np.array(read_json(request.inputs["fits"])["fits"][shown]["parameters"])
        model, rng = (
            outcome.model(analysed_sets(outcome, data, seed)[0]),
            np.random.default_rng(derive_seed(seed, "checks")),
        )
        checks = predictive_checks(model, draws, findings.beliefs[shown].prior, rng)
    return {"data": outcome.picture(data), "predictive": {"prior": shown, "checks": checks}}


def run(request: Request) -> None:
    outcome = load_outcome(request.settings["outcome"])
    findings = load_findings(outcome, request.settings, request.inputs)
    curves = effect_curves(findings)
    of_data = (
        _of_data(request, outcome, findings) if isinstance(outcome, Modelled) else {"data": None, "predictive": None}
    )
    write_json(request.outputs["curves"], curves | of_data)
