"""Every release opens the package and the study folder of every format so far. make_fixtures.py made them."""

import shutil
from pathlib import Path

import pytest

from trialbayes.archive.manifest import FORMAT
from trialbayes.archive.numbers import compare
from trialbayes.archive.revision import open_revision

pytestmark = pytest.mark.parametrize("stored", [Path(__file__).parent / f"format_{n + 1}" for n in range(FORMAT)])


def test_the_package_verifies(study, stored):
    done = study.command("verify", stored / "package.zip")
    assert done.returncode == 0
    assert "Verified: the checksums" in done.stdout


def test_the_study_folder_is_read_and_gives_its_effects_again(study, stored):
    shutil.unpack_archive(stored / "study.zip", study.root)
    done = study.command("diff", stored / "package.zip", ".", "--exit-code")
    assert done.returncode == 0
    assert "The settings, the data and the software are the same." in done.stdout
    assert "sample:interferon/infections/primary" in study.run("tables")
    old, new = (open_revision(path).tables for path in (stored / "package.zip", study.root))
    # A later release may add tables and columns.
    kept = {"effects": [{column: row[column] for column in old["effects"][0]} for row in new["effects"]]}
    found = compare({"effects": old["effects"]}, kept, same_seed=True)
    assert found.same
    # Since format 1 was stored, a difference in rates has gained a score interval and test of its own.
    rescored = [c for c in found.changes if c.row.endswith("rate_difference, prior frequentist")]
    assert {change.what.split()[0] for change in rescored} <= {"lower", "upper", "p_value", "se", "df", "method"}
    assert not [c for c in found.changes if c not in rescored and not c.what.startswith("method")]
