"""The whole report as one document."""

from collections.abc import Iterator

from trialbayes.core.measure_text import opposed_measures
from trialbayes.core.prose import quoted
from trialbayes.report.cells import is_withheld
from trialbayes.report.checklist import CHECKLIST, checklist, open_items
from trialbayes.report.document import (
    Block,
    Document,
    Item,
    Paragraph,
    Section,
    Span,
    Table,
    Text,
    number_exhibits,
    present,
    section,
    strong,
)
from trialbayes.report.effect_tables import Headlines
from trialbayes.report.finding import finding
from trialbayes.report.methods import COMPUTATION, common_methods
from trialbayes.report.primer import LESSONS, in_teaching_order, primer
from trialbayes.report.results import Part, Results
from trialbayes.report.support_tables import claims_table
from trialbayes.report.trial_sections import presented, provenance, trial_section, trial_supplement
from trialbayes.report.wording import against, counted, sentence

# Beyond this many comparisons, the opening is a table alone.
_MOST_IN_WORDS = 3


def compose(results: Results) -> Document:
    calculators = in_teaching_order(results.calculators)
    main = present(
        section("Summary", "summary", *_summary(results)),
        section("Reading the two approaches", "reading", *primer(results)) if results.trials else None,
        section("Trials", "trials", *(trial_section(trial, results) for trial in results.trials)),
        section("Designs", "designs", *map(_standing_alone, results.designs)),
        section("Calculators", "calculators", *_with_lessons(calculators)),
        section("Computation", COMPUTATION, *common_methods(results)),
        section("The ROBUST checklist", CHECKLIST, *checklist(results)),
    )
    further = [
        section(part.title, part.anchor("supplement"), *part.figures(supplement=True), folded=True)
        for part in (*results.designs, *calculators)
    ]
    trials = (trial_supplement(trial, results) for trial in results.trials)
    supplement = present(section("Supplement", "supplement", *trials, *further, _individuals(results)))
    number_exhibits(main)
    number_exhibits(supplement, "S")
    return Document(results.settings["title"], results.settings["authors"], main + supplement)


def _standing_alone(part: Part, *opening: Block) -> Section | None:
    (summary,) = part.saved.values()
    blocks = (*provenance(part), *presented(summary), *part.figures(supplement=False), claims_table([part]))
    return section(part.title, part.anchor(), *opening, *blocks)


def _with_lessons(calculators: list[Part]) -> Iterator[Section | None]:
    """The first calculator of each kind opens with what that kind shows."""
    untold = dict(LESSONS)
    for part in calculators:
        lesson = untold.pop(part.about["type"], "")
        yield _standing_alone(part, *[Paragraph(lesson, "finding")] * bool(lesson))


def _individuals(results: Results) -> Section | None:
    """Last of all, so that a report without them numbers everything else alike."""
    parts = [
        section(f"{trial.title}: {analysis.title}", analysis.anchor("individuals"), *analysis.figures("individuals"))
        for trial in results.trials
        for analysis in results.analyses_of(trial)
    ]
    return section("Figures that show single participants", "individuals", *parts, folded=True)


def summary_table(results: Results) -> Table:
    headlines = Headlines([analysis for analysis in results.analyses if analysis.is_primary])
    rows: list[list[Text]] = []
    for trial in results.trials:
        title = Span(_marked_title(trial), anchor=trial.anchor())
        found = [(a, contrast) for a in results.analyses_of(trial) if a.is_primary for contrast in a.with_control]
        for comparison in dict.fromkeys(against(contrast) for _, contrast in found):
            rows.append([[title, f": {comparison}"]])
            for analysis, contrast in (pair for pair in found if against(pair[1]) == comparison):
                name: Text = [Span(analysis.title, anchor=analysis.anchor())]
                rows.append([name, *headlines.cells(analysis, contrast)])
    header = ["Outcome", *(headlines.header if rows else [])]
    return Table("The primary analysis of each outcome.", header, rows, headlines.note)


def _marked_title(trial: Part) -> str:
    return trial.title + " (simulated data)" * trial.about["simulated"] + " (unconfirmed inputs)" * trial.is_unconfirmed


def _summary(results: Results) -> Iterator[Block]:
    comparisons = [
        (trial, analysis, contrast)
        for trial in results.trials
        for analysis in results.analyses_of(trial)
        if analysis.is_primary
        for contrast in analysis.with_control
    ]
    for trial, analysis, contrast in comparisons if len(comparisons) <= _MOST_IN_WORDS else ():
        heading = f"{_marked_title(trial)}: {analysis.title}. "
        yield Paragraph([strong(heading), finding(analysis, contrast)], "finding")
    yield summary_table(results)
    yield from _cautions(results)
    for kind, parts in (("design", results.designs), ("calculator", results.calculators)):
        if parts:
            yield Item(["The report holds ", Span(counted(len(parts), kind), anchor=f"{kind}s"), "."])
    if not (results.trials or results.designs or results.calculators):
        yield Paragraph("This study has no trial, design or calculator yet.")


def _cautions(results: Results) -> Iterator[Block]:
    for trial in results.trials:
        if trial.is_unconfirmed:
            what = sentence(trial.about["unconfirmed"] or trial.about["note"])
            yield Item([strong("Unconfirmed inputs: "), Span(trial.title, anchor=trial.anchor()), f". {what}"])
        for analysis in results.analyses_of(trial):
            anchor = analysis.anchor("" if analysis.is_primary else "supplement")
            place = Span(f"{trial.title}: {analysis.title}", anchor=anchor)
            if any(is_withheld(analysis.leading(each, "frequentist")) for each in analysis.with_control):
                yield Item([strong("Withheld: "), f"the frequentist {analysis.lead.name} in ", place, "."])
            if withheld := analysis.facts["withheld"]:
                yield Item([strong("Withheld: "), f"the result under {quoted(withheld)} in ", place, "."])
            if analysis.priors[0] in analysis.conflicting:
                words = f"the data conflict with the primary prior, '{analysis.priors[0]}', in "
                yield Item([strong("Conflict: "), words, place, ". See how far it moves the result."])
            if any(opposed_measures(analysis.tables, analysis.scale, **each) for each in analysis.with_control):
                words = f"the {analysis.scale.name} and an absolute effect point opposite ways in "
                yield Item([strong("Measures disagree: "), words, place, "."])
            if analysis.doubts:
                yield Item([strong("In doubt: "), f"the check of {quoted(analysis.doubts)} in ", place, "."])
    claimed = [(t, t.anchor("claims"), list[Part](results.analyses_of(t))) for t in results.trials]
    claimed += [(part, part.anchor(), [part]) for part in results.calculators]
    verdicts = [[row["verdict"] for p in parts for row in p.rows("reproduction")] for _, _, parts in claimed]
    if every := [verdict for own in verdicts for verdict in own]:
        text: Text = [
            f"Of {counted(len(every), 'published number')}, {every.count('agrees')} rebuilt as printed, "
            f"{every.count('within_rounding')} within the rounding of the inputs, and {every.count('differs')} "
            "differently"
        ]
        differing = [
            Span(p.title, anchor=to) for (p, to, _), own in zip(claimed, verdicts, strict=True) if "differs" in own
        ]
        for index, place in enumerate(differing):
            text = [*text, "; " if index else ": see ", place]
        yield Item([*text, "."])
    if count := open_items(results):
        yield Item([Span("The ROBUST checklist", anchor=CHECKLIST), f" has {counted(count, 'open item')}."])
