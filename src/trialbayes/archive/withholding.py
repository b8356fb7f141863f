"""Which results would single out participants, and so stay out of a package without data."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import numpy as np

from trialbayes.cleaning.analysis import Cleaned, from_rows, outcome_columns
from trialbayes.cleaning.sheet import Sheet
from trialbayes.core.disclosure import singles_out
from trialbayes.core.files import read_json
from trialbayes.core.scale import Array
from trialbayes.families.outcome import Modelled
from trialbayes.plan import replays, trials
from trialbayes.plan.whole import Plan
from trialbayes.study.trial import Analysis

WHOLE, SUBGROUPS, MEANS, REPLAY, BASELINE = "results", "subgroups", "restricted means", "replay", "baseline table"
# By what is summed, the rows of the data file in each group whose sum a result gives away.
Groups = dict[Hashable, list[Array]]


@dataclass(frozen=True)
class Piece:
    """What is published or withheld as one."""

    kind: str
    trial: str
    outcome: str = ""
    variant: str = ""
    column: str = ""

    @classmethod
    def of(cls, kind: str, analysis: Analysis, column: str = "") -> "Piece":
        return cls(kind, **analysis.names, column=column)

    def __str__(self) -> str:
        whose = f" of '{self.outcome}'" * bool(self.outcome)
        variant = f" in its variant '{self.variant}'" * (self.variant not in ("", "primary"))
        return f"the {self.kind}" + f" by '{self.column}'" * bool(self.column) + whose + variant


def _by_visit(outcome: Modelled, cleaned: Cleaned) -> Iterator[tuple[Hashable, Array]]:
    """What is summed, and who has a value of it."""
    y = cleaned.data.outcome["y"].reshape(len(cleaned.data.arm), -1)
    for visit, values in enumerate(y.T):
        has_own_column = len(outcome.columns) == y.shape[1]
        yield outcome.columns[visit] if has_own_column else (*outcome.columns, visit), ~np.isnan(values)


def _pieces(plan: Plan, analysis: Analysis, outcome: Modelled, cleaned: Cleaned) -> Iterator[tuple[Piece, Groups]]:
    assert cleaned.rows
    data, lines = cleaned.data, cleaned.rows.sheet.first_rows(cleaned.rows.person)[cleaned.order]

    def by_arm(among: Array) -> list[Array]:
        return [lines[among & (data.arm == arm)] for arm in range(len(data.arms))]

    visits = dict(_by_visit(outcome, cleaned))
    yield Piece.of(WHOLE, analysis), {summed: by_arm(known) for summed, known in visits.items()}
    if (cut_short := outcome.shortened_times(data)) is not None:
        yield Piece.of(MEANS, analysis), {(*outcome.columns, MEANS): by_arm(cut_short)}
    last, known = list(visits.items())[-1]
    for column, found in data.subgroups.items():
        levels = (by_arm(known & (found.codes == code)) for code in range(len(found.names)))
        yield Piece.of(SUBGROUPS, analysis, column), {last: [group for level in levels for group in level]}
    if outcome.replay:
        saved = plan.job(replays.REPLAY.name, trials.analysis_key(analysis)).outputs["summary"]
        looks = read_json(plan.study.root / saved)["tables"]["replay"]
        # Each look holds all of the one before it, so only their sizes matter.
        yield Piece.of(REPLAY, analysis), {(*analysis.names.values(), REPLAY): [np.arange(r["size"]) for r in looks]}


def _of_trial(plan: Plan, name: str) -> Iterator[tuple[Piece, Groups]]:
    trial, analyses = plan.study.trials[name], (a for a in plan.study.analyses if a.names["trial"] == name)
    read = [(a, a.outcome) for a in analyses if isinstance(a.outcome, Modelled) and a.outcome.from_rows]
    if not read:
        return
    sheet = Sheet.open(trial, [column for _, outcome in read for column in outcome_columns(outcome)])
    # Trials that read the same files describe the same people.
    source = ((plan.study.root / str(trial.data)).resolve(), trial.sheet, *(repr(join.where) for join in trial.join))
    for index, (analysis, outcome) in enumerate(read):
        cleaned = from_rows(sheet, outcome)
        pieces = list(_pieces(plan, analysis, outcome, cleaned))
        if not index and cleaned.rows:
            everybody = cleaned.rows.population
            lines = everybody.sheet.first_rows(everybody.person)
            arms = [lines[everybody.arm == arm] for arm in range(len(cleaned.data.arms))]
            pieces.append((Piece(BASELINE, name), {BASELINE: arms}))
        for piece, groups in pieces:
            yield piece, {(source, summed): each for summed, each in groups.items()}


def _members(groups: list[Array]) -> Array:
    members = np.zeros((len(groups), 1 + max(group.max(initial=0) for group in groups)), bool)
    for row, group in zip(members, groups, strict=True):
        row[group] = True
    return members


def withheld_pieces(plan: Plan) -> list[Piece]:
    """Pieces are admitted in turn, the primary results first, unless they then single somebody out."""
    pieces = [each for name in plan.study.trials for each in _of_trial(plan, name)]
    published: Groups = {}
    withheld: list[Piece] = []
    for piece, groups in sorted(pieces, key=lambda each: (each[0].kind != WHOLE, each[0].variant != "primary")):
        if {Piece(WHOLE, piece.trial, piece.outcome, variant) for variant in ("primary", piece.variant)} & {*withheld}:
            continue
        together = {summed: [*published.get(summed, []), *each] for summed, each in groups.items()}
        if any(singles_out(_members(each)) for each in together.values()):
            withheld.append(piece)
        else:
            published |= together
    has_baseline = {job.settings["trial"] for job in plan.jobs if job.step.name == "baseline"}
    return [piece for piece in withheld if piece.kind != BASELINE or piece.trial in has_baseline]
