"""One trial's section, and its part of the supplement."""

from collections.abc import Iterator
from typing import Any

from trialbayes.core.prose import joined, quoted
from trialbayes.core.row_text import (
    leading_claim,
    leading_columns,
    margin_of,
    sizing_advice,
    why_no_bayes_factor,
    withheld_part,
)
from trialbayes.report import effect_tables, support_tables
from trialbayes.report.cells import cell, is_withheld
from trialbayes.report.document import Block, Figure, Paragraph, Section, Span, Table, section, strong, with_code
from trialbayes.report.explorer import explorers
from trialbayes.report.finding import finding
from trialbayes.report.methods import analysis_methods
from trialbayes.report.results import Analysis, Part, Results, distinct, matching
from trialbayes.report.wording import against, sentence

# Figures, by how their names begin. A variant's other figures stay in results/figures.
_ON_SENSITIVITY = ("sensitivity", "missing_outcomes", "earlier_trials")
_FOR_THE_SUPPLEMENT = ("bayes_factors", "groups")
_OF_A_VARIANT = ("posterior", "subgroups", "missing_outcomes", "predictive")


def _is_one_of(figure: Figure, kinds: tuple[str, ...]) -> bool:
    return figure.picture.name.startswith(kinds)


def provenance(part: Part) -> Iterator[Block]:
    if part.about.get("simulated"):
        yield Paragraph("These data are simulated or invented. They describe no real participant.", "warning")
    if part.about.get("unconfirmed"):
        yield Paragraph([strong("Unconfirmed inputs. "), sentence(part.about["unconfirmed"])], "warning")
    if part.about.get("source"):
        yield Paragraph(f"Source: {sentence(part.about['source'])}", "note")
    if part.about.get("note"):
        yield Paragraph(part.about["note"], "note")


def presented(summary: dict[str, Any]) -> Iterator[Block]:
    """A summary that brings its own sentences and tables, as those of replays, designs and calculators do."""
    findings = summary["findings"]
    yield from map(Paragraph, [" ".join(findings)] if 0 < len(findings) <= 3 else findings)
    yield from (Table(sentence(table["caption"]), table["header"], table["rows"]) for table in summary["display"])


def _warnings(analysis: Analysis) -> Iterator[Block]:
    reasons: dict[str, dict[str, None]] = {}
    rows = analysis.rows("effects") + analysis.rows("subgroups")
    for row in filter(is_withheld, rows):
        name = row["prior"] + (f", by {row['subgroup']}" if "subgroup" in row else "")
        part = withheld_part(row, rows)
        reasons.setdefault(row["reason"], {})[f"'{name}'" + f" on the {part}" * bool(part)] = None
    for reason, names in reasons.items():
        yield Paragraph([strong(f"Withheld: {joined(names)}. "), *with_code(reason)], "warning")
    for row in analysis.rows("model_checks", passed=False):
        yield Paragraph([strong(f"{row['check']}. "), *with_code(row["advice"])], "warning")


def _answer(analysis: Analysis) -> Iterator[Block]:
    yield from (Paragraph(finding(analysis, contrast), "finding") for contrast in analysis.with_control)
    yield from _warnings(analysis)
    yield from [Paragraph(analysis.outcome["note"], "note")] if analysis.outcome.get("note") else []
    yield effect_tables.main_table(analysis)
    yield effect_tables.ranges_table(analysis)
    yield effect_tables.best_arm_table(analysis)
    yield effect_tables.visits_table(analysis)
    yield effect_tables.subgroups_table(analysis)


def _sensitivity(analysis: Analysis) -> Iterator[Block]:
    for row in analysis.rows("sensitivity"):
        opening = f"{against(row)}: " * (len(analysis.arms) > 2)
        yield Paragraph(opening + "The tipping point is withheld. " * is_withheld(row) + row["words"])
    if analysis.conflicting:
        yield Paragraph(
            f"The data conflict with {quoted(analysis.conflicting)}. A posterior is then a compromise that neither "
            "the prior nor the trial supports by itself."
        )
    yield from _shifted_outcomes(analysis)
    yield support_tables.priors_table(analysis)
    yield from (Paragraph(with_code(advice), "note") for advice in sizing_advice(analysis.tables))
    yield from _absent_bayes_factors(analysis)
    yield support_tables.earlier_trials_table(analysis)


def _shifted_outcomes(analysis: Analysis) -> Iterator[Block]:
    if not (shifted := analysis.rows("missing_tipping")):
        return
    margin = margin_of(shifted)
    column, worst = leading_columns(margin)[1], []
    for contrast in analysis.with_control:
        row = min(matching(shifted, **contrast), key=lambda row: row[column])
        worst.append(cell(row, column) + f" for {contrast['arm']}" * (len(analysis.arms) > 2))
    yield Paragraph(
        "Those with a missing outcome were also supposed to have fared better or worse than others like them. At "
        f"the least favourable of the shifts tried, the probability of {leading_claim(margin)} is {joined(worst)}."
    )


def _absent_bayes_factors(analysis: Analysis) -> Iterator[Block]:
    if not analysis.rows("bayes_factors"):
        yield Paragraph(with_code(f"There is no Bayes factor. {why_no_bayes_factor(analysis.scale.is_ratio)}"), "note")
    withheld = analysis.rows("bayes_factors", status="withheld")
    for reason in distinct(withheld, "reason"):
        priors = distinct(matching(withheld, reason=reason), "prior")
        yield Paragraph(with_code(f"The Bayes factor under {quoted(priors)} is withheld. {reason}"), "note")


def _replay(analysis: Analysis) -> Section | None:
    if "replay" not in analysis.saved:
        return None
    blocks = (*presented(analysis.saved["replay"]), *analysis.figures("replay"))
    return section("The trial, look by look", analysis.anchor("replay"), *blocks)


def _outcome(analysis: Analysis, variants: list[Analysis]) -> Section | None:
    main = [figure for figure in analysis.figures(supplement=False) if not _is_one_of(figure, _FOR_THE_SUPPLEMENT)]
    on_sensitivity = [figure for figure in main if _is_one_of(figure, _ON_SENSITIVITY)]
    sensitivity = (*_sensitivity(analysis), effect_tables.variants_table(analysis, variants), *on_sensitivity)
    return section(
        analysis.title,
        analysis.anchor(),
        *_answer(analysis),
        *explorers(analysis),
        *(figure for figure in main if figure not in on_sensitivity),
        section("Sensitivity", analysis.anchor("sensitivity"), *sensitivity),
        _replay(analysis),
    )


def trial_section(trial: Part, results: Results) -> Section | None:
    analyses = results.analyses_of(trial)
    primaries = [analysis for analysis in analyses if analysis.is_primary]
    variants = [analysis for analysis in analyses if not analysis.is_primary]
    if len(primaries) > 1:
        parts = [section(a.title, a.anchor("methods"), *analysis_methods(a, results)) for a in primaries]
        methods = section("Methods", trial.anchor("methods"), *parts)
    else:
        methods = section("Methods", primaries[0].anchor("methods"), *analysis_methods(primaries[0], results))
    participants = (support_tables.flow_table(primaries), support_tables.baseline_table(trial))
    further = "diagnostics, further tables and figures" + ", and each variant" * bool(variants)
    return section(
        trial.title,
        trial.anchor(),
        *provenance(trial),
        *(_outcome(a, [v for v in variants if v.names["outcome"] == a.names["outcome"]]) for a in primaries),
        section("Participants", trial.anchor("participants"), *participants),
        section("Published claims", trial.anchor("claims"), support_tables.claims_table(list(analyses))),
        methods,
        Paragraph([Span("The supplement", anchor=trial.anchor("supplement")), f" has {further}."], "note"),
    )


def _in_supplement(analysis: Analysis, results: Results) -> Iterator[Block | None]:
    if not analysis.is_primary:
        yield from (*_answer(analysis), *_sensitivity(analysis), support_tables.flow_table([analysis]))
        yield from analysis_methods(analysis, results)
    yield support_tables.diagnostics_table(analysis)
    yield support_tables.checks_table(analysis)
    yield effect_tables.arms_table(analysis)
    yield effect_tables.further_measures_table(analysis)
    yield effect_tables.kaplan_meier_table(analysis)
    yield effect_tables.control_risks_table(analysis)
    yield support_tables.groups_table(analysis)
    yield support_tables.tests_table(analysis)
    if analysis.is_primary:
        yield from (figure for figure in analysis.figures(supplement=False) if _is_one_of(figure, _FOR_THE_SUPPLEMENT))
        yield from analysis.figures(supplement=True)
    else:
        yield from (figure for figure in analysis.figures() if _is_one_of(figure, _OF_A_VARIANT))
        yield _replay(analysis)


def trial_supplement(trial: Part, results: Results) -> Section | None:
    parts = [section(a.title, a.anchor("supplement"), *_in_supplement(a, results)) for a in results.analyses_of(trial)]
    title = trial.title + " (simulated data)" * trial.about["simulated"]
    return section(title, trial.anchor("supplement"), *parts, folded=True)
