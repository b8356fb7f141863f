"""What happens around one run: before anything is removed, while jobs start, and when the last has ended."""

import shutil
from collections.abc import Collection, Iterable
from contextlib import chdir
from pathlib import Path

from filelock import FileLock, Timeout

from trialbayes.core.errors import Problems, UserError, listing
from trialbayes.core.files import keep_from_git, write_json
from trialbayes.core.keeping import Keeper
from trialbayes.core.request import DRAFTS, WORK
from trialbayes.plan.closing import closing_lines
from trialbayes.plan.job import Job
from trialbayes.plan.ledger import Ledger, remove_results
from trialbayes.plan.settings_record import SETTINGS_RECORD, settings_texts
from trialbayes.plan.whole import TABLES, Plan

BUSY = "Another run is at work in this folder. Wait for it to end."


def lock_of(root: Path) -> FileLock:
    """Unlike Snakemake's own lock, this one goes when the process does, however it ends."""
    return FileLock(root / WORK / ".lock", timeout=0)


class CurrentRun:
    """Until `lock` is called, it changes no file."""

    def __init__(self, root: Path) -> None:
        self.root, self.keeper = root, Keeper(root)
        self._settings = settings_texts(root)
        self.plan = Plan.of(root)
        self._lock = lock_of(root)
        self._in_doubt: list[Job] = []

    def lock(self) -> None:
        try:
            self._lock.acquire()
        except Timeout:
            raise UserError(BUSY) from None
        keep_from_git(self.root / WORK)

    def ledger(self, outdated: Iterable[str] = ()) -> Ledger:
        return Ledger(self.root, self.plan.jobs, set(outdated))

    def validate(self, ledger: Ledger, awaited: set[str]) -> None:
        """As `trialbayes check` would, for the trials that have work to do."""
        files = {job.settings.get("file") for job, _ in ledger.stale}
        if not (trials := {each.names["trial"] for each in self.plan.study.analyses if each.file in files}):
            return
        from trialbayes.cleaning.review import Review

        problems = Problems()
        with chdir(self.root):
            Review(self.plan.study, problems, awaited).check(trials)
        if problems.found and any(ledger.receipts.values()):
            raise UserError(*problems.found, "Nothing was changed: results/ is as the last run left it.")
        problems.raise_any()

    def start(self, ledger: Ledger, awaited: Collection[str] = ()) -> None:
        """`awaited` are files that the user's own rules will make, and that may or may not come out the same."""
        self._in_doubt = ledger.downstream_of(awaited)
        ledger.remove_outdated(self.keeper, spared=self._in_doubt)
        shutil.rmtree(self.root / DRAFTS, ignore_errors=True)
        for job in self.plan.jobs:
            write_json(self.root / job.request, job.as_request())
            # It would be taken for this run's.
            (self.root / job.log).unlink(missing_ok=True)

    def make_way(self, job: Job) -> None:
        """Snakemake empties a job's outputs as it starts it, whoever has written there since."""
        if job.step == TABLES:
            write_json(self.root / SETTINGS_RECORD, self._settings)
        jobs = [job]
        # Not sooner, so that a rule that fails costs nothing. No later, so that no old report lies beside new tables.
        if job in self._in_doubt:
            jobs, self._in_doubt = self._in_doubt, []
        for each in jobs:
            remove_results(self.keeper, each.receipt, each.outputs.values())

    def finish(self, outdated: Iterable[str], has_failed: bool) -> list[str]:
        """Removes what has gone stale since the start, and says what changed."""
        ledger, now = self.ledger(outdated), settings_texts(self.root)
        reasons = [reason for job, reason in ledger.stale if ledger.receipts[job.receipt] and job not in self._in_doubt]
        ledger.remove_outdated(self.keeper, spared=self._in_doubt * has_failed)
        shutil.rmtree(self.root / DRAFTS, ignore_errors=True)
        if not has_failed:
            write_json(self.root / SETTINGS_RECORD, self._settings)
        changes = [f"During the run, {reason}. The results that rest on it were removed." for reason in reasons[:1]]
        if edited := sorted(name for name in now | self._settings if now.get(name) != self._settings.get(name)):
            changes.append(f"{listing(edited)} changed during the run, and the results are of the earlier settings.")
        return changes

    def causes(self) -> list[str]:
        """What the jobs that failed said."""
        logs = filter(Path.is_file, (self.root / job.log for job in self.plan.jobs))
        return list(dict.fromkeys(filter(None, (log.read_text(encoding="utf-8").strip() for log in logs))))

    def results(self) -> str:
        return closing_lines(self.root, {name for name, trial in self.plan.study.trials.items() if trial.simulated})
