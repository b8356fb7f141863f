"""What a finding says beside a margin."""

import numpy as np
import pandas as pd
import simulated
from studies import counts, estimate

from trialbayes.core.files import read_json


def test_a_finding_tells_of_the_time_of_slower_recovery_and_of_inferiority(study):
    arm = np.repeat([0, 1], 100)
    rows = pd.DataFrame({"arm": arm, "y": 1, "time": np.arange(200) % 10 + 1 + 4 * arm})
    rows.loc[[0, 100], ["y", "time"]] = 0, 28
    keys = {"event_is": "good", "horizon": 21, "margin": {"risk_difference": -0.1}, "priors": ["flat"]}
    study.quickly().trial({"y": {"type": "survival", **simulated.KEYS["survival"], **keys}}, rows, name="slow")
    worse = counts(160, 200, 198, 200, event_is="good", margin={"risk_difference": -0.05}, priors=["vague_risks"])
    study.trial({"y": worse}, name="worse")
    said = study.command("run", "report").stdout
    numbers = read_json(study.root / "results/report/numbers.json")["numbers"]
    slow, worse = (
        next(v["text"] for k, v in numbers.items() if k.startswith(n) and k.endswith("finding"))
        for n in ("slow", "worse")
    )
    for text in (slow, said):
        assert "risk difference by time 21" in text and "The hazard ratio, 0." in text and "), favours 0." in text
    assert "lies wholly beyond the non-inferiority margin" in worse


def test_a_probability_on_the_line_has_no_tipping_point_and_no_contradiction(study):
    """Under a flat prior non-inferiority is 95.004% sure, and under the widest normal one that is tried, 94.99%."""
    se = np.log(1.3) / 1.6452
    study.trial({"y": estimate("hazard_ratio", 1.0, *np.exp(1.959964 * se * np.array([-1, 1])).tolist(), margin=1.3)})
    words = study.build().row("sensitivity")["words"]
    assert "close to 95%" in words and "No normal prior" not in words
