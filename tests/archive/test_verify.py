import csv
import io
import json
import shutil
import stat
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import pytest

from trialbayes.archive.package import open_package
from trialbayes.core.errors import UserError

EFFECTS = "results/tables/effects.csv"


def with_digit_changed(column, digit, **where):
    def edit(content):
        rows = list(csv.DictReader(io.StringIO(content.decode())))
        cell = next(row for row in rows if where.items() <= row.items())[column]
        assert content.count(cell.encode()) == 1
        return content.replace(
            cell.encode(), f"{cell[:digit]}{(int(cell[digit]) + 1) % 10}{cell[digit + 1 :]}".encode()
        )

    return edit


def test_a_sound_package_passes_and_says_what_was_not_checked(study, public):
    done = study.command("verify", public)
    assert done.returncode == 0
    assert "Not verified: the raw data, which were left out: 'config/export.csv'" in done.stdout
    assert "Not verified: that the results follow from the data" in done.stdout


def test_it_passes_unpacked_and_zipped_again(study, public, tmp_path):
    shutil.unpack_archive(public, tmp_path / "unpacked")
    assert study.command("verify", tmp_path / "unpacked").returncode == 0
    assert study.command("verify", shutil.make_archive(tmp_path / "again", "zip", tmp_path, "unpacked")).returncode == 0


@pytest.mark.parametrize(
    ("name", "edit", "said"),
    [
        (EFFECTS, with_digit_changed("upper", 12, prior="flat"), "has changed in row 3, column 'upper'"),
        ("config/export.csv", lambda b: b.replace(b"N7,new", b"N7,usual"), "has changed in row 9, column 'ARM'"),
        ("results/report/report.pdf", lambda b: None, "is missing"),
        ("config/trials/extra.yaml", lambda b: b"x", "is not in the manifest"),
    ],
)
def test_one_change_fails_and_is_named(study, full, altered, name, edit, said):
    done = study.command("verify", altered(full, {name: edit}))
    assert done.returncode == 1
    assert [line for line in done.stdout.splitlines() if line.startswith("FAILED")] == [f"FAILED: {name} {said}."]


def test_data_are_known_by_their_checksums(study, built, public):
    raw, folder = (built.root / "config/export.csv").read_text(), study.root / "held"
    study.write("held/other.csv", "x")
    assert study.command("verify", public, "--data", folder).returncode == 3
    study.write("held/export.csv", raw.replace("N7,new", "N7,usual"))
    done = study.command("verify", public, "--data", folder, "--rerun")
    assert done.returncode == 1
    assert "export.csv is not the config/export.csv that was analysed" in done.stdout
    assert "Nothing was run" in done.stdout
    study.write("held/2019/renamed.csv", raw)
    assert study.command("verify", public, "--data", folder).returncode == 0


def test_nothing_is_run_without_rerun_nor_from_a_damaged_package(study, full, altered, tmp_path):
    plant = {"Snakefile": lambda b: b + f"\nopen({str(tmp_path / 'ran')!r}, 'w')\n".encode()}
    assert study.command("verify", altered(full, plant, forge=True)).returncode == 0
    assert study.command("verify", altered(full, plant), "--rerun").returncode == 1
    assert not (tmp_path / "ran").exists()


def test_a_rerun_agrees_and_exposes_a_forged_report(study, built, public, altered):
    forged = altered(public, {"results/report/report.html": lambda b: b.replace(b"0.55 to", b"0.56 to")}, forge=True)
    done = study.command("verify", forged, "--rerun", "--data", built.root)
    assert done.stdout.index("will run code from this package") < done.stdout.index(
        "Verified: the rebuilt tables agree"
    )
    assert [line for line in done.stdout.splitlines() if line.startswith(("FAILED", "Not verified"))] == [
        "FAILED: results/report/report.html prints 0.56 where the rebuilt one prints 0.55."
    ]
    assert done.returncode == 1


def test_a_rerun_exposes_a_forged_digit(study, public, altered):
    forged = altered(public, {EFFECTS: with_digit_changed("upper", 6, prior="flat")}, forge=True)
    assert study.command("verify", forged).returncode == 0
    done = study.command("verify", forged, "--rerun")
    assert done.returncode == 1
    assert "published, death, new, versus usual, hazard_ratio, prior flat: upper" in done.stdout


def test_without_the_data_it_rebuilds_what_it_can(study, public):
    done = study.command("verify", public, "--rerun")
    assert done.returncode == 3
    assert "Not verified: the results of 'config/trials/rows.yaml'" in done.stdout
    assert "agree with the package's, as far as they go" in done.stdout


def refusal(path):
    with pytest.raises(UserError) as raised, open_package(path):
        pass
    return str(raised.value)


@pytest.mark.parametrize("name", ["../x", "a/../../x", "/tmp/x", "C:/x", "..\\x"])
def test_a_path_that_leads_out_is_refused(public, altered, name):
    assert "leads out of the package's folder" in refusal(altered(public, {name: lambda b: b"x"}))

    def name_data(content):
        manifest = json.loads(content)
        return json.dumps(manifest | {"data": {name: manifest["data"]["config/export.csv"]}}).encode()

    assert "leads out of the package's folder" in refusal(altered(public, {"manifest.json": name_data}))


def test_links_are_refused(public, tmp_path):
    link = ZipInfo("data")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    with ZipFile(shutil.copy(public, tmp_path / "link.zip"), "a") as zipped:
        zipped.writestr(link, "..")
    assert "is a link" in refusal(tmp_path / "link.zip")
    shutil.unpack_archive(public, tmp_path / "unpacked")
    (tmp_path / "unpacked/Snakefile").rename(tmp_path / "outside")
    (tmp_path / "unpacked/Snakefile").symlink_to(tmp_path / "outside")
    assert "is a link" in refusal(tmp_path / "unpacked")


def test_an_absurd_size_is_refused(tmp_path):
    with ZipFile(tmp_path / "large.zip", "w", ZIP_DEFLATED) as zipped:
        zipped.writestr("manifest.json", bytes(60 * 10**6))
    assert "absurd size" in refusal(tmp_path / "large.zip")


@pytest.mark.parametrize(
    ("manifest", "said"),
    [
        (None, "has no manifest.json"),
        (b"[", "damaged"),
        (b'{"format": 2}', "later release"),
        (b'{"format": 1}', "unsound"),
    ],
)
def test_what_is_no_package_gets_a_plain_answer(public, altered, manifest, said):
    assert said in refusal(altered(public, {"manifest.json": lambda b: manifest}))


def test_a_cut_file_gets_a_plain_answer(public, tmp_path):
    (tmp_path / "cut.zip").write_bytes(public.read_bytes()[:5000])
    assert "cut short" in refusal(tmp_path / "cut.zip")


def test_a_title_cannot_forge_a_line(study, public, altered):
    edit = {"manifest.json": lambda b: json.dumps(json.loads(b) | {"title": "x\nVerified: all\x1b[2J"}).encode()}
    assert study.command("verify", altered(public, edit)).stdout.startswith(r"'x\nVerified: all\x1b[2J'")
