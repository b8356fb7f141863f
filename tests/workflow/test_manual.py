"""The tutorials, followed to the letter."""

import re
import shlex
import shutil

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
