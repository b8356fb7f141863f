"""Holds a built study to an answer from R."""

import numpy as np
import pandas as pd
from pytest import approx
from studies import CHECKOUT


def example(name):
    return pd.read_csv(CHECKOUT / f"data/{name}.csv")


def assert_agrees(study, expected, se, ratio=False):
    """The frequentist row matches R, and the posterior under a vague prior lies close to it."""
    classical, flat = study.table("effects").to_dict("records")[:2]
    link = np.log if ratio else float
    assert [link(classical["estimate"]), classical["se"]] == approx([expected, se], rel=1e-3)
    assert link(flat["estimate"]) == approx(expected, abs=0.3 * se)
    assert link(flat["upper"]) - link(flat["lower"]) == approx(3.92 * se, rel=0.2)
    return classical
