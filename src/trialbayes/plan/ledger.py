"""Which results are stale, decided from content alone, and their removal.

Snakemake goes by modification times and by `.snakemake/`, and both can mislead it. So it is told which jobs to run.
"""

from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from trialbayes.core.digests import digest_path, digest_value
from trialbayes.core.files import PACKAGE, read_json, stays_inside
from trialbayes.core.keeping import Keeper
from trialbayes.core.request import WORK, library_version
from trialbayes.plan.job import Job

_RECEIPTS = WORK / "receipts"
# Where trials, designs and calculators that are no longer in the study may have left results.
_BY_NAME = (
    "results/draws",
    *(f"results/figures/{kind}" for kind in ("trials", "individuals", "replays", "designs", "calculators")),
)


def _read_if_whole(path: Path) -> dict[str, Any]:
    try:
        return dict(read_json(path))
    except (OSError, ValueError, TypeError):
        return {}


class Ledger:
    """`jobs` come in an order in which each follows those that make its inputs.

    `outdated` are files that the user's own rules have yet to make anew.
    """

    def __init__(self, root: Path, jobs: list[Job], outdated: Collection[str] = ()) -> None:
        self.root, self.jobs, self._outdated = root, jobs, outdated
        self._digest = cache(digest_path)
        self.receipts = {job.receipt: _read_if_whole(root / job.receipt) for job in jobs}

    def _changed(self, folder: Path, digests: dict[str, str]) -> str:
        return next((name for name, digest in digests.items() if self._digest(folder / name) != digest), "")

    def _own_reason(self, job: Job) -> str:
        receipt = self.receipts[job.receipt]
        if not receipt:
            return "it has not been built"
        if receipt["settings"] != digest_value(job.settings):
            return "its settings have changed"
        if set(receipt["inputs"]) != {Path(name).as_posix() for name in job.inputs.values()}:
            return "its inputs have changed"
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
        found, outdated = [], set(self._outdated)
        for job in self.jobs:
            upstream = next((path for path in job.inputs.values() if path in outdated), "")
            if reason := self._own_reason(job) or (upstream and f"{upstream} is out of date"):
                found.append((job, reason))
                outdated.update(job.outputs.values())
        return found

    def downstream_of(self, files: Collection[str]) -> list[Job]:
        found, reached = [], set(files)
        for job in self.jobs:
            if reached.intersection(job.inputs.values()):
                found.append(job)
                reached.update(job.outputs.values())
        return found

    def remove_outdated(self, keeper: Keeper, spared: Collection[Job] = ()) -> None:
        """What is stale or no longer planned, so that a partial or failed run leaves no old number behind."""
        if not (self.root / _RECEIPTS).exists():
            for name in _BY_NAME:
                keeper.clear(name, None)
        for path in sorted((self.root / _RECEIPTS).rglob("*.json")):
            if (receipt := path.relative_to(self.root)) not in self.receipts and "libraries" in _read_if_whole(path):
                remove_results(keeper, receipt)
                (self.root / receipt.as_posix().replace("/receipts/", "/requests/", 1)).unlink(missing_ok=True)
        for job in (job for job, _ in self.stale if job not in spared):
            remove_results(keeper, job.receipt, job.outputs.values())


def remove_results(keeper: Keeper, receipt: Path, planned: Iterable[str] = ()) -> None:
    """One job's outputs and then its receipt, with the folders that this leaves empty."""
    outputs = dict.fromkeys(planned) | _read_if_whole(keeper.root / receipt).get("outputs", {})
    # A receipt may have come with somebody else's folder.
    names = [name for name in outputs if name.startswith("results/") and stays_inside(name)]
    for name in names:
        keeper.clear(name, outputs[name])
    (keeper.root / receipt).unlink(missing_ok=True)
    for name in names:
        with suppress(OSError):
            for folder in PurePosixPath(name).parents[:-2]:
                (keeper.root / folder).rmdir()
