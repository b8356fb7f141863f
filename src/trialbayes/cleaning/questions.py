"""What an analysis asks, read back in plain English: the side of benefit, and the priors."""

from trialbayes.cleaning.readback import Section, aligned
from trialbayes.core.formatting import format_effect, format_level, format_probability
from trialbayes.families.context import prior_context
from trialbayes.families.dataset import Dataset
from trialbayes.families.outcome import Outcome
from trialbayes.priors.resolve import resolve

_DIRECTIONS = {
    "bad": "The event is bad",
    "good": "The event is good",
    "worse": "More is worse",
    "better": "More is better",
}


def question_sections(outcome: Outcome, data: Dataset | None, level: float) -> list[Section]:
    scale, context = outcome.scale, prior_context(outcome, data)
    direction = _DIRECTIONS[str(outcome.event_is or outcome.more_is)]
    article = "an" if scale.name[0] in "aeiou" else "a"
    rows: list[list[str]] = []
    for name, prior in (outcome.priors or {}).items():
        mixture, title = resolve(prior, context), f"  {name}{'' if rows else ' (primary)'}"
        if mixture.is_flat:
            rows.append([title, "every effect alike", ""])
            continue
        median, lower, upper = scale.from_link(mixture.quantile([0.5, (1 - level) / 2, (1 + level) / 2])).tolist()
        below = float(mixture.cdf(0))
        benefit = format_probability(below if scale.benefit < 0 else 1 - below)
        rows.append([title, format_effect(median, lower, upper, ratio=scale.is_ratio), f"P(benefit) {benefit}"])
    return [
        [f"{direction}, so benefit is {article} {scale.name} {scale.benefit_side}."],
        [f"Priors on the {scale.name}, as median and {format_level(level)} interval:", *aligned(rows, right=False)],
    ]
