"""Which results are stale, decided from content alone.

Snakemake goes by modification times and by `.snakemake/`, and both can mislead it. So each job has its request file
as an input, and the request of a stale job is written anew before Snakemake looks.
"""

import shutil
import time
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from trialbayes.core.digests import digest_path, digest_value
from trialbayes.core.files import PACKAGE, read_json, write_json
from trialbayes.core.request import WORK, library_version
from trialbayes.plan.job import Job


def _read_if_whole(path: Path) -> dict[str, Any]:
    try:
        return read_json(path)
    except (OSError, ValueError):
        return {}


def _remove_result(root: Path, name: str) -> None:
    path, results = (root / name).resolve(), (root / "results").resolve()
    # A receipt may have come with somebody else's folder.
    if results not in path.parents:
        return
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)
    for folder in path.parents:
        if folder == results or not folder.is_dir() or any(folder.iterdir()):
            break
        folder.rmdir()


class Ledger:
    """`jobs` come in an order in which each follows those that make its inputs."""

    def __init__(self, root: Path, jobs: list[Job]) -> None:
        self.root = root
        self.jobs = jobs
        self._digest = cache(digest_path)
        self._receipts = {job.receipt: _read_if_whole(root / job.receipt) for job in jobs}

    def _changed(self, folder: Path, digests: dict[str, str]) -> str:
        return next((name for name, digest in digests.items() if self._digest(folder / name) != digest), "")

    def _own_reason(self, job: Job) -> str:
        receipt = self._receipts[job.receipt]
        if not receipt:
            return "it has not been built"
        if receipt["settings"] != digest_value(job.settings) or set(receipt["inputs"]) != set(job.inputs.values()):
            return "its settings have changed"
        if set(receipt["outputs"]) != set(job.outputs.values()):
            return "its outputs have changed"
        if name := self._changed(self.root, receipt["inputs"] | receipt["outputs"]):
            return f"{name} has changed"
        if name := self._changed(PACKAGE, receipt["code"]):
            return f"trialbayes has changed ({name})"
        if name := next((n for n, version in receipt["libraries"].items() if library_version(n) != version), ""):
            return f"another version of {name} is installed"
        return "" if all(Path(path).exists() for path in receipt["outside"]) else "the cache has been emptied"

    @cached_property
    def stale(self) -> list[tuple[Job, str]]:
        """Each job that has to run, with the reason."""
        found, outdated = [], set[str]()
        for job in self.jobs:
            upstream = next((path for path in job.inputs.values() if path in outdated), "")
            if reason := self._own_reason(job) or (upstream and f"{upstream} is out of date"):
                found.append((job, reason))
                outdated.update(job.outputs.values())
        return found

    def write_requests(self) -> None:
        stale = {job.request for job, _ in self.stale}
        for job in self.jobs:
            stamp = time.time_ns() if job.request in stale else self._receipts[job.receipt]["stamp"]
            request: dict[str, Any] = {"step": job.step.name, "key": job.key, "settings": job.settings}
            request |= {"inputs": job.inputs, "outputs": job.outputs, "stamp": stamp}
            if digest_value(_read_if_whole(self.root / job.request)) != digest_value(request):
                write_json(self.root / job.request, request)

    def remove_outdated(self) -> None:
        """Deletes what is stale or no longer planned, so that a partial or failed run leaves no old number behind."""
        doomed = [path for job, _ in self.stale for path in job.outputs.values()]
        planned = {path for job in self.jobs for path in job.outputs.values()}
        for receipt in (self.root / WORK / "receipts").rglob("*.json"):
            name = receipt.relative_to(self.root)
            if name not in self._receipts:
                doomed += [path for path in _read_if_whole(receipt).get("outputs", {}) if path not in planned]
                doomed += [name.as_posix(), name.as_posix().replace("/receipts/", "/requests/", 1)]
        for path in doomed:
            _remove_result(self.root, path)
