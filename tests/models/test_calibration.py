"""The stored result of the simulation-based calibration, which takes too long to run here."""

import json

from studies import CHECKOUT

from trialbayes.core.digests import digest_path
from trialbayes.families.outcome import Modelled
from trialbayes.families.registry import FAMILIES

STORED = json.loads((CHECKOUT / "benchmarks/calibration.json").read_text())


def test_it_is_of_this_stan_source():
    assert STORED["stan"] == digest_path(CHECKOUT / "stan"), "Run the calibration again: see docs/validation.md."


def test_every_type_is_calibrated_under_both_samplers():
    results = STORED["results"]
    for kind in (name for name, family in FAMILIES.items() if issubclass(family, Modelled)):
        samplers = {sampler for row in results if row["case"].startswith(kind) for sampler in row["fits"]}
        assert samplers >= {"laplace", "nuts", "reweighted nuts"}
    # Bonferroni's bound, at 5% over all cases.
    assert min(row["uniformity_p"] for row in results) > 0.05 / len(results)
