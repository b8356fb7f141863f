"""How a row of results reads. The terminal, the figures, the report and the named numbers all take it from here."""

import math

from trialbayes.core.formatting import (
    MISSING,
    Interval,
    format_exact,
    format_level,
    format_p,
    format_parts,
    format_probability,
    format_rough,
    format_share,
    share_decimals,
    shared_decimals,
)
from trialbayes.core.scale import MEASURE_NAMES
from trialbayes.core.tables import Row, Tables

DERIVED = "derived"
WITH_HALVES = "estimate with 0.5 in each cell"
_OUTWEIGHS = "outweighs the trial"
_THIS_TRIAL = "this trial's effect"
_PRIOR_NOTES = {
    _OUTWEIGHS: "A default prior that outweighs the trial holds more information than the data, so its result says "
    "more of the prior than of the trial.",
    _THIS_TRIAL: "Under a prior from earlier trials, the result is this trial's effect in their light, and not the "
    "pooled effect of all the trials.",
}

_INTEGRATION_ERROR = 1e-5  # of a posterior that was not sampled, as a share of its interval
_SHARES = ("risk", "probability")
# Rows are read side by side where they agree in these columns. The last visit's row is also a row of effects.
_SIDE_BY_SIDE = {
    ("effects", "visits"): ("measure",),
    ("subgroups",): ("arm", "measure"),
    # An effect at a control risk of 0.1% needs decimals that would be noise at 50%.
    ("absolute_effects",): ("arm", "versus", "control_risk"),
    ("earlier_trials",): ("prior",),
    ("arms", "groups"): ("quantity", "category"),
}


def _measure(row: Row) -> str:
    return row.get("measure") or row.get("quantity", "")


def in_points(measure: str) -> bool:
    return measure == "risk_difference"


def has_numbers(row: Row, centre: str = "estimate") -> bool:
    return centre in row and any(row.get(key) is not None for key in (centre, "lower", "upper"))


def _interval(row: Row, centre: str) -> Interval:
    unit = 100 if in_points(_measure(row)) else 1
    estimate = math.inf if row[centre] is None else unit * row[centre]
    lower, upper = (None if row.get(key) is None else unit * row[key] for key in ("lower", "upper"))
    return estimate, lower, upper


def _noise(row: Row) -> float:
    """How far other draws might move its numbers, in the units in which they are printed."""
    error = max(row.get(key) or 0.0 for key in ("mcse", "lower_mcse", "upper_mcse"))
    if _measure(row).endswith("_ratio"):
        # Only a limit near 1 matters, and a far one has a larger error.
        near = min(("lower", "upper"), key=lambda key: abs(math.log(row.get(key) or math.inf)))
        error = row.get(f"{near}_mcse") or 0.0
    elif "mcse" in row and row.get("lower") is not None and row.get("upper") is not None:
        error = max(error, _INTEGRATION_ERROR * (row["upper"] - row["lower"]))
    return 3 * error * (100 if in_points(_measure(row)) else 1)


def decimals_of(rows: list[Row], centre: str = "estimate") -> int:
    """For rows on one measure."""
    measure = _measure(rows[0])
    if measure in _SHARES:
        return max(share_decimals(row[centre] or 0) for row in rows)
    # An estimate with no limits says nothing of the standard error.
    limited = [row for row in rows if _interval(row, centre)[1:] != (None, None)] or rows
    intervals, noise = [_interval(row, centre) for row in limited], [_noise(row) for row in limited]
    if (margin := margin_of(rows)) is not None and in_points(measure):
        margin *= 100
    return shared_decimals(intervals, ratio=measure.endswith("_ratio"), noise=noise, margin=margin)


def with_decimals(tables: Tables) -> Tables:
    """A copy of one analysis's tables, in which each estimate has the `decimals` that it shares with its neighbours."""
    copied = {name: [dict(row) for row in rows] for name, rows in tables.items()}
    for names, columns in _SIDE_BY_SIDE.items():
        groups: dict[tuple, list[Row]] = {}
        for row in (row for name in names for row in copied.get(name, [])):
            if has_numbers(row):
                groups.setdefault(tuple(row.get(column) for column in columns), []).append(row)
        for rows in groups.values():
            decimals = decimals_of(rows)
            for row in rows:
                row["decimals"] = decimals
    return copied


def effect_parts(row: Row, centre: str = "estimate") -> tuple[str, ...]:
    """The estimate, and its two limits if it has any."""
    measure, (estimate, lower, upper) = _measure(row), _interval(row, centre)
    count = 1 if lower is None and upper is None else 3
    decimals = row["decimals"] if "decimals" in row else decimals_of([row], centre)
    if measure in _SHARES:
        return tuple(format_share(value, decimals=decimals) for value in (estimate, lower, upper)[:count])
    # A sampled difference that is too small to print, and that its draws cannot tell from none, is none.
    if measure.endswith("_difference") and abs(estimate) < _noise(row) and not round(estimate, decimals):
        estimate = 0.0
    parts = format_parts(estimate, lower, upper, ratio=measure.endswith("_ratio"), decimals=decimals)
    texts = [part + "%" * in_points(measure) for part in parts[:count]]
    # A gap in a table is an estimate that is infinite or undefined.
    return (MISSING if row[centre] is None else texts[0], *texts[1:])


def effect_text(row: Row, centre: str = "estimate") -> str:
    estimate, *limits = effect_parts(row, centre)
    return f"{estimate} ({' to '.join(limits)})" if limits else estimate


def typed_text(measure: str, value: float) -> str:
    """A margin or a threshold, with all the digits that the user gave it."""
    return format_level(value) if in_points(measure) else format_exact(value)


def p_text(row: Row, column: str = "p_value") -> str:
    """Non-inferiority is judged on one side, at half the share that the interval leaves out."""
    if row.get(column) is None:
        return format_p(None)
    text = format_p(row[column], (1 - row["level"]) / 2) if column == "non_inferiority_p" else format_p(row[column])
    return text + f" ({DERIVED})" * bool(row.get("p_derived"))


def derived_note(effects: list[Row]) -> list[str]:
    note = "A derived P value was worked back from the published interval, and is not the publication's own."
    return [note] * any(row.get("p_derived") for row in effects)


def halves_note(effects: list[Row]) -> list[str]:
    note = "Where a ratio would be 0 or infinite, its estimate has 0.5 added to each cell. Its interval has not."
    return [note] * any(WITH_HALVES in (row.get("method") or "") for row in effects)


def margin_of(effects: list[Row]) -> float | None:
    """As typed. Only rows on its own measure have it."""
    return next((row["margin"] for row in effects if row.get("margin") is not None), None)


def alpha_text(level: float) -> str:
    """The one-sided P value below which non-inferiority is shown."""
    return format_exact((1 - level) / 2).removeprefix("0")


def leading_columns(margin: float | None) -> tuple[str, str]:
    """The P value and the probability with which a result leads."""
    return ("p_value", "p_benefit") if margin is None else ("non_inferiority_p", "p_non_inferior")


def leading_claim(margin: float | None) -> str:
    return "benefit" if margin is None else "non-inferiority"


def verdict_text(row: Row, margin: float | None) -> str:
    p_value, probability = leading_columns(margin)
    return p_text(row, p_value) if row["prior"] == "frequentist" else format_probability(row.get(probability))


def withheld_part(row: Row, rows: list[Row]) -> str:
    """Nothing where its whole fit is withheld, and otherwise the measure. `rows` include those of its fit."""
    fit = ("trial", "outcome", "variant", "subgroup", "prior")
    others = (other for other in rows if all(other.get(key) == row.get(key) for key in fit))
    return MEASURE_NAMES[row["measure"]] * any(other["status"] == "ok" for other in others)


def _prior_marks(tables: Tables) -> dict[str, str]:
    marks = {row["prior"]: _THIS_TRIAL for row in tables.get("earlier_trials", [])}
    return marks | {row["prior"]: _OUTWEIGHS for row in tables.get("priors", []) if row.get("outweighs")}


def prior_label(tables: Tables, prior: str) -> str:
    """Its name, with whatever a reader must know before trusting its row."""
    mark = _prior_marks(tables).get(prior)
    return f"{prior} ({mark})" if mark else prior


def prior_notes(tables: Tables) -> list[str]:
    """What the labels mean."""
    return [note for mark, note in _PRIOR_NOTES.items() if mark in _prior_marks(tables).values()]


def sizing_advice(tables: Tables) -> list[str]:
    """For the analyst, and so in no caption or finding. With a margin, the default priors are sized by that alone."""
    advice = "To size the default priors by the effect that the trial was planned for, give `hoped_for`."
    return [advice] * (_OUTWEIGHS in _prior_marks(tables).values() and margin_of(tables["effects"]) is None)


def bayes_factor_text(power: float) -> str:
    """From its logarithm. It rests on an approximation, which two digits respect."""
    if abs(power) < 6:
        return format_rough(10**power)
    return ">1,000,000" if power > 0 else "<0.000001"


def why_no_bayes_factor(ratio: bool) -> str:
    example = "{centre: 1, log_sd: 0.355}" if ratio else "{centre: 0, sd: ...}"
    return (
        "A Bayes factor needs a prior that is somebody's hypothesis about the effect, which reference priors such as "
        f"flat and weak are not. Add one to `priors`, such as {example}, or `sceptical`, which needs `important` or "
        "a `margin` on the measure of its priors."
    )
