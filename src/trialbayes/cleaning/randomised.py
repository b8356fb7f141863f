"""Which rows are randomised participants, and in which arm."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow.compute as pc

from trialbayes.cleaning.column import LIKELY_GAPS, Column
from trialbayes.cleaning.population import Population, Sifted, identifiers
from trialbayes.cleaning.sheet import Sheet
from trialbayes.core import limits
from trialbayes.core.columns import Categories
from trialbayes.core.errors import Problems
from trialbayes.core.labels import label_key
from trialbayes.core.scale import Array
from trialbayes.core.where import Condition, Where
from trialbayes.readers.mention import misnamed
from trialbayes.readers.numbers import mask_of
from trialbayes.study.rows import Arm

OUT_OF_SCOPE = "a crossover or stepped-wedge trial, which is out of scope: it cannot be analysed as a parallel one"
OTHER_ARMS = "(other)"  # in the flow, for arms that `where` leaves out altogether

Flow = dict[str, dict[str, int]]  # by stage, then by arm; "" is no arm


@dataclass(frozen=True)
class Randomised:
    sheet: Sheet  # the rows that both the trial's and the outcome's `where` keep
    arms: Categories  # of those rows, control first
    person: Array  # of those rows, numbered from 0
    population: Population
    flow: Flow  # as far as `excluded`
    notes: list[str]


def count_by_arm(codes: Array, names: list[str]) -> dict[str, int]:
    """Every arm, and then the rows with none if there are any."""
    none, *counts = np.bincount(codes + 1, minlength=len(names) + 1).tolist()
    return dict(zip(names, counts, strict=True)) | ({"": none} if none else {})


def select(whole: Sheet, where: Where) -> Randomised:
    settings = whole.settings
    assert settings.arm.column
    in_trial = Sifted.of(whole, settings.where).kept
    trial = whole.keep(in_trial)
    sifted = Sifted.of(trial, where)
    sheet = trial.keep(sifted.kept)
    arms = _arms(sheet.column(settings.arm.column), settings.arm)
    has_arm = arms.codes >= 0
    if not has_arm.all():
        _check_unrandomised(sheet, ~has_arm)
    notes = [*_recode_notes(whole), *_bound_notes(whole, settings.where), *_bound_notes(trial, where)]
    kept = in_trial.copy()
    kept[in_trial] = sifted.kept
    every_arm = np.empty(len(whole), int)
    every_arm[kept] = arms.codes
    if not kept.all():
        every_arm[~kept] = _arms_left_out(whole.keep(~kept).column(settings.arm.column), arms.names, settings.arm)

    # With several rows a person, `where` keeps half of them at most, and only `id` could tell how many people they are.
    in_these_arms = np.isin(every_arm[in_trial], range(len(arms.names)))
    countable = bool(settings.id) or 2 * has_arm.sum() > in_these_arms.sum()
    if not countable:
        in_trial, trial, sifted = kept, sheet, Sifted.of(sheet, {})
        notes.append("The rows that `where` leaves out may be the same people's. Give `id` to count the randomised.")
    identifier = identifiers(trial)
    population = Population.of(trial, every_arm[in_trial], identifier, sifted)
    flow = _flow(every_arm, in_trial, population, arms.names, bool(where))
    if not countable:
        del flow["randomised"], flow["excluded"]

    sheet, arms = sheet.keep(has_arm), Categories(arms.codes[has_arm], arms.names)
    _check_ranges(sheet)
    person = _people(sheet, arms, identifier[sifted.kept][has_arm])
    return Randomised(sheet, arms, person, population, flow, _join_notes(sheet) + notes)


def _flow(arm: Array, in_trial: Array, population: Population, names: list[str], may_exclude: bool) -> Flow:
    def count(codes: Array) -> dict[str, int]:
        return count_by_arm(codes, [*names, OTHER_ARMS])

    rows, people = count(arm[in_trial]), count(population.arm)
    flow = {"read": count(arm)}
    if population.sheet.settings.where or not in_trial.all():
        flow["outside_where"] = count(arm[~in_trial])
    if "" in rows:
        flow["no_arm"] = {"": rows[""]}
    if len(population.person) > len(population.arm):
        flow["further_visits"] = {name: rows[name] - size for name, size in people.items()}
    flow["randomised"] = people
    if may_exclude:
        # Nobody in an arm that the outcome leaves out altogether is waited for.
        flow["excluded"] = count(population.arm[population.excluded | (population.arm == len(names))])
    return {stage: {name: n for name, n in counts.items() if n or name != OTHER_ARMS} for stage, counts in flow.items()}


def _arms(column: Column, arm: Arm) -> Categories:
    column.refuse(column.rows < 0, "The arm comes from this file. Add their rows, or leave them out with `where`.")
    declared = [arm.control, *arm.treatment]
    arms = column.categories(declared, likely_gaps=False)
    sizes = np.bincount(arms.codes + 1, minlength=len(arms.names) + 1)[1:]
    for name, size in zip(declared, sizes, strict=False):
        if not size:
            raise misnamed(
                name, f"No row has the arm '{name}'. The column '{column.name}' holds {column.values_found()}."
            )
    undeclared = np.arange(len(declared), len(arms.names))
    column.refuse(
        np.isin(arms.codes, [code for code in undeclared if label_key(arms.names[code]) in LIKELY_GAPS]),
        "This may be the name of an arm or a gap. If it is an arm, list it under `arm` as a `treatment`. If it is a "
        "gap, list it under `missing`.",
    )
    if len(arms.names) > 2:
        column.refuse_gap_codes(arms.codes >= len(declared), words_too=True)
    if len(arms.names) > limits.ARMS:
        raise column.problem(f"There are {len(arms.names):,} arms, and the limit is {limits.ARMS}. Is it the column?")
    if len(arms.names) < 2:
        raise column.problem(f"Every row is in the arm '{arm.control}', so there is nothing to compare. Check `where`.")
    if arm.treatment:
        column.refuse(
            arms.codes >= len(declared),
            "This arm is neither `control` nor a `treatment`. Correct it, list it, or leave it out with `where`.",
        )
    elif len(arms.names) > 2:
        slips = [code for code in undeclared if sizes[code] == 1 or sizes[code] <= min(3, sizes.max() / 10)]
        column.refuse(
            np.isin(arms.codes, slips),
            "So few rows have this arm that it looks like a slip. Correct it, `recode` it, or list every arm under "
            "`treatment`.",
        )
    # An arm is shown by its value label, whichever way the trial file names it.
    names = [column.cells.labels.get(label_key(name), name) for name in arms.names[: len(declared)]]
    if len({*map(label_key, names)}) < len(names):
        raise column.problem(f"Two arms have the same value label. Say `read_as: {{{column.name}: codes}}`.")
    return replace(arms, names=names + arms.names[len(declared) :])


def _check_unrandomised(sheet: Sheet, no_arm: Array) -> None:
    if sheet.settings.id:
        column = sheet.column(sheet.settings.id)
        keys = column.keys()
        column.refuse(
            no_arm & mask_of(pc.is_in(keys, keys.filter(~no_arm), skip_nulls=True)),
            "This participant has an arm in another row, but none in this one. Fill it in, leave the row out with "
            "`where`, or `join` the file to itself to `take` the arm from the row that has it.",
        )


def _arms_left_out(column: Column, names: list[str], arm: Arm) -> Array:
    """The arms of rows that are not analysed. Those that are not among `names` share the next code."""
    declared = [arm.control, *arm.treatment]
    codes = column.categories([*declared, *names[len(declared) :]], likely_gaps=True).codes
    return np.asarray(np.minimum(codes, len(names)))


def _check_ranges(sheet: Sheet) -> None:
    problems = Problems()
    for name, (lowest, highest) in sheet.settings.ranges.items():
        with problems.gather():
            values = sheet.numbers(name)
            sheet.refuse(
                (values < lowest) | (values > highest),
                name,
                f"This lies outside the allowed range of {lowest:g} to {highest:g}. Correct it, or list it under "
                "`missing` if it stands for a gap.",
            )
    problems.raise_any()


def _join_notes(sheet: Sheet) -> list[str]:
    notes, own = [], sheet.parts[0].table.file
    for part in sheet.parts[1:]:
        if absent := int(((part.rows if sheet.rows is None else part.rows[sheet.rows]) < 0).sum()):
            notes.append(
                f"{part.table.file} has no match for {absent:,} of the rows, whose values from it are missing."
            )
        if part.unused:
            notes.append(f"{own} has no row for {part.unused:,} of the people in {part.table.file}, who are left out.")
    return notes


def _bound_notes(sheet: Sheet, where: Where) -> list[str]:
    bounded = (n for n, c in where.items() if isinstance(c, Condition) and (c.above, c.below) != (None, None))
    gaps = {name: int((~sheet.column(name).has_value()).sum()) for name in bounded}
    return [
        f"'{name}' is missing in {count:,} of the rows, which `where` leaves out."
        for name, count in gaps.items()
        if count
    ]


def _recode_notes(whole: Sheet) -> list[str]:
    notes = []
    before = replace(whole, settings=whole.settings.model_copy(update={"recode": {}}))
    for name, recode in whole.settings.recode.items():
        if label_key(name) in map(label_key, whole.settings.derive):
            continue
        column = before.column(name)
        owners = set(column.owners(list(recode)))
        unused = [old for index, old in enumerate(recode) if index not in owners]
        if len(unused) == len(recode):
            raise misnamed(
                unused[0], f"`recode` names '{unused[0]}', but the column '{name}' holds {column.values_found()}."
            )
        notes += [f"No row has '{old}' in '{name}', which `recode` names." for old in unused]
    return notes


def _people(sheet: Sheet, arms: Categories, identifier: Array) -> Array:
    if not sheet.settings.id:
        return np.arange(len(sheet))
    sheet.refuse(identifier < 0, sheet.settings.id, "This participant has an arm but no identifier. Fill it in.")
    _, first, person = np.unique(identifier, return_index=True, return_inverse=True)
    sheet.refuse(
        arms.codes != arms.codes[first[person]],
        sheet.settings.id,
        f"This participant is in more than one arm, as in {OUT_OF_SCOPE}. If the identifier is a slip, correct it.",
    )
    # In order of appearance, so that with one row each a participant's number is that of their row.
    return np.asarray(np.argsort(np.argsort(first))[person])
