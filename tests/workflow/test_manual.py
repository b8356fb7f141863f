"""The tutorials, followed to the letter, and the README's table."""

import re
import shlex
import shutil

from pytest import approx
from studies import CHECKOUT, StudyFolder


def test_the_tutorials_work_as_written(tmp_path):
    shutil.copytree(CHECKOUT / "data", tmp_path / "checkout/data")
    for tutorial in (CHECKOUT / "docs/tutorials.md").read_text().split("\n## ")[1:]:
        here = StudyFolder(tmp_path / "checkout")
        for language, block in re.findall(r"```(\w+)\n(.*?)```", tutorial, re.DOTALL):
            if language == "yaml":
                here.write(re.search(r"`(config/trials/\S+)`", tutorial)[1], block)
            for command, *words in map(shlex.split, block.splitlines() if language == "sh" else []):
                if command == "cd":
                    here = StudyFolder(here.root / words[0])
                else:
                    done = here.command(*words)
                    assert done.returncode == 0, done.stdout + done.stderr
        assert (here.root / "results/report/report.html").exists()
    assert "Verified" in done.stdout and "FAILED" not in done.stdout


def test_the_readmes_table_is_the_examples(study):
    for name in ("config/trials/eolia.yaml", "config/config.yaml"):
        study.write(name, (CHECKOUT / name).read_text())
    effects = study.build().table("effects", measure="risk_ratio").set_index("prior")
    printed = re.findall(
        r"^\| `(\w+)` \| (\S+) \((\S+) to (\S+)\) \| (?:([\d.]+)%|P=\S+) \|$",
        (CHECKOUT / "README.md").read_text(),
        re.MULTILINE,
    )
    assert [prior for prior, *_ in printed] == list(effects.index)
    for prior, *numbers, percent in printed:
        # To the printed digits, and the Monte Carlo error of another machine's draws.
        assert list(map(float, numbers)) == approx(
            effects.loc[prior, ["estimate", "lower", "upper"]].tolist(), abs=0.02
        )
        assert not percent or float(percent) == approx(100 * effects.loc[prior, "p_benefit"], abs=1.5)
