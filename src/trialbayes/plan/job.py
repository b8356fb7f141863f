"""Steps, which are kinds of work, and jobs, which are one step asked of one thing."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from trialbayes.core.digests import digest_value
from trialbayes.core.request import work_file

_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)  # no file on Windows may have such a name


def slug(name: str) -> str:
    """A user's name as a part of a path."""
    if re.fullmatch(r"[A-Za-z0-9][\w-]{0,59}", name, re.ASCII) and not _DEVICE.fullmatch(name):
        return name
    return f"{re.sub(r'[^A-Za-z0-9]+', '_', name).strip('_')[:40]}_{digest_value(name)[:8]}"


@dataclass(frozen=True)
class Step:
    """`name` is that of its rule and of its module in `steps`.

    Outputs are patterns, all with `{key}` or all without, and a folder ends in a slash. The tables of every output
    called `summary` go into `results/tables`, and every output called `figures` belongs to the target `figures`.
    """

    name: str
    outputs: dict[str, str]

    @property
    def key_pattern(self) -> str:
        return "{key}" if "{key}" in next(iter(self.outputs.values())) else ""


@dataclass(frozen=True)
class Job:
    """`settings` is JSON, and holds all that the step may know and no more: any change to it reruns the job."""

    step: Step
    key: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    inputs: dict[str, str] = field(default_factory=dict)

    @property
    def outputs(self) -> dict[str, str]:
        return {name: pattern.format(key=self.key).rstrip("/") for name, pattern in self.step.outputs.items()}

    @property
    def request(self) -> Path:
        return work_file("requests", self.step.name, self.key)

    @property
    def receipt(self) -> Path:
        return work_file("receipts", self.step.name, self.key)

    @property
    def log(self) -> Path:
        return work_file("logs", self.step.name, self.key, "log")

    def as_request(self) -> dict[str, Any]:
        asked = {"step": self.step.name, "key": self.key, "settings": self.settings}
        return asked | {"inputs": self.inputs, "outputs": self.outputs}


def outputs_named(jobs: list[Job], name: str) -> dict[str, str]:
    """That output of every job that has one, as inputs called `step:key`."""
    return {f"{job.step.name}:{job.key}": job.outputs[name] for job in jobs if name in job.outputs}
