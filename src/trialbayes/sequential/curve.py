"""The design beside its rivals, and their power over a range of effects."""

from scipy.special import ndtri

from trialbayes.core.digests import derive_seed
from trialbayes.core.tables import Row
from trialbayes.sequential.blueprint import Blueprint, Truth, context, first_control
from trialbayes.sequential.boundaries import comparator
from trialbayes.sequential.operating import headline
from trialbayes.sequential.search import with_thresholds

_SIMULATIONS = 2_000
# In standard errors of the last look, from the effect that success claims to beat.
_EFFECTS = (-1, 0, 1, 1.5, 2, 2.5, 3, 3.75, 4.5, 6)
_WIDEST_LOG_SE = 0.8


def methods(blueprint: Blueprint, calibrated: list[float] | None) -> dict[str, Blueprint]:
    found = {"bayesian": blueprint} | ({"calibrated": with_thresholds(blueprint, calibrated)} if calibrated else {})
    return found | {method: comparator(blueprint, method) for method in blueprint.design.compare}


def boundary_rows(designs: dict[str, Blueprint]) -> list[Row]:
    looks = designs["bayesian"].design.looks
    return [
        {"method": method, "look": looks.index(size) + 1, "size": size, "threshold": threshold, "z": ndtri(threshold)}
        for method, blueprint in designs.items()
        for size, threshold in zip(blueprint.design.looks, blueprint.rules.success_thresholds, strict=True)
    ]


def power_curve(designs: dict[str, Blueprint], seed: int) -> list[Row]:
    """Every treatment has the same effect, and control is as in the first scenario."""
    design, rules = designs["bayesian"].design, designs["bayesian"].rules
    se, count = context(design).se or 1.0, min(design.simulations, _SIMULATIONS)
    se = min(se, _WIDEST_LOG_SE) if design.scale.is_ratio else se
    rows = []
    for distance in _EFFECTS:
        effect = rules.null + rules.benefit * distance * se
        truth = Truth(first_control(design), (effect,) * (len(design.arms) - 1))
        for method, blueprint in designs.items():
            about = {"method": method, "measure": design.scale.measure, "true_effect": design.scale.from_link(effect)}
            rows.append(about | headline(blueprint, truth, count, derive_seed(seed, distance)) | {"simulations": count})
    return rows
