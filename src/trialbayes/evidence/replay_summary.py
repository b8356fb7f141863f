"""A replay as tables, sentences and numbers for a manuscript."""

from collections.abc import Iterator
from typing import Any

from trialbayes.core.formatting import (
    MISSING,
    format_level,
    format_number,
    format_probability,
)
from trialbayes.core.row_text import decimals_of, effect_text, typed_text
from trialbayes.core.scale import Scale
from trialbayes.core.tables import Row
from trialbayes.evidence.replay import RESTATED, Replayed
from trialbayes.sequential.looks import counts_events
from trialbayes.sequential.wording import number, rule_in_words, rule_name, table, unit_of_looks, whole


def summarise_replay(replayed: Replayed, names: dict[str, str], simulated: bool) -> dict[str, Any]:
    outcome, rows = replayed.outcome, replayed.effects
    prior = next(iter(outcome.priors or {}))
    labels = names | {"prior": prior, "simulated": simulated}
    stops = {arm: next((r for r in rows if r["arm"] == arm and r.get("rule_met")), None) for arm in replayed.arms[1:]}
    effects = [labels | {"measure": outcome.scale.measure} | r | {"first_stop": r is stops[r["arm"]]} for r in rows]
    margin = None if outcome.margin is None else outcome.on_scale(outcome.margin)[1]
    return {
        "names": names,
        "simulated": simulated,
        "measure": outcome.scale.measure,
        "lead_measure": outcome.lead_scale.measure,
        "margin": margin,
        "leading": [found for row in effects if (found := _on(replayed, outcome.lead_scale, row))],
        "benefit": outcome.scale.benefit,
        "arms": replayed.arms,
        "prior": prior,
        "unit": _unit(replayed),
        "thresholds": replayed.thresholds,
        "curves": replayed.curves,
        "tables": {"replay": effects, "replay_arms": [labels | row for row in replayed.by_arm]},
        "findings": ["These data are simulated."] * simulated + list(_findings(replayed, prior, stops)),
        "numbers": dict(_numbers(stops)),
        "display": [_display(replayed, prior, simulated)],
    }


def _unit(replayed: Replayed) -> str:
    return unit_of_looks(counts_events(replayed.outcome))


def _on(replayed: Replayed, scale: Scale, row: Row) -> Row:
    """A look's row on this measure. Empty where it is withheld, or short of the horizon."""
    start = "" if scale == replayed.outcome.scale else f"{scale.measure}_"
    if f"{start}estimate" not in row:
        return {}
    return row | {"measure": scale.measure} | {name: row[start + name] for name in RESTATED}


def _effect(replayed: Replayed, scale: Scale, row: Row) -> str:
    if not (found := _on(replayed, scale, row)):
        return MISSING if row["status"] == "ok" else "withheld"
    every = [own for each in replayed.effects if (own := _on(replayed, scale, each))]
    return effect_text(found | {"decimals": decimals_of(every)})


def _result(replayed: Replayed, row: Row) -> str:
    """Each probability follows the measure that it is on, and the margin's comes first."""
    scale, lead = replayed.outcome.scale, replayed.outcome.lead_scale
    chances: dict[Scale, list[str]] = {}
    if "p_non_inferior" in row:
        chances[lead] = [f"of non-inferiority {format_probability(row['p_non_inferior'])}"]
    chances.setdefault(scale, []).append(f"of benefit {format_probability(row['p_benefit'])}")
    return "; ".join(
        f"the {own.name} is {_effect(replayed, own, row)}, and the probability {', and '.join(words)}"
        for own, words in chances.items()
    )


def _findings(replayed: Replayed, prior: str, stops: dict[str, Row | None]) -> Iterator[str]:
    rows, rules = replayed.effects, replayed.thresholds
    count = rows[-1]["look"]
    yield f"The trial is replayed at {count} look{'s' * (count > 1)}, under the prior '{prior}'."
    if replayed.outcome.margin is not None:
        scale, margin = replayed.outcome.on_scale(replayed.outcome.margin)
        yield f"Non-inferiority is judged on the {scale.name}, against a margin of {typed_text(scale.measure, margin)}."
    if replayed.outcome.missing_outcomes == "impute":
        yield "A replay imputes nothing, so it takes only the participants whose outcome is known."
    if rules:
        yield f"It stops when {', or when '.join(rule_in_words(*rule) for rule in rules.items())}."
    for look, reason in {row["look"]: row["reason"] for row in rows if row["status"] != "ok"}.items():
        yield f"Look {look} is withheld, and decides nothing. {reason.rstrip('.')}."
    for arm, stop in stops.items():
        last = [row for row in rows if row["arm"] == arm][-1]
        if stop:
            enrolled = f" and {whole(stop['enrolled'])} enrolled" if stop["enrolled"] else ""
            yield (
                f"'{arm}' first meets a rule, that for {rule_name(stop['rule_met'])}, at look {stop['look']}, with "
                f"{whole(stop['size'])} {_unit(replayed)}{enrolled}. Then {_result(replayed, stop)}."
            )
        elif rules:
            yield f"'{arm}' meets no stopping rule at any look."
        if last["status"] == "ok" and last is not stop:
            yield f"For '{arm}' with all {whole(last['size'])} {_unit(replayed)}, {_result(replayed, last)}."
    if rules and count > 1:
        yield (
            "Looking does not change the posterior, but stopping on it does change the type I error. "
            "A replay cannot show that error; a simulated design can."
        )


def _numbers(stops: dict[str, Row | None]) -> Iterator[tuple[str, dict[str, Any]]]:
    formats: dict[str, Any] = {"look": whole, "size": whole, "estimate": format_number, "p_benefit": format_probability}
    for arm, stop in stops.items():
        if stop:
            yield from ((f"{arm}.first_stop.{n}", number(stop[n], shown(stop[n]))) for n, shown in formats.items())


def _cells(replayed: Replayed, row: Row) -> dict[str, str]:
    """By heading."""
    outcome, level = replayed.outcome, format_level(replayed.level)
    cells = {"Look": f"{row['look']}" + f" ({row['date']})" * bool(row["date"])}
    cells |= {_unit(replayed).capitalize(): whole(row["size"]), "Arm": row["arm"]}
    for scale in dict.fromkeys([outcome.lead_scale, outcome.scale]):
        cells[f"{scale.name.capitalize()} ({level} CrI)"] = _effect(replayed, scale, row)
        measure = f", {scale.name}" * (outcome.lead_scale != outcome.scale)
        if scale == outcome.lead_scale and outcome.margin is not None:
            cells[f"P(non-inferior){measure}"] = format_probability(row.get("p_non_inferior"))
        if scale == outcome.scale:
            cells[f"P(benefit){measure}"] = format_probability(row.get("p_benefit"))
    if replayed.thresholds:
        cells["Rule met"] = rule_name(row.get("rule_met", "")) or MISSING
    return cells


def _display(replayed: Replayed, prior: str, simulated: bool) -> dict[str, Any]:
    rows = [_cells(replayed, row) for row in replayed.effects]
    caption = f"The posterior at each look, against '{replayed.arms[0]}' and under the prior '{prior}'."
    return table("Simulated data. " * simulated + caption, list(rows[0]), [list(row.values()) for row in rows])
