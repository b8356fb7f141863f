"""What happens around one run of Snakemake: before it looks, and when it starts, fails or ends."""

import sys
import time
from functools import cache
from pathlib import Path
from typing import Any, NoReturn

from filelock import FileLock, Timeout

from trialbayes.core.errors import UserError
from trialbayes.core.request import WORK
from trialbayes.plan.closing import closing_lines
from trialbayes.plan.own_rules import age_outdated, write_record
from trialbayes.plan.settings_record import record_settings
from trialbayes.plan.whole import TABLES, Plan

BUSY = "Another run is at work in this folder. Wait for it to end."


def lock_of(root: Path) -> FileLock:
    """Unlike Snakemake's own lock, this one goes when the process does, however it ends."""
    return FileLock(root / WORK / ".lock", timeout=0)


def _stop(message: object) -> NoReturn:
    print(message, file=sys.stderr)
    sys.exit(1)


class CurrentRun:
    """A cluster job reads the Snakefile too, but only the process in charge of the run may write requests."""

    def __init__(self, root: Path, in_charge: bool) -> None:
        self.root = root
        self.began, self._started = time.time(), False
        try:
            self.plan = Plan.of(root)
            if in_charge:
                self._lock = lock_of(root)
                self._lock.acquire()
                age_outdated(root)
                self.plan.ledger.write_requests()
        except Timeout:
            _stop(BUSY)
        except (UserError, OSError) as error:
            _stop(error)

    def start(self) -> None:
        self._started = True
        self.plan.ledger.remove_outdated()
        record_settings(self.plan.study)

    def close(self, workflow: Any) -> None:
        """At exit, so that nothing of Snakemake's follows the results. They are shown after a run with no work too."""
        write_record(self.root, workflow)
        dag = getattr(workflow, "dag", None) if workflow.execution_settings and not workflow.dryrun else None
        # A run that starts deletes stale tables. One with nothing to do for its targets leaves them.
        current = self._started or all(job.step != TABLES for job, _ in self.plan.ledger.stale)
        if dag is not None and dag.targetjobs and not any(dag.needrun_jobs()) and current:
            simulated = {name for name, trial in self.plan.study.trials.items() if trial.simulated}
            print(closing_lines(self.root, simulated))

    def fail(self) -> None:
        """Repeats the causes, which Snakemake's own account of the failure has pushed out of sight."""
        logs = [log for log in (self.root / WORK / "logs").rglob("*.log") if log.stat().st_mtime >= self.began]
        causes = dict.fromkeys(filter(None, (log.read_text(encoding="utf-8") for log in logs)))
        print("\n" + "".join(causes), end="", file=sys.stderr)


@cache
def current_run(root: Path, in_charge: bool) -> CurrentRun:
    """One for each study, because Snakemake reads a module again for each `use rule`."""
    return CurrentRun(root, in_charge)
