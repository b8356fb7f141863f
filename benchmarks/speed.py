"""Times `trialbayes run tables` beside rstanarm and Bambi with nutpie: `python benchmarks/speed.py`.

Each runs from process start, on the same simulated rows, model, five priors and cores, with enough draws for a bulk ESS
of about 10,000. The peers are installed into the cache on first use, with micromamba and pip.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from trials import KEYS, PRIORS, write_study

from trialbayes.core.tables import read_table
from trialbayes.sampling.toolchain import cache_folder

HERE, CORES = Path(__file__).resolve().parent, len(os.sched_getaffinity(0))
OURS = [sys.executable, "-m", "trialbayes", "run", "tables"]
# No peer takes longer than this to start, so that time is left out when the rest of a run is projected.
START_UP = 15.0


@dataclass(frozen=True)
class Case:
    kinds: tuple[str, ...]
    n: int
    sites: int = 0
    target: float = 2

    def __str__(self) -> str:
        return f"{'+'.join(self.kinds)}, {self.n}" + f", {self.sites} sites" * bool(self.sites)


CASES = [Case(("binary", "count", "continuous", "ordinal"), 2000, target=4), Case(("binary",), 50_000, target=10)]
CASES += [
    Case((kind,), n, sites)
    for n, many in ((200, 8), (2000, 30), (50_000, 30))
    for sites in (0, many)
    for kind in ("binary", "count", "continuous", "ordinal")
    if (kind, n, sites) != ("binary", 50_000, 0)
]


@dataclass(frozen=True)
class Timing:
    wall: float
    cpu: float
    memory: float  # the most that the process and its children held at once, in GB
    ess: float = float("nan")
    stopped: bool = False  # then `wall` is a lower bound

    def __str__(self) -> str:
        if self.stopped:
            return f"> {self.wall:.0f} s, {self.memory:.1f} GB"
        return f"{self.wall:.1f} s, CPU {self.cpu:.0f} s, {self.memory:.1f} GB, ESS {self.ess:,.0f}"


def timed(command: list[str], folder: Path, limit: float = float("inf"), fits: int = 1, **env: str) -> Timing:
    """A peer prints a line for each of its `fits`, and is stopped once their pace shows that it will pass `limit`."""
    log, memory, before, began = folder / "output.txt", 0.0, os.times(), time.perf_counter()
    with log.open("w") as output:
        process = psutil.Popen(command, cwd=folder, stdout=output, stderr=output, env=os.environ | env)
    while process.poll() is None:
        time.sleep(0.05)
        try:
            family = [process, *process.children(recursive=True)]
            memory = max(memory, sum(member.memory_info().rss for member in family) / 1e9)
        except psutil.Error:
            continue
        wall, under_way = time.perf_counter() - began, min(log.read_text().count("fitted ") + 1, fits)
        if (bound := max(wall, START_UP + (wall - START_UP) * fits / under_way)) > limit:
            for member in family:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
            process.wait()
            return Timing(bound, float("nan"), memory, stopped=True)
    wall, after, said = time.perf_counter() - began, os.times(), log.read_text()
    if process.returncode:
        sys.exit(said)
    if command[: len(OURS)] == OURS:
        ess = min(float(row["ess_bulk"]) for row in read_table(folder / "results/tables/diagnostics.csv"))
    else:
        ess = float(said.split("fitted ")[-1].split()[0]) if "fitted " in said else float("nan")
    return Timing(wall, sum(after[2:4]) - sum(before[2:4]), memory, ess)


def install_peers(folder: Path) -> dict[str, tuple[list[str], int]]:
    """Each peer's command, and the draws a chain that give it about the wanted ESS."""
    r, python = folder / "r/bin/Rscript", folder / "python/bin/python"
    if not r.exists():
        subprocess.run(
            ["micromamba", "create", "-y", "-p", folder / "r", "-c", "conda-forge", "r-rstanarm"], check=True
        )
    if not python.exists():
        subprocess.run(
            ["micromamba", "create", "-y", "-p", folder / "python", "-c", "conda-forge", "python=3.12", "pip"],
            check=True,
        )
        subprocess.run([python, "-m", "pip", "install", "bambi", "nutpie", "numba"], check=True)
    return {
        "rstanarm": ([str(r), str(HERE / "peers/fit.R")], 3000),
        "Bambi": ([str(python), str(HERE / "peers/fit.py")], 1900),
    }


def compare(case: Case, peers: dict[str, tuple[list[str], int]], patience: float, folder: Path) -> str:
    write_study(folder, list(case.kinds), case.n, case.sites)
    ours, theirs = timed(OURS, folder), {}
    numbers = [str(number) for prior in PRIORS.values() for number in prior]
    for name, (command, draws) in peers.items():
        # rstanarm's ordinal model takes no normal prior. It gets the other outcomes, which favours it.
        kinds = [kind for kind in case.kinds if kind != "ordinal" or name != "rstanarm"]
        words = [
            "data/trial0.csv",
            ",".join(kinds),
            "sites" if case.sites else "none",
            str(draws),
            str(CORES),
            *numbers,
        ]
        if kinds:
            theirs[name] = timed(
                [*command, *words], folder, ours.wall * max(patience, 1.1 * case.target), 5 * len(kinds)
            )
    fastest = min(theirs.values(), key=lambda timing: timing.wall)
    ratio = f"{'> ' * fastest.stopped}{fastest.wall / ours.wall:.1f}"
    return " | ".join(
        ["", str(case), str(ours), *(str(theirs.get(name, "–")) for name in peers), ratio, f"{case.target:g}", ""]
    )


def alone(folder: Path) -> None:
    """What has no peer: the first run, survival, growth with size, many sites, and a run with nothing to do."""
    studies = {
        "binary, 2000, first run, with the download and the compile": (["binary"], 2000, 0, 1),
        **{f"binary, {n}": (["binary"], n, 0, 1) for n in (5000, 50_000)},
        **{f"binary, 2000, {trials} trials": (["binary"], 2000, 0, trials) for trials in (1, 10)},
        **{f"survival, {n}": (["survival"], n, 0, 1) for n in (200, 2000, 50_000)},
        "survival, 2000, 30 sites": (["survival"], 2000, 30, 1),
        "five outcomes, 2000, 30 sites, four priors": (list(KEYS), 2000, 30, 1, 4),
    }
    for number, (name, shape) in enumerate(studies.items()):
        write_study(study := folder / str(number), *shape)
        cold = {"TRIALBAYES_CACHE": str(folder / "cache")} if "first run" in name else {}
        print(f"| {name} | {timed(OURS, study, **cold)} |", flush=True)
    print(f"| the same again, with nothing to do | {timed(OURS, study).wall:.1f} s |")
    print(f"| `trialbayes check` of it | {timed([*OURS[:-2], 'check'], study).wall:.1f} s |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="run the cases whose names hold one of these, or `alone`")
    parser.add_argument("--patience", type=float, default=12, help="stop a peer at this multiple of our time")
    parser.add_argument("--peers", type=Path, default=cache_folder() / "peers", help="where the peers are installed")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        write_study(warm := Path(scratch) / "warm", ["binary"], 200)
        timed(OURS, warm)
        if cases := [case for case in CASES if not options.only or any(word in f"{case}." for word in options.only)]:
            peers = install_peers(options.peers)
            print(f"| Case | trialbayes | {' | '.join(peers)} | Times faster | Target |\n{'|---' * 6}|")
        for number, case in enumerate(cases):
            print(compare(case, peers, options.patience, Path(scratch) / f"case{number}").strip(), flush=True)
        if not options.only or "alone" in options.only:
            print("\n| Case | trialbayes |\n|---|---|")
            alone(Path(scratch))


if __name__ == "__main__":
    main()
