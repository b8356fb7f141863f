"""Which results would single out participants, and so stay out of a package without data."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from trialbayes.archive.totals import OutcomeTotals, Total, as_matrix, of_baseline
from trialbayes.cleaning.analysis import from_rows, outcome_columns
from trialbayes.cleaning.baseline import variable_columns
from trialbayes.cleaning.sheet import Sheet
from trialbayes.core.disclosure import singles_out
from trialbayes.core.files import read_json
from trialbayes.families.outcome import Modelled
from trialbayes.plan import replays, trials
from trialbayes.plan.whole import Plan
from trialbayes.study.baseline import baseline_variables
from trialbayes.study.trial import Analysis

WHOLE, SUBGROUPS, MEANS, REPLAY, BASELINE = "results", "subgroups", "restricted means", "replay", "baseline figures"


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
        column = f" {'of' if self.kind == BASELINE else 'by'} '{self.column}'" * bool(self.column)
        return f"the {self.kind}{column}{whose}{variant}"


def is_left_out(withheld: list[Piece], trial: str, outcome: str, variant: str) -> bool:
    """Whether a whole analysis is. A variant goes with its primary analysis."""
    return any(Piece(WHOLE, trial, outcome, each) in withheld for each in ("primary", variant))


def _of_analysis(plan: Plan, analysis: Analysis, totals: OutcomeTotals) -> Iterator[tuple[Piece, list[Total]]]:
    yield Piece.of(WHOLE, analysis), totals.of_analysis()
    if means := totals.of_restricted_means():
        yield Piece.of(MEANS, analysis), means
    for column in totals.data.subgroups:
        yield Piece.of(SUBGROUPS, analysis, column), totals.of_subgroups(column)
    if totals.outcome.replay:
        saved = plan.job(replays.REPLAY.name, trials.analysis_key(analysis)).outputs["summary"]
        yield (
            Piece.of(REPLAY, analysis),
            totals.of_replay([look["n"] for look in read_json(Path(saved))["tables"]["replay"]]),
        )


def _of_trial(plan: Plan, name: str) -> Iterator[tuple[Piece, list[Total]]]:
    analyses = [analysis for analysis in plan.study.analyses if analysis.names["trial"] == name]
    read = [(a, a.outcome) for a in analyses if isinstance(a.outcome, Modelled) and a.outcome.from_rows]
    if not read:
        return
    variables = baseline_variables(analyses)
    columns = [column for _, outcome in read for column in outcome_columns(outcome)]
    sheet = Sheet.open(plan.study.trials[name], [*columns, *variable_columns(variables)])
    for analysis, outcome in read:
        yield from _of_analysis(plan, analysis, OutcomeTotals(outcome, from_rows(sheet, outcome)))
    for variable in variables:
        yield Piece(BASELINE, name, column=variable.column), of_baseline(sheet, variable)


def _with_related(totals: list[Total], published: list[Total]) -> list[Total]:
    """Only totals that share a column, directly or through others, can cancel."""
    related, columns = list[Total](), {key for total in totals for key in total}
    while len(found := [total for total in published if columns.intersection(total)]) > len(related):
        related, columns = found, columns.union(*found)
    return totals + related


def withheld_pieces(plan: Plan) -> list[Piece]:
    """Pieces are admitted in turn, the primary results first, unless they then single somebody out."""
    pieces = [each for name in plan.study.trials for each in _of_trial(plan, name)]
    published, withheld = list[Total](), list[Piece]()
    for piece, totals in sorted(pieces, key=lambda each: (each[0].kind != WHOLE, each[0].variant != "primary")):
        if is_left_out(withheld, piece.trial, piece.outcome, piece.variant):
            continue
        if singles_out(as_matrix(_with_related(totals, published))):
            withheld.append(piece)
        else:
            published += totals
    return withheld
