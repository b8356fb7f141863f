"""A study folder for tests, driven as a user drives it."""

import contextlib
import json
import re
import subprocess
import sys
import textwrap
from importlib import import_module
from pathlib import Path

import pandas as pd

from trialbayes.core.request import Request
from trialbayes.core.tables import unguarded
from trialbayes.plan.current_run import CurrentRun

CHECKOUT = Path(__file__).parents[1]


class StudyFolder:
    def __init__(self, root):
        self.root = root
        (root / "config").mkdir(parents=True, exist_ok=True)

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    def command(self, *words, env=None):
        line = [sys.executable, "-m", "trialbayes", *map(str, words)]
        return subprocess.run(line, cwd=self.root, capture_output=True, text=True, env=env, check=False)

    def run(self, *words, env=None):
        """Runs the workflow, and gives the jobs that ran as `step:key`."""
        receipts = self.root / "results/work/receipts"
        before = {path: path.stat().st_mtime_ns for path in receipts.rglob("*.json")}
        self.last = self.command("run", *words, env=env)
        assert self.last.returncode == 0, self.last.stdout + self.last.stderr
        ran = [path for path in receipts.rglob("*.json") if before.get(path) != path.stat().st_mtime_ns]
        return {re.sub("/", ":", path.relative_to(receipts).with_suffix("").as_posix(), count=1) for path in ran}

    def build(self, target="tables"):
        """The same jobs in this process, without Snakemake: far quicker, for tests of numbers."""
        with contextlib.chdir(self.root):
            run = CurrentRun(Path())
            plan = run.plan
            wanted, jobs = set(plan.targets[target]), []
            for job in reversed(plan.jobs):
                if wanted & set(job.outputs.values()):
                    wanted |= set(job.inputs.values())
                    jobs.insert(0, job)
            ledger = run.ledger()
            stale = {job.request for job, _ in ledger.stale}
            run.start(ledger)
            for job in (job for job in jobs if job.request in stale):
                run.make_way(job)
                Request.load(job.request, 1).perform(import_module(f"trialbayes.steps.{job.step.name}").run)
        return self

    def table(self, name, **where):
        labels = dict.fromkeys(["trial", "outcome", "variant", "arm", "versus", "prior", "published"], str)
        path = self.root / f"results/tables/{name}.csv"
        table = pd.read_csv(path, dtype=labels, keep_default_na=False, na_values=[""])
        table = table.map(lambda cell: unguarded(cell) if isinstance(cell, str) else cell)
        for column, value in where.items():
            table = table[table[column] == value]
        return table

    def row(self, name, **where):
        (row,) = self.table(name, **where).to_dict("records")
        return row

    def trial(self, outcomes, rows=None, name="trial", **keys):
        """Writes a trial file, and its rows if it has any. JSON is YAML."""
        if rows is not None:
            rows.to_csv(self.write(f"data/{name}.csv", ""), index=False)
            keys = {"data": f"data/{name}.csv", "arm": {"column": "arm", "control": 0}} | keys
        self.write(
            f"config/trials/{name}.yaml",
            json.dumps({"arm": {"control": "c", "treatment": "t"}} | keys | {"outcomes": outcomes}),
        )
        return self

    def quickly(self, **sampling):
        self.write("config/config.yaml", json.dumps({"sampling": {"ess_bulk": 1500, "ess_tail": 700} | sampling}))
        return self


def counts(treated, n_treated, control, n_control, **keys):
    totals = {"c": {"events": control, "n": n_control}, "t": {"events": treated, "n": n_treated}}
    return {"type": "binary", "event_is": "bad", "counts": totals} | keys


def estimate(measure, value, lower, upper, **keys):
    direction = {"more_is": "worse"} if measure in ("mean_difference", "rate_ratio") else {"event_is": "bad"}
    published = {"measure": measure, "estimate": value, "interval": [lower, upper], "level": 0.95}
    return {"type": "estimate"} | direction | published | keys
