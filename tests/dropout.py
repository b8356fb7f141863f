"""Simulated trials with no effect, in which treated participants leave when they do badly."""

import numpy as np
import pandas as pd


def rows(kind="continuous", n=500, seed=3):
    """`y` and `middle` go missing together, by `early`. Both auxiliaries also have gaps of their own."""
    rng, arm = np.random.default_rng(seed), np.arange(n) % 2
    early = rng.normal(size=n)
    middle = 0.8 * early + rng.normal(0, 0.6, n)
    y = 0.8 * middle + rng.normal(0, 0.6, n)
    frame = pd.DataFrame({"arm": arm, "early": early, "middle": middle, "y": 1.0 * (y > 0) if kind == "binary" else y})
    leaves = rng.random(n) < np.where(arm == 1, 1 / (1 + np.exp(0.6 - 2 * early)), 0.1)
    frame.loc[leaves, ["middle", "y"]] = np.nan
    frame.loc[rng.random(n) < 0.2, "middle"] = np.nan
    frame.loc[rng.random(n) < 0.1, "early"] = np.nan
    return frame
