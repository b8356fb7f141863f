"""What a finished trial knew at each look."""

from dataclasses import dataclass, replace
from datetime import date
from itertools import pairwise

import numpy as np

from trialbayes.core.errors import UserError, listing
from trialbayes.core.labels import label_key
from trialbayes.core.replay import DAYS_IN, Replay
from trialbayes.core.scale import Array
from trialbayes.families.dataset import Dataset
from trialbayes.families.outcome import Modelled
from trialbayes.sequential.wording import unit_of_looks

# Subtracting one look from the next gives the outcomes of those in between, so they must never be this few.
FEWEST_BETWEEN = 5
_DEFAULT_LOOKS = 10


@dataclass(frozen=True)
class Look:
    data: Dataset
    size: int  # participants with an outcome, or for survival events
    enrolled: int | None = None  # with those who await an outcome, where that is known
    date: str = ""  # only as the user typed it, because a date worked out from the data is some participant's


def counts_events(outcome: Modelled) -> bool:
    return "time" in outcome.row_keys


def check_replay(outcome: Modelled) -> None:
    """What can be checked without the data."""
    replay = outcome.replay
    assert replay
    if replay.cumulative:
        _check_cumulative(outcome, replay)
    elif not outcome.from_rows:
        raise UserError("`enrolled` names a column, but this outcome gives arm totals. Give `cumulative` counts.")
    elif counts_events(outcome):
        if not replay.time_unit or replay.follow_up is not None:
            raise UserError("A survival replay censors times at each look. Give their `time_unit`, and no `follow_up`.")
    elif replay.time_unit:
        raise UserError("`time_unit` is for survival. Remove it: `follow_up` is always in days.")
    elif replay.dates and replay.follow_up is None:
        raise UserError(
            "Give `follow_up`, the days until anyone's outcome would be known. Events are known sooner than their "
            "absence, so a look may take only those whose follow-up has closed."
        )
    typed = len(replay.looks or replay.dates or replay.cumulative)
    longest = max((len(values) for _, values in replay.stop if values), default=1)
    try:
        replay.stop.require_effects(outcome.important is not None, outcome.margin is not None)
        replay.stop.thresholds(typed if longest == typed else typed + 1)
    except ValueError as error:
        raise UserError(str(error) + " The whole trial is the last look." * (longest > 1)) from None


def _check_cumulative(outcome: Modelled, replay: Replay) -> None:
    final = getattr(outcome, "counts", None)
    if not final:
        raise UserError("`cumulative` is for a binary outcome typed as `counts`. For participant rows give `enrolled`.")
    arms, cells = list(final), [np.zeros((len(final), 2))]
    for number, look in enumerate(replay.cumulative, 1):
        if sorted(map(label_key, look)) != sorted(map(label_key, arms)):
            raise UserError(f"Look {number} names {listing(look)}, but `counts` names {listing(arms)}. Match them.")
        cells.append(np.array([(arm.events, arm.n - arm.events) for arm in outcome.in_order(look, arms)]))
    cells.append(np.array([(arm.events, arm.n - arm.events) for arm in final.values()]))
    for number, (before, now) in enumerate(pairwise(cells), 1):
        is_typed = number <= len(replay.cumulative)
        if (now < before).any() or (is_typed and (now == before).all()):
            raise UserError(
                f"{f'Look {number}' if is_typed else '`counts`'} does not add to the look before it. `cumulative` "
                "holds running totals, in which neither the events nor the participants without one can fall."
            )


def looks_of(outcome: Modelled, data: Dataset) -> list[Look]:
    """The last is the whole trial."""
    replay, known = outcome.replay, data.take(data.known)
    assert replay
    if replay.cumulative:
        sets = [outcome.model_copy(update={"counts": look}).totals(data.arms) for look in replay.cumulative]
        sets = [part for part in sets if part.weight.sum() < data.weight.sum()] + [data]
        return [Look(part, round(part.weight.sum())) for part in sets]
    calendar = _Calendar.of(replay, data)
    whole = Look(known, len(calendar.arrivals), len(data.arm) if calendar.has_days else None)
    if replay.dates:
        looks = [replace(calendar.at((day - date(1970, 1, 1)).days), date=str(day)) for day in replay.dates]
    else:
        sizes = replay.looks or [-(-whole.size * step // _DEFAULT_LOOKS) for step in range(1, _DEFAULT_LOOKS)]
        if sizes[-1] > whole.size:
            unit = unit_of_looks(bool(replay.time_unit))
            raise UserError(f"A look waits for {sizes[-1]:,} {unit}, but the trial has {whole.size:,}. Lower it.")
        looks = [calendar.at(calendar.arrivals[size - 1]) for size in sizes]
    if looks[-1].size == whole.size:
        looks.pop()
    return _spaced(looks, whole, replay)


@dataclass(frozen=True)
class _Calendar:
    entries: Array  # of everyone randomised
    known: Dataset
    ends: Array  # when each known participant's follow-up ended
    days_in_unit: float | None  # of survival times
    has_days: bool

    @classmethod
    def of(cls, replay: Replay, data: Dataset) -> "_Calendar":
        known = data.take(data.known)
        assert data.enrolled is not None and known.enrolled is not None
        has_days = bool(replay.time_unit) or replay.follow_up is not None
        is_order = np.array_equal(np.sort(data.enrolled), np.arange(1, len(data.arm) + 1))
        if has_days and is_order:
            raise UserError(
                f"'{replay.enrolled}' is a running number, but `follow_up` and survival times need a calendar. Give a "
                "column of dates" + ", or remove `follow_up`" * (not replay.time_unit) + "."
            )
        unit = DAYS_IN[replay.time_unit] if replay.time_unit else None
        ends = known.enrolled + (known.outcome["time"] * unit if unit else replay.follow_up or 0)
        # Rounded, so that a time in months or years cannot miss its own day.
        return cls(data.enrolled, known, np.round(ends, 6), unit, has_days)

    @property
    def arrivals(self) -> Array:
        """When each outcome that counts towards a look became known, in order."""
        return np.sort(self.ends[self.known.outcome["y"] == 1] if self.days_in_unit else self.ends)

    def at(self, day: float) -> Look:
        known, is_over = self.known, self.ends <= day
        enrolled = int((self.entries <= day).sum()) if self.has_days else None
        if not self.days_in_unit:
            return Look(known.take(is_over), int(is_over.sum()), enrolled)
        assert known.enrolled is not None
        time = np.where(is_over, known.outcome["time"], (day - known.enrolled) / self.days_in_unit)
        data = known.with_outcome(y=known.outcome["y"] * is_over, time=time).take(known.enrolled <= day)
        return Look(data, round(data.outcome["y"].sum()), enrolled)


def _spaced(looks: list[Look], whole: Look, replay: Replay) -> list[Look]:
    """Thins the default looks, and refuses typed ones, where they would give single participants away."""

    def are_apart(before: Look | None, after: Look) -> bool:
        if before is None:
            return after.size >= FEWEST_BETWEEN and after.data.sizes().min() >= FEWEST_BETWEEN
        new = after.data.sizes() - before.data.sizes()
        is_thin = not replay.time_unit and ((new > 0) & (new < FEWEST_BETWEEN)).any()
        return after.size - before.size >= FEWEST_BETWEEN and not is_thin

    kept: list[Look] = []
    for number, look in enumerate(looks, 1):
        if are_apart(kept[-1] if kept else None, look) and are_apart(look, whole):
            kept.append(look)
        elif replay.looks or replay.dates:
            gain = f"{FEWEST_BETWEEN} events" if replay.time_unit else f"{FEWEST_BETWEEN} outcomes in each arm"
            raise UserError(
                f"Look {number}, which has {look.size:,} of the trial's {whole.size:,}, is too near its neighbour, the "
                f"start or the end. Looks must be {gain} apart, or the results would show single participants. "
                "Move or remove it."
            )
    return [*kept, whole]
