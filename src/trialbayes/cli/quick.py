"""`trialbayes quick`."""

import re
from typing import Annotated, Any

from typer import Option

from trialbayes.core.errors import UserError

_MEASURES = "odds_ratio, risk_ratio, rate_ratio, hazard_ratio, mean_difference or risk_difference"


def _text(words: str, metavar: str) -> Any:
    return Option(help=words, metavar=metavar, show_default=False)


def quick(
    measure: Annotated[str | None, _text(f"{_MEASURES}. A table gives either of the first two.", "NAME")] = None,
    estimate: Annotated[str | None, _text("The published estimate, treatment against control.", "NUMBER")] = None,
    interval: Annotated[tuple[str, str] | None, _text("Its confidence interval.", "LOWER UPPER")] = None,
    level: Annotated[str | None, _text("That interval's level, such as 0.95.", "NUMBER")] = None,
    treatment: Annotated[str | None, _text("In place of an estimate: the treatment arm.", "EVENTS/N")] = None,
    control: Annotated[str | None, _text("And the control arm.", "EVENTS/N")] = None,
    event_is: Annotated[str | None, _text("For odds, risks and hazards.", "bad|good")] = None,
    more_is: Annotated[str | None, _text("For means and rates.", "worse|better")] = None,
    hoped_for: Annotated[str | None, _text("The effect that the trial was sized for.", "NUMBER")] = None,
    important: Annotated[str | None, _text("The smallest benefit that matters, on the measure.", "NUMBER")] = None,
) -> None:
    """Re-analyse one published estimate, or a 2 × 2 table, under the standard priors.

    \b
    trialbayes quick --measure hazard_ratio --estimate 0.70 --interval 0.47 1.02 --level 0.95 --event-is bad
    trialbayes quick --treatment 44/124 --control 57/125 --event-is bad --important 0.8
    """
    from trialbayes.evidence.quick import quick_analysis

    published = {"estimate": estimate, "interval": interval and list(interval), "level": level}
    if bool(treatment or control) == any(published.values()):
        raise UserError(
            "Give either --measure, --estimate, --interval and --level, or --treatment and --control. "
            "`trialbayes quick --help` has examples."
        )
    keys: dict[str, Any] = {"measure": measure, "event_is": event_is, "more_is": more_is, "important": important}
    keys["hoped_for"] = hoped_for
    if treatment or control:
        keys["counts"] = {"control": _counts("control", control), "treatment": _counts("treatment", treatment)}
    try:
        print(quick_analysis(**{key: value for key, value in (keys | published).items() if value is not None}))
    except UserError as error:
        raise UserError(*(_as_options(problem.place, problem.message) for problem in error.problems)) from None
    if important is None:
        print(
            "\nGive --important, the smallest benefit that matters, for all five probabilities\n"
            "and for the sceptical, enthusiastic and pessimistic priors."
        )


def _counts(arm: str, text: str | None) -> dict[str, str]:
    events, slash, n = (text or "").partition("/")
    if not slash:
        raise UserError(f"Give --{arm} as events and participants, such as 44/124.")
    return {"events": events.strip(), "n": n.strip()}


def _as_options(place: str, message: str) -> str:
    """A message about a trial file's keys, in terms of this command's options."""

    def option(key: str) -> str:
        return "--" + key.replace("_", "-")

    message = re.sub(r"`(\w+)(?::( \w+))?`", lambda found: option(found[1]) + (found[2] or ""), message)
    named = option(place.removeprefix("counts.").split(".")[0])
    return f"{named}: {message}" if place and not message.startswith(named) else message
