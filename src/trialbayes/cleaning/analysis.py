"""The clean data of one analysis, with an account of everybody who was read."""

from dataclasses import dataclass, replace

import numpy as np

from trialbayes.cleaning import predictors
from trialbayes.cleaning.dates import read_days
from trialbayes.cleaning.randomised import Flow, Randomised, count_by_arm, people, select
from trialbayes.cleaning.sheet import Sheet, trial_columns
from trialbayes.core.columns import Categories
from trialbayes.core.errors import Problems, UserError
from trialbayes.core.labels import label_key, tidy_label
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
    return _closed(replace(data, arms=list(map(tidy_label, data.arms))), outcome, {}, [])


def from_rows(whole: Sheet, outcome: Modelled) -> Cleaned:
    problems = Problems()
    with problems.gather():
        whole.check_names([*trial_columns(whole.settings), *outcome_columns(outcome)])
    with problems.gather():
        _check_roles(whole.settings, outcome)
        chosen = select(whole, outcome.where)
        data, clusters = _read(chosen, _Persons.of(chosen, outcome), outcome)
    problems.raise_any()
    flow, notes = chosen.flow, chosen.notes
    if outcome.visit_column:
        rows = count_by_arm(chosen.arms.codes, data.arms)
        flow["further_visits"] = {arm: rows[arm] - count for arm, count in count_by_arm(data.arm, data.arms).items()}
    flow["randomised"] = count_by_arm(data.arm, data.arms)
    if outcome.missing_covariates == "drop":
        lacks = predictors.incomplete(data, data.group)
        flow["missing_covariate"] = count_by_arm(data.arm[lacks], data.arms)
        data, clusters = data.take(~lacks), clusters and Categories(clusters.codes[~lacks], clusters.names)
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
    return replace(_closed(data, outcome, flow, notes), rows=chosen)


def _closed(data: Dataset, outcome: Modelled, flow: Flow, notes: list[str]) -> Cleaned:
    outcome.check_data(data)
    flow.setdefault("randomised", count_by_arm(data.arm, data.arms, data.weight))
    flow["missing_outcome"] = count_by_arm(data.arm, data.arms, data.weight * ~data.known)
    analysed = data.known | (outcome.missing_outcomes != "leave_out")
    flow["analysed"] = count_by_arm(data.arm, data.arms, data.weight * analysed)
    return Cleaned(data, flow, list(dict.fromkeys(notes)))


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


@dataclass(frozen=True)
class _Persons:
    """Turns one value a row into one value a participant."""

    sheet: Sheet
    index: Array  # each row's participant
    count: int

    @classmethod
    def of(cls, chosen: Randomised, outcome: Modelled) -> "_Persons":
        sheet, first = chosen.sheet, people(chosen.sheet, chosen.arms)
        is_first = first == np.arange(len(first))
        if sheet.settings.id and not outcome.visit_column:
            sheet.refuse(
                ~is_first,
                sheet.settings.id,
                f"This participant has an earlier row: {len(first):,} rows are {is_first.sum():,} people. Keep one row "
                "each with `where`, such as one visit or one parameter, or remove the duplicates.",
            )
        return cls(sheet, (np.cumsum(is_first) - 1)[first], int(is_first.sum()))

    def categories(self, name: str, found: Categories) -> Categories:
        if self.count == len(self.index):
            return found
        codes = self.numbers(name, np.where(found.codes < 0, np.nan, found.codes))
        return Categories(np.nan_to_num(codes, nan=-1).astype(int), found.names)

    def numbers(self, name: str, values: Array) -> Array:
        if self.count == len(self.index):
            return values
        merged = one_each(values, self.index, self.count)
        self.sheet.refuse(
            ~np.isnan(values) & (values != merged[self.index]),
            name,
            "This differs from the same participant's earlier row. Only what was measured at baseline can be used.",
        )
        return merged

    def visits(self, name: str, values: Array) -> Array:
        visit = self.sheet.column(name).categories(likely_gaps=True)
        pairs = self.index * (len(visit.names) + 1) + visit.codes + 1
        again = visit.codes >= 0
        again[np.unique(pairs, return_index=True)[1]] = False
        self.sheet.refuse(again, name, "This participant has an earlier row for the same visit. Remove one.")
        merged = np.full((self.count, *values.shape[1:]), np.nan)
        np.fmax.at(merged, self.index, values)
        return merged


def one_each(values: Array, index: Array, count: int) -> Array:
    """Each participant's first known value."""
    known = np.flatnonzero(~np.isnan(values))
    owners, firsts = np.unique(index[known], return_index=True)
    merged = np.full(count, np.nan)
    merged[owners] = values[known[firsts]]
    return merged


def _read(chosen: Randomised, persons: _Persons, outcome: Modelled) -> tuple[Dataset, Categories | None]:
    """The participants with their gaps and with the site as `group`, and their clusters."""
    sheet, settings, problems = chosen.sheet, chosen.sheet.settings, Problems()
    arm = persons.categories(str(settings.arm.column), chosen.arms).codes
    data, clusters = Dataset(chosen.arms.names, arm, np.ones(len(arm)), {}), None

    def categories(name: str, role: str) -> Categories:
        return persons.categories(name, predictors.read_categories(sheet, name, role, chosen.notes))

    with problems.gather():
        for key, values in outcome.read(sheet).items():
            data.outcome[key] = persons.visits(outcome.visit_column, values) if outcome.visit_column else values
    for name in outcome.covariates:
        with problems.gather():
            data.covariates[name] = persons.numbers(name, predictors.read_covariate(sheet, name))
    for role, names, found in (
        ("factor", outcome.factors, data.factors),
        ("subgroup", outcome.subgroups, data.subgroups),
    ):
        for name in names:
            with problems.gather():
                found[name] = categories(name, role)
    for name in _auxiliary(outcome):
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
