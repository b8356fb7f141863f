"""The stored map of error rates, which takes too long to run here."""

import re
from dataclasses import dataclass

import numpy as np
import pytest
from validation import benchmark

from trialbayes.core.scale import MEASURE_NAMES
from trialbayes.families.registry import FAMILIES

cells, rates, summary, tables = (benchmark(f"error_map.{name}") for name in ("cells", "rates", "summary", "tables"))
STORED = rates.read()
AGAIN = "Run the map again: see docs/validation.md."


@dataclass(frozen=True)
class Shortfall:
    names: str  # a pattern
    most: float  # beyond the limit
    reason: str

    def explains(self, rate):
        return bool(re.fullmatch(self.names, rate.name)) and rate.excess <= self.most


SHORTFALLS = [
    Shortfall(
        r"binary totals; .*, risk (0.1|1|5)%, true .*; risk_ratio; frequentist coverage",
        0.12,
        "With about one event expected, many trials give no interval, and in the rest a single event in the less "
        "likely arm takes Miettinen and Nurminen's off the truth.",
    ),
    Shortfall(
        r"binary totals; 45 v 15, .*, margin risk difference .*; frequentist claims",
        0.0005,
        "An arm of 15 has so few possible outcomes that the error rate moves in steps.",
    ),
    Shortfall(
        r"binary totals; (15 v 15|15 v 45|45 v 15), .* ratio 0.25; risk_(ratio|difference); posterior coverage",
        0.01,
        "With 15 in an arm, `weak` shrinks a fourfold effect.",
    ),
    Shortfall(
        r"(binary|survival); five arms of 20, .*, arm 4; .*; posterior coverage",
        0.08,
        "Exchangeable arms are drawn towards each other, and this small one lies 16 times from two of the others.",
    ),
]


def test_every_cell_keeps_its_limit_unless_it_is_listed():
    unexplained = [rate for rate in rates.failures(STORED) if not any(each.explains(rate) for each in SHORTFALLS)]
    assert {rate.name: rate.rate for rate in unexplained} == {}


def test_no_analysis_crashed():
    assert [rate.name for rate in STORED if rate.crashes] == []


def test_it_has_every_type_and_measure_on_both_sides():
    for side in rates.SIDES:
        for check in ("coverage", "claims"):
            found = {rate.type for rate in STORED if (rate.side, rate.check) == (side, check)}
            assert found >= {*FAMILIES, "visits"}, AGAIN
        assert {rate.measure for rate in STORED if rate.side == side} >= set(MEASURE_NAMES)


def test_no_cell_is_dropped():
    wanted = {(scenario.type, scenario.name) for scenario in cells.SCENARIOS}
    wanted |= {("binary totals", cell.name) for job in cells.TABLES for cell in job}
    wanted |= {("estimate", cell.name) for cell in cells.PUBLISHED}
    for side in rates.SIDES:
        found = {(rate.type, re.sub(r", arm \d$", "", rate.cell)) for rate in STORED if rate.side == side}
        assert found == wanted, AGAIN


def test_the_smallest_sparse_cells_still_come_out_as_stored():
    stored = {rate.name: rate.rate for rate in STORED}
    found = {rate.name: rate.rate for cell in cells.TABLES[0] if cell.control == 0.01 for rate in cell.rates()}
    assert found == pytest.approx({name: stored[name] for name in found}, abs=0.002), AGAIN


def test_the_manual_gives_the_worst_cells():
    assert summary.table(STORED) in summary.MANUAL.read_text(encoding="utf-8")


def test_a_withheld_interval_is_not_counted_as_covering():
    trials = [{"key": True}, {"key": False}, {}, None]
    coverage, claims = (
        rates.tally(("", "", "", check, "posterior"), trials, "key") for check in ("coverage", "claims")
    )
    assert (coverage.trials, coverage.rate, coverage.withheld, coverage.crashes) == (2, 0.5, 0.5, 1)
    assert (claims.trials, claims.rate) == (4, 0.25)


@pytest.mark.parametrize(("measure", "margin"), [("risk_difference", 0.1), ("risk_ratio", 2), ("odds_ratio", 2)])
def test_a_tables_limits_say_what_its_test_of_non_inferiority_says(measure, margin):
    asked = ("risk_ratio" if measure == "risk_ratio" else "odds_ratio", (measure, margin))
    by_test, by_limit = [], []
    for events in np.ndindex(6, 4):
        outcome = tables.outcome_of_table((15, 45), events, *asked)
        if row := tables.frequentist_rows(outcome, [outcome.totals(["0", "1"])]).get((1, measure)):
            by_test.append(row["non_inferiority_p"] < rates.ONE_SIDED)
            by_limit.append(tables.frequentist_limits((15, 45), events, *asked)[measure][1] < margin)
    assert by_test == by_limit
    assert set(by_test) == {True, False}
