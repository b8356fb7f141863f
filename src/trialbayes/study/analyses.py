"""Turns the outcomes and variants of a trial file into checked analyses."""

from typing import Any

from trialbayes.core.errors import Problem, Problems, UserError, listing, located, nearest
from trialbayes.core.labels import label_key
from trialbayes.families.context import prior_context
from trialbayes.families.outcome import Modelled, Outcome
from trialbayes.families.registry import FAMILIES
from trialbayes.priors.forms import REFERENCES, Prior
from trialbayes.priors.resolve import Context, default_priors, expand, resolve
from trialbayes.readers.settings_file import SettingsFile
from trialbayes.sequential.looks import check_replay
from trialbayes.study.scope import refuse_out_of_scope
from trialbayes.study.trial import Analysis, Trial

Keys = tuple[str, ...]


def look_up_priors(priors: Any, shared: dict[str, Prior]) -> Any:
    """Puts each shared prior in the place of its name."""
    names = [priors] if isinstance(priors, str) else priors
    if isinstance(names, list) and all(isinstance(name, str) for name in names):
        priors = {name: name for name in names}
    if not isinstance(priors, dict):
        return priors
    return {name: shared.get(value, value) if isinstance(value, str) else value for name, value in priors.items()}


def analyses_of(name: str, trial: Trial, file: SettingsFile, shared: dict[str, Prior]) -> list[Analysis]:
    problems, analyses = Problems(), []
    for outcome_name, block in trial.outcomes.items():
        at: Keys = ("outcomes", outcome_name)
        own = {key: value for key, value in block.items() if key != "variants"}
        with problems.gather():
            for variant, changes in _variants(block, file, at).items():
                # What a publication printed is about one analysis, so a variant does not inherit it.
                keys = {key: value for key, value in own.items() if key != "claims" or variant == "primary"} | changes
                here = at if variant == "primary" else (*at, "variants", variant)
                outcome = _outcome(keys, trial, file, here, shared | trial.priors)
                names = {"trial": name, "outcome": outcome_name, "variant": variant}
                analyses.append(Analysis(names, file.name, trial, outcome))
            _refuse_idle_keys([each.outcome for each in analyses if each.names["outcome"] == outcome_name], file, at)
    problems.raise_any()
    return analyses


def _refuse_idle_keys(variants: list[Outcome], file: SettingsFile, at: Keys) -> None:
    """A variant inherits every key, so one is idle only where no variant has a use for it."""
    uses = {
        "imputation": ("`missing_outcomes: impute`", lambda each: getattr(each, "missing_outcomes", "") == "impute"),
        "control_risks": ("an outcome with an event", lambda each: each.has_event),
    }
    for key, (needs, has_use) in uses.items():
        if any(key in each.model_fields_set for each in variants) and not any(map(has_use, variants)):
            with located(file.name, file.place(*at, key)):
                raise UserError(f"`{key}` does nothing here, since it goes with {needs}. Remove it.")


def _variants(block: dict[str, Any], file: SettingsFile, at: Keys) -> dict[str, dict[str, Any]]:
    variants = block.get("variants") or {}
    with located(file.name, file.place(*at, "variants")):
        if not isinstance(variants, dict) or not all(isinstance(keys, dict) for keys in variants.values()):
            raise UserError("Give each variant a name and the keys that it changes, as in `crude: {covariates: []}`.")
        if "primary" in variants:
            raise UserError("`primary` is the outcome itself. Give this variant another name.")
    return {"primary": {}} | variants


def _outcome(keys: dict[str, Any], trial: Trial, file: SettingsFile, at: Keys, shared: dict[str, Prior]) -> Outcome:
    with located(file.name, file.place(*at, "type")):
        try:
            refuse_out_of_scope(keys)
        except ValueError as error:
            raise UserError(str(error)) from None
        kind = str(keys.get("type") or "")
        if kind not in FAMILIES:
            raise UserError(
                f"`type` is {f'{kind!r}, which is unknown' if kind else 'missing'}. {nearest(kind, FAMILIES)}"
            )
    outcome = file.validate(FAMILIES[kind], keys | {"priors": look_up_priors(keys.get("priors"), shared)}, at)
    with located(file.name, file.place(*at)):
        _check_against_trial(outcome, trial)
        if isinstance(outcome, Modelled) and outcome.replay:
            check_replay(outcome)
        context = prior_context(outcome, None)
        priors = expand(outcome.priors or default_priors(context))
    _check_priors(priors, context, file, at)
    return outcome.model_copy(update={"priors": priors})


def _check_against_trial(outcome: Outcome, trial: Trial) -> None:
    if outcome.from_rows:
        if not trial.data or not trial.arm.column:
            raise UserError("This outcome names a column, so the trial needs `data` and an `arm` with a `column`.")
        return
    arms = [trial.arm.control, *trial.arm.treatment]
    typed = list(map(label_key, outcome.typed_arms))
    if typed and trial.cluster:
        raise UserError("Arm totals cannot allow for `cluster`. Give the cluster-adjusted result as `type: estimate`.")
    if len(set(map(label_key, arms))) < len(arms) or len(set(typed)) < len(typed):
        raise UserError("One arm is named twice. Give each arm once.")
    if not typed and len(arms) != 2:
        raise UserError("A published estimate compares two arms. Name one `treatment` beside `control` under `arm`.")
    if typed and (
        len(typed) < 2 or label_key(arms[0]) not in typed or (arms[1:] and {*typed} != {*map(label_key, arms)})
    ):
        raise UserError(
            f"The totals are for {listing(outcome.typed_arms)}, but `arm` names {listing(arms)}. Match them."
        )


def _check_priors(priors: dict[str, Prior], context: Context, file: SettingsFile, at: Keys) -> None:
    problems = Problems()
    for name, prior in priors.items():
        place = file.place(*at, "priors", name)
        if label_key(name) == "frequentist" or (name in REFERENCES and prior.rule != name):
            problems.found.append(
                Problem(f"The name '{name}' has a fixed meaning. Rename this prior.", file.name, place)
            )
        with problems.gather(), located(file.name, place):
            resolve(prior, context)
    problems.raise_any()
