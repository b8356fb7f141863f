"""One comparison in a few plain sentences. An interval that spans no effect is never read as no effect."""

from trialbayes.core.formatting import format_level
from trialbayes.core.measure_text import other_measures, side_of
from trialbayes.core.prose import quoted
from trialbayes.core.row_text import DERIVED, alpha_text, effect_parts, leading_columns
from trialbayes.core.scale import Scale
from trialbayes.core.tables import Row
from trialbayes.report.cells import cell, is_withheld, texts
from trialbayes.report.results import Analysis
from trialbayes.report.wording import against, margin_in_words


def finding(analysis: Analysis, contrast: dict[str, str]) -> str:
    parts = (
        _frequentist(analysis, contrast),
        _as_published(analysis),
        other_measures(analysis.tables, analysis.scale, **contrast),
        _doubts(analysis),
        _bayesian(analysis, contrast),
        _importance_elsewhere(analysis, contrast),
        _across_priors(analysis, contrast),
        _left_out(analysis),
    )
    return " ".join(filter(None, parts))


def _on(analysis: Analysis, scale: Scale) -> str:
    return f" on the {scale.name}" * analysis.mixes_measures


def _lies_within(analysis: Analysis, contrast: dict[str, str], question: str) -> bool | None:
    """Whether the confidence interval is wholly in that question's range. None where it was not asked."""
    asked = analysis.row("probabilities", **contrast, question=question)
    row = analysis.effect(contrast, "frequentist", asked["measure"]) if asked else {}
    if not row or is_withheld(row):
        return None
    low, high = asked["from"], asked["to"]
    return (low is None or side_of(row, low) > 0) and (high is None or side_of(row, high) < 0)


def _reading(analysis: Analysis, contrast: dict[str, str], row: Row) -> str:
    scale = analysis.lead
    side = side_of(row, scale.null)
    if side:
        words = f"favours {contrast['arm' if side == scale.benefit else 'versus']}"
    else:
        words = "leaves room for both benefit and harm"
    if analysis.importance and _lies_within(analysis, contrast, "no_important_difference"):
        words += f", though not by an important amount{_on(analysis, analysis.importance)}"
    return words


def _p_in_words(row: Row, column: str) -> str:
    return cell(row, column).replace(f" ({DERIVED})", f", {DERIVED} from the interval")


def _frequentist(analysis: Analysis, contrast: dict[str, str]) -> str:
    row, scale, margin = analysis.leading(contrast, "frequentist"), analysis.lead, analysis.margin
    opening = f"For {against(contrast)},"
    measure = f"frequentist {'adjusted ' * bool(analysis.facts['adjusted_for'])}{analysis.name_of(scale)}"
    if is_withheld(row):
        return f"{opening} the {measure} is withheld."
    shown, reading = texts(row), _reading(analysis, contrast, row)
    result = f"{measure} is {shown['estimate']} ({analysis.level} confidence interval {shown['interval']}"
    if margin is None:
        return f"{opening} the {result}; {_p_in_words(row, 'p_value')}), which {reading}."
    clear = _clears_margin(analysis, row)
    if side_of(row, margin) == -scale.benefit:
        against_margin = "lies wholly beyond the non-inferiority margin"
    else:
        against_margin = f"{'excludes' if clear else 'does not exclude'} harm beyond the non-inferiority margin"
    test = f"one-sided {_p_in_words(row, 'non_inferiority_p')}; threshold {alpha_text(row['level'])}"
    return (
        f"{opening} non-inferiority is {'shown' if clear else 'not shown'} at the margin, "
        f"{margin_in_words(scale.measure, margin)} ({test}). The {result}), "
        f"which {against_margin} and {reading}."
    )


def _clears_margin(analysis: Analysis, row: Row) -> bool:
    return analysis.margin is not None and side_of(row, analysis.margin) == analysis.lead.benefit


def _as_published(analysis: Analysis) -> str:
    """A publication that used another level may have reached another verdict."""
    outcome, scale = analysis.outcome, analysis.scale
    if "interval" not in outcome or outcome["level"] == analysis.facts["level"]:
        return ""
    lower, upper = outcome["interval"]
    row = {"measure": scale.measure, "estimate": outcome["estimate"], "lower": lower, "upper": upper}
    words = (
        f"That is rescaled from the published {format_level(outcome['level'])} interval of the {scale.name}, "
        + " to ".join(effect_parts(row)[1:])
    )
    if analysis.margin is None or analysis.lead != scale:
        return f"{words}."
    return f"{words}, which {'excludes' if _clears_margin(analysis, row) else 'does not exclude'} the margin."


def _doubts(analysis: Analysis) -> str:
    if not analysis.doubts:
        return ""
    return f"The model fails its check of {quoted(analysis.doubts)}, so read its results with care."


def _bayesian(analysis: Analysis, contrast: dict[str, str]) -> str:
    prior = analysis.priors[0]
    row = analysis.leading(contrast, prior)
    if is_withheld(row):
        return f"The Bayesian result under the primary prior, '{prior}', is withheld."
    shown = texts(row)
    chances = {} if analysis.margin is None else {"non-inferiority": shown["p_non_inferior"]}
    chances["any benefit"] = shown["p_benefit"]
    further = {"important_benefit": "an important benefit"}
    if row["p_benefit"] < 0.5:
        chances["any harm"] = cell({"probability": 1 - row["p_benefit"]}, "probability")
        further = {"important_harm": "an important harm"}
    for question, words in further.items() if analysis.importance == analysis.lead else ():
        if answer := analysis.row("probabilities", **contrast, prior=prior, question=question):
            chances[words] = cell(answer, "probability")
    (first, chance), *others = chances.items()
    listed = "".join(f", of {words} {text}" for words, text in others)
    whose = "this trial's" if analysis.rows("earlier_trials", prior=prior) else "the"
    return (
        f"Under the primary prior, '{prior}', {whose} {analysis.name_of(analysis.lead)} is {_credible(analysis, row)};"
        f"{_on(analysis, analysis.lead)} the probability of {first} is {chance}{listed}."
    )


def _credible(analysis: Analysis, row: Row) -> str:
    return f"{cell(row, 'estimate')} ({analysis.level} credible interval {cell(row, 'interval')})"


def _importance_elsewhere(analysis: Analysis, contrast: dict[str, str]) -> str:
    """Another measure may point the other way, so both sides are given."""
    scale, prior = analysis.importance, analysis.priors[0]
    if not scale or scale == analysis.lead or is_withheld(row := analysis.effect(contrast, prior, scale.measure)):
        return ""
    benefit, harm = (
        cell(analysis.row("probabilities", **contrast, prior=prior, question=question), "probability")
        for question in ("important_benefit", "important_harm")
    )
    return (
        f"Importance is judged on the {scale.name}, which is {_credible(analysis, row)}; on that measure the "
        f"probability of an important benefit is {benefit}, and of an important harm {harm}."
    )


def _across_priors(analysis: Analysis, contrast: dict[str, str]) -> str:
    column = leading_columns(analysis.margin)[1]
    claim = ("any benefit" if analysis.margin is None else "non-inferiority") + _on(analysis, analysis.lead)
    names = [prior for prior in analysis.priors if prior not in analysis.outweighing]
    rows = [analysis.leading(contrast, prior) for prior in names]
    fitted = sorted((row for row in rows if not is_withheld(row)), key=lambda row: row[column])
    if not fitted or [row["prior"] for row in fitted] == analysis.priors[:1]:
        return ""
    least, most = cell(fitted[0], column), cell(fitted[-1], column)
    if len(fitted) == 1:
        return f"Under '{fitted[0]['prior']}' the probability of {claim} is {least}."
    limits = ["gave a result"] * (len(fitted) < len(rows)) + ["do not outweigh the trial"] * bool(analysis.outweighing)
    priors = ("both" if len(fitted) == 2 else f"all {len(fitted)}") + " priors"
    priors += f" that {' and '.join(limits)}" * bool(limits)
    if least == most:
        return f"The probability of {claim} is {least} under {priors}."
    return (
        f"Across {priors}, the probability of {claim} runs from {least} ('{fitted[0]['prior']}') to {most} "
        f"('{fitted[-1]['prior']}')."
    )


def _left_out(analysis: Analysis) -> str:
    if not (names := analysis.outweighing):
        return ""
    subject = f"priors {quoted(names)} each outweigh" if names[1:] else f"prior {quoted(names)} outweighs"
    return (
        f"The default {subject} the trial, and so {'are' if names[1:] else 'is'} left out of the range across priors."
    )
