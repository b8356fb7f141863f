"""A trial's posterior as it sharpens from look to look."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator, PercentFormatter
from scipy.special import expit, logit

from trialbayes.core.formatting import format_level, format_probability
from trialbayes.core.row_text import leading_claim, leading_columns
from trialbayes.core.scale import Scale
from trialbayes.core.tables import Row
from trialbayes.figures.style import GREY, HARM, INK, SERIES, Drawing, effect_axis, mark_margin, new_figure, wrap
from trialbayes.sequential.wording import rule_name, whole

_MOST_ROWS = 5
_SURE = 0.9999


def replay_drawings(summary: dict[str, Any], title: str) -> Iterator[Drawing]:
    rows = summary["leading"]
    if not rows:
        return
    for name, draw in (("posteriors", _posteriors), ("timeline", _timeline)):
        figure, caption = draw(summary, rows, Scale(summary["lead_measure"], summary["benefit"]))
        figure.suptitle(wrap("SIMULATED DATA. " * summary["simulated"] + title, 90), x=0.01, ha="left")
        yield Drawing(name, "Simulated data. " * summary["simulated"] + f"{title}. {caption}", figure)


def _colours(summary: dict[str, Any]) -> dict[str, str]:
    return {arm: SERIES[(i - 1) % len(SERIES)] if i else GREY for i, arm in enumerate(summary["arms"])}


def _effect_axis(axes: Axes, summary: dict[str, Any], scale: Scale, names_sides: bool) -> None:
    """It spans every look, and the margin."""
    arms, margins = summary["arms"], [summary["margin"]] * (summary["margin"] is not None)
    limits = [row[end] for row in summary["leading"] for end in ("lower", "upper")]
    ends = scale.to_link(np.array([scale.null, *margins, *limits]))
    room = 0.12 * np.ptp(ends)
    span = scale.from_link(ends.min() - room), scale.from_link(ends.max() + room)
    effect_axis(axes, scale, span, *((arms[1], arms[0]) * (names_sides and not arms[2:])))
    for margin in margins:
        mark_margin(axes, scale, margin)


def _chosen_looks(rows: list[Row]) -> list[int]:
    looks = sorted({row["look"] for row in rows})
    # The posterior changes fastest early on.
    places = np.unique(np.round(np.geomspace(1, len(looks), _MOST_ROWS)).astype(int)) - 1
    return looks if len(looks) <= _MOST_ROWS else [looks[place] for place in places]


def _posteriors(summary: dict[str, Any], rows: list[Row], scale: Scale) -> tuple[Figure, str]:
    looks, colours, arms = _chosen_looks(rows), _colours(summary), summary["arms"]
    own = [curve for curve in summary["curves"] if curve["of"] not in ("effect", "prior") and curve["look"] in looks]
    columns = 1 + bool(own)
    figure, panels = new_figure(len(looks), columns, height=1.5 + 1.05 * len(looks), sharex="col", sharey="col")
    figure.get_layout_engine().set(wspace=0.06)
    for look, left, right in zip(looks, panels[::columns], panels[columns - 1 :: columns], strict=True):
        here = [row for row in rows if row["look"] == look]
        _effect_panel(right, summary, here, scale)
        _effect_axis(right, summary, scale, names_sides=look == looks[-1])
        for curve in (curve for curve in own if curve["look"] == look):
            left.plot(curve["x"], curve["density"], color=colours[curve["arm"]])
            left.fill_between(curve["x"], curve["density"], color=colours[curve["arm"]], alpha=0.15, linewidth=0)
        if own and not left.lines:
            left.text(0.5, 0.4, "Follow-up is short of the horizon", color=GREY, ha="center", transform=left.transAxes)
        heading = f"Look {look}: {whole(here[0]['size'])} {summary['unit']}"
        left.set_title(heading if own else f"{heading}. {right.get_title('left')}")
        if look != looks[-1]:
            right.set_xlabel("")
    for axes in panels:
        axes.set(yticks=[], ylim=(0, None))
        axes.spines["left"].set_visible(False)
    if own:
        # An arm with no events has a spike at 0, which would flatten every other curve.
        tallest = max(min(max(curve["density"]), 3 * curve["density"][len(curve["x"]) // 2]) for curve in own)
        panels[0].set_ylim(0, 1.05 * tallest)
    words = _label_arms(panels[-2], summary, own[0]) if own else ""
    handles = [panels[-1].plot([], [], color=colours[arm])[0] for arm in arms[not own :]]
    handles += [panels[-1].plot([], [], color=INK, linestyle=":", linewidth=1)[0]] * _has_prior(summary)
    names = [wrap(arm, 25) for arm in arms[not own :]] + ["Prior"] * _has_prior(summary)
    figure.legend(handles, names, loc="outside lower center", ncols=4)
    left_words = f"each arm's {words} (left, smoothed) and of " if own else ""
    return figure, (
        f"The posterior density of {left_words}the {scale.name} at {len(looks)} of the "
        f"{summary['tables']['replay'][-1]['look']} looks, under the prior '{summary['prior']}'. The shaded part of "
        f"the {scale.name} is the probability of {leading_claim(summary['margin'])}."
    )


def _has_prior(summary: dict[str, Any]) -> bool:
    return any(curve["of"] == "prior" for curve in summary["curves"])


def _label_arms(axes: Axes, summary: dict[str, Any], curve: Row) -> str:
    words = curve["of"] + f" of '{curve['category']}'" * bool(curve["category"])
    words += " at the horizon" * (summary["measure"] == "hazard_ratio")
    rows = [
        r
        for r in summary["tables"]["replay_arms"]
        if (r["quantity"], r["category"]) == (curve["of"], curve["category"])
    ]
    low, high = min(row["lower"] for row in rows), max(row["upper"] for row in rows)
    low, high = low - 0.15 * (high - low), high + 0.15 * (high - low) + 1e-9
    if curve["of"] in ("risk", "probability"):
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        high = min(high, 1)
    axes.set(xlim=(low if curve["of"] == "mean" else max(low, 0), high), xlabel=wrap(words[0].upper() + words[1:]))
    return words


def _effect_panel(axes: Axes, summary: dict[str, Any], rows: list[Row], scale: Scale) -> None:
    colours, margin = _colours(summary), summary["margin"]
    for curve in summary["curves"]:
        x, density = np.array(curve["x"], float), np.array(curve["density"], float)
        if curve["of"] == "prior":
            axes.plot(x, density, color=INK, linestyle=":", linewidth=1)
        elif curve["of"] == "effect" and curve["look"] == rows[0]["look"]:
            axes.plot(x, density, color=colours[curve["arm"]])
            benefit = (np.maximum if scale.benefit > 0 else np.minimum)(x, scale.null if margin is None else margin)
            axes.fill_between(benefit, density, color=colours[curve["arm"]], alpha=0.25, linewidth=0)
    _, column = leading_columns(margin)
    chances = [f"{wrap(row['arm'], 20)} " * bool(rows[1:]) + format_probability(row[column]) for row in rows]
    axes.set_title(wrap(f"Probability of {leading_claim(margin)}: {', '.join(chances)}", 48))


def _timeline(summary: dict[str, Any], rows: list[Row], scale: Scale) -> tuple[Figure, str]:
    column, rules = "p_benefit", {"benefit": INK, "harm": HARM}
    if summary["margin"] is not None:
        column, rules = "p_non_inferior", {"non_inferiority": INK}
    claim = rule_name(next(iter(rules)))
    figure, (effect, chance) = new_figure(1, 2, height=3.8, sharey=True)
    colours, arms, every = _colours(summary), summary["arms"], summary["tables"]["replay"]
    sizes = np.array(sorted({row["size"] for row in every}))
    nudge = 0.012 * sizes[-1]
    handles: dict[str, Any] = {}
    for place, arm in enumerate(arms[1:]):
        own, style = [row for row in rows if row["arm"] == arm], {"color": colours[arm], "markersize": 3.5}
        size, estimate, lower, upper, p = (
            np.array([row[name] for row in own]) for name in ("size", "estimate", "lower", "upper", column)
        )
        at = size + nudge * (place - (len(arms) - 2) / 2)
        effect.errorbar(estimate, at, xerr=[estimate - lower, upper - estimate], fmt="o", linewidth=1, **style)
        (handles[f"{arm} against {arms[0]}"],) = chance.plot(np.clip(p, 1 - _SURE, _SURE), size, marker="o", **style)
    for row in (row for row in rows if row["first_stop"]):
        point = np.clip(row[column], 1 - _SURE, _SURE), row["size"]
        (handles["First look to meet a rule"],) = chance.plot(*point, "o", markersize=9, color=INK, fillstyle="none")
    for rule, colour in rules.items():
        if rule in summary["thresholds"]:
            edge = np.array([t if t <= _SURE else np.nan for t in summary["thresholds"][rule]])
            line = {"color": colour, "linestyle": "--", "linewidth": 0.9, "marker": "." * (len(set(edge)) > 1)}
            (drawn,) = chance.plot(1 - edge if rule == "harm" else edge, sizes, **line)
            handles[f"Threshold for {rule_name(rule)}"] = drawn
    _effect_axis(effect, summary, scale, names_sides=True)
    effect.set(ylabel=summary["unit"].capitalize(), ylim=(1.05 * sizes[-1], 0), title="A  The effect")
    _probability_axis(chance, claim)
    figure.legend(handles.values(), [wrap(name, 35) for name in handles], loc="outside lower center", ncols=3)
    stops = [
        f" '{row['arm']}' first meets the rule for {rule_name(row['rule_met'])} at look {row['look']}."
        for row in rows
        if row["first_stop"]
    ]
    return figure, (
        f"The {scale.name} with its {format_level(rows[0]['level'])} credible interval (A) and the probability of "
        f"{claim} (B) at each look, from the first at the top, under the prior '{summary['prior']}'. B is on a log "
        f"odds scale, and ends at {format_level(_SURE)}.{''.join(stops)}"
    )


def _probability_axis(axes: Axes, claim: str) -> None:
    low, high = expit(logit(np.array([min(0.4, axes.dataLim.x0), max(0.99, axes.dataLim.x1)])) + np.array([-0.5, 0.5]))
    axes.set_xscale("logit")
    ticks = [tick for tick in (0.0001, 0.001, 0.01, 0.1, 0.5, 0.9, 0.99, 0.999, _SURE) if low <= tick <= high]
    axes.set_xticks(ticks if len(ticks) < 7 else ticks[ticks.index(0.5) % 2 :: 2])
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: format_level(value)))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set(xlim=(low, high), xlabel=f"Probability of {claim}", title=f"B  The probability of {claim}")
