"""One comparison in two or three plain sentences. An interval that spans no effect is never read as no effect."""

import math

from trialbayes.core.tables import Row
from trialbayes.report.cells import cell, is_withheld, texts
from trialbayes.report.results import Analysis
from trialbayes.report.wording import against


def finding(analysis: Analysis, contrast: dict[str, str]) -> str:
    parts = (_frequentist(analysis, contrast), _bayesian(analysis, contrast), _across_priors(analysis, contrast))
    return " ".join(filter(None, parts))


def _lies_within(analysis: Analysis, contrast: dict[str, str], question: str) -> bool | None:
    """Whether the confidence interval is wholly in that question's range. None where it was not asked."""
    asked = analysis.row("probabilities", **contrast, question=question)
    row = analysis.effect(contrast, "frequentist", asked["measure"]) if asked else {}
    return _inside(row, asked["from"], asked["to"]) if row and not is_withheld(row) else None


def _inside(row: Row, low: float | None, high: float | None) -> bool:
    lower, upper = (gap if row[key] is None else row[key] for key, gap in (("lower", -math.inf), ("upper", math.inf)))
    return (low is None or lower > low) and (high is None or upper < high)


def _reading(analysis: Analysis, contrast: dict[str, str], row: Row) -> str:
    scale = analysis.scale
    side = _inside(row, scale.null, None) - _inside(row, None, scale.null)
    if side:
        words = f"favours {contrast['arm' if side == scale.benefit else 'versus']}"
    else:
        words = "leaves room for both benefit and harm"
    if _lies_within(analysis, contrast, "no_important_difference"):
        words += ", though not by an important amount"
    non_inferior = _lies_within(analysis, contrast, "non_inferior")
    if non_inferior is not None and side != scale.benefit:
        words += f", and {'excludes' if non_inferior else 'does not exclude'} harm beyond the non-inferiority margin"
    return words


def _frequentist(analysis: Analysis, contrast: dict[str, str]) -> str:
    row = analysis.effect(contrast, "frequentist")
    opening = f"For {against(contrast)}, the frequentist {'adjusted ' * bool(analysis.facts['adjusted_for'])}"
    if is_withheld(row):
        return f"{opening}{analysis.scale.name} is withheld."
    shown = texts(row)
    return (
        f"{opening}{analysis.scale.name} is {shown['estimate']} ({analysis.level} confidence interval "
        f"{shown['interval']}; {shown['p_value']}), which {_reading(analysis, contrast, row)}."
    )


def _bayesian(analysis: Analysis, contrast: dict[str, str]) -> str:
    prior = analysis.priors[0]
    row = analysis.effect(contrast, prior)
    if is_withheld(row):
        return f"The Bayesian result under the primary prior, '{prior}', is withheld."
    shown, chances = texts(row), [f"the probability of any benefit is {cell(row, 'p_benefit')}"]
    further = {"important_benefit": "an important benefit", "non_inferior": "non-inferiority"}
    if row["p_benefit"] < 0.5:
        further = {"harm": "any harm", "important_harm": "an important harm", "non_inferior": "non-inferiority"}
    for question, words in further.items():
        if answer := analysis.row("probabilities", **contrast, prior=prior, question=question):
            chances.append(f"of {words} {cell(answer, 'probability')}")
    return (
        f"Under the primary prior, '{prior}', the {analysis.scale.name} is {shown['estimate']} ({analysis.level} "
        f"credible interval {shown['interval']}); {', '.join(chances)}."
    )


def _across_priors(analysis: Analysis, contrast: dict[str, str]) -> str:
    rows = [analysis.effect(contrast, prior) for prior in analysis.priors]
    fitted = sorted((row for row in rows if not is_withheld(row)), key=lambda row: row["p_benefit"])
    if not fitted or (len(fitted) == 1 and fitted[0] is rows[0]):
        return ""
    least, most = cell(fitted[0], "p_benefit"), cell(fitted[-1], "p_benefit")
    if len(fitted) == 1:
        return f"Under '{fitted[0]['prior']}' the probability of any benefit is {least}."
    priors = ("both" if len(fitted) == 2 else f"all {len(fitted)}") + " priors"
    priors += " that gave a result" * (len(fitted) < len(rows))
    if least == most and not is_withheld(rows[0]):
        return f"The probability of benefit is the same under {priors}."
    if least == most:
        return f"The probability of any benefit is {least} under {priors}."
    return (
        f"Across {priors}, the probability of any benefit runs from {least} ('{fitted[0]['prior']}') to {most} "
        f"('{fitted[-1]['prior']}')."
    )
