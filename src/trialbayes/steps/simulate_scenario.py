"""Simulates a design and its rivals in one scenario."""

from trialbayes.core.files import write_json
from trialbayes.core.request import Request
from trialbayes.sequential.blueprint import truth_of
from trialbayes.sequential.curve import methods
from trialbayes.sequential.operating import characteristics, headline
from trialbayes.sequential.requests import calibrated_thresholds, requested_design


def run(request: Request) -> None:
    blueprint, scenario, seed = requested_design(request), request.settings["scenario"], request.settings["seed"]
    truth, simulations = truth_of(blueprint.design, scenario), blueprint.design.simulations
    tables = characteristics(blueprint, truth, simulations, seed, request.settings["level"])
    own = {name: tables["operating"][0][name] for name in ("p_success", "p_success_mcse", "mean_n", "mean_n_mcse")}
    tables["design_comparison"] = [
        {"method": method} | (own if rival is blueprint else headline(rival, truth, simulations, seed))
        for method, rival in methods(blueprint, calibrated_thresholds(request)).items()
    ]
    named = {name: [{"scenario": scenario} | row for row in rows] for name, rows in tables.items()}
    write_json(request.outputs["part"], {"tables": named})
