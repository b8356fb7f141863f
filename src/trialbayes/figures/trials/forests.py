"""Forest plots of the effect: by prior, by visit, by subgroup, in earlier trials and at other control risks."""

from collections.abc import Iterator

from trialbayes.core.formatting import format_level, format_p, format_probability
from trialbayes.core.tables import Row
from trialbayes.figures.style import Drawing
from trialbayes.figures.trials.axes import PERCENTAGES, Ruler, effect_ruler, span
from trialbayes.figures.trials.page import Block, Page, block_of, followed_by
from trialbayes.figures.trials.results import BAYESIAN, Results, effect_text, ends_of, is_withheld
from trialbayes.figures.trials.rows import FREQUENTIST, Chart, Line, interval, stacked, table_blocks, withheld


def _is_frequentist(row: Row) -> bool:
    return row["prior"] == "frequentist"


def _line(name: str, row: Row, ratio: bool, *further: str) -> Line:
    if is_withheld(row):
        return withheld(name, 1 + len(further))
    return Line(
        name, [effect_text(row, ratio), *further], interval(row, FREQUENTIST if _is_frequentist(row) else BAYESIAN)
    )


def effect_line(results: Results, name: str, row: Row) -> Line:
    verdict = format_p(row.get("p_value")) if _is_frequentist(row) else format_probability(row.get("p_benefit"))
    return _line(name, row, results.scale.is_ratio, verdict)


def effect_headers(results: Results) -> list[str]:
    return [f"Estimate\n({results.level} interval)", "P value, or\nP(benefit)"]


def _distinct(rows: list[Row], key: str) -> list[str]:
    return list(dict.fromkeys(row[key] for row in rows))


def best_arm_drawings(results: Results) -> Iterator[Drawing]:
    if not results.rows("best_arm"):
        return
    colours, bars, numbers = [results.arm_style(index)["color"] for index in range(len(results.arms))], [], []
    for name in results.facts["priors"]:
        rows = results.rows("best_arm", prior=name)
        cells = [format_probability(row["probability"]) for row in rows]
        bars += [Line(name, paint=stacked([row["probability"] for row in rows], colours), height=0.24)] * bool(rows)
        numbers.append(Line(name, cells) if rows else withheld(name))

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
    effects, marks = results.rows("effects", measure=results.scale.measure), results.marks()
    limits, blocks = results.limits(effects, marks), list[Block]()
    for arm, versus in dict.fromkeys((row["arm"], row["versus"]) for row in effects):
        lines = [effect_line(results, r["prior"], r) for r in effects if (r["arm"], r["versus"]) == (arm, versus)]
        ruler, title = results.ruler(limits, arm, versus), results.comparison(arm, versus)
        blocks += Chart(lines, ruler, effect_headers(results), title, marks).blocks()
    method = f" ({effects[0]['method']})" if effects[0].get("method") else ""
    caption = (
        f"The {results.scale.name} by both approaches. The black square is the frequentist estimate{method}, with its "
        f"{results.level} confidence interval and P value. Each blue circle is the posterior median under one prior, "
        f"with its {results.level} credible interval and the probability of benefit."
        + " A withheld row has no numbers, because its fit could not be trusted."
        * any(map(is_withheld, effects))
    )
    yield from results.drawings("forest", caption, blocks)


def visit_drawings(results: Results) -> Iterator[Drawing]:
    shown = ["frequentist", *results.fitted[:1]]
    rows, blocks = [row for row in results.rows("visits") if row["prior"] in shown], list[Block]()
    for arm in _distinct(rows, "arm"):
        lines = []
        for visit in _distinct(rows, "visit"):
            own = [row for row in rows if (row["arm"], row["visit"]) == (arm, visit)]
            lines += [Line(visit), *(effect_line(results, row["prior"], row) for row in own)]
        ruler = results.ruler(results.limits(rows), arm)
        blocks += Chart(lines, ruler, effect_headers(results), results.comparison(arm)).blocks()
    caption = (
        "The effect at each visit, from one model of all the visits. Black squares are frequentist estimates and blue "
        "circles posterior medians. The last visit is the primary one."
    )
    yield from results.drawings("visits", caption, blocks)


def _subgroup_lines(results: Results, rows: list[Row]) -> Iterator[Line]:
    raw, shrunken = [r for r in rows if _is_frequentist(r)], [r for r in rows if not _is_frequentist(r)]
    test = "withheld" if is_withheld(raw[0]) else format_p(raw[0]["interaction_p"])
    yield Line(f"{raw[0]['subgroup']}: interaction {test}")
    for first, second in zip(raw, shrunken, strict=True):
        yield _line(f"{first['category']} (n={first['n']:,})", first, results.scale.is_ratio, "")
        ahead = format_probability(second.get("p_interaction"))
        yield _line("    shrunken", second, results.scale.is_ratio, ahead)


def subgroup_drawings(results: Results) -> Iterator[Drawing]:
    rows, blocks = results.rows("subgroups"), list[Block]()
    for arm in _distinct(rows, "arm"):
        parts = (results.rows("subgroups", arm=arm, subgroup=column) for column in _distinct(rows, "subgroup"))
        lines = [line for part in parts for line in _subgroup_lines(results, part)]
        overall = results.against_control("effects", arm, measure=results.scale.measure)[:2]
        lines += [Line("Everyone"), *(_line(row["prior"], row, results.scale.is_ratio, "") for row in overall)]
        ruler = results.ruler(results.limits([*rows, *overall]), arm)
        headers = [effect_headers(results)[0], "P(benefits\nmore)"]
        blocks += Chart(lines, ruler, headers, results.comparison(arm)).blocks()
    caption = (
        "The effect in each subgroup. Black squares are each subgroup's own estimate. Blue circles are drawn towards "
        "the overall effect as far as the differences between subgroups could be chance, and are the better guide. The "
        "interaction P value tests whether the effects differ at all. The last column is the probability that this "
        "subgroup benefits more than the others; near 50%, nothing sets it apart."
    )
    yield from results.drawings("subgroups", caption, blocks)


def earlier_drawings(results: Results) -> Iterator[Drawing]:
    rows, blocks, ratio = results.rows("earlier_trials"), list[Block](), results.scale.is_ratio
    arm = results.arms[1] if len(results.arms) == 2 else "treatment"
    for prior in _distinct(rows, "prior"):
        lines = [
            Line(
                row["source"] + f" ({row['note']})" * bool(row["note"]),
                [effect_text(row, ratio)],
                interval(row, FREQUENTIST if row["kind"] == "trial" else BAYESIAN | {"marker": "D"}),
            )
            for row in results.rows("earlier_trials", prior=prior)
        ]
        ruler = results.ruler(results.limits(rows), arm)
        blocks += Chart(lines, ruler, effect_headers(results)[:1], f"Behind the prior “{prior}”").blocks()
    caption = (
        "The earlier trials from which a prior was built. Black squares are the trials. The first diamond is their "
        "mean effect, and the second is the effect to expect in a new trial, which is less sure because trials differ. "
        "The prior starts from the second, before any down-weighting or robust part."
    )
    yield from results.drawings("earlier_trials", caption, blocks)


def group_drawings(results: Results) -> Iterator[Drawing]:
    grouping, blocks = results.facts["grouping"], list[Block]()
    units = "on the log scale of the " + results.scale.name if results.scale.is_ratio else "in the outcome's units"
    names = {"between_sd": f"SD between {grouping}s, {units}", "icc": "Intraclass correlation"}
    for quantity, name in names.items():
        if rows := results.rows("groups", quantity=quantity):
            lines = [_line(row["prior"], row, False) for row in rows]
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
    name = "Risk difference, in percentage points"
    for arm in results.arms[1:]:
        rows = [
            row | {key: 100 * row[key] for key in ("estimate", "lower", "upper", "mcse") if row.get(key) is not None}
            for row in results.against_control("absolute_effects", arm, prior=prior)
        ]
        if rows:
            lines = [
                _line(
                    f"control risk {format_level(r['control_risk'])}", r, False, r["number_needed"].replace(" (", "\n(")
                )
                for r in rows
            ]
            scale = results.scale.on("risk_difference")
            ruler = effect_ruler(scale, span([0, *ends_of(rows)]), arm, results.arms[0], name)
            headers = [effect_headers(results)[0], "Number needed to treat"]
            blocks += Chart(lines, ruler, headers, results.comparison(arm)).blocks()
    source = f"under the prior “{prior}”" if results.fitted else "as estimated without a prior"
    caption = (
        f"What the {results.scale.name} {source} would mean for people at other risks, if it held for them too. Choose "
        "the row nearest your patient's risk without the treatment. NNTB is the number to treat for one more to "
        "benefit, and NNTH for one more to be harmed."
    )
    yield from results.drawings("absolute_effects", caption, blocks, supplement=True)
