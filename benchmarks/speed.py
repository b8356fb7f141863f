"""Times `trialbayes run tables` beside rstanarm and Bambi with nutpie: `python benchmarks/speed.py`.

Each runs from process start, on the same simulated rows, model, five priors and cores, with enough draws for a bulk ESS
of about 10,000. The peers are installed into the cache on first use, with micromamba and pip.
"""

import argparse
import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from timing import Timing, timed
from trials import KEYS, PRIORS, write_study

from trialbayes.core.scale import Scale
from trialbayes.core.tables import read_table
from trialbayes.sampling.toolchain import cache_folder

HERE, CORES = Path(__file__).resolve().parent, len(os.sched_getaffinity(0))
TRIALBAYES = [sys.executable, "-m", "trialbayes"]
OURS = [*TRIALBAYES, "run", "tables"]
KINDS = ("binary", "count", "continuous", "ordinal")
ESS, GOAL = 10_000, 10
# Past this many seconds, a peer runs on only as far as the case's own target needs.
LONGEST = 200


@dataclass(frozen=True)
class Case:
    kinds: tuple[str, ...]
    n: int
    sites: int = 0

    @property
    def target(self) -> int:
        return 4 if len(self.kinds) > 1 else 10 if self.n == 50_000 and not self.sites else 2

    def __str__(self) -> str:
        what = "four outcomes" if len(self.kinds) > 1 else self.kinds[0]
        return f"{what}, {self.n}" + f", {self.sites} sites" * bool(self.sites)


CASES = [Case(KINDS, 2000)] + [
    Case((kind,), n, sites) for n, many in ((200, 8), (2000, 30), (50_000, 30)) for sites in (0, many) for kind in KINDS
]


@dataclass(frozen=True)
class Peer:
    name: str
    command: list[str]
    draws: int  # a chain, for about the wanted ESS
    kinds: tuple[str, ...]

    def run(self, case: Case, folder: Path, limit: float = math.inf, warming: bool = False) -> Timing | None:
        """It gets only the outcomes that it can fit, which favours it."""
        if not (kinds := [kind for kind in case.kinds if kind in self.kinds]):
            return None
        priors = list(PRIORS.values())[: 1 if warming else None]
        words = ["data/trial0.csv", ",".join(kinds), "sites" if case.sites else "none", 50 if warming else self.draws]
        words += [CORES, *(number for prior in priors for number in prior)]
        return timed([*self.command, *map(str, words)], folder, limit, len(priors) if len(kinds) == 1 else 1)


def install_peers(folder: Path) -> list[Peer]:
    r, python = folder / "r/bin/Rscript", folder / "python/bin/python"
    create = ["micromamba", "create", "-y", "-c", "conda-forge", "-p"]
    if not r.exists():
        subprocess.run([*create, folder / "r", "r-rstanarm"], check=True, stdout=sys.stderr)
    if not python.exists():
        subprocess.run([*create, folder / "python", "python=3.12", "pip"], check=True, stdout=sys.stderr)
        subprocess.run([python, "-m", "pip", "install", "bambi", "nutpie", "numba"], check=True, stdout=sys.stderr)
    return [
        # rstanarm's ordinal model takes no normal prior.
        Peer("rstanarm", [str(r), str(HERE / "peers/fit.R")], 3000, KINDS[:3]),
        Peer("Bambi", [str(python), str(HERE / "peers/fit.py")], 1900, KINDS),
    ]


def peer_fits(timing: Timing) -> list[tuple[float, ...]]:
    """The ESS, median and SD of the effect in each fit that it finished."""
    return [tuple(map(float, line.split())) for line in re.findall(r"fitted (.+)", timing.said)]


def least_ess(timing: Timing) -> float:
    return min((fit[0] for fit in peer_fits(timing)), default=ESS)


def times_faster(ours: Timing, theirs: Timing) -> float:
    """A peer that passes the ESS has its whole time cut in proportion. One that falls short is not charged."""
    return theirs.wall * min(ESS / least_ess(theirs), 1) / ours.wall


def own_medians(folder: Path) -> list[float]:
    """On the link scale, in the order of the peers' fits."""
    rows = [row for row in read_table(folder / "results/tables/effects.csv") if row["prior"] in PRIORS]
    first = {(row["outcome"], row["prior"]): row for row in reversed(rows)}
    ordered = [first[kind, prior] for kind in KINDS for prior in PRIORS if (kind, prior) in first]
    return [float(Scale(row["measure"], 1).to_link(float(row["estimate"]))) for row in ordered]


def compare(case: Case, peers: list[Peer], folder: Path) -> tuple[str, list[float]]:
    """A row of the table, and how many SDs each of the peers' medians lies from ours."""
    write_study(folder, list(case.kinds), case.n, case.sites)
    ours = timed(OURS, folder)
    least = min(float(row["ess_bulk"]) for row in read_table(folder / "results/tables/diagnostics.csv"))
    limit = max(min(1.1 * GOAL * ours.wall, LONGEST), 1.25 * case.target * ours.wall)
    cells, ratios, gaps = [f"{ours}, ESS {least:,.0f}"], [], []
    for peer in peers:
        if not (theirs := peer.run(case, folder, limit)):
            cells.append("–")
            continue
        if times_faster(ours, theirs) < case.target and abs(least_ess(theirs) / ESS - 1) > 0.1:
            # The ratio is then only a bound, so the peer runs again with the draws that it really needs.
            theirs = replace(peer, draws=round(peer.draws * ESS / least_ess(theirs))).run(case, folder, limit) or theirs
        fits = peer_fits(theirs)
        gaps += [abs(median - own) / sd for (_, median, sd), own in zip(fits, own_medians(folder), strict=False)]
        ratios.append(times_faster(ours, theirs))
        times = f"**{'> ' * theirs.stopped}{ratios[-1]:.1f}×**"
        cells.append(f"{times} {theirs}" + f", ESS {least_ess(theirs):,.0f}" * (not theirs.stopped))
    verdict = f"{case.target}×" + f", missed: {ours.profile}" * (min(ratios) < case.target)
    return f"| {case} | {' | '.join(cells)} | {verdict} |", gaps


def against_peers(cases: list[Case], peers: list[Peer], scratch: Path) -> None:
    for sites in {min(case.sites, 8) for case in cases}:
        # Bambi keeps what it has compiled, as trialbayes does.
        warm = Case(tuple(kind for kind in KINDS if any(kind in case.kinds for case in cases)), 200, sites)
        write_study(folder := scratch / f"warm{sites}", list(warm.kinds), warm.n, sites)
        for peer in peers:
            peer.run(warm, folder, warming=True)
    print(f"| Case | trialbayes | {' | '.join(peer.name for peer in peers)} | Target |\n{'|---' * 5}|")
    gaps = []
    for number, case in enumerate(cases):
        row, own_gaps = compare(case, peers, scratch / f"case{number}")
        gaps += own_gaps
        print(row, flush=True)
    print(f"\nIn {len(gaps)} fits, a peer's median lay at most {max(gaps, default=math.nan):.2f} SD from ours.")


def alone(folder: Path) -> None:
    """What has no peer: the first run, survival, growth with size, the example, and a run with nothing to do."""
    studies = {
        "binary, 2000, first run, with the download and the compile": (["binary"], 2000, 0, 1),
        **{f"binary, {n}": (["binary"], n, 0, 1) for n in (5000, 50_000, 500_000)},
        **{f"binary, 2000, {trials} trials": (["binary"], 2000, 0, trials) for trials in (1, 10)},
        **{f"survival, {n}": (["survival"], n, 0, 1) for n in (200, 2000, 50_000)},
        "survival, 2000, 30 sites": (["survival"], 2000, 30, 1),
        "five outcomes, 2000, 30 sites, four priors": (list(KEYS), 2000, 30, 1, 4),
    }
    print("\n| Case | trialbayes |\n|---|---|")
    for number, (name, shape) in enumerate(studies.items()):
        write_study(study := folder / str(number), *shape)
        cold = {"TRIALBAYES_CACHE": str(folder / "cache")} if "first run" in name else {}
        print(f"| {name} | {timed(OURS, study, **cold)} |", flush=True)
    for name in ("config", "data", "manuscript"):
        shutil.copytree(HERE.parent / name, folder / "example" / name)
    for name, word in (("the example, with its report", "run"), ("with nothing to do", "run"), ("its check", "check")):
        print(f"| {name} | {timed([*TRIALBAYES, word], folder / 'example')} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="run the cases whose names match one of these patterns, or `alone`")
    wanted = parser.parse_args().only
    with tempfile.TemporaryDirectory() as scratch:
        write_study(warm := Path(scratch) / "warm", ["binary"], 200)
        timed(OURS, warm)
        if cases := [case for case in CASES if not wanted or any(re.search(each, str(case)) for each in wanted)]:
            against_peers(cases, install_peers(cache_folder() / "peers"), Path(scratch))
        if not wanted or "alone" in wanted:
            alone(Path(scratch))


if __name__ == "__main__":
    main()
