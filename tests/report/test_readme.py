import re
import runpy

from pytest import approx
from studies import CHECKOUT

NUMBER = r"\d*\.?\d+"


def test_the_readme_shows_what_the_example_builds(study):
    """Another compiler gives other draws, so a last digit may differ."""
    script = runpy.run_path(str(CHECKOUT / "scripts/renew_readme.py"))
    script["copy_inputs"](study.root)
    built = script["table"](study.build("report").root).splitlines()
    lines = (CHECKOUT / "README.md").read_text(encoding="utf-8").splitlines()
    shown = lines[lines.index(built[0]) :][: len(built)]
    assert len(built) == 8
    for own, printed in zip(built, shown, strict=True):
        assert re.sub(NUMBER, "", own) == re.sub(NUMBER, "", printed), "Run python scripts/renew_readme.py"
        for first, second in zip(*(re.findall(f"{NUMBER}%?", line) for line in (own, printed)), strict=True):
            assert float(first.rstrip("%")) == approx(float(second.rstrip("%")), abs=1 if "%" in first else 0.011)
