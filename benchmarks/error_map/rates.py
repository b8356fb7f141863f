"""The map's entries, their limits, and the file that stores them."""

import csv
from collections.abc import Iterable
from dataclasses import astuple, dataclass, fields
from pathlib import Path

import numpy as np
from scipy.special import bdtr

STORED = Path(__file__).parents[1] / "error_rates.csv"
SIDES = ("frequentist", "posterior")
# The least coverage, and the most claims of non-inferiority at the margin.
LIMITS = {("coverage", "frequentist"): 0.92, ("coverage", "posterior"): 0.90} | {("claims", s): 0.035 for s in SIDES}
ONE_SIDED = 0.025


@dataclass(frozen=True)
class Rate:
    type: str
    cell: str
    measure: str
    check: str
    side: str
    trials: int  # those that the rate is a share of, or 0 where all outcomes are enumerated
    rate: float
    error: float  # the Monte Carlo error; where enumerated, the most that the outcomes left out could change
    withheld: float
    crashes: int = 0  # trials or tables, which also count as withheld

    @property
    def name(self) -> str:
        return f"{self.type}; {self.cell}; {self.measure}; {self.side} {self.check}"

    @property
    def excess(self) -> float:
        """How far it lies on the wrong side of its limit."""
        gap = self.rate - LIMITS[self.check, self.side]
        return gap if self.check == "claims" else -gap

    @property
    def p_value(self) -> float:
        """The chance of so bad a result if the true rate were just at its limit."""
        if not self.trials:
            return float(self.excess <= self.error)
        limit = LIMITS[self.check, self.side]
        good, least = (1 - self.rate, 1 - limit) if self.check == "claims" else (self.rate, limit)
        return bdtr(round(good * self.trials), self.trials, least)


def tally(labels: tuple[str, ...], trials: list[dict | None], key: object, chances: np.ndarray | None = None) -> Rate:
    """Each trial has its verdict under `key` unless that was withheld, and is None if it crashed. Enumerated ones bring
    their `chances`.

    Coverage is a share of the intervals that were given, and claims are a share of all trials.
    """
    verdicts, crashes = [(trial or {}).get(key) for trial in trials], trials.count(None)
    weights = np.full(len(verdicts), 1 / len(verdicts)) if chances is None else chances
    given = np.array([verdict is not None for verdict in verdicts])
    counted = given | (labels[3] == "claims")
    withheld, left_out = weights[~given].sum(), max(1 - weights.sum(), 0)
    if not counted.any():
        return Rate(*labels, 0, np.nan, np.nan, withheld, crashes)
    rate = np.average([bool(verdict) for verdict in verdicts], weights=weights * counted)
    if chances is not None:
        return Rate(*labels, 0, rate, left_out / (left_out + weights[counted].sum()), withheld, crashes)
    return Rate(*labels, int(counted.sum()), rate, np.sqrt(rate * (1 - rate) / counted.sum()), withheld, crashes)


def failures(rates: list[Rate]) -> list[Rate]:
    """Those that chance does not explain, by Bonferroni's bound at 5% over all that were simulated."""
    simulated = sum(bool(rate.trials) for rate in rates)
    return [rate for rate in rates if rate.p_value < 0.05 / max(simulated, 1)]


def write(path: Path, rates: Iterable[Rate]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(field.name for field in fields(Rate))
        writer.writerows([f"{v:.4f}" if isinstance(v, float) else v for v in astuple(rate)] for rate in rates)


def read(path: Path = STORED) -> list[Rate]:
    with path.open(newline="") as file:
        return [Rate(*(field.type(row[field.name]) for field in fields(Rate))) for row in csv.DictReader(file)]
