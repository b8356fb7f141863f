"""A design in words: every setting that changes its results."""

from collections.abc import Iterator

import numpy as np

from trialbayes.core.formatting import format_effect, format_exact, format_level
from trialbayes.core.prose import joined, quoted, with_article
from trialbayes.core.scale import Scale
from trialbayes.priors.mixture import Mixture
from trialbayes.sequential.blueprint import Blueprint, truth_of
from trialbayes.sequential.design import Design, TrueArm
from trialbayes.sequential.wording import METHOD_NAMES, rule_in_words, unit_of_looks, whole

_MOST_LISTED_LOOKS = 5  # beyond which evenly spaced ones are given by their step


def design_in_words(blueprint: Blueprint) -> Iterator[str]:
    design = blueprint.design
    yield " ".join([_arms(design), _looks(design), *_enrolment(design)])
    yield " ".join(_question(blueprint))
    yield " ".join(_stopping(blueprint))
    yield from (_scenario(design, name) for name in design.scenarios)
    yield " ".join(_simulation(design))


def _arms(design: Design) -> str:
    treatments = quoted(design.arms[1:])
    allocation = "equally" if len(set(design.ratio)) == 1 else f"{':'.join(map(str, design.ratio))}, control first"
    return f"The design compares {treatments} with the control arm '{design.control}', allocated {allocation}."


def _looks(design: Design) -> str:
    looks, steps = design.looks, set(np.diff(design.looks).tolist())
    sizes = f"at {joined(map(whole, looks))}"
    if len(looks) > _MOST_LISTED_LOOKS and len(steps) == 1:
        sizes = f"every {whole(steps.pop())} from {whole(looks[0])} to {whole(looks[-1])}"
    count = f"{len(looks)} looks" if looks[1:] else "one look"
    return f"It has {count}, {sizes} {unit_of_looks(design.type == 'survival')}."


def _enrolment(design: Design) -> Iterator[str]:
    if design.enrolment_rate:
        most = f", up to {whole(design.participants)} in all" if design.participants else ""
        yield f"It enrols {format_exact(design.enrolment_rate)} participants in each unit of time{most}."
        if design.lag:
            yield (
                f"An outcome is known after a lag of {format_exact(design.lag)}, so up to "
                f"{whole(design.lag * design.enrolment_rate)} more are enrolled at each look."
            )


def _outcome(design: Design) -> str:
    if design.type == "continuous":
        return f"continuous, with an SD of {format_exact(design.sd or 1)} in each arm"
    if design.type == "count":
        dispersion, exposure = format_exact(design.dispersion or 0), format_exact(design.exposure or 1)
        return f"a count, with a dispersion of {dispersion} and an exposure of {exposure} for each participant"
    return f"{'the time to ' * (design.type == 'survival')}an event that is {design.event_is}"


def _belief(prior: Mixture, scale: Scale) -> str:
    median, lower, upper = scale.from_link(prior.quantile([0.5, 0.025, 0.975]))
    return f"{format_effect(median, lower, upper, ratio=scale.is_ratio)}, as a median and its central 95%"


def _question(blueprint: Blueprint) -> Iterator[str]:
    design, prior, scale = blueprint.design, blueprint.prior, blueprint.design.scale
    yield f"The outcome is {_outcome(design)}. There is benefit where the {scale.name} is {scale.benefit_side}."
    effects = {
        "smallest important benefit": design.important,
        "effect hoped for": design.hoped_for,
        "margin": design.margin,
    }
    yield from (f"The {name} is {format_exact(value)}." for name, value in effects.items() if value is not None)
    if prior.absolute:
        yield "The prior is uniform on each arm's risk."
    else:
        yield f"The prior on the {scale.name} is {'flat' if prior.is_flat else _belief(prior, scale)}."


def _stopping(blueprint: Blueprint) -> Iterator[str]:
    design, rules = blueprint.design, blueprint.rules
    success = rule_in_words(rules.success_rule, rules.success_thresholds)
    if not design.arms[2:]:
        yield f"The trial ends in success when {success}."
    elif design.after_success == "stop":
        yield f"A treatment succeeds when {success}. One success ends the whole trial, for the other treatments too."
    else:
        yield f"A treatment succeeds when {success}. Its arm then closes, and the other treatments go on."
    others = []
    for rule, thresholds in rules.thresholds.items():
        is_futility = rule.endswith("futility")
        if rule != rules.success_rule and (judged := thresholds[:-1] if is_futility else thresholds):
            others.append(rule_in_words(rule, judged) + " before the last look" * is_futility)
    if others:
        subject = "A treatment's arm closes" if design.arms[2:] else "It ends"
        yield f"{subject} without success when {', or when '.join(others)}."
    if "equivalence" in rules.thresholds:
        width = abs(rules.margin or rules.important or 0.0)
        lower, upper = (format_exact(float(f"{design.scale.from_link(end):.4g}")) for end in (-width, width))
        yield f"Equivalence is an effect from {lower} to {upper}."
    if design.arms[2:] and design.looks[1:] and (others or design.after_success == "continue"):
        yield "The places of a closed arm go to the others, and the trial ends when no treatment is left."


def _truth(design: Design, arm: TrueArm, effect: float | Mixture) -> str:
    scale = design.scale
    if isinstance(effect, Mixture):
        return f"{with_article(scale.name)} drawn from {_belief(effect, scale)}"
    if isinstance(arm.effect, float):
        return f"{with_article(scale.name)} of {format_exact(arm.effect)}"
    if arm.median:
        return f"a median time of {format_exact(arm.median)}"
    if arm.risk and arm.by:
        return f"a risk of {format_level(arm.risk)} by time {format_exact(arm.by)}"
    assert arm.value is not None
    if design.type == "binary":
        return f"a risk of {format_level(arm.value)}"
    return f"a {'rate' if design.type == 'count' else 'mean'} of {format_exact(arm.value)}"


def _scenario(design: Design, name: str) -> str:
    effects = zip(design.arms, (0.0, *truth_of(design, name).effects), strict=True)
    truths = (f"'{arm}' has {_truth(design, design.scenarios[name][arm], effect)}" for arm, effect in effects)
    return f"In the scenario '{name}', {'; '.join(truths)}."


def _simulation(design: Design) -> Iterator[str]:
    error = f"a {'family-wise ' * bool(design.arms[2:])}one-sided type I error of {format_level(design.type_1_error)}"
    yield f"Each scenario is simulated {whole(design.simulations)} times."
    if calibrate := design.calibrate:
        ignored = "" if calibrate.binding else ", even if the other rules are ignored"
        yield f"The threshold of success is also calibrated to {error} in '{calibrate.scenario}'{ignored}."
    if size := design.sample_size:
        yield f"The size is sought that gives a {format_level(size.power)} probability of success in '{size.scenario}'."
    if design.compare:
        yield f"Frequentist designs are compared at {error}: {joined(METHOD_NAMES[name] for name in design.compare)}."
