"""The claims beside a trial's outcome."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from trialbayes.calculators.result import Number, p_value, probability, quantity
from trialbayes.claims.rounding import roundings
from trialbayes.claims.verdict import Lookup, judge
from trialbayes.core.claims import EFFECT_QUANTITIES, OF_ONE_ARM, Asked
from trialbayes.core.errors import UserError
from trialbayes.core.tables import Row, Tables
from trialbayes.evidence.published import from_estimate
from trialbayes.evidence.sensitivity import sensitivity_tables
from trialbayes.evidence.summary import effect_rows, probability_rows
from trialbayes.families.estimate import Estimate
from trialbayes.families.outcome import Outcome


@dataclass(frozen=True)
class Results:
    """One analysis's tables, read by the names of claims."""

    tables: Tables
    facts: dict[str, Any]

    def number(self, name: str) -> Number | None:
        asked = Asked.read(name)
        measures = [row["measure"] for row in self.tables["effects"]]
        arm, measure, prior = asked.qualifiers(self.facts["arms"], measures, self.facts["priors"])
        prior = prior or ("frequentist" if asked.quantity in EFFECT_QUANTITIES else self.facts["priors"][0])
        if not arm and len(self.facts["arms"]) > 2 and asked.quantity != "n":
            raise UserError(f"This trial has several arms. Say which, as in `{self.facts['arms'][1]}.{name}`.")
        if measure in OF_ONE_ARM and not arm:
            raise UserError(f"Say which arm's {measure} this is, as in `{self.facts['arms'][0]}.{name}`.")
        of = {"arm": arm or self.facts["arms"][1], "versus": self.facts["arms"][0], "prior": prior}
        effect_measure = self.facts["measure"] if measure in ("", *OF_ONE_ARM) else measure
        fit = {"prior": prior} if measure in OF_ONE_ARM else of
        if self._rows("effects", **fit, measure=effect_measure, status="withheld"):
            return None
        if measure in OF_ONE_ARM:
            found = _effect(self._rows("arms", arm=arm, prior=prior, quantity=measure), asked, measure)
        elif asked.quantity in EFFECT_QUANTITIES:
            found = _effect(self._rows("effects", **of, measure=effect_measure), asked, effect_measure)
        elif asked.quantity.startswith("bf"):
            if self._rows("bayes_factors", **of, status="withheld"):
                return None
            found = _bayes_factor(self._rows("bayes_factors", **of, measure=effect_measure), asked)
        else:
            # `important` and `margin` may have been given on another measure than the model's.
            on = {"measure": effect_measure} if measure or asked.thresholds else {}
            found = _probability(self._rows("probabilities", **of, **on), asked)
        if not found:
            raise UserError(
                f"This analysis gives no `{asked.quantity}` for '{of['arm']}' on the "
                f"{(measure or effect_measure).replace('_', ' ')} in its `{prior}` rows. See the result tables for "
                "what it does give."
            )
        return found

    def _rows(self, table: str, **where: str) -> list[Row]:
        return [row for row in self.tables.get(table, []) if where.items() <= row.items()]


def _effect(rows: list[Row], asked: Asked, measure: str) -> Number | None:
    value = rows[0].get(asked.quantity) if rows else None
    if value is None:
        return None
    if asked.quantity in ("p_value", "n"):
        return p_value(value, rows[0].get("p_derived")) if asked.quantity == "p_value" else quantity(value)
    mcse = rows[0].get("mcse" if asked.quantity == "estimate" else f"{asked.quantity}_mcse")
    return quantity(value, mcse, "share" if measure in ("risk", "risk_difference") else "", rows[0].get("level"))


def _bayes_factor(rows: list[Row], asked: Asked) -> Number | None:
    if not rows:
        return None
    power = rows[0]["log10_bf10"] * (1 if asked.quantity == "bf10" else -1)
    return quantity(10**power if power < 308 else math.inf)


def _probability(rows: list[Row], asked: Asked) -> Number | None:
    if asked.thresholds:
        return _range([row for row in rows if row["question"] == "band"], asked)
    rows = [row for row in rows if row["question"] == asked.quantity]
    return probability(rows[0]["probability"], rows[0]["mcse"]) if rows else None


def _range(bands: list[Row], asked: Asked) -> Number | None:
    """The sum of the bands within the range. They come in order, each ending at a threshold."""
    ends = [band["to"] for band in bands]
    if not set(asked.thresholds) <= set(ends):
        return None
    start, stop = 0 if asked.above is None else ends.index(asked.above) + 1, ends.index(asked.below) + 1
    inside, outside = bands[start:stop], bands[:start] + bands[stop:]
    # A range and the rest of the line have the same error, which adding up bands can only overstate.
    error = min(math.hypot(*(band["mcse"] for band in side)) for side in (inside, outside))
    return probability(sum(band["probability"] for band in inside), error)


def _over_rounding(outcome: Outcome, facts: dict[str, Any]) -> Iterator[Lookup]:
    if not isinstance(outcome, Estimate):
        return
    wants_factors = any(name.endswith(("bf10", "bf01")) for name in outcome.claims or ())
    for estimate, *interval in roundings(outcome.printed):
        # Some corners of the rounding are impossible, such as an estimate outside its interval.
        with suppress(ValueError):
            moved = Estimate.model_validate(outcome.dump() | {"estimate": estimate, "interval": interval})
            findings = from_estimate(moved, facts["arms"], facts["level"])
            tables = {"effects": list(effect_rows(findings)), "probabilities": list(probability_rows(findings))}
            yield Results(tables | (sensitivity_tables(findings) if wants_factors else {}), facts).number


def judge_analysis(outcome: Outcome, summary: dict[str, Any], file: str, place: str) -> list[Row]:
    names, facts = summary["names"], summary["facts"]
    rebuilt = Results(summary["tables"], facts).number
    rows = judge(outcome.claims or {}, rebuilt, lambda: _over_rounding(outcome, facts), file, f"{place}.claims")
    of = names["outcome"] + ("" if names["variant"] == "primary" else f" ({names['variant']})")
    return [row | {"source": names["trial"], "claim": f"{of}: {row['claim']}"} | names for row in rows]
