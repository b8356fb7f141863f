"""The tables of what one analysis found."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from trialbayes.core.formatting import MISSING, format_level
from trialbayes.core.prose import with_article
from trialbayes.core.row_text import (
    alpha_text,
    derived_note,
    halves_note,
    leading_columns,
    margin_of,
    prior_notes,
    typed_text,
)
from trialbayes.core.scale import MEASURE_NAMES
from trialbayes.core.tables import Row
from trialbayes.report.cells import WITHHELD, cell, is_withheld
from trialbayes.report.document import Table, Text
from trialbayes.report.results import Analysis, distinct, matching, repeats_a_threshold
from trialbayes.report.wording import (
    QUESTIONS,
    against,
    capital,
    counted,
    margin_in_words,
    range_in_words,
)

Rows = list[list[Text]]
Contrast = dict[str, str]
_QUANTITIES = {"risk": "Risk", "rate": "Rate", "mean": "Mean", "rmst": "Restricted mean survival"}


def by_contrast(analysis: Analysis, contrasts: list[Contrast], rows_of: Callable[[Contrast], Iterable[list]]) -> Rows:
    """With more than two arms, each contrast's rows get a heading."""
    rows: Rows = []
    for contrast in contrasts:
        own = list(rows_of(contrast))
        if own and len(analysis.arms) > 2:
            rows.append([against(contrast)])
        rows += own
    return rows


def _measure(analysis: Analysis, measure: str) -> str:
    return f"{capital(analysis.name_of(analysis.scale.on(measure)))} ({analysis.level} interval)"


def _all_analyses(analysis: Analysis) -> list[str]:
    return ["frequentist", *analysis.priors]


def _main_measures(analysis: Analysis) -> list[str]:
    """Those on which a question is put, the leading one first. If that is only one, also the first absolute one."""
    asked = [scale.measure for scale in (analysis.lead, analysis.scale, analysis.importance) if scale]
    absolute = [measure for measure in distinct(analysis.rows("effects"), "measure") if measure.endswith("_difference")]
    return list(dict.fromkeys(asked + absolute))[: max(2, len(set(asked)))]


def _arms_line(analysis: Analysis, contrast: Contrast) -> str:
    seen = [analysis.row("observed", arm=contrast[side]) for side in ("arm", "versus")]
    if not all(seen):
        return against(contrast) + (f", {counted(n, 'participant')}" if (n := analysis.facts["n"]) else "")
    return ", against ".join(f"{row['arm']}: {row['text']}{_size(row)}" for row in seen)


def _size(seen: Row) -> str:
    """Unless it is unknown, or in the arm's text already."""
    return "" if seen["n"] is None or f"/{seen['n']}" in seen["text"].replace(",", "") else f", n = {cell(seen, 'n')}"


def _answer(analysis: Analysis, contrast: Contrast, prior: str, question: str) -> str:
    if prior != "frequentist" and is_withheld(analysis.effect(contrast, prior)):
        return WITHHELD
    return cell(analysis.row("probabilities", **contrast, prior=prior, question=question), "probability")


def _margin(analysis: Analysis) -> str:
    assert analysis.margin is not None
    return f"margin {typed_text(analysis.lead.measure, analysis.margin)}"


def _heading(question: str, *details: str) -> str:
    return f"{question} ({', '.join(filter(None, details))})" if any(details) else question


def _main_cells(analysis: Analysis, contrast: Contrast, prior: str) -> dict[str, str]:
    """By heading. A P value or a probability follows the measure that it is about."""
    cells, is_frequentist = {}, prior == "frequentist"
    for measure in _main_measures(analysis):
        row = analysis.effect(contrast, prior, measure)
        cells[_measure(analysis, measure)] = cell(row)
        name = MEASURE_NAMES[measure] * analysis.mixes_measures
        if measure == analysis.lead.measure and analysis.margin is not None:
            column = "non_inferiority_p" if is_frequentist else "p_non_inferior"
            cells[_heading("Non-inferiority", name, _margin(analysis))] = cell(row, column)
        if measure == analysis.scale.measure:
            cells["P value"] = cell(row, "p_value") if is_frequentist else MISSING
        for question, heading in QUESTIONS.items():
            scale = analysis.importance if "important" in question else analysis.scale
            if scale and scale.measure == measure:
                cells[_heading(heading, name)] = _answer(analysis, contrast, prior, question)
    return cells


def _main_notes(analysis: Analysis) -> Iterator[str]:
    scale = analysis.scale
    yield (
        "Frequentist rows give the estimate and its confidence interval. The others give, under that prior, the "
        "posterior median, the equal-tailed credible interval and the probabilities."
    )
    if analysis.margin is not None:
        yield (
            f"The margin is {margin_in_words(analysis.lead.measure, analysis.margin)}. Non-inferiority has a one-sided "
            f"P value, whose threshold is {alpha_text(analysis.facts['level'])}, and a probability under each prior."
        )
    yield f"The column of P values tests {with_article(scale.name)} of {scale.null:g}."
    yield from derived_note(analysis.rows("effects"))
    yield f"Benefit is {with_article(scale.name)} {scale.benefit_side}."
    for question in ("important_benefit", "important_harm"):
        if row := analysis.row("probabilities", question=question):
            yield f"{QUESTIONS[question]} is {with_article(range_in_words(row))}."
    yield from _measure_notes(analysis, _main_measures(analysis))
    yield from prior_notes(analysis.tables)


def main_table(analysis: Analysis) -> Table:
    rows: Rows = []
    for contrast in analysis.contrasts:
        rows.append([_arms_line(analysis, contrast)])
        for prior in _all_analyses(analysis):
            cells = _main_cells(analysis, contrast, prior)
            rows.append([analysis.label(prior), *cells.values()])
    caption = f"{analysis.title}: the effect and its probabilities, by prior."
    return Table(caption, ["Analysis", *cells], rows, " ".join(_main_notes(analysis)))


def _measure_notes(analysis: Analysis, measures: list[str]) -> Iterator[str]:
    outcome = analysis.outcome
    if "risk_difference" in measures:
        yield "A risk difference is in percentage points."
    if "rate_difference" in measures:
        unit = f"'{outcome['exposure']}'" if outcome.get("exposure") else "exposure" * bool(outcome.get("counts"))
        yield f"A rate is per unit of {unit}." if unit else "A rate is per participant."
    if outcome.get("control_risk"):
        yield f"The control risk is taken as {format_level(outcome['control_risk'])}."


def ranges_table(analysis: Analysis) -> Table:
    """The user's own thresholds and margin, with the side of benefit first."""
    margins = {"non_inferior": "Non-inferior: ", "equivalent": "Equivalent: "}
    order = [*margins, *["above", "below"][:: analysis.scale.benefit], "band"]
    found = [
        row
        for question in order
        for row in matching(analysis.rows("probabilities") + analysis.below_thresholds, question=question)
        if not repeats_a_threshold(row)
    ]

    def rows_of(contrast: Contrast) -> Iterator[list]:
        answers: dict[str, dict[str, str]] = {}
        for row in matching(found, **contrast):
            words = capital(margins.get(row["question"], "") + range_in_words(row))
            answers.setdefault(words, {})[row["prior"]] = cell(row, "probability")
        for words, by_prior in answers.items():
            yield [words, *(by_prior.get(prior, WITHHELD) for prior in analysis.priors)]

    caption = f"{analysis.title}: the probability of each range of effect, by prior."
    return Table(
        caption, ["Range", *map(analysis.label, analysis.priors)], by_contrast(analysis, analysis.contrasts, rows_of)
    )


def further_measures_table(analysis: Analysis) -> Table:
    measures = [m for m in distinct(analysis.rows("effects"), "measure") if m not in _main_measures(analysis)]
    needed = analysis.rows("numbers_needed")

    def rows_of(contrast: Contrast) -> Iterator[list]:
        for prior in _all_analyses(analysis) if measures or needed else ():
            row = analysis.row("numbers_needed", **contrast, prior=prior) or analysis.effect(
                contrast, prior, "risk_difference"
            )
            effects = (cell(analysis.effect(contrast, prior, measure)) for measure in measures)
            yield [analysis.label(prior), *effects, *[cell(row)] * bool(needed)]

    header = ["Analysis", *(_measure(analysis, m) for m in measures), *["Number needed to treat"] * bool(needed)]
    note = (
        "NNTB is the number treated for one more to benefit, and NNTH for one more to be harmed. An interval that "
        "spans no difference runs from benefit through infinity to harm."
    )
    rows = by_contrast(analysis, analysis.contrasts, rows_of)
    return Table(f"{analysis.title}: the effect on further measures.", header, rows, note * bool(needed))


def kaplan_meier_table(analysis: Analysis) -> Table:
    rows: Rows = [
        [against(row), MEASURE_NAMES[row["measure"]], cell(row), cell(row, "p_value")]
        for row in analysis.rows("kaplan_meier")
    ]
    header = ["Comparison", "Measure", f"Estimate ({analysis.level} CI)", "P value"]
    return Table(f"{analysis.title}: absolute effects from Kaplan-Meier curves, with no adjustment.", header, rows)


def arms_table(analysis: Analysis) -> Table:
    found, rows = analysis.rows("arms"), Rows()
    for quantity in distinct(found, "quantity"):
        categories = distinct(matching(found, quantity=quantity), "category")
        for category in categories:
            rows.append([f"Probability of {category}" if category else _QUANTITIES.get(quantity, quantity)])
            # Each level of a scale under each prior would fill pages.
            for prior in _all_analyses(analysis)[: 2 if category else None]:
                own = matching(found, quantity=quantity, category=category, prior=prior)
                rows.append([analysis.label(prior), *(map(cell, own) if own else [WITHHELD] * len(analysis.arms))])
    caption = f"{analysis.title}: each arm as estimated, with {analysis.level} intervals."
    return Table(caption, ["Analysis", *analysis.arms], rows)


def best_arm_table(analysis: Analysis) -> Table:
    rows: Rows = []
    for prior in analysis.priors if analysis.rows("best_arm") else ():
        own = [cell(row, "probability") for row in analysis.rows("best_arm", prior=prior)]
        rows.append([analysis.label(prior), *(own or [WITHHELD] * len(analysis.arms))])
    return Table(f"{analysis.title}: the probability that each arm is the best.", ["Prior", *analysis.arms], rows)


def _comparison_header(analysis: Analysis, probability: str = "Any benefit") -> list[str]:
    return [f"Frequentist ({analysis.level} CI)", "P value", f"Bayesian ({analysis.level} CrI)", probability]


def _comparison_cells(frequentist: Row, bayesian: Row, margin: float | None = None) -> list[Text]:
    p_value, probability = leading_columns(margin)
    return [cell(frequentist), cell(frequentist, p_value), cell(bayesian), cell(bayesian, probability)]


@dataclass(frozen=True)
class Headlines:
    """The columns that set analyses side by side, each by the question with which it leads."""

    analyses: list[Analysis]

    @property
    def _has_margin(self) -> bool:
        return any(analysis.margin is not None for analysis in self.analyses)

    @property
    def header(self) -> list[str]:
        if self._has_margin:
            return ["Question", "Measure", *_comparison_header(self.analyses[0], "Probability"), "Prior"]
        return ["Measure", *_comparison_header(self.analyses[0]), "Prior"]

    def cells(self, analysis: Analysis, contrast: Contrast) -> list[Text]:
        frequentist, bayesian = (analysis.leading(contrast, prior) for prior in _all_analyses(analysis)[:2])
        question = "any benefit" if analysis.margin is None else f"non-inferiority, {_margin(analysis)}"
        numbers = _comparison_cells(frequentist, bayesian, analysis.margin)
        measure = analysis.name_of(analysis.lead)
        return [*[question] * self._has_margin, measure, *numbers, analysis.label(analysis.priors[0])]

    @property
    def note(self) -> str:
        notes = [
            "CI, confidence interval; CrI, credible interval. Any benefit is the probability, under the primary prior, "
            "that the first arm named is the better one."
        ]
        if self._has_margin:
            notes.append(
                "Non-inferiority is that it is not worse by the margin or more. The P value, which is then one-sided, "
                "and the probability are those of the row's question."
            )
        shown = [each.leading(pair, "frequentist") for each in self.analyses for pair in each.with_control]
        return " ".join([*notes, *derived_note(shown), *halves_note(shown)])


def visits_table(analysis: Analysis) -> Table:
    def rows_of(contrast: Contrast) -> Iterator[list]:
        for visit in distinct(analysis.rows("visits"), "visit"):
            both = (analysis.row("visits", **contrast, visit=visit, prior=p) for p in _all_analyses(analysis)[:2])
            frequentist, bayesian = (row or {"status": WITHHELD} for row in both)
            yield [visit, *_comparison_cells(frequentist, bayesian)]

    caption = f"{analysis.title}: the {analysis.scale.name} at each visit, under the prior '{analysis.priors[0]}'."
    rows = by_contrast(analysis, analysis.with_control, rows_of)
    return Table(caption, ["Visit", *_comparison_header(analysis)], rows)


def _with_test(row: Row) -> str:
    return cell(row) + f"; one-sided {cell(row, 'non_inferiority_p')}" * (row.get("non_inferiority_p") is not None)


def subgroups_table(analysis: Analysis) -> Table:
    rows: Rows = []
    margin = margin_of(analysis.rows("subgroups"))
    shown = ("result", leading_columns(margin)[1], "p_interaction")
    for contrast in analysis.with_control:
        for column in distinct(analysis.rows("subgroups"), "subgroup"):
            raw = analysis.rows("subgroups", **contrast, subgroup=column, prior="frequentist")
            shrunken = analysis.rows("subgroups", **contrast, subgroup=column, prior=analysis.priors[0])
            rows.append([f"{against(contrast)}, by {column} (interaction: {cell(raw[0], 'interaction_p')})"])
            rows += [
                [one["category"], cell({"n": one["n"]}, "n"), _with_test(one), *(cell(other, key) for key in shown)]
                for one, other in zip(raw, shrunken, strict=True)
            ]
    header = ["Subgroup", "n", f"Frequentist ({analysis.level} CI)", f"Shrunken ({analysis.level} CrI)"]
    note = (
        "Subgroups differ by chance more than in truth, so the shrunken estimates are drawn towards one another. "
        "The last column is the probability that the subgroup benefits more than the average one."
    )
    if margin is None and analysis.margin is not None:
        note += f" The margin is a {analysis.lead.name}, so non-inferiority is not judged here."
    caption = f"{analysis.title}: the {analysis.scale.name} in subgroups, under the prior '{analysis.priors[0]}'."
    return Table(caption, [*header, "Any benefit" if margin is None else "Non-inferior", "More benefit"], rows, note)


def variants_table(primary: Analysis, variants: list[Analysis]) -> Table:
    headlines, rows = Headlines([primary, *variants]), Rows()
    for each in headlines.analyses if variants else ():
        for contrast in each.with_control:
            name = each.names["variant"] + f": {against(contrast)}" * (len(each.arms) > 2)
            rows.append([name, cell({"n": each.facts["n"]}, "n"), *headlines.cells(each, contrast)])
    caption = f"{primary.title}: each variant of the analysis, under its primary prior."
    return Table(caption, ["Variant", "n", *headlines.header], rows, headlines.note)


def control_risks_table(analysis: Analysis) -> Table:
    def rows_of(contrast: Contrast) -> Iterator[list]:
        for row in analysis.rows("absolute_effects", **contrast, prior=analysis.priors[0]):
            yield [format_level(row["control_risk"]), cell(row), cell(row, "nnt")]

    measure = analysis.row("absolute_effects").get("from_measure", analysis.scale.measure)
    caption = (
        f"{analysis.title}: what the same {MEASURE_NAMES[measure]} would mean at other control risks, under the prior "
        f"'{analysis.priors[0]}'."
    )
    header = ["Control risk", _measure(analysis, "risk_difference"), "Number needed to treat"]
    return Table(caption, header, by_contrast(analysis, analysis.with_control, rows_of))
