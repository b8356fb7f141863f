"""Times the simulation of a three-arm binary design with 18 looks: `python benchmarks/designs.py`.

Each case runs in a process of its own, on one core, and its time includes starting that process.
"""

import os
import resource
import subprocess
import sys
import time

DESIGN = {
    "type": "binary",
    "event_is": "bad",
    "looks": list(range(300, 2001, 100)),
    "prior": "weak",
    "stop": {"benefit": 0.99, "harm": 0.99},
    # Without an effect few trials stop early, so this is the slowest scenario.
    "scenarios": {"no_effect": {"control": 0.25, "a": 0.25, "b": 0.25}},
}


def simulate(simulations: int) -> None:
    from trialbayes.sequential.blueprint import Blueprint, truth_of
    from trialbayes.sequential.design import Design
    from trialbayes.sequential.operating import characteristics

    design = Design.model_validate(DESIGN)
    (row,) = characteristics(Blueprint.of(design), truth_of(design, "no_effect"), simulations, 1, 0.95)["operating"]
    usage = resource.getrusage(resource.RUSAGE_SELF)
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(
        f"{simulations:>9,} trials: family-wise error {row['p_success']:.4f}, peak memory {megabytes:.0f} MB, "
        f"{usage.ru_utime + usage.ru_stime:.1f} CPU s",
        end="",
    )


def main() -> None:
    one_core = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    for simulations, target in ((100_000, "10 s"), (1_000_000, "1,000 MB")):
        start = time.perf_counter()
        subprocess.run([sys.executable, __file__, str(simulations)], env=one_core, check=True)
        print(f", {time.perf_counter() - start:.1f} s in all (target: under {target})", flush=True)


if __name__ == "__main__":
    simulate(int(sys.argv[1])) if sys.argv[1:] else main()
