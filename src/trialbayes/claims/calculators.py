"""The claims beside a calculator."""

from collections.abc import Iterator
from contextlib import suppress

from trialbayes.calculators import Calculator, Result
from trialbayes.calculators.result import Number
from trialbayes.claims.rounding import roundings
from trialbayes.claims.verdict import Lookup, judge
from trialbayes.core.tables import Row


def judge_calculator(
    calculator: Calculator, result: Result, level: float = 0.95, seed: int = 1, file: str = ""
) -> list[Row]:
    """`result` is what the calculator gave at that level and seed."""

    def rerun() -> Iterator[Lookup]:
        for inputs in roundings(calculator.printed) if calculator.printed else ():
            # Some corners of the rounding are impossible, such as an estimate outside its interval.
            with suppress(ValueError):
                yield calculator.model_validate(calculator.dump() | inputs).calculate(level, seed).numbers.get

    def rebuilt(name: str) -> Number | None:
        return None if name.startswith(result.withheld) else result.number(name)

    return judge(calculator.claims, rebuilt, rerun, file, "claims")
