"""Reads a design file, and checks all that can be checked without simulating."""

from typing import Any

from trialbayes.core.errors import Problems, UserError, located, nearest
from trialbayes.priors.forms import Prior
from trialbayes.readers.settings_file import SettingsFile
from trialbayes.sequential.blueprint import Blueprint, effect_of, level_of, truth_of
from trialbayes.sequential.design import Design
from trialbayes.study.scope import refuse_out_of_scope

__all__ = ["Design", "load_design"]

_WIDEST_LOG_SD, _LARGEST_LOG_RATIO = 20, 21


def load_design(file: SettingsFile, shared: dict[str, Prior]) -> Design:
    with located(file.name):
        try:
            refuse_out_of_scope(file.content)
        except ValueError as error:
            raise UserError(str(error)) from None
    design = file.validate(Design, _with_shared_priors(file.content, shared))
    for check in (_check_effects, _check_levels, _check_prior, _check_scenarios, _check_searches):
        check(design, file)
    return design


def _with_shared_priors(block: Any, shared: dict[str, Prior]) -> Any:
    if not isinstance(block, dict):
        return block
    return {
        key: shared.get(value, value)
        if key in ("prior", "effect") and isinstance(value, str)
        else _with_shared_priors(value, shared)
        for key, value in block.items()
    }


def _check_effects(design: Design, file: SettingsFile) -> None:
    scale = design.scale
    for key, value, side, name in (
        ("important", design.important, 1, "benefit"),
        ("hoped_for", design.hoped_for, 1, "benefit"),
        ("margin", design.margin, -1, "harm"),
    ):
        with located(file.name, file.place(key)):
            if value is not None and scale.link_of(value, key) * scale.benefit * side <= 0:
                raise UserError(
                    f"`{key}` is {value:g}, but it must lie on the side of {name}. There is benefit where the "
                    f"{scale.name} is {scale.benefit_side}. Correct it, or the direction."
                )


def _check_levels(design: Design, file: SettingsFile) -> None:
    problems = Problems()
    for scenario, arms in design.scenarios.items():
        for name, arm in arms.items():
            with problems.gather(), located(file.name, file.place("scenarios", scenario, name)):
                if arm.effect is None:
                    level_of(design, arm)
                elif name == design.control:
                    raise UserError("Effects are measured against this arm, so give its own true value.")
    problems.raise_any()


def _check_prior(design: Design, file: SettingsFile) -> None:
    with located(file.name, file.place("prior")):
        if design.prior.rule == "zampieri":
            raise UserError("`zampieri` is nine priors, and a design stops on one. Name it, as in `neutral_moderate`.")
        prior = Blueprint.of(design).prior
        if design.scale.is_ratio and max(prior.sds, default=0) > _WIDEST_LOG_SD:
            raise UserError(f"A design takes a log SD of up to {_WIDEST_LOG_SD}. Narrow this prior, or use `flat`.")


def _check_scenarios(design: Design, file: SettingsFile) -> None:
    problems = Problems()
    for scenario, arms in design.scenarios.items():
        for name, arm in arms.items():
            with problems.gather(), located(file.name, file.place("scenarios", scenario, name)):
                effect = effect_of(design, arm, level_of(design, arms[design.control]))
                if design.scale.is_ratio and isinstance(effect, float) and abs(effect) > _LARGEST_LOG_RATIO:
                    raise UserError("This arm differs from control by a factor of over a billion. Correct either.")
    problems.raise_any()


def _check_searches(design: Design, file: SettingsFile) -> None:
    scale = design.scale
    for key, search in (("calibrate", design.calibrate), ("sample_size", design.sample_size)):
        if search is None:
            continue
        with located(file.name, file.place(key, "scenario")):
            name = search.scenario
            if name not in design.scenarios:
                raise UserError(f"There is no scenario called '{name}'. {nearest(name, design.scenarios)}")
            is_null = Blueprint.of(design).meaning(truth_of(design, name)) == "type_1_error"
            if is_null != (key == "calibrate"):
                raise UserError(
                    f"In '{name}' success {'cannot' if is_null else 'can'} be true, so it has no "
                    f"{'power' if is_null else 'type I error'}. Name another scenario, or check the direction: "
                    f"there is benefit where the {scale.name} is {scale.benefit_side}."
                )
    if design.calibrate and design.simulations * design.type_1_error < 20:
        with located(file.name, file.place("simulations")):
            raise UserError(f"Too few to calibrate so small an error. Give {20 / design.type_1_error:.0f} or more.")
