"""Makes the stored package and study folder of the present format: `python tests/archive/make_fixtures.py`.

Run it once for each new format, and never again for an old one, whose files every later release must open as they
are. Pictures and the documents that hold them are left out, to keep the files small.
"""

import contextlib
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

from trialbayes.archive import contents
from trialbayes.archive.describe import Publication
from trialbayes.archive.manifest import FORMAT
from trialbayes.archive.write import write_package
from trialbayes.archive.zipping import write_zip

HERE = Path(__file__).resolve().parent
PICTURES = (".png", ".pdf", ".docx", ".html")
TRIAL = """\
title: Serious infections under interferon gamma
source: International CGD Cooperative Study Group, N Engl J Med 1991;324:509
data: data/interferon.csv
id: id
arm: {column: treat, control: 0}
outcomes:
  infections:
    type: count
    column: infections
    exposure: futime
    more_is: worse
    priors: {doubter: {centre: 1, log_sd: 0.5}}
"""


def trialbayes(*words):
    subprocess.run([sys.executable, "-m", "trialbayes", *words], check=True)


def is_kept(path):
    """Without the pictures, what `init` can write again, and whatever holds a path of this machine."""
    left_out = (".snakemake/", "config/schemas/", "config/README.md", "results/work/logs/", "results/work/own_rules")
    if not path.is_file() or path.suffix in PICTURES or path.as_posix().startswith(left_out):
        return False
    return not {"stan", "toolchain.json", "compile.json"} & set(path.parts)


def main():
    target = HERE / f"format_{FORMAT}"
    if target.exists():
        sys.exit(f"{target} exists, and must stay as it is.")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        trialbayes("init", ".", "--empty")
        Path("config/config.yaml").write_text("title: A stored study\nsampling: {ess_bulk: 1000, ess_tail: 500}\n")
        Path("config/trials/interferon.yaml").write_text(TRIAL)
        for name in ("interferon.csv", "README.md"):
            Path("data", name).write_bytes((HERE.parents[1] / "data" / name).read_bytes())
        trialbayes("run")
        every = contents.result_files
        with patch.object(contents, "result_files", lambda *a: {n: p for n, p in every(*a).items() if is_kept(p)}):
            write_package(target / "package.zip", True, Publication())
        write_zip(target / "study.zip", {path.as_posix(): path for path in sorted(Path().rglob("*")) if is_kept(path)})


if __name__ == "__main__":
    main()
