"""What the page needs to update a reader's own prior: the likelihood of the effect, and no participant's row."""

from collections.abc import Iterator

from trialbayes.core.row_text import in_points
from trialbayes.report.document import Explorer
from trialbayes.report.results import Analysis

_NEARLY_FLAT = 100  # standard errors


def _parts(analysis: Analysis, prior: str, se: float) -> list[dict[str, float]]:
    """The heaviest comes first, since the controls stand for it."""
    flat = {"weights": [1.0], "means": [0.0], "sds": [_NEARLY_FLAT * se]}
    mixture = analysis.saved["curves"]["priors"].get(prior, flat)
    parts = sorted(zip(mixture["weights"], mixture["means"], mixture["sds"], strict=True), reverse=True)
    return [{"weight": weight, "mean": mean, "sd": sd} for weight, mean, sd in parts]


def _threshold(analysis: Analysis) -> float | None:
    """The margin, the important effect or the first threshold, if it was typed on the leading measure."""
    curves = analysis.saved["curves"]
    threshold = analysis.row("probabilities", question="above", measure=analysis.lead.measure).get("from")
    return next((mark for mark in (curves["margin"], curves["important"], threshold) if mark is not None), None)


def explorers(analysis: Analysis) -> Iterator[Explorer]:
    scale = analysis.lead
    fitted = [name for name in analysis.priors if name not in analysis.facts["withheld"]]
    offered = [name for name in fitted if analysis.prior_scale(name) == scale]
    for arm, own in analysis.saved["curves"]["arms"].items():
        if likelihood := own["likelihood"]:
            priors = [
                {"name": analysis.label(name), "parts": _parts(analysis, name, likelihood["se"])}
                | {"flat": name not in analysis.saved["curves"]["priors"]}
                for name in offered
            ]
            data = {"arm": arm, "versus": analysis.arms[0], "others": len(analysis.arms) > 2}
            data |= {"measure": scale.name, "ratio": scale.is_ratio, "percent": in_points(scale.measure)}
            data |= {"benefit": scale.benefit, "level": analysis.facts["level"], "level_text": analysis.level}
            data |= {"priors": priors, "elsewhere": [name for name in fitted if name not in offered]}
            data["has_margin"] = analysis.saved["curves"]["margin"] is not None
            yield Explorer(data | {"threshold": _threshold(analysis), "likelihood": likelihood})
