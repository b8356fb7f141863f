"""Between a relative effect and the risks that it implies."""

from typing import Any

import numpy as np


def _to_link(measure: str, risk: Any) -> Any:
    if measure.endswith("hazard_ratio"):
        return np.log(-np.log1p(-risk))
    if measure.endswith("odds_ratio"):
        return np.log(risk) - np.log1p(-risk)
    return np.log(risk) if measure == "risk_ratio" else risk


def link_effect(measure: str, treated: Any, control: Any) -> Any:
    """The effect, on the link scale, between two risks. A difference may be of any quantity."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return _to_link(measure, treated) - _to_link(measure, control)


def treated_risk(measure: str, effect: Any, control: float) -> Any:
    """The risk that an effect on the link scale makes of the control risk."""
    with np.errstate(over="ignore"):
        link = _to_link(measure, control) + effect
        if measure.endswith("hazard_ratio"):
            return -np.expm1(-np.exp(link))
        if measure.endswith("odds_ratio"):
            return 1 / (1 + np.exp(-link))
        return np.clip(np.exp(link) if measure == "risk_ratio" else link, 0, 1)


# The measures that compare arms by standardisation, and what each compares.
QUANTITY_OF = {
    "risk_ratio": "risk",
    "risk_difference": "risk",
    "marginal_odds_ratio": "risk",
    "cumulative_hazard_ratio": "risk",
    "rate_difference": "rate",
    "rmst_difference": "rmst",
}
