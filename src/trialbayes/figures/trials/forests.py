"""Forest plots of the effect: by prior, by visit, by subgroup, in earlier trials and at other control risks."""

from collections.abc import Iterator

from trialbayes.core.formatting import format_level, format_p, format_probability
from trialbayes.core.measure_text import measure_name
from trialbayes.core.row_text import derived_note, effect_text, typed_text, verdict_text
from trialbayes.core.scale import MEASURE_NAMES
from trialbayes.core.tables import Row
from trialbayes.figures.style import Drawing
from trialbayes.figures.trials.axes import PERCENTAGES, Ruler, span
from trialbayes.figures.trials.page import Block, Page, block_of, followed_by
from trialbayes.figures.trials.results import BAYESIAN, Results, ends_of, is_withheld, limits_of
from trialbayes.figures.trials.rows import FREQUENTIST, Chart, Line, interval, stacked, table_blocks, withheld


def _is_frequentist(row: Row) -> bool:
    return row["prior"] == "frequentist"


def _line(name: str, row: Row, *further: str) -> Line:
    if is_withheld(row):
        return withheld(name, 1 + len(further))
    return Line(name, [effect_text(row), *further], interval(row, FREQUENTIST if _is_frequentist(row) else BAYESIAN))


def effect_line(results: Results, row: Row, margin: float | None = None) -> Line:
    return _line(results.named(row["prior"]), row, verdict_text(row, margin))


def effect_headers(results: Results, margin: float | None = None) -> list[str]:
    verdict = "P value, or\nP(benefit)" if margin is None else "One-sided P, or\nP(non-inferior)"
    return [f"Estimate\n({results.level} interval)", verdict]


def _distinct(rows: list[Row], key: str) -> list[str]:
    return list(dict.fromkeys(row[key] for row in rows))


def best_arm_drawings(results: Results) -> Iterator[Drawing]:
    if not results.rows("best_arm"):
        return
    colours, bars, numbers = [results.arm_style(index)["color"] for index in range(len(results.arms))], [], []
    for name in results.facts["priors"]:
        rows = results.rows("best_arm", prior=name)
        cells = [format_probability(row["probability"]) for row in rows]
        label = results.named(name)
        bars += [Line(label, paint=stacked([row["probability"] for row in rows], colours), height=0.24)] * bool(rows)
        numbers.append(Line(label, cells) if rows else withheld(label))

    def legend(page: Page) -> None:
        page.key([(arm, block_of(colour)) for arm, colour in zip(results.arms, colours, strict=True)])

    chart = Chart(bars, Ruler("Probability of being the best arm", (0, 1), ticks=PERCENTAGES))
    blocks = [*followed_by(chart.blocks(), legend), *table_blocks(Line("Prior", results.arms), numbers)]
    caption = (
        "The probability that each arm has the best outcome, under each prior. It does not say by how much: an arm "
        "can be best by a margin too small to matter."
    )
    yield from results.drawings("best_arm", caption, blocks)


def forest_drawings(results: Results) -> Iterator[Drawing]:
    scale = results.lead
    effects, marks, margin = results.rows("effects", measure=scale.measure), results.marks(scale), results.margin(scale)
    limits, blocks = limits_of(scale, effects, marks), list[Block]()
    for arm, versus in dict.fromkeys((row["arm"], row["versus"]) for row in effects):
        rows = results.rows("effects", measure=scale.measure, arm=arm, versus=versus)
        lines = [effect_line(results, row, margin) for row in rows]
        ruler, title = results.ruler(scale, limits, arm, versus), results.comparison(arm, versus)
        blocks += Chart(lines, ruler, effect_headers(results, margin), title, marks).blocks()
    method = f" ({effects[0]['method']})" if effects[0].get("method") else ""
    name = measure_name(results.tables, scale.measure)
    opening, test, claim = f"The {name}", "P value", "benefit"
    if margin is not None:
        opening = f"Non-inferiority: the {name} against the margin of {typed_text(scale.measure, margin)},"
        test, claim = "one-sided P value for non-inferiority", "non-inferiority"
    sentences = [
        f"{opening} by both approaches. The black square is the frequentist estimate{method}, with its "
        f"{results.level} confidence interval and {test}. Each blue circle is the posterior median under one prior, "
        f"with its {results.level} credible interval and the probability of {claim}.",
        *derived_note(effects),
        *["A withheld row has no numbers, because its fit could not be trusted."] * any(map(is_withheld, effects)),
    ]
    yield from results.drawings("forest", " ".join(sentences) + results.prior_notes, blocks)


def visit_drawings(results: Results) -> Iterator[Drawing]:
    shown = ["frequentist", *results.fitted[:1]]
    rows, blocks = [row for row in results.rows("visits") if row["prior"] in shown], list[Block]()
    for arm in _distinct(rows, "arm"):
        lines = []
        for visit in _distinct(rows, "visit"):
            own = [row for row in rows if (row["arm"], row["visit"]) == (arm, visit)]
            lines += [Line(visit), *(effect_line(results, row) for row in own)]
        ruler = results.ruler(results.scale, limits_of(results.scale, rows), arm)
        blocks += Chart(lines, ruler, effect_headers(results), results.comparison(arm)).blocks()
    caption = (
        "The effect at each visit, from one model of all the visits. Black squares are frequentist estimates and blue "
        "circles posterior medians. The last visit is the primary one."
    )
    yield from results.drawings("visits", caption, blocks)


def _subgroup_lines(rows: list[Row]) -> Iterator[Line]:
    raw, shrunken = [r for r in rows if _is_frequentist(r)], [r for r in rows if not _is_frequentist(r)]
    test = "withheld" if is_withheld(raw[0]) else format_p(raw[0]["interaction_p"])
    yield Line(f"{raw[0]['subgroup']}: interaction {test}")
    for first, second in zip(raw, shrunken, strict=True):
        yield _line(f"{first['category']} (n={first['n']:,})", first, "")
        ahead = format_probability(second.get("p_interaction"))
        yield _line("    shrunken", second, ahead)


def subgroup_drawings(results: Results) -> Iterator[Drawing]:
    rows, marks, blocks = results.rows("subgroups"), results.marks(results.scale), list[Block]()
    for arm in _distinct(rows, "arm"):
        parts = (results.rows("subgroups", arm=arm, subgroup=column) for column in _distinct(rows, "subgroup"))
        lines = [line for part in parts for line in _subgroup_lines(part)]
        overall = results.against_control("effects", arm, measure=results.scale.measure)[:2]
        lines += [Line("Everyone"), *(_line(results.named(row["prior"]), row, "") for row in overall)]
        ruler = results.ruler(results.scale, limits_of(results.scale, [*rows, *overall], marks), arm)
        headers = [effect_headers(results)[0], "P(benefits\nmore)"]
        blocks += Chart(lines, ruler, headers, results.comparison(arm), marks).blocks()
    caption = (
        "The effect in each subgroup. Black squares are each subgroup's own estimate. Blue circles are drawn towards "
        "the overall effect as far as the differences between subgroups could be chance, and are the better guide. The "
        "interaction P value tests whether the effects differ at all. The last column is the probability that this "
        "subgroup benefits more than the others; near 50%, nothing sets it apart."
    )
    yield from results.drawings("subgroups", caption, blocks)


def earlier_drawings(results: Results) -> Iterator[Drawing]:
    rows, blocks = results.rows("earlier_trials"), list[Block]()
    arm = results.arms[1] if len(results.arms) == 2 else "treatment"
    for prior in _distinct(rows, "prior"):
        lines = [
            Line(
                row["source"] + f" ({row['note']})" * bool(row["note"]),
                [effect_text(row)],
                interval(row, FREQUENTIST if row["kind"] == "trial" else BAYESIAN | {"marker": "D"}),
            )
            for row in results.rows("earlier_trials", prior=prior)
        ]
        ruler = results.ruler(results.scale, limits_of(results.scale, rows), arm)
        blocks += Chart(lines, ruler, effect_headers(results)[:1], f"Behind the prior “{prior}”").blocks()
    caption = (
        "The earlier trials from which a prior was built. Black squares are the trials. The first diamond is their "
        "mean effect, and the second is the effect to expect in a new trial, which is less sure because trials differ. "
        "The prior starts from the second, before any down-weighting or robust part. The posterior under it is of "
        "this trial's effect, and not the pooled effect of all the trials."
    )
    yield from results.drawings("earlier_trials", caption, blocks)


def group_drawings(results: Results) -> Iterator[Drawing]:
    grouping, blocks = results.facts["grouping"], list[Block]()
    units = "on the log scale of the " + results.scale.name if results.scale.is_ratio else "in the outcome's units"
    names = {"between_sd": f"SD between {grouping}s, {units}", "icc": "Intraclass correlation"}
    for quantity, name in names.items():
        if rows := results.rows("groups", quantity=quantity):
            lines = [_line(results.named(row["prior"]), row) for row in rows]
            lines += [withheld(prior) for prior in results.facts["withheld"]]
            ruler = Ruler(name, (0, span([0, *ends_of(rows)])[1]))
            blocks += Chart(lines, ruler, effect_headers(results)[:1]).blocks()
    caption = (
        f"How much the {results.facts['n_groups']} {grouping}s differ in their outcomes, whatever the treatment. The "
        f"intraclass correlation is the share of all variation that lies between {grouping}s: at 0, two people in one "
        f"{grouping} are no more alike than any two. The frequentist estimate has no interval."
    )
    yield from results.drawings("groups", caption, blocks)


def absolute_drawings(results: Results) -> Iterator[Drawing]:
    prior, blocks = [*results.fitted, "frequentist"][0], list[Block]()
    scale = results.scale.on("risk_difference")
    for arm in results.arms[1:]:
        if rows := results.against_control("absolute_effects", arm, prior=prior):
            lines = [
                _line(
                    f"control risk {format_level(row['control_risk'])}", row, row["number_needed"].replace(" (", "\n(")
                )
                for row in rows
            ]
            ruler = results.ruler(scale, limits_of(scale, rows, marks := results.marks(scale)), arm)
            headers = [effect_headers(results)[0], "Number needed to treat"]
            blocks += Chart(lines, ruler, headers, results.comparison(arm), marks).blocks()
    source = f"under the prior “{prior}”" if results.fitted else "as estimated without a prior"
    measure = next((row["from_measure"] for row in results.rows("absolute_effects")), results.scale.measure)
    caption = (
        f"What the {MEASURE_NAMES[measure]} {source} would mean for the {measure_name(results.tables, scale.measure)} "
        "among people at other risks, if it held for them too. "
        "Choose the row nearest your patient's risk without the treatment. NNTB is the number to treat for one more to "
        "benefit, and NNTH for one more to be harmed."
    )
    yield from results.drawings("absolute_effects", caption, blocks, supplement=True)
