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
from trialbayes.core.tables import Row
from trialbayes.evidence.replay import Replayed
from trialbayes.sequential.looks import counts_events
from trialbayes.sequential.wording import number, rule_in_words, rule_name, table, unit_of_looks, whole


def summarise_replay(replayed: Replayed, names: dict[str, str], simulated: bool) -> dict[str, Any]:
    outcome, rows = replayed.outcome, replayed.effects
    prior = next(iter(outcome.priors or {}))
    labels = names | {"prior": prior, "simulated": simulated}
    stops = {arm: next((r for r in rows if r["arm"] == arm and r.get("rule_met")), None) for arm in replayed.arms[1:]}
    effects = [labels | {"measure": outcome.scale.measure} | r | {"first_stop": r is stops[r["arm"]]} for r in rows]
    return {
        "names": names,
        "simulated": simulated,
        "measure": outcome.scale.measure,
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


def _effect(replayed: Replayed, row: Row) -> str:
    measure = {"measure": replayed.outcome.scale.measure}
    decimals = decimals_of([each | measure for each in replayed.effects if each["status"] == "ok"])
    return effect_text(row | measure | {"decimals": decimals})


def _chances(row: Row) -> str:
    benefit = f"of benefit {format_probability(row['p_benefit'])}"
    if "p_non_inferior" not in row:
        return f"the probability {benefit}"
    return f"the probability of non-inferiority {format_probability(row['p_non_inferior'])}, and {benefit}"


def _findings(replayed: Replayed, prior: str, stops: dict[str, Row | None]) -> Iterator[str]:
    rows, rules, name = replayed.effects, replayed.thresholds, replayed.outcome.scale.name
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
                f"{whole(stop['size'])} {_unit(replayed)}{enrolled}. The {name} is then {_effect(replayed, stop)}, and "
                f"{_chances(stop)}."
            )
        elif rules:
            yield f"'{arm}' meets no stopping rule at any look."
        if last["status"] == "ok" and last is not stop:
            yield (
                f"With all {whole(last['size'])} {_unit(replayed)}, the {name} of '{arm}' is "
                f"{_effect(replayed, last)}, and {_chances(last)}."
            )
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


def _display(replayed: Replayed, prior: str, simulated: bool) -> dict[str, Any]:
    name, has_rules = replayed.outcome.scale.name, bool(replayed.thresholds)
    has_margin = replayed.outcome.margin is not None
    header = ["Look", _unit(replayed).capitalize(), "Arm", f"{name.capitalize()} ({format_level(replayed.level)} CrI)"]
    rows = [
        [
            *(f"{row['look']}" + f" ({row['date']})" * bool(row["date"]), whole(row["size"]), row["arm"]),
            _effect(replayed, row) if row["status"] == "ok" else "withheld",
            *[format_probability(row.get("p_non_inferior"))] * has_margin,
            format_probability(row.get("p_benefit")),
            *[rule_name(row.get("rule_met", "")) or MISSING] * has_rules,
        ]
        for row in replayed.effects
    ]
    caption = f"The posterior at each look, against '{replayed.arms[0]}' and under the prior '{prior}'."
    header += [*["P(non-inferior)"] * has_margin, "P(benefit)", *["Rule met"] * has_rules]
    return table("Simulated data. " * simulated + caption, header, rows)
