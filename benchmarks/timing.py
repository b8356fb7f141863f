"""Wall time, CPU time and peak memory of one command, from the start of its process."""

import math
import os
import re
import sys
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

# No peer takes longer than this to start, so that time is left out when the rest of a run is projected.
_START_UP = 15.0


@dataclass(frozen=True)
class Timing:
    wall: float
    cpu: float
    memory: float  # the most that the process and its children held at once, in GB
    said: str
    steps: Counter[str]  # the seconds for which each of trialbayes's steps was running
    stopped: bool = False  # then `wall` is a lower bound

    def __str__(self) -> str:
        if self.stopped:
            return f"> {self.wall:.0f} s, {self.memory:.1f} GB"
        return f"{self.wall:.1f} s, CPU {self.cpu:.0f} s, {self.memory:.1f} GB"

    @property
    def profile(self) -> str:
        return ", ".join(f"{step} {seconds:.1f} s" for step, seconds in self.steps.most_common() if seconds > 0.15)


def timed(command: list[str], folder: Path, limit: float = math.inf, fits: int = 1, **env: str) -> Timing:
    """A peer prints a line for each of its `fits`, and is stopped once their pace shows that it will pass `limit`."""
    log, memory, steps, wall = folder / "output.txt", 0.0, Counter[str](), 0.0
    before, began = os.times(), time.perf_counter()
    with log.open("w") as output:
        process = psutil.Popen(command, cwd=folder, stdout=output, stderr=output, env=os.environ | env)
    while process.poll() is None:
        time.sleep(0.05)
        try:
            family = [process, *process.children(recursive=True)]
            memory = max(memory, sum(member.memory_info().rss for member in family) / 1e9)
            running = set(re.findall(r"requests/(\w+)", " ".join(" ".join(each.cmdline()) for each in family)))
        except psutil.Error:
            continue
        earlier, wall = wall, time.perf_counter() - began
        steps.update(dict.fromkeys(running or ["Snakemake alone"], wall - earlier))
        under_way = min(log.read_text().count("fitted ") + 1, fits)
        if (bound := max(wall, _START_UP + (wall - _START_UP) * fits / under_way)) > limit:
            for member in family:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
            process.wait()
            return Timing(bound, math.nan, memory, log.read_text(), steps, stopped=True)
    wall, after = time.perf_counter() - began, os.times()
    if process.returncode:
        sys.exit(log.read_text())
    return Timing(wall, sum(after[2:4]) - sum(before[2:4]), memory, log.read_text(), steps)
