"""Runs one job: `python -m trialbayes.steps REQUEST THREADS`."""

import gc
import os
import sys
import traceback
from importlib import import_module
from pathlib import Path

from trialbayes.core.errors import UserError
from trialbayes.core.memory import lasting_objects
from trialbayes.core.request import Request, work_file

# A threaded BLAS sums in an order that depends on the number of cores, and no result may.
os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"))


def main(path: str, threads: str) -> int:
    request = Request.load(Path(path), int(threads))
    log = work_file("logs", request.step, request.key, "log")
    log.parent.mkdir(parents=True, exist_ok=True)
    log.write_text("")
    try:
        # Read first, so that an edit made while the job runs leaves its result stale.
        inputs = request.input_digests()
        with lasting_objects():
            step = import_module(f"trialbayes.steps.{request.step}")
        step.run(request)
        request.write_receipt(inputs)
    except Exception as error:
        message = str(error) if isinstance(error, UserError | OSError) else traceback.format_exc()
        print(message, file=sys.stderr)
        log.write_text(message + "\n", encoding="utf-8")
        return 1
    return 0


if __name__ == "__main__":
    status = main(*sys.argv[1:])
    # Spares the exit a search for garbage.
    gc.freeze()
    sys.exit(status)
