"""Every outcome type, by the name that a trial file gives as `type`."""

from typing import Any

from trialbayes.families.binary import Binary
from trialbayes.families.continuous import Continuous
from trialbayes.families.count import Count
from trialbayes.families.estimate import Estimate
from trialbayes.families.ordinal import Ordinal
from trialbayes.families.outcome import Modelled, Outcome
from trialbayes.families.survival import Survival

FAMILIES: dict[str, type[Outcome]] = {
    "binary": Binary,
    "count": Count,
    "continuous": Continuous,
    "ordinal": Ordinal,
    "survival": Survival,
    "estimate": Estimate,
}


def load_outcome(keys: dict[str, Any]) -> Outcome:
    return FAMILIES[keys["type"]].model_validate(keys)


def load_modelled(keys: dict[str, Any]) -> Modelled:
    outcome = load_outcome(keys)
    assert isinstance(outcome, Modelled)
    return outcome
