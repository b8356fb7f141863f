"""The inputs that would have been printed in the same way."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from trialbayes.core.claims import Printed

# Just inside the rounding, whose very ends belong to the neighbouring values.
_STEPS = (-0.999999, 0.0, 0.999999)


def roundings(printed: Any) -> Iterator[Any]:
    """`printed` with each number in it at its value, and at either end of its rounding, in every combination."""
    if isinstance(printed, dict):
        for values in roundings(list(printed.values())):
            yield dict(zip(printed, values, strict=True))
    elif isinstance(printed, list | tuple):
        yield from map(list, product(*map(roundings, printed)))
    else:
        number = Printed.read(str(printed))
        yield from (number.value + step * number.half_unit for step in _STEPS)
