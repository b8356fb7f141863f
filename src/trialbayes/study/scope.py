"""Designs that must be refused by name, because analysing them as parallel trials gives a wrong answer."""

import re
from typing import Any

_OUT_OF_SCOPE = {
    r"cross[ _-]?over|^periods?$|^sequence$": "Crossover trials",
    r"stepped|wedge": "Stepped-wedge trials",
    r"platform": "Platform trials",
    r"competing|fine[ _-]?gray": "Competing risks",
}


def refuse_out_of_scope(block: Any) -> Any:
    """Looks at a block's keys, and at what it gives as its `design` or `type`."""
    if isinstance(block, dict):
        words = [*block, block.get("design"), block.get("type")]
        for pattern, name in _OUT_OF_SCOPE.items():
            if any(re.search(pattern, word, re.IGNORECASE) for word in words if isinstance(word, str)):
                raise ValueError(
                    f"{name} are out of scope. trialbayes analyses parallel-group trials, randomised by person or by "
                    "cluster. Fit this one elsewhere, and give its result here as `type: estimate`."
                )
    return block
