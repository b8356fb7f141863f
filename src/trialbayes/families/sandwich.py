"""Variances that rest on the residuals, and not on the model."""

from dataclasses import replace

import numpy as np

from trialbayes.families.classical import ClassicalFit, embed, ungrouped
from trialbayes.families.model import Model, RowModel


def over_blocks(model: Model, plain: ClassicalFit) -> ClassicalFit:
    """The fit without blocks, with a variance that allows for them (Liang and Zeger, Biometrika 1986;73:13).

    A small block's own intercept is known too poorly to standardise over.
    """
    assert isinstance(model, RowModel)
    design, index = model.design, ungrouped(model)
    slopes = model.slopes(design.predict(plain.parameters), model.extra(plain.parameters))
    scores = design.group_sums(np.hstack([design.x * slopes.eta[:, None], slopes.extra]) * model.weight[:, None])
    influence = scores @ plain.covariance[np.ix_(index, index)]
    df = design.n_groups - 1
    correction = design.n_groups / df * (model.n - 1) / max(model.n - design.n_fixed, 1)
    covariance = embed(correction * influence.T @ influence, index, model.size)
    return replace(plain, covariance=covariance, df=df, method=f"{model.name} with a sandwich variance over blocks")
