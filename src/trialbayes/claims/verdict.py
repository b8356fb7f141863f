"""Whether a rebuilt number is the one that was printed."""

import math
from collections.abc import Callable, Iterable
from functools import cache

from trialbayes.calculators.result import Number
from trialbayes.core.claims import Claim, Printed
from trialbayes.core.errors import Problems, UserError, located
from trialbayes.core.formatting import MISSING, format_level, format_number, format_probability
from trialbayes.core.row_text import DERIVED
from trialbayes.core.tables import Row

# Gives the number of that name, or None where its fit was withheld.
Lookup = Callable[[str], Number | None]
STANDARD_ERRORS = 3


def judge(
    claims: dict[str, Claim], rebuilt: Lookup, rerun: Callable[[], Iterable[Lookup]], file: str, place: str
) -> list[Row]:
    """One row for each printed number. `rerun` repeats the analysis over the rounding of its printed inputs."""
    problems, rows = Problems(), []
    reruns = cache(lambda: list(rerun()))
    for key, claim in claims.items():
        with problems.gather(), located(file, f"{place}.{key}"):
            for name, printed in claim.parts(key).items():
                row = {"claim": name, "published": printed.text, "rebuilt": None, "verdict": "", "note": claim.note}
                if number := rebuilt(name):
                    row |= _compare(name, printed, claim.draws, number, reruns)
                else:
                    row |= {"note": f"The fit was withheld, so nothing is rebuilt. {claim.note}".strip()}
                    row |= {"rebuilt_text": MISSING}
                rows.append(row)
    problems.raise_any()
    return rows


def _compare(name: str, printed: Printed, draws: int | None, number: Number, reruns: Callable[[], list[Lookup]]) -> Row:
    unit = _unit(printed, number)
    if draws and number.kind != "probability":
        raise UserError(f"`draws` gives the Monte Carlo error of a probability, and `{name}` is not one. Remove it.")
    theirs = math.sqrt(max(0.0, number.value * (1 - number.value)) / draws) if draws else 0.0
    slack = STANDARD_ERRORS * math.hypot(number.mcse or 0.0, theirs)
    # A bound is itself exact. Any other value stands for all that would be rounded to it.
    low = -math.inf if printed.bound == "<" else (printed.value - printed.half_unit * (not printed.bound)) * unit
    high = math.inf if printed.bound == ">" else (printed.value + printed.half_unit * (not printed.bound)) * unit
    slack += 1e-9 * printed.half_unit * unit

    row = {"rebuilt": number.value, "rebuilt_text": _as_printed(number, printed, unit), "mcse": number.mcse}
    if low - slack <= number.value <= high + slack:
        return row | {"verdict": "agrees"}
    others = [other.value for lookup in reruns() if (other := lookup(name))]
    if not others:
        return row | {"verdict": "differs"}
    least, most = min(number.value, *others), max(number.value, *others)
    verdict = "within_rounding" if low - slack <= most and least <= high + slack else "differs"
    return row | {"verdict": verdict, "rounding_from": least, "rounding_to": most}


def _unit(printed: Printed, number: Number) -> float:
    """What one printed unit is worth. A mean may be in per cent, and there the sign is only the name of its unit."""
    if printed.level and number.level and not math.isclose(printed.level, number.level):
        raise UserError(
            f"This is a {format_level(printed.level)} interval, but the study's are {format_level(number.level)}. "
            "Set `level` in config.yaml, or claim the estimate alone."
        )
    unit = 0.01 if printed.percent and number.kind else 1.0
    if number.kind and not (0 if number.kind == "probability" else -1) <= printed.value * unit <= 1:
        raise UserError(f"{printed.text} is impossible for a {number.kind}. Write a percentage with its sign, as 87%.")
    return unit


def _as_printed(number: Number, printed: Printed, unit: float) -> str:
    """In the publication's units, with one more digit."""
    value = number.value / unit
    leading = math.floor(math.log10(abs(value))) + 1 if value and math.isfinite(value) else 1
    is_count = printed.decimals == 0 and value.is_integer() and not number.kind
    digits = 1 if is_count else max(2, leading + printed.decimals + 1)
    text = format_number(value, digits=digits)
    if number.kind == "probability" and float(text.replace("−", "-")) * unit in (0, 1):
        # Rounding must not turn a probability into a certainty.
        return format_probability(number.value) if printed.percent else number.text
    return text + "%" * printed.percent + f" ({DERIVED})" * number.derived
