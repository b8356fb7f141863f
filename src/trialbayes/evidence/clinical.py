"""Effects as a clinician weighs them: numbers needed to treat, and absolute effects at other control risks."""

from collections.abc import Iterator

import numpy as np

from trialbayes.core.formatting import format_number
from trialbayes.core.risks import treated_risk
from trialbayes.core.scale import Scale
from trialbayes.core.tables import Row

_LABELS = ("arm", "versus", "prior")


def number_needed(row: Row, benefit: int) -> Row:
    """From a risk difference. Positive numbers are to benefit one person and negative ones to harm one.

    An interval that spans no difference runs from benefit through infinity to harm (Altman, BMJ 1998;317:1309).
    """
    best, worst = sorted((benefit * row["lower"], benefit * row["upper"]), reverse=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        numbers = 1 / np.array([benefit * row["estimate"], best, worst])
    middle, first, last = (
        f"{'NNTB' if n > 0 else 'NNTH'} {format_number(abs(n), digits=2)}" if np.isfinite(n) else "∞" for n in numbers
    )
    through = " to ∞" if best > 0 > worst else ""
    return dict(zip(("nnt", "nnt_best", "nnt_worst"), numbers, strict=True)) | {
        "text": f"{middle} ({first}{through} to {last})"
    }


def numbers_needed(effects: list[Row], scale: Scale) -> Iterator[Row]:
    for row in effects:
        if row["measure"] == "risk_difference" and row["status"] == "ok":
            yield {key: row[key] for key in _LABELS} | number_needed(row, scale.benefit)


def usual_control_risks(own: float | None) -> list[float]:
    """From 1% to 50%, and further on the side where the trial's own lies beyond those."""
    rare = [0.001, 0.005] if own is not None and own < 0.01 else []
    common = [0.7, 0.8, 0.9, 0.95, 0.99] if own is not None and own > 0.5 else []
    return [*rare, 0.01, 0.05, 0.1, 0.2, 0.3, 0.5, *common]


def absolute_effects(effects: list[Row], model_scale: Scale, marginal: str | None, risks: list[float]) -> Iterator[Row]:
    """From the `marginal` ratio. A conditional one would overstate what a whole population gains."""
    scale = model_scale.on(marginal or "")
    for row in (row for row in effects if row["measure"] == marginal and row["status"] == "ok"):
        for risk in risks:

            def restated(ratio: float | None, risk: float = risk) -> float:
                # A profile interval may have no upper limit, which a table holds as a gap.
                with np.errstate(divide="ignore"):
                    return treated_risk(scale.measure, np.log(np.inf if ratio is None else ratio), risk) - risk

            found = {key: restated(row[key]) for key in ("estimate", "lower", "upper")}
            for key, error in (("estimate", "mcse"), ("lower", "lower_mcse"), ("upper", "upper_mcse")):
                found |= (
                    {error: abs(restated(row[key] + row[error]) - found[key])}
                    if error in row and row[key] is not None
                    else {}
                )
            labels = {key: row[key] for key in _LABELS} | {"measure": "risk_difference", "control_risk": risk}
            yield (
                labels
                | found
                | {
                    "level": row["level"],
                    "from_measure": marginal,
                    "number_needed": number_needed(found, scale.benefit)["text"],
                }
            )
