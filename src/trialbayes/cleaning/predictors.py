"""Covariates, factors, sites, clusters and subgroups, with their gaps."""

import re
from dataclasses import replace

import numpy as np

from trialbayes.cleaning.column import LIKELY_GAPS, Column
from trialbayes.cleaning.gap_codes import says_no_answer
from trialbayes.cleaning.randomised import OUT_OF_SCOPE
from trialbayes.cleaning.sheet import Sheet
from trialbayes.core import limits
from trialbayes.core.columns import Categories
from trialbayes.core.errors import UserError
from trialbayes.core.labels import label_key
from trialbayes.core.scale import Array
from trialbayes.families.blocks import small_strata
from trialbayes.families.dataset import Dataset

GAP_LEVEL = "(missing)"
_MOST_LEVELS = {
    "factor": limits.FACTOR_LEVELS,
    "subgroup": limits.SUBGROUP_LEVELS,
    "site": limits.GROUPS,
    "cluster": limits.GROUPS,
}


def read_categories(sheet: Sheet, name: str, role: str, notes: list[str]) -> Categories:
    column = sheet.column(name)
    found = column.categories()
    levels, known = len(found.names), int((found.codes >= 0).sum())
    crowded = levels > 10 and (levels > known / 2 if role in ("factor", "subgroup") else levels == known)
    if levels > _MOST_LEVELS[role] or crowded:
        raise column.problem(
            f"This has {levels:,} categories among {known:,} rows, as an identifier or a measurement would. "
            f"A {role} may have {_MOST_LEVELS[role]:,} at most, with several participants in each. List a measurement "
            "under `covariates`, or merge categories with `recode`."
        )
    if not levels:
        raise column.problem(f"This {role} is empty in every row. Remove it from the trial file.")
    column.refuse_gap_codes(found.codes >= 0, any_number=role in ("site", "cluster"))
    notes += [
        f"'{level}' in '{name}' is taken as a category. If it stands for a gap, list it under `missing`."
        for level in found.names
        if label_key(level) in LIKELY_GAPS or says_no_answer(level)
    ]
    return found


def read_covariate(sheet: Sheet, name: str) -> Array:
    column = sheet.column(name)
    try:
        values = column.numbers()
    except UserError:
        if not any(character.isdigit() for text in column.spellings[1][:50].to_pylist() for character in text):
            raise column.problem(f"This holds {column.values_found()}. List it under `factors`.") from None
        raise
    if np.isnan(values).all():
        raise column.problem("This covariate is empty in every row. Remove it from the trial file.")
    return values


def holds_numbers(column: Column) -> bool:
    """For a column whose role nobody has given. A slip among numbers must not turn them into categories."""
    texts = [text.strip() for text in column.spellings[1][:50].to_pylist()]
    mostly = sum(bool(re.fullmatch(r"[-+\d.,]+", text)) for text in texts) > max(5, len(texts) / 2)
    return not column.cells.labels and (mostly or column.is_numeric())


def read_auxiliary(sheet: Sheet, name: str, notes: list[str]) -> dict[str, Array]:
    if holds_numbers(sheet.column(name)):
        return {name: read_covariate(sheet, name)}
    found = read_categories(sheet, name, "factor", notes)
    return {f"{name}: {level}": (found.codes == code).astype(float) for code, level in enumerate(found.names)}


def _compact(found: Categories) -> Categories:
    used = np.flatnonzero(np.bincount(found.codes + 1)[1:])
    codes = np.full(len(found.names) + 1, -1)
    codes[used] = np.arange(len(used))
    return Categories(codes[found.codes], [found.names[code] for code in used])


def incomplete(data: Dataset, site: Categories | None) -> Array:
    lacks = np.zeros(len(data.arm), bool)
    for values in data.covariates.values():
        lacks |= np.isnan(values)
    for found in (*data.factors.values(), *([site] if site else [])):
        lacks |= found.codes < 0
    return lacks


def fill_numbers(name: str, values: Array, notes: list[str]) -> Array:
    if not (gaps := np.isnan(values)).any():
        return values
    notes.append(f"'{name}' is missing for {gaps.sum():,} of the participants, who are given the mean over all arms.")
    return np.where(gaps, values[~gaps].mean(), values)


def fill_categories(name: str, found: Categories, notes: list[str]) -> Categories:
    if (gaps := found.codes < 0).any():
        notes.append(f"'{name}' is missing for {gaps.sum():,} of the participants, who form a category of their own.")
    return _compact(Categories(np.where(gaps, len(found.names), found.codes), [*found.names, GAP_LEVEL]))


def check_subgroup(name: str, found: Categories, notes: list[str]) -> Categories:
    found = _compact(found)
    if len(found.names) < 2:
        raise UserError(f"Everybody analysed has the same '{name}', so it makes no subgroups. Remove it.")
    if gaps := int((found.codes < 0).sum()):
        notes.append(f"'{name}' is missing for {gaps:,} of the participants, who are in none of its subgroups.")
    return found


def _arms_within(group: Categories, data: Dataset) -> Array:
    """Whether each group has anybody in each arm."""
    present = np.zeros((len(group.names), len(data.arms)), bool)
    present[group.codes[group.codes >= 0], data.arm[group.codes >= 0]] = True
    return present


def follows_arm(group: Categories, data: Dataset) -> bool:
    return bool((_arms_within(group, data).sum(axis=1) <= 1).all())


def check_clusters(sheet: Sheet, name: str, clusters: Categories, arms: Categories) -> None:
    sheet.refuse(clusters.codes < 0, name, "This participant has no cluster. Fill it in.")
    first = np.unique(clusters.codes, return_index=True)[1][clusters.codes]
    sheet.refuse(
        arms.codes != arms.codes[first],
        name,
        f"The arm changes within this cluster, as in {OUT_OF_SCOPE}. If people were randomised one by one, give the "
        "column as `site` and remove `cluster`. If each arm numbers its clusters afresh, give them different names.",
    )


def with_groups(data: Dataset, site: str | None, clusters: Categories | None, notes: list[str]) -> Dataset:
    data = _grouped(data, site, clusters, notes)
    if name := small_strata(data):
        instead = "it is left out, and the clusters allow for it" if clusters else "they are analysed as blocks"
        notes.append(
            f"'{name}' has {len(data.factors[name].names):,} levels with few participants in each. A coefficient for "
            f"each would exaggerate a ratio, so where the measure is a ratio {instead}."
        )
    return data


def _grouped(data: Dataset, site: str | None, clusters: Categories | None, notes: list[str]) -> Dataset:
    """Takes the site out of `data.group`, if it must give way to clusters."""
    sites = data.group
    if clusters is None:
        if sites and follows_arm(sites, data):
            raise UserError(
                f"Everybody at each '{site}' is in the same arm, so these were randomised as clusters. Remove `site`, "
                f"and give the trial `cluster: {site}`."
            )
        return replace(data, group=sites and fill_categories(str(site), sites, notes), grouping="site" if sites else "")
    clusters = _compact(clusters)
    for arm, count in zip(data.arms, _arms_within(clusters, data).sum(axis=0), strict=True):
        if count < 2:
            raise UserError(
                f"The arm '{arm}' has fewer than 2 clusters, so its effect cannot be told from that of the cluster. "
                "Check `cluster` and `where`."
            )
    factors = data.factors
    if sites and follows_arm(sites, data):
        notes.append(f"'{site}' is left out, because each site lies in one arm. The clusters allow for it.")
    elif sites:
        factors = factors | {str(site): fill_categories(str(site), sites, notes)}
    return replace(data, factors=factors, group=clusters, grouping="cluster")
