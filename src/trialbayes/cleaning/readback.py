"""One analysis in plain English, so that a misreading shows before anything is fitted."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from trialbayes.cleaning.analysis import Cleaned
from trialbayes.cleaning.randomised import Flow, count_by_arm
from trialbayes.cleaning.sheet import Sheet
from trialbayes.core.columns import Categories
from trialbayes.core.errors import listing
from trialbayes.core.formatting import format_level, format_number
from trialbayes.core.labels import label_key
from trialbayes.core.scale import Array
from trialbayes.families.dataset import Dataset
from trialbayes.families.estimate import Estimate
from trialbayes.families.outcome import Modelled
from trialbayes.study.rows import Arm

Section = list[str]

_STAGES = {
    "read": "Rows read",
    "outside_where": "  left out by `where`",
    "no_arm": "  left out with no arm",
    "further_visits": "  further rows of the same people",
    "randomised": "Randomised",
    "excluded": "  excluded by the outcome's `where`",
    "missing_covariate": "  left out for a missing covariate",
    "missing_outcome": "  outcome missing",
    "no_visit": "  left out with no visit",
    "analysed": "Analysed",
}


def aligned(rows: list[list[str]], right: bool = True) -> Section:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "   ".join(
            cell.rjust(width) if right and index else cell.ljust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    ]


@dataclass
class _Witness:
    """Stands between an outcome and its rows, and notes what was read."""

    sheet: Sheet
    labels: dict[str, Categories] = field(default_factory=dict)
    values: dict[str, Array] = field(default_factory=dict)

    def numbers(self, column: str) -> Array:
        return self.values.setdefault(column, self.sheet.numbers(column)).copy()

    def is_numeric(self, column: str) -> bool:
        return self.sheet.is_numeric(column)

    def outcome_labels(self, column: str, declared: Sequence[str]) -> Categories:
        self.labels[column] = self.sheet.outcome_labels(column, declared)
        return self.sheet.outcome_labels(column, declared)

    def refuse(self, rows: Array, column: str, message: str) -> None:
        self.sheet.refuse(rows, column, message)

    def refuse_gaps(self, rows: Array, column: str, message: str) -> None:
        self.sheet.refuse_gaps(rows, column, message)


def _span(name: str, values: Array) -> str:
    lowest, highest = (format_number(float(extreme(values)), digits=4) for extreme in (np.nanmin, np.nanmax))
    return f"{name} ({lowest} to {highest})"


def _label_rows(cleaned: Cleaned, witness: _Witness, outcome: Modelled) -> dict[str, dict[str, int]]:
    assert cleaned.rows
    arms, rows = cleaned.rows.arms, {}
    events = {label_key(label) for label in getattr(outcome, "event", None) or ()}
    for column, found in witness.labels.items():
        labels = witness.sheet.column(column).cells.labels
        for code, name in enumerate(found.names):
            remarks = [
                labels.get(label_key(name)),
                "the event" * (column == outcome.column and label_key(name) in events),
            ]
            title = f"{column} is '{name}'" if name else f"{column} is blank"
            title += f" ({', '.join(filter(None, remarks))})" if any(remarks) else ""
            rows[title] = count_by_arm(arms.codes[found.codes == code], arms.names)
    return rows


def _flow_rows(flow: Flow, outcome: Modelled) -> dict[str, dict[str, int]]:
    """An indented row is taken away from the count above it, so gaps that cost nobody their place come last."""
    rows = {_STAGES[stage]: by_arm for stage, by_arm in flow.items()}
    if "no_visit" in flow:
        rows["Outcome missing at the last visit"] = rows.pop(_STAGES["missing_outcome"])
    elif outcome.missing_outcomes != "leave_out":
        rows["Outcome missing, and filled in"] = rows.pop(_STAGES["missing_outcome"])
    return rows


def data_sections(cleaned: Cleaned, outcome: Modelled) -> list[Section]:
    data, spans = cleaned.data, []
    counts = _flow_rows(cleaned.flow, outcome)
    if cleaned.rows:
        witness = _Witness(cleaned.rows.sheet)
        outcome.read(witness)
        counts |= _label_rows(cleaned, witness, outcome)
        spans = [_span(name, values) for name, values in witness.values.items() if not np.isnan(values).all()]
    arms = list(dict.fromkeys([*data.arms, *(arm for by_arm in counts.values() for arm in by_arm)]))
    table = [["", f"{arms[0]} (control)", *(arm or "(no arm)" for arm in arms[1:])]]
    table += [[title, *(f"{row[arm]:,}" if arm in row else "" for arm in arms)] for title, row in counts.items()]
    observed = [f"Observed in {arm}: {row['text']}" for arm, row in zip(data.arms, outcome.describe(data), strict=True)]
    numbers = [f"Read as numbers: {', '.join(spans)}."] if spans else []
    flow = aligned(table) if counts else []
    return [flow, observed, numbers, _adjustment(data) if cleaned.rows else [], cleaned.notes]


def _adjustment(data: Dataset) -> Section:
    terms = [_span(name, values) for name, values in data.covariates.items()]
    terms += [f"{name} ({listing(found.names, 6)})" for name, found in data.factors.items()]
    lines = [f"Adjusted for {', '.join(terms)}." if terms else "No covariates."]
    if data.group:
        lines.append(f"Each of {len(data.group.names):,} {data.grouping}s has its own intercept.")
    return lines + [f"Subgroups by {name}: {listing(found.names)}." for name, found in data.subgroups.items()]


def estimate_section(outcome: Estimate, arm: Arm) -> Section:
    line = "{} against {}: a published {} of {:g}, with a {} interval of {:g} to {:g}".format(
        arm.treatment[0],
        arm.control,
        outcome.scale.name,
        outcome.estimate,
        format_level(outcome.level),
        *outcome.interval,
    )
    return [f"{line}.", *outcome.notes()]
