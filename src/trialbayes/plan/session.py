"""What happens around one run of Snakemake: before it looks, and when it starts, succeeds or fails."""

import sys
import time
from pathlib import Path
from typing import NoReturn

from filelock import FileLock, Timeout

from trialbayes.core.errors import UserError
from trialbayes.core.request import WORK
from trialbayes.plan.whole import Plan


def _stop(message: object) -> NoReturn:
    print(message, file=sys.stderr)
    sys.exit(1)


class Session:
    """A cluster job reads the Snakefile too, but only the process in charge of the run may write requests."""

    def __init__(self, root: Path, in_charge: bool) -> None:
        self.root = root
        self.began = time.time()
        try:
            self.plan = Plan.of(root)
            if in_charge:
                # Unlike Snakemake's own lock, this one goes when the process does, however it ends.
                self._lock = FileLock(root / WORK / ".lock")
                self._lock.acquire(timeout=0)
                self.plan.ledger.write_requests()
        except Timeout:
            _stop("Another run is at work in this folder. Wait for it to end.")
        except (UserError, OSError) as error:
            _stop(error)

    def start(self) -> None:
        self.plan.ledger.remove_outdated()

    def succeed(self) -> None:
        from trialbayes.plan.closing import closing_lines

        print(closing_lines(self.root))

    def fail(self) -> None:
        """Repeats the causes, which Snakemake's own account of the failure has pushed out of sight."""
        logs = [log for log in (self.root / WORK / "logs").rglob("*.log") if log.stat().st_mtime >= self.began]
        causes = dict.fromkeys(filter(None, (log.read_text(encoding="utf-8") for log in logs)))
        print("\n" + "".join(causes), end="", file=sys.stderr)
