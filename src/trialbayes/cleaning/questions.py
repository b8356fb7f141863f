"""What an analysis asks, read back in plain English: the side of benefit, and the priors."""

from trialbayes.cleaning.readback import Section, aligned
from trialbayes.core.formatting import format_exact, format_level, format_probability, format_rough
from trialbayes.core.prose import with_article
from trialbayes.core.row_text import effect_text, typed_text
from trialbayes.families.context import prior_context
from trialbayes.families.dataset import Dataset
from trialbayes.families.outcome import Outcome
from trialbayes.priors.mixture import Mixture
from trialbayes.priors.resolve import Context, outweighs, resolve
from trialbayes.priors.risks import risk_prior_words

_DIRECTIONS = {
    "bad": "The event is bad",
    "good": "The event is good",
    "worse": "More is worse",
    "better": "More is better",
}


def question_sections(outcome: Outcome, data: Dataset | None, level: float) -> list[Section]:
    scale, context = outcome.scale, prior_context(outcome, data)
    direction = _DIRECTIONS[str(outcome.event_is or outcome.more_is)]
    rows, notes, outweighing = list[list[str]](), [], []
    for name, prior in (outcome.priors or {}).items():
        mixture, title = resolve(prior, context), f"  {name}{'' if rows else ' (primary)'}"
        own = context.absolute if context.absolute and mixture.absolute else context
        rows.append([title, *_prior_cells(mixture, own, level)])
        if mixture.absolute and data:
            notes = risk_prior_words(outcome.risk_shapes(data.take(data.known).sizes()), data.arms)
        if outweighs(prior, mixture, own):
            outweighing.append(f"'{name}'")
    heading = f"Priors, as median and {format_level(level)} interval:"
    return [
        [f"{direction}, so benefit is {with_article(scale.name)} {scale.benefit_side}.", *_effect_words(outcome)],
        [heading, *aligned(rows, right=False), *notes, *_outweighing_words(outcome, outweighing)],
    ]


def _effect_words(outcome: Outcome) -> Section:
    """Each on the measure on which it was typed."""
    lines = []
    for effect, sentence in (
        (outcome.margin, "Non-inferiority is any {measure} {side} the margin of {value}."),
        (outcome.important, "An important benefit is any {measure} {side} {value}."),
        (outcome.hoped_for, "The {measure} that was hoped for is {value}."),
    ):
        if effect is not None:
            scale, value = outcome.on_scale(effect)
            when = "".join(f" by time {format_exact(time)}" for time in outcome.timing(scale.measure).values())
            typed = typed_text(scale.measure, value)
            lines.append(sentence.format(measure=scale.name + when, side=scale.better, value=typed))
    return lines


def _prior_cells(prior: Mixture, context: Context, level: float) -> list[str]:
    scale = context.scale
    if prior.is_flat:
        return ["each arm's risk", "vague", "", ""] if prior.absolute else [scale.name, "every value alike", "", ""]
    median, lower, upper = scale.from_link(prior.quantile([0.5, (1 - level) / 2, (1 + level) / 2])).tolist()
    below, worth = float(prior.cdf(0)), context.worth(prior.information_sd)
    return [
        scale.name,
        effect_text({"measure": scale.measure, "estimate": median, "lower": lower, "upper": upper}),
        f"P(benefit) {format_probability(below if scale.benefit < 0 else 1 - below)}",
        f"worth about {format_rough(worth)} participants" if worth else "",
    ]


def _outweighing_words(outcome: Outcome, names: list[str]) -> Section:
    if not names:
        return []
    verb = "outweighs" if len(names) == 1 else "outweigh"
    has_remedy = outcome.margin is None and outcome.hoped_for is None
    remedy = " Give `hoped_for`, the effect that the trial was sized for, to build from that." * has_remedy
    return [f"{', '.join(names)} {verb} the trial.{remedy}"]
