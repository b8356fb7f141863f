"""Renews the README's table of EOLIA, and docs/eolia.png, from a build of that trial: python scripts/renew_readme.py"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from trialbayes.core.files import read_json

CHECKOUT = Path(__file__).parents[1]
_INPUTS = ("config/config.yaml", "config/trials/eolia.yaml", "manuscript/eolia.md")
_HEADER = "| Prior | Risk ratio (95% interval) | Probability of benefit |\n|---|---|---|\n"
_START = "eolia.death.ECMO.risk_ratio"


def copy_inputs(study: Path) -> None:
    """A trial's random numbers follow from the seed and its own name, so the rest of the example is not needed."""
    for name in _INPUTS:
        (study / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / name, study / name)


def table(study: Path) -> str:
    numbers = read_json(study / "results/report/numbers.json")["numbers"]
    priors = [found[1] for name in numbers if (found := re.fullmatch(rf"{_START}\.(\w+)\.result", name))]
    lines = []
    for prior in priors:
        verdict = "p_value" if prior == "frequentist" else "p_benefit"
        cells = (numbers[f"{_START}.{prior}.{quantity}"]["text"] for quantity in ("result", verdict))
        lines.append(f"| `{prior}` | {' | '.join(cells)} |\n")
    return _HEADER + "".join(lines)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        study, readme = Path(folder), CHECKOUT / "README.md"
        copy_inputs(study)
        subprocess.run([sys.executable, "-m", "trialbayes", "run", "report"], cwd=study, check=True)
        renewed = re.sub(re.escape(_HEADER) + r"(\|.*\n)*", table(study), readme.read_text(encoding="utf-8"))
        readme.write_text(renewed, encoding="utf-8")
        shutil.copy(study / "results/figures/trials/eolia/death/primary/posterior.png", CHECKOUT / "docs/eolia.png")


if __name__ == "__main__":
    main()
