import io
import textwrap
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from trialbayes.cli.check import check
from trialbayes.core.errors import UserError
from trialbayes.core.files import read_json
from trialbayes.core.request import Request
from trialbayes.families.dataset import Dataset
from trialbayes.plan.whole import Plan


class OneTrial:
    """A study of one trial, whose cleaning jobs run in this process. Rows that a test types are invented."""

    def __init__(self, study):
        self.study = study

    def rows(self, content, name="rows.csv"):
        path = self.study.root / "data" / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())
        return self

    def keys(self, outcome="", trial="", *, arm="control: a", data="rows.csv", kind="binary"):
        """A trial file from the keys that matter to a test. The columns are `arm` and `y`."""
        direction = "event_is: bad" if kind in ("binary", "survival") else "more_is: worse"
        outcome = ", ".join(filter(None, [f"type: {kind}", direction, outcome]))
        if "column" not in outcome.split("visits")[0] and "columns:" not in outcome:
            outcome += ", column: y"
        head = f"data: data/{data}\narm: {{column: arm, {arm}}}\n"
        return self.file(f"{head}{textwrap.dedent(trial)}\noutcomes:\n  main: {{{outcome}}}\n")

    def file(self, text):
        self.study.write("config/trials/trial.yaml", text)
        return self

    def clean(self):
        """The data of the first analysis. `tables`, `notes` and `flow` then hold the summaries."""
        self.tables, self.notes, datasets = {}, [], []
        for job in Plan.of(Path()).jobs:
            if job.step.name in ("clean", "baseline"):
                inputs, outputs = ({name: Path(p) for name, p in side.items()} for side in (job.inputs, job.outputs))
                request = Request(job.step.name, job.key, job.settings, inputs, outputs)
                import_module(f"trialbayes.steps.{job.step.name}").run(request)
                summary = read_json(outputs["summary"])
                self.notes += summary.get("notes", [])
                for name, rows in summary["tables"].items():
                    self.tables.setdefault(name, []).extend(rows)
                datasets += [Dataset.load(outputs["data"])] if "data" in outputs else []
        self.flow = {}
        for row in self.tables.get("flow", []):
            self.flow.setdefault(row["stage"], {}).setdefault(row["arm"], row["n"])
        return datasets[0]

    def events(self):
        self.clean()
        return [(row["events"], row["n"]) for row in self.tables["observed"]]

    def check(self):
        with redirect_stdout(io.StringIO()) as printed:
            check()
        return printed.getvalue()

    def stops(self, *words):
        """Both a run and `check` stop, with these words in the message."""
        for action in (self.clean, self.check):
            with pytest.raises(UserError) as caught:
                action()
            assert all(word in str(caught.value) for word in words), str(caught.value)
        return str(caught.value)


@pytest.fixture
def trial(study, monkeypatch):
    monkeypatch.chdir(study.root)
    # These tests follow single cells, so rows stay where the file has them. test_order.py holds the sorting.
    monkeypatch.setattr("trialbayes.cleaning.analysis.content_order", lambda data, _: np.arange(len(data.arm)))
    return OneTrial(study)
