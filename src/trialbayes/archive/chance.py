"""Which numbers in the result tables owe something to chance, and how much."""

import math
import re
from dataclasses import dataclass

Cells = dict[str, str]
TextTables = dict[str, list[Cells]]

_BATCHES = 40  # from which a sampled number's error is estimated
_BESIDE_MCSE = ("estimate", "probability", "value", "rebuilt")  # the columns whose error is called plain `mcse`
_SAMPLER_S_OWN = {"diagnostics", "subgroup_diagnostics"}
# These follow from numbers in the same row, which are compared.
_RESTATED = {"number_needed", "rebuilt_text", "rounding_from", "rounding_to", "verdict", "thresholds", "looks", "max_n"}
_NUMBERS_NEEDED = ("nnt", "nnt_best", "nnt_worst")
# Counted in the data as they came, before any imputation.
_OBSERVED = {"flow", "observed", "replay", "replay_arms", "earlier_trials"}
# A calibrated threshold has an error of its own, which all that is simulated under it inherits.
_CALIBRATION_FACTOR = 3.0


def number(text: str | None) -> float | None:
    try:
        value = float(text or "")
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def is_error_column(column: str) -> bool:
    return column == "mcse" or column.endswith("_mcse")


def _errors_in(row: Cells) -> dict[str, str]:
    return {name: cell for name, cell in row.items() if is_error_column(name) and number(cell)}


def from_same_numbers(old: Cells, new: Cells) -> bool:
    """Several errors that agree to the last digit came from the same random numbers. One alone may be a floor."""
    return len(set(_errors_in(old).values())) > 1 and _errors_in(old) == _errors_in(new)


def analysis_of(row: Cells) -> tuple[str, ...]:
    return tuple(row.get(key, "") for key in ("trial", "outcome", "variant"))


def _fit_of(row: Cells) -> tuple[str, ...]:
    return (*analysis_of(row), *(row.get(key, "") for key in ("arm", "versus", "prior")))


@dataclass(frozen=True)
class Error:
    size: float
    degrees: int = _BATCHES - 1  # of freedom, because the error is itself an estimate
    of_reciprocal: bool = False


class Chance:
    def __init__(self, tables: TextTables) -> None:
        self._imputed = {analysis_of(row) for row in tables.get("diagnostics", []) if row.get("imputation")}
        effects = tables.get("effects", [])
        self._differences = {_fit_of(row): row for row in effects if row.get("measure") == "risk_difference"}
        self._calibrated = {row.get("design") for row in tables.get("design_calibration", [])}
        self._sampled_calculators = {
            r.get("calculator") for r in tables.get("calculators", []) if number(r.get("mcse"))
        }

    def error(self, table: str, row: Cells, column: str) -> Error | None:
        """The Monte Carlo error that the tables give for this cell."""
        degrees = _BATCHES - 1
        if table == "numbers_needed" and column in _NUMBERS_NEEDED:
            difference = self._differences.get(_fit_of(row), {})
            names = ["mcse"] if column == "nnt" else ["lower_mcse", "upper_mcse"]
            size = max(number(difference.get(name)) or 0 for name in names)
            return Error(size, degrees, of_reciprocal=True) if size else None
        stated = number(row.get(f"{column}_mcse") or (row.get("mcse") if column in _BESIDE_MCSE else None))
        if not stated:
            return None
        inherits = row.get("design", "") in self._calibrated and column != "threshold"
        return Error(stated * (_CALIBRATION_FACTOR if inherits else 1), degrees)

    def follows_sampling(self, table: str, row: Cells, column: str) -> bool:
        """True of a cell that has no error of its own, but moves whenever the draws do."""
        if is_error_column(column) or (table in _SAMPLER_S_OWN and column != "status"):
            return True
        if table == "numbers_needed":
            return column == "text" and self.error(table, row, "nnt") is not None
        if table != "calculators" and row.get("calculator", "") in self._sampled_calculators:
            return number(row.get(column)) is not None
        return column in _RESTATED and bool(_errors_in(row))

    def follows_seed(self, table: str, row: Cells, column: str) -> bool:
        """True of a number that has no error of its own, and is fixed only as long as the seed is."""
        if column in ("n", "level") or not re.search(r"\d", row.get(column, "")):
            return False
        if table == "design_boundaries":
            return row.get("design", "") in self._calibrated
        return table not in _OBSERVED and analysis_of(row) in self._imputed
