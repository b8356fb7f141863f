"""What the page needs to update a reader's own prior: the likelihood of the effect, and no participant's row."""

from collections.abc import Iterator

from trialbayes.report.document import Explorer
from trialbayes.report.results import Analysis


def explorers(analysis: Analysis) -> Iterator[Explorer]:
    curves, scale = analysis.saved["curves"], analysis.scale
    normal = [
        {"name": name, "mean": prior["means"][0], "sd": prior["sds"][0]}
        for name, prior in curves["priors"].items()
        if len(prior["weights"]) == 1 and name not in analysis.facts["withheld"]
    ]
    thresholds = [value for value in analysis.outcome.get("thresholds", []) if not isinstance(value, dict)]
    marks = [mark for mark in (curves["important"], curves["margin"], *thresholds) if mark is not None]
    for arm, own in curves["arms"].items():
        if own["likelihood"]:
            data = {"arm": arm, "versus": analysis.arms[0], "others": len(analysis.arms) > 2}
            data |= {"measure": scale.name, "ratio": scale.is_ratio, "benefit": scale.benefit}
            data |= {"level": analysis.facts["level"], "level_text": analysis.level, "priors": normal}
            yield Explorer(data | {"threshold": marks[0] if marks else None, "likelihood": own["likelihood"]})
