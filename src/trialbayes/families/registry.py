"""Every outcome type, by the name that a trial file gives as `type`."""

from typing import Any

from trialbayes.families.outcome import Outcome

FAMILIES: dict[str, type[Outcome]] = {}


def load_outcome(keys: dict[str, Any]) -> Outcome:
    return FAMILIES[keys["type"]].model_validate(keys)
