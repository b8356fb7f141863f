"""The modules in benchmarks/, which import one another as a script's neighbours."""

import importlib
import sys
from types import ModuleType

from studies import CHECKOUT


def benchmark(module: str) -> ModuleType:
    if (folder := str(CHECKOUT / "benchmarks")) not in sys.path:
        sys.path.append(folder)
    return importlib.import_module(module)
