"""The seven items of ROBUST (Sung et al., J Clin Epidemiol 2005;58:261), each judged against what the report holds."""

from collections.abc import Iterator
from dataclasses import dataclass

from trialbayes.core.prose import quoted
from trialbayes.report.document import Block, Paragraph, Span, Table, Text, strong
from trialbayes.report.results import Analysis, Results

CHECKLIST = "checklist"


@dataclass(frozen=True)
class Entry:
    item: str
    topic: str  # of the section where it is met
    lacking: str = ""  # what would close it


def entries(analysis: Analysis) -> list[Entry]:
    """A rule's name or a source says where a prior comes from. Only a person can say why it suits this trial."""
    priors = analysis.outcome["priors"]
    unexplained = [name for name, prior in priors.items() if not prior.get("rationale", "").strip()]
    fitted = [name for name in priors if name not in analysis.facts["withheld"]]
    varied = len(fitted) > 1 or bool(analysis.rows("sensitivity", status="ok"))
    unreported = "The fit under the primary prior is withheld." * (analysis.priors[0] not in fitted)
    return [
        Entry("Prior specified", "methods"),
        Entry("Prior justified", "methods", f"Give a rationale for {quoted(unexplained)}." if unexplained else ""),
        Entry("Sensitivity analysis", "sensitivity", "" if varied else "Fewer than two priors gave a result."),
        Entry("Statistical model", "methods"),
        Entry("Analytic technique", "methods"),
        Entry("Central tendency", "", unreported),
        Entry("Spread or interval", "", unreported),
    ]


def open_items(results: Results) -> int:
    return sum(bool(entry.lacking) for a in results.analyses if a.is_primary for entry in entries(a))


def checklist(results: Results) -> Iterator[Block]:
    rows: list[list[Text]] = []
    still_open: list[list[Text]] = []
    header = ["Outcome"]
    for trial in results.trials:
        rows.append([trial.title])
        for analysis in (analysis for analysis in results.analyses_of(trial) if analysis.is_primary):
            found = entries(analysis)
            header[1:] = [entry.item for entry in found]
            rows.append([analysis.title, *(_status(analysis, entry) for entry in found)])
            place = f"{trial.title}: {analysis.title}"
            still_open += [[place, entry.item, entry.lacking] for entry in found if entry.lacking]
    if not rows:
        return
    yield Paragraph(
        "ROBUST lists seven things that a Bayesian report of a clinical study should hold (Sung et al., J Clin "
        "Epidemiol 2005;58:261). Each entry leads to the place where the item is met. A prior is justified only once "
        "a person has written its rationale in the trial file."
    )
    yield Table("The ROBUST checklist, for the primary analysis of each outcome.", header, rows)
    yield Table("The items that are still open.", ["Outcome", "Item", "What is lacking"], still_open)


def _status(analysis: Analysis, entry: Entry) -> Text:
    place = Span(f"Met: {entry.topic or 'results'}", anchor=analysis.anchor(entry.topic))
    return [strong("Open")] if entry.lacking else [place]
