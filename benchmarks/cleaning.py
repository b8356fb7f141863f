"""Times the cleaning of simulated rows of 50 columns, all of them used: `python benchmarks/cleaning.py`.

The target is 1,000,000 rows in under 15 seconds and 2 GB, and a time that grows linearly from 100,000 rows.
"""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from trialbayes.plan.current_run import CurrentRun

NUMBERS = [f"x{index}" for index in range(36)]
CATEGORIES = [f"f{index}" for index in range(10)]
FORMS = {"csv": "rows.csv", "semicolons": "rows.csv", "parquet": "rows.parquet", "stata": "rows.dta"}


def simulate(path: Path, rows: int, form: str) -> None:
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.csv
    import pyarrow.parquet

    rng = np.random.default_rng(1)

    def labels(*names: str) -> pa.Array:
        return pa.array(names).take(rng.integers(len(names), size=rows))

    columns = {"id": pc.binary_join_element_wise("P", pa.array(np.arange(rows)).cast(pa.string()), "-")}
    columns |= {"arm": labels("Placebo", "Drug"), "died": labels("no", "no", "yes", "")}
    columns["site"] = labels(*(f"Hôpital {index}" for index in range(200)))
    columns |= {name: labels("mild", "moderate", "severe", "") for name in CATEGORIES}
    for name in NUMBERS:
        values = pa.array(rng.normal(50, 10, rows).round(4), mask=rng.random(rows) < 0.02)
        columns[name] = pc.replace_substring(values.cast(pa.string()), ".", ",") if form == "semicolons" else values
    if form == "stata":
        pa.table(columns).to_pandas().to_stata(path, write_index=False, version=118)
        return
    if form == "parquet":
        pyarrow.parquet.write_table(pa.table(columns), path)
        return
    options = pyarrow.csv.WriteOptions(delimiter=";" if form == "semicolons" else ",", quoting_style="none")
    pyarrow.csv.write_csv(pa.table(columns), path, options)
    if form == "semicolons":
        with path.open("a") as stream:
            stream.write(";" * 49 + "\n")


def measure(rows: int, form: str) -> None:
    outcome = {"type": "binary", "column": "died", "event": "yes", "event_is": "bad", "site": "site"}
    outcomes = {"death": outcome | {"covariates": NUMBERS, "factors": CATEGORIES}}
    trial = {"data": FORMS[form], "id": "id", "arm": {"column": "arm", "control": "Placebo"}, "outcomes": outcomes}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("config/trials").mkdir(parents=True)
        Path("config/trials/simulated.yaml").write_text(json.dumps(trial))
        # In a process of its own, because a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(simulate, Path(FORMS[form]).resolve(), rows, form).result()
        run = CurrentRun(Path())
        run.start(run.ledger())
        request = run.plan.job("clean", "simulated/death/primary").request
        began = time.perf_counter()
        job = subprocess.Popen([sys.executable, "-m", "trialbayes.steps", request, "1"])
        _, status, used = os.wait4(job.pid, 0)
        seconds = time.perf_counter() - began
        if status:
            sys.exit("The job failed.")
        size = Path(FORMS[form]).stat().st_size
    peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    times = f"{seconds:5.1f} s, {used.ru_utime + used.ru_stime:5.1f} CPU s"
    print(f"{form:<10} {rows:>9,} rows {size / 1e6:4.0f} MB: {times}, {peak / 1e9:.2f} GB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 300_000, 1_000_000])
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=list(FORMS))
    arguments = parser.parse_args()
    for form in arguments.forms:
        for rows in arguments.rows:
            measure(rows, form)
