"""The clean data of one analysis, with an account of everybody who was read."""

from dataclasses import dataclass, replace

import numpy as np

from trialbayes.cleaning import predictors
from trialbayes.cleaning.dates import read_days
from trialbayes.cleaning.order import content_order
from trialbayes.cleaning.persons import Persons
from trialbayes.cleaning.population import Population
from trialbayes.cleaning.randomised import Flow, Randomised, count_by_arm, select
from trialbayes.cleaning.sheet import Sheet, trial_columns
from trialbayes.core.columns import Categories
from trialbayes.core.errors import Problems, UserError
from trialbayes.core.labels import label_key, label_order, tidy_label
from trialbayes.core.scale import Array
from trialbayes.families.dataset import Dataset
from trialbayes.families.outcome import Modelled
from trialbayes.study.rows import Rows


@dataclass(frozen=True)
class Cleaned:
    data: Dataset
    flow: Flow
    notes: list[str]  # never with a participant's own value
    rows: Randomised | None = None
    order: Array | None = None  # for each of `data`, its participant in `rows`


def _auxiliary(outcome: Modelled) -> list[str]:
    return outcome.imputation.auxiliary if outcome.missing_outcomes == "impute" else []


def outcome_columns(outcome: Modelled) -> list[str]:
    names = [*outcome.columns, *outcome.where, *outcome.covariates, *outcome.factors, *outcome.subgroups]
    singles = [outcome.site, outcome.visit_column, outcome.replay and outcome.replay.enrolled]
    return list(dict.fromkeys([*names, *_auxiliary(outcome), *(name for name in singles if name)]))


def block_of(names: dict[str, str]) -> tuple[str, ...]:
    """The keys under which a trial file has this outcome and variant."""
    variant = () if names["variant"] == "primary" else ("variants", names["variant"])
    return "outcomes", names["outcome"], *variant


def from_totals(settings: Rows, outcome: Modelled) -> Cleaned:
    control = settings.arm.control
    others = settings.arm.treatment or [arm for arm in outcome.typed_arms if label_key(arm) != label_key(control)]
    data = outcome.totals([control, *others])
    data = replace(data, arms=list(map(tidy_label, data.arms)))
    outcome.check_data(data)
    totals = dict(zip(data.arms, outcome.in_order(outcome.typed, [control, *others]), strict=True))
    flow: Flow = {}
    if randomised := {arm: total.randomised for arm, total in totals.items() if total.randomised}:
        if lacking := [arm for arm in totals if arm not in randomised]:
            raise UserError(f"`randomised` is not given for '{lacking[0]}'. Give it for every arm, or for none.")
        flow["randomised"] = randomised
        flow["missing_outcome"] = {arm: randomised[arm] - total.n for arm, total in totals.items()}
    if analysed := {arm: total.n for arm, total in totals.items() if total.n}:
        flow["analysed"] = analysed
    return Cleaned(data, flow, [])


def from_rows(whole: Sheet, outcome: Modelled) -> Cleaned:
    problems = Problems()
    with problems.gather():
        whole.check_names([*trial_columns(whole.settings), *outcome_columns(outcome)])
    with problems.gather():
        _check_roles(whole.settings, outcome)
        chosen = select(whole, outcome.where)
        data, clusters = _read(chosen, outcome)
    problems.raise_any()
    flow, notes, rows = chosen.flow, chosen.notes, content_order(data, clusters)
    if outcome.missing_covariates == "drop":
        lacks = predictors.incomplete(data, data.group)
        flow["missing_covariate"] = count_by_arm(data.arm[lacks], data.arms)
        rows = rows[~lacks[rows]]
    data, clusters = data.take(rows), clusters and Categories(clusters.codes[rows], clusters.names)
    if not data.sizes().all():
        raise UserError("`missing_covariates: drop` leaves nobody in one of the arms. Adjust for fewer columns.")
    # One at a time, so that a large trial never holds two copies of them all.
    for name, values in data.covariates.items():
        data.covariates[name] = predictors.fill_numbers(name, values, notes)
    data = replace(
        data,
        factors={name: predictors.fill_categories(name, found, notes) for name, found in data.factors.items()},
        subgroups={name: predictors.check_subgroup(name, found, notes) for name, found in data.subgroups.items()},
    )
    data = predictors.with_groups(data, outcome.site, clusters, notes)
    outcome.check_data(data)
    _close_flow(flow, data, chosen.population, outcome.missing_outcomes != "leave_out", notes)
    return Cleaned(data, flow, list(dict.fromkeys(notes)), chosen, rows)


def _close_flow(flow: Flow, data: Dataset, population: Population, filled_in: bool, notes: list[str]) -> None:
    def count(*groups: Array) -> dict[str, int]:
        return count_by_arm(np.concatenate(groups), data.arms)

    absent = population.arm[population.absent & (population.arm < len(data.arms))]
    if filled_in and len(absent):
        flow["excluded"] |= {arm: flow["excluded"][arm] + n for arm, n in count(absent).items()}
        notes.append(
            f"`where` finds no row for {len(absent):,} of the participants, whose outcome cannot be filled in. To "
            "include them, give a file of one row a participant as `data`, and `join` this one to it."
        )
        absent = absent[:0]
    visits = data.outcome["y"].reshape(len(data.arm), -1)
    flow["missing_outcome"] = count(data.arm[np.isnan(visits[:, -1])], absent)
    if visits.shape[1] > 1:
        flow["no_visit"] = count(data.arm[~data.known], absent)
    flow["analysed"] = count(data.arm[data.known | filled_in])


def _check_roles(settings: Rows, outcome: Modelled) -> None:
    fixed = {
        "the arm": [settings.arm.column or ""],
        "the identifier": [settings.id or ""],
        "the outcome": outcome.columns,
    }
    adjusted = [*outcome.covariates, *outcome.factors, *filter(None, [outcome.site])]
    for role, columns in fixed.items():
        for name in (*adjusted, *outcome.subgroups, *_auxiliary(outcome)):
            if label_key(name) in map(label_key, columns):
                raise UserError(f"'{name}' is {role}, so the analysis cannot also be adjusted or split by it.")
    if label_key(settings.arm.column or "") in map(label_key, outcome.columns):
        raise UserError(f"'{settings.arm.column}' is the arm, so it cannot be the outcome too. Correct the column.")
    keys = list(map(label_key, adjusted))
    if twice := [name for name in adjusted if keys.count(label_key(name)) > 1]:
        raise UserError(f"'{twice[0]}' is given twice among `covariates`, `factors` and `site`. Keep one.")
    if outcome.visit_column and not settings.id:
        raise UserError("With one row a visit, the trial needs `id`: the column that says whose visit it is.")


def _read(chosen: Randomised, outcome: Modelled) -> tuple[Dataset, Categories | None]:
    """The participants with their gaps and with the site as `group`, and their clusters."""
    sheet, settings, problems = chosen.sheet, chosen.sheet.settings, Problems()
    persons = Persons(sheet, chosen.person, int(chosen.person.max()) + 1)
    if not outcome.visit_column:
        persons.check_one_row_each()
    arm = persons.categories(str(settings.arm.column), chosen.arms).codes
    data, clusters = Dataset(chosen.arms.names, arm, np.ones(len(arm)), {}), None

    def categories(name: str, role: str) -> Categories:
        return persons.categories(name, predictors.read_categories(sheet, name, role, chosen.notes))

    with problems.gather():
        for key, values in outcome.read(sheet).items():
            data.outcome[key] = persons.visits(outcome.visit_column, values) if outcome.visit_column else values
    for name in sorted(outcome.covariates, key=label_order):
        with problems.gather():
            data.covariates[name] = persons.numbers(name, predictors.read_covariate(sheet, name))
    for role, names, found in (
        ("factor", sorted(outcome.factors, key=label_order), data.factors),
        ("subgroup", outcome.subgroups, data.subgroups),
    ):
        for name in names:
            with problems.gather():
                found[name] = categories(name, role)
    for name in sorted(_auxiliary(outcome), key=label_order):
        with problems.gather():
            for title, values in predictors.read_auxiliary(sheet, name, chosen.notes).items():
                data.auxiliary[title] = persons.numbers(name, values)
    with problems.gather():
        data = replace(data, group=categories(outcome.site, "site") if outcome.site else None)
    if settings.cluster:
        with problems.gather():
            clusters = predictors.read_categories(sheet, settings.cluster, "cluster", chosen.notes)
            predictors.check_clusters(sheet, settings.cluster, clusters, chosen.arms)
            clusters = persons.categories(settings.cluster, clusters)
    if outcome.replay and (enrolled := outcome.replay.enrolled):
        with problems.gather():
            data = replace(data, enrolled=persons.numbers(enrolled, _enrolment(sheet, enrolled)))
    problems.raise_any()
    return data, clusters


def _enrolment(sheet: Sheet, name: str) -> Array:
    column = sheet.column(name)
    values = column.numbers() if column.is_numeric() else read_days(column, sheet.settings.dates)
    column.refuse(np.isnan(values), "A replay needs to know when everybody was enrolled. Fill this in.")
    return values
