"""One job of the map, from within benchmarks/: `python -m error_map JOB FILE`."""

import sys
from pathlib import Path

from error_map.cells import JOBS
from error_map.rates import write

write(Path(sys.argv[2]), JOBS[sys.argv[1]]())
