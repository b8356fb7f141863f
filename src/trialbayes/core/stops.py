"""Endings that are nobody's mistake: Ctrl-C, a request to terminate, and a full disk."""

import errno
import shutil
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path

INTERRUPTED = "Interrupted. Give the command again to go on."
interrupted = threading.Event()
_LEAST_BYTES = 10**6


def exit_on_signals() -> None:
    """By way of an exception, so that temporary files are removed."""

    def stop(*_: object) -> None:
        interrupted.set()
        sys.exit(INTERRUPTED)

    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, stop)


def full_disk(folder: Path, error: BaseException) -> str:
    """A sentence if that is the cause. Libraries tell of it in their own ways, so the disk is asked too."""
    is_full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
    with suppress(OSError):
        is_full |= shutil.disk_usage(folder).free < _LEAST_BYTES
    return "The disk is full. Make room, and give the command again." * is_full
