"""Reading and counting events, for the outcome types that have them."""

from typing import Any

import numpy as np

from trialbayes.core.columns import Columns
from trialbayes.core.errors import UserError, listing
from trialbayes.core.formatting import format_share
from trialbayes.core.labels import label_key
from trialbayes.core.scale import Array
from trialbayes.families.dataset import Dataset


def read_events(
    columns: Columns,
    column: str,
    event: list[str],
    rest: list[str],
    rest_key: str,
    any_other: bool = False,
    further_advice: str = "",
) -> Array:
    """1, 0 or NaN. Unless `any_other` value will do, a second kind of non-event must be listed: it may be a typo."""
    if both := {*map(label_key, event)} & {*map(label_key, rest)}:
        raise UserError(f"{listing(both)} is listed under both `event` and `{rest_key}`. Remove one.")
    labels, declared = columns.outcome_labels(column, [*event, *rest]), len(event) + len(rest)
    sizes = np.bincount(labels.codes[labels.codes >= 0], minlength=len(labels.names))
    found = [name for name, size in zip(labels.names, sizes, strict=True) if size]
    # With both kinds listed and nothing else in the column, nobody having the event is a result, not a slip.
    if not sizes[: len(event)].any() and (not rest or sizes[declared:].any()):
        raise UserError(
            f"`event` is {listing(event)}, but the column '{column}' holds {listing(found)}. Choose from these."
        )
    if rest:
        stray = labels.codes >= declared
    else:
        commonest = declared + sizes[declared:].argmax() if sizes[declared:].any() else -1
        stray = (labels.codes >= declared) & (labels.codes != commonest) & (not any_other)
    columns.refuse(
        stray,
        column,
        f"This is not the `event`, and the column holds {listing(found)}. Correct it if it is a slip. Otherwise list "
        f"every value that is no event under `{rest_key}`, and every code for a gap under `missing`.{further_advice}",
    )
    # A few other values do not show that a blank is a gap. They may be slips in a column of flags.
    if not rest and (labels.codes < 0).sum() >= 5 * sizes[declared:].sum():
        columns.refuse_gaps(
            labels.codes < 0,
            column,
            f'Hardly anybody with a value lacks the event. If a blank means no event, say `{rest_key}: [""]`.',
        )
    return np.where(labels.codes < 0, np.nan, labels.codes < len(event))


def check_follow_up(columns: Columns, column: str, lacks: Array, y: Array) -> None:
    """A time that is recorded only with an event, or only without, would leave the others out."""
    for among, rest, whom in ((y == 0, y > 0, "with no event"), (y > 0, y == 0, "with an event")):
        own, others = lacks[among], lacks[rest]
        if len(own) and len(others) and (own.all() or own.sum() > 2) and own.mean() > 0.1 + 3 * others.mean():
            columns.refuse_gaps(
                lacks & among,
                column,
                f"{own.sum():,} of the {len(own):,} {whom} have no time here, and leaving them out would bias the "
                "result. Give everybody's, up to their last contact.",
            )


def describe_events(known: Dataset) -> list[dict[str, Any]]:
    events = np.bincount(known.arm, known.weight * known.outcome["y"], len(known.arms))
    return [
        {"n": round(n), "events": round(y), "risk": y / n, "text": f"{y:,.0f}/{n:,.0f} ({format_share(y / n)})"}
        for y, n in zip(events, known.sizes(), strict=True)
    ]
