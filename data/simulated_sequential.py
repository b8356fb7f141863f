"""Writes simulated_sequential.csv, which is not a real trial: `python data/simulated_sequential.py`.

1,000 participants enrol over two years and are randomised in blocks of four. The true risk of death by day 28 is 0.4
under control and 0.3 under the intervention. The seed is the first that was tried.
"""

from datetime import date, timedelta
from pathlib import Path

import numpy as np

SEED, PARTICIPANTS, DAYS, START = 1, 1000, 730, date(2020, 1, 1)
RISKS = {"control": 0.4, "intervention": 0.3}


def simulated_rows() -> str:
    rng = np.random.default_rng(SEED)
    days = np.sort(rng.integers(DAYS, size=PARTICIPANTS))
    arms = rng.permuted(np.tile([*RISKS] * 2, (PARTICIPANTS // 4, 1)), axis=1).ravel()
    rows = [
        f"simulated_{number},{START + timedelta(int(day))},{arm},{'yes' if rng.random() < RISKS[arm] else 'no'}\n"
        for number, (day, arm) in enumerate(zip(days, arms, strict=True), 1)
    ]
    return "id,enrolled,arm,died\n" + "".join(rows)


if __name__ == "__main__":
    Path(__file__).with_suffix(".csv").write_text(simulated_rows(), encoding="utf-8", newline="")
