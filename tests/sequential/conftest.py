import pytest

from trialbayes.sequential.blueprint import Blueprint, truth_of
from trialbayes.sequential.design import Design
from trialbayes.sequential.operating import characteristics

KINDS = {
    "binary": {"event_is": "bad"},
    "continuous": {"more_is": "better", "sd": 1},
    "count": {"more_is": "worse", "dispersion": 0.5},
    "survival": {"event_is": "bad", "participants": 400, "enrolment_rate": 20},
}


@pytest.fixture
def planned():
    """A design with one scenario, called `truth`, whose arms are control, a, b and so on."""

    def build(kind, *arms, **keys):
        truth = dict(zip(["control", *"abcd"], arms, strict=False))
        usual = {"type": kind, "prior": "flat", "stop": {"benefit": 0.975}, "scenarios": {"truth": truth}}
        return Blueprint.of(Design.model_validate(usual | KINDS[kind] | {"simulations": 20_000} | keys))

    return build


@pytest.fixture
def simulated(planned):
    """Its tables, with the one row of `operating` at the top level."""

    def run(*words, **keys):
        blueprint = planned(*words, **keys)
        tables = characteristics(blueprint, truth_of(blueprint.design, "truth"), blueprint.design.simulations, 1, 0.95)
        return tables | tables["operating"][0]

    return run


@pytest.fixture
def agrees():
    """Within 3.5 Monte Carlo errors, and any stated slack in the expected value itself."""

    def check(row, name, expected, slack=0.0):
        assert row[name] == pytest.approx(expected, abs=3.5 * row[f"{name}_mcse"] + slack)

    return check
