"""What the page needs to update a reader's own prior: the likelihood of the effect, and no participant's row."""

from collections.abc import Iterator
from typing import Any

from trialbayes.report.document import Explorer
from trialbayes.report.results import Analysis

_NEARLY_FLAT = 100  # standard errors


def _normal_priors(analysis: Analysis, se: float) -> Iterator[dict[str, Any]]:
    """The named priors that the controls can stand for. A mixture is none of them."""
    for name in (name for name in analysis.priors if name not in analysis.facts["withheld"]):
        prior = analysis.saved["curves"]["priors"].get(name, {"means": [0.0], "sds": [_NEARLY_FLAT * se]})
        if len(prior["means"]) == 1:
            yield {"name": name, "mean": prior["means"][0], "sd": prior["sds"][0]}


def explorers(analysis: Analysis) -> Iterator[Explorer]:
    curves, scale = analysis.saved["curves"], analysis.scale
    thresholds = [value for value in analysis.outcome.get("thresholds", []) if not isinstance(value, dict)]
    marks = [mark for mark in (curves["important"], curves["margin"], *thresholds) if mark is not None]
    for arm, own in curves["arms"].items():
        if own["likelihood"]:
            normal = list(_normal_priors(analysis, own["likelihood"]["se"]))
            data = {"arm": arm, "versus": analysis.arms[0], "others": len(analysis.arms) > 2}
            data |= {"measure": scale.name, "ratio": scale.is_ratio, "benefit": scale.benefit}
            data |= {"level": analysis.facts["level"], "level_text": analysis.level, "priors": normal}
            yield Explorer(data | {"threshold": marks[0] if marks else None, "likelihood": own["likelihood"]})
