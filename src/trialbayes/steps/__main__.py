"""Runs one job: `python -m trialbayes.steps REQUEST THREADS`."""

import gc
import os
import sys
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from trialbayes.core import stops
from trialbayes.core.errors import UserError
from trialbayes.core.memory import lasting_objects
from trialbayes.core.request import WORK, Request

# A threaded BLAS sums in an order that depends on the number of cores, and no result may.
os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"))


def _run(request: Request) -> None:
    try:
        with lasting_objects():
            step = import_module(f"trialbayes.steps.{request.step}")
        step.run(request)
    except Exception as error:
        # Asked now, while the job's own files still fill it.
        if full := stops.full_disk(WORK, error):
            raise UserError(full) from None
        raise


def main(path: str, threads: str) -> int:
    stops.exit_on_signals()
    request = Request.load(Path(path), int(threads))
    log = request.file("logs", "log")
    try:
        log.parent.mkdir(parents=True, exist_ok=True)
        log.write_text("")
        request.perform(_run)
    except SystemExit:
        return 1
    except Exception as error:
        said = str(error) if isinstance(error, UserError | OSError) else traceback.format_exc()
        message = stops.full_disk(WORK, error) or said
        print(message, file=sys.stderr)
        with suppress(OSError):
            log.write_text(message + "\n", encoding="utf-8")
        return 1
    return 0


if __name__ == "__main__":
    status = main(*sys.argv[1:])
    # Spares the exit a search for garbage.
    gc.freeze()
    sys.exit(status)
