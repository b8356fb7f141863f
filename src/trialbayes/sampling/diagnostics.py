"""The gate that every fit must pass, and the one place that calls ArviZ."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from trialbayes.core.memory import lasting_objects
from trialbayes.core.scale import Array
from trialbayes.families.model import Model

RHAT_LIMIT = 1.01
PARETO_LIMIT = 0.5


@cache
def arviz() -> Any:
    """Its import takes half a second, which can pass while Stan runs."""
    with lasting_objects():
        from arviz_stats.base import array_stats

    return array_stats


@dataclass(frozen=True)
class Gate:
    sampler: str = "auto"
    ess_bulk: float = 10_000
    ess_tail: float = 5_000
    retries: int = 3


@dataclass(frozen=True)
class Diagnostics:
    sampler: str
    draws: int
    rhat: float | None  # None for draws that are not chains
    ess_bulk: float
    ess_tail: float
    divergences: int | None = None
    pareto_k: float | None = None
    adapt_delta: float | None = None

    @property
    def mixed(self) -> bool:
        return self.rhat is None or self.rhat < RHAT_LIMIT

    def shortfall(self, gate: Gate) -> float:
        """How many times more draws would reach the effective sample sizes."""
        return float(np.nan_to_num(max(gate.ess_bulk / self.ess_bulk, gate.ess_tail / self.ess_tail), nan=np.inf))

    def faults(self, gate: Gate) -> list[str]:
        # Each is written so that NaN fails.
        found = {
            f"R-hat is {self.rhat or 1:.3f}, not under {RHAT_LIMIT}": not self.mixed,
            f"{self.divergences} of the transitions diverged": bool(self.divergences),
            f"the bulk ESS is {self.ess_bulk:,.0f}, under {gate.ess_bulk:,.0f}": not self.ess_bulk >= gate.ess_bulk,
            f"the tail ESS is {self.ess_tail:,.0f}, under {gate.ess_tail:,.0f}": not self.ess_tail >= gate.ess_tail,
            f"Pareto k is not under {PARETO_LIMIT}": self.pareto_k is not None and not self.pareto_k < PARETO_LIMIT,
        }
        return [fault for fault, failed in found.items() if failed]


@dataclass(frozen=True)
class Fit:
    """Withheld where there is a `reason`. Draws are chains by draws, by parameters."""

    diagnostics: Diagnostics | None
    parameters: Array | None = None
    scale: Array | None = None
    reason: str = ""


def judge(sampler: str, model: Model, parameters: Array, scale: Array | None = None, **more: Any) -> Fit:
    count = model.n_effects or model.size
    others = parameters[..., count:] if scale is None else np.dstack([parameters[..., count:], scale])
    return Fit(diagnose(sampler, parameters[..., :count], others, **more), parameters, scale)


def diagnose(
    sampler: str, effects: Array, others: Array, ess: tuple[float, float] | None = None, **more: Any
) -> Diagnostics:
    """Both arrays are chains by draws by parameters. The effects get every diagnostic, and the others split R-hat.

    Draws that are not chains bring their own bulk and tail `ess`, and have no R-hat.
    """
    size = effects.shape[0] * effects.shape[1]
    if ess:
        return Diagnostics(sampler, size, None, *ess, **more)
    stats, axes = arviz(), {"chain_axis": 0, "draw_axis": 1}
    rhats = [
        stats.rhat(effects, method="rank", **axes),
        *[stats.rhat(others, method="split", **axes)] * bool(others.size),
    ]
    bulk = float(np.min(stats.ess(effects, method="bulk", **axes)))
    tail = float(np.min(stats.ess(effects, method="tail", prob=(0.05, 0.95), **axes)))
    return Diagnostics(sampler, size, float(np.max(np.hstack(rhats))), bulk, tail, **more)


def smooth_weights(log_ratios: Array) -> tuple[Array, float]:
    """Pareto-smoothed importance weights that sum to 1, and Pareto k (Vehtari et al., JMLR 2024;25:72)."""
    log_ratios = np.nan_to_num(log_ratios, nan=-np.inf, neginf=-np.inf)
    # ArviZ takes a pointwise log likelihood, whose negative is the log ratio of leave-one-out.
    log_weights, pareto_k = arviz().psislw(log_ratios.max() - log_ratios, r_eff=1, axis=-1)
    return np.exp(log_weights), float(pareto_k)
