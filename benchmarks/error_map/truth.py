"""True effects, by closed forms and numerical integration that share no code with the product."""

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.optimize import brentq
from scipy.special import expit, logit

from error_map.scenario import HORIZON, VISITS, Scenario
from error_map.simulate import FOLLOW_UP


def between_risks(treated: float, control: float) -> dict[str, float]:
    return {
        "risk_ratio": treated / control,
        "risk_difference": treated - control,
        "marginal_odds_ratio": treated * (1 - control) / (control * (1 - treated)),
        "cumulative_hazard_ratio": np.log1p(-treated) / np.log1p(-control),
    }


def _population(scenario: Scenario) -> tuple[np.ndarray, np.ndarray]:
    """Linear predictors under control and their shares: these participants and strata, in all possible clusters."""
    scores, by_stratum = scenario.baseline
    x, x_counts = np.unique(scenario.slope * scores, return_counts=True)
    strata, strata_counts = np.unique(by_stratum, return_counts=True)
    nodes, weights = hermegauss(21 if scenario.clusters else 1)
    eta = np.add.outer(np.add.outer(x, strata), scenario.between * nodes).ravel()
    shares = np.multiply.outer(np.outer(x_counts, strata_counts), weights).ravel()
    return eta, shares / shares.sum()


def _midpoints(end: float) -> np.ndarray:
    return end * (np.arange(2000) + 0.5) / 2000


def _cumulative_hazards(scenario: Scenario, arm: int, times: np.ndarray) -> np.ndarray:
    return -np.log1p(-scenario.base) * np.exp(scenario.effects[arm]) * (times / HORIZON) ** scenario.arm_spreads[arm]


def _average_hazard_ratio(scenario: Scenario) -> float:
    """Where the hazards of two unadjusted arms cross, the value at which Cox's expected score is 0."""
    times = _midpoints(FOLLOW_UP[1])
    followed = np.interp(times, FOLLOW_UP, [1, 0])
    cumulative = np.array([_cumulative_hazards(scenario, arm, times) for arm in (0, 1)])
    at_risk = np.array(scenario.sizes)[:, None] * followed * np.exp(-cumulative)
    events = at_risk * cumulative * scenario.arm_spreads[:, None] / times

    def score(ratio: float) -> float:
        return events[1].sum() - events.sum(axis=0) @ (ratio * at_risk[1] / (at_risk[0] + ratio * at_risk[1]))

    return brentq(score, 0.01, 100)


def _survival(scenario: Scenario, arm: int) -> dict[str, float]:
    (eta, shares), times = _population(scenario), np.append(_midpoints(HORIZON), HORIZON)
    treated, control = (
        np.exp(-np.outer(_cumulative_hazards(scenario, a, times), np.exp(eta))) @ shares for a in (arm, 0)
    )
    found = between_risks(1 - treated[-1], 1 - control[-1])
    found["rmst_difference"] = HORIZON * (treated - control)[:-1].mean()
    if scenario.spreads[0] == scenario.spreads[1]:
        found["hazard_ratio"] = scenario.ratios[arm - 1]
    elif len(eta) == 1:
        found["hazard_ratio"] = _average_hazard_ratio(scenario)
    return found


def true_effects(scenario: Scenario, arm: int) -> dict[str, float]:
    """Of this arm against control, by measure. An adjusted model's own measure is the conditional one."""
    (eta, shares), ratio = _population(scenario), scenario.ratios[arm - 1]
    match scenario.type:
        case "binary":
            risks = (expit(logit(scenario.base) + eta + effect) @ shares for effect in (np.log(ratio), 0))
            return {"odds_ratio": ratio} | between_risks(*risks)
        case "count":
            return {"rate_ratio": ratio, "rate_difference": (ratio - 1) * scenario.base * np.exp(eta) @ shares}
        case "continuous":
            return {"mean_difference": np.log(ratio)}
        case "visits":
            return {
                "mean_difference": np.log(ratio),
                f"mean_difference, {VISITS[0]} visit": np.log(ratio) / len(VISITS),
            }
        case "ordinal":
            return {"odds_ratio": ratio}
    return _survival(scenario, arm)
