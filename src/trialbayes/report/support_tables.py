"""The tables behind a result: participants, priors, published claims, diagnostics and checks."""

from collections.abc import Iterator

from trialbayes.core.formatting import MISSING
from trialbayes.core.scale import MEASURE_NAMES
from trialbayes.report.cells import cell, texts
from trialbayes.report.document import Table, with_code
from trialbayes.report.effect_tables import Contrast, Rows, by_contrast
from trialbayes.report.results import Analysis, Part, distinct, matching
from trialbayes.report.wording import SAMPLERS, against, capital

_STAGES = {
    "read": "Rows read",
    "outside_where": "Left out: not among the rows chosen",
    "no_arm": "Left out: no arm",
    "further_visits": "Further visits of the same people",
    "randomised": "Randomised",
    "excluded": "Left out after randomisation: not among the rows chosen for this outcome",
    "no_visit": "Left out: no visit at all",
    "missing_covariate": "Left out: a covariate is missing",
    "missing_outcome": "Outcome missing",
    "analysed": "Analysed",
}
_VERDICTS = {"agrees": "Agrees", "within_rounding": "Within rounding", "differs": "Differs", "": "Not rebuilt"}
_CHECKED = {True: "passed", False: "doubtful", None: "not judged"}
_MINIMUM_BAYES_FACTOR = (
    "Least Bayes factor for no effect among normal priors centred on it, were the likelihood normal. Other priors, or "
    "the exact likelihood, can give less"
)
_GROUP_QUANTITIES = {"between_sd": "SD between {}s", "icc": "Intraclass correlation"}


def _stage_in_words(analysis: Analysis, stage: str) -> str:
    words = _STAGES.get(stage, capital(stage.replace("_", " ")))
    if stage != "missing_outcome":
        return words
    is_filled_in = analysis.outcome.get("missing_outcomes", "leave_out") != "leave_out"
    return words + " at the last visit" * bool(analysis.outcome.get("visits")) + ", and filled in" * is_filled_in


def flow_table(analyses: list[Analysis]) -> Table:
    arms, rows = distinct([row for analysis in analyses for row in analysis.rows("flow")], "arm"), Rows()
    for analysis in (analysis for analysis in analyses if analysis.rows("flow")):
        rows += [[analysis.title]] * (len(analyses) > 1)
        for stage in distinct(analysis.rows("flow"), "stage"):
            counts = (cell(analysis.row("flow", stage=stage, arm=arm), "n") for arm in arms)
            rows.append([_stage_in_words(analysis, stage), *counts])
    return Table("The flow of participants.", ["Stage", *(arm or "(no arm)" for arm in arms)], rows)


def baseline_table(trial: Part) -> Table:
    found, rows = trial.rows("baseline"), Rows()
    arms = distinct(found, "arm")
    for variable in distinct(found, "variable"):
        own = matching(found, variable=variable)
        for level in distinct(own, "level"):
            cells = [trial.row("baseline", variable=variable, level=level, arm=arm) for arm in arms]
            rows.append([f"{variable}: {level}, n (%)" if level else f"{variable}, mean (SD)", *map(cell, cells)])
            if not level:
                rows.append([f"{variable}, median (quartiles)", *(_quartiles(texts(row)) for row in cells)])
        if any(row["missing"] for row in own):
            gaps = (cell(trial.row("baseline", variable=variable, arm=arm), "missing") for arm in arms)
            rows.append([f"{variable}, missing", *gaps])
    note = "The arms were randomised, so their differences at baseline are not tested."
    return Table("The participants at baseline.", ["Characteristic", *arms], rows, note)


def _quartiles(shown: dict[str, str]) -> str:
    return "{median} ({q1} to {q3})".format(**shown) if "median" in shown else MISSING


def priors_table(analysis: Analysis) -> Table:
    has_factors = bool(analysis.rows("bayes_factors"))
    scales = list(dict.fromkeys(map(analysis.prior_scale, analysis.priors)))
    is_mixed = len(scales) > 1

    def rows_of(contrast: Contrast) -> Iterator[list]:
        for row in analysis.rows("priors", **contrast):
            factor = cell(analysis.row("bayes_factors", **contrast, prior=row["prior"]), "bf10")
            names = [analysis.label(row["prior"]), *[MEASURE_NAMES[row["measure"]]] * is_mixed]
            numbers = (cell(row, key) for key in ("sd", "p_benefit", "worth", "conflict_p"))
            unstated = "flat" if row["measure"] == analysis.scale.measure else "vague"
            yield [*names, cell(row) if "centre" in row else unstated, *numbers, *[factor] * has_factors]

    if is_mixed:
        header = ["Prior", "Measure", "Median (central 95%)", "SD (log SD of a ratio)"]
    else:
        header = ["Prior", f"{capital(scales[0].name)}: median (central 95%)", "Log SD" if scales[0].is_ratio else "SD"]
    header += ["Any benefit", "Worth", "Conflict"]
    note = (
        "Worth is the number of participants who would carry as much information as the prior. A small P for conflict "
        "means that the prior did not expect these data."
    )
    if has_factors:
        header.append("Bayes factor")
        note += (
            " A Bayes factor above 1 favours an effect as that prior describes it, and below 1 no effect at all. "
            "The priors 'flat' and 'weak', and the default for a margin, are nobody's hypothesis and get none."
        )
    if len(analysis.arms) > 2:
        note += " Between two treatments, the rows show what the priors on their contrasts with control imply."
    rows = by_contrast(analysis, analysis.contrasts, rows_of)
    return Table(f"{analysis.title}: what each prior believed before the trial.", header, rows, note)


def earlier_trials_table(analysis: Analysis) -> Table:
    found, rows = analysis.rows("earlier_trials"), Rows()
    for prior in distinct(found, "prior"):
        rows.append([f"The prior '{prior}'"])
        rows += [[row["source"], cell(row), row["note"]] for row in matching(found, prior=prior)]
    header = ["Source", f"{capital(analysis.scale.name)} ({analysis.level} interval)", "Note"]
    return Table(f"{analysis.title}: the earlier trials behind a prior.", header, rows)


def claims_table(parts: list[Part]) -> Table:
    found, rows = [row for part in parts for row in part.rows("reproduction")], Rows()
    has_notes = any(row["note"] for row in found)
    for row in found:
        verdict = _VERDICTS[row["verdict"]]
        rows.append([row["claim"], row["published"], cell(row, "rebuilt"), verdict, *[row["note"]] * has_notes])
    note = "Within rounding: the published value can be reached by moving the published inputs within their rounding."
    return Table(
        "What was published, beside what is rebuilt here.",
        ["Claim", "Published", "Rebuilt", "Verdict", *["Note"] * has_notes],
        rows,
        note * bool(matching(found, verdict="within_rounding")),
    )


def diagnostics_table(analysis: Analysis) -> Table:
    rows: Rows = []
    for row in analysis.rows("diagnostics") + analysis.rows("subgroup_diagnostics"):
        fit = row["prior"] + "".join(f", {key} {row[key]}" for key in ("imputation", "subgroup") if row.get(key))
        shown = texts(row)
        numbers = (
            shown.get(key, MISSING) for key in ("draws", "rhat", "ess_bulk", "ess_tail", "divergences", "pareto_k")
        )
        status = "passed" if row["status"] == "ok" else row["status"]
        rows.append([fit, SAMPLERS.get(row.get("sampler", ""), MISSING), *numbers, status])
    header = ["Fit", "Sampler", "Draws", "R-hat", "Bulk ESS", "Tail ESS", "Divergences", "Pareto k", "Status"]
    return Table(f"{analysis.title}: the diagnostics of each fit.", header, rows)


def checks_table(analysis: Analysis) -> Table:
    rows: Rows = [
        [row["check"], _CHECKED[row["passed"]], with_code(row["advice"])] for row in analysis.rows("model_checks")
    ]
    return Table(f"{analysis.title}: checks of the model.", ["Check", "Result", "Meaning"], rows)


def tests_table(analysis: Analysis) -> Table:
    """Other frequentist readings of the same data."""
    rows: Rows = [
        [f"{capital(row['test'])} test", against(row) if row["arm"] else "all arms", cell(row, "p_value")]
        for row in analysis.rows("tests")
    ]
    for row in analysis.rows("effects", prior="frequentist", status="ok"):
        if row["measure"] != analysis.scale.measure and row.get("p_value") is not None:
            rows.append(
                [f"Test of no effect on the {MEASURE_NAMES[row['measure']]}", against(row), cell(row, "p_value")]
            )
    for row in analysis.rows("fragility"):
        if row["fragility_index"] is not None:
            words = "Fragility index: the outcomes that would have to change for Fisher's test to lose significance"
            rows.append([words, against(row), cell(row, "fragility_index")])
    for row in analysis.rows("sensitivity"):
        shown = texts(row)
        limits = "{critical_lower} to {critical_upper}".format(**shown) if "critical_upper" in shown else ""
        readings = {
            "Critical prior interval: a sceptic who is surer than this of a small effect stays unconvinced": limits,
            "Advocacy limit: an advocate who expects no more than this still finds the effect credible": shown.get(
                "advocacy_limit"
            ),
            _MINIMUM_BAYES_FACTOR: shown.get("minimum_bf01"),
            "P value for intrinsic credibility": shown.get("intrinsic_p"),
        }
        rows += [[words, against(row), value] for words, value in readings.items() if value]
    return Table(f"{analysis.title}: further tests and readings.", ["Quantity", "Comparison", "Value"], rows)


def groups_table(analysis: Analysis) -> Table:
    found = analysis.rows("groups")
    quantities, grouping = distinct(found, "quantity"), analysis.facts["grouping"]
    rows: Rows = [
        [analysis.label(prior), *(cell(analysis.row("groups", prior=prior, quantity=q)) for q in quantities)]
        for prior in distinct(found, "prior")
    ]
    header = ["Analysis", *(_GROUP_QUANTITIES[quantity].format(grouping) for quantity in quantities)]
    return Table(f"{analysis.title}: variation between {grouping}s, with {analysis.level} intervals.", header, rows)
