import os


def replace(path, old, new):
    before = path.stat()
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_a_folder_and_its_package_are_the_same(built, public):
    done = built.command("diff", "results", public, "--exit-code")
    assert done.returncode == 0
    assert "The settings, the data and the software are the same." in done.stdout


def test_another_seed_changes_nothing_beyond_error(built, copy):
    replace(copy.root / "config/config.yaml", "authors", "seed: 2\nauthors")
    copy.run("tables")
    # An edit that has not been run is no part of the results.
    replace(copy.root / "config/trials/rows.yaml", "sd: 2", "sd: 9")
    done = copy.command("diff", built.root, ".", "--exit-code")
    assert done.returncode == 0
    assert done.stdout.startswith("Settings that changed:\n  config/config.yaml, seed: not set → 2\n\n")
    assert "differ within Monte Carlo error" in done.stdout


def test_changed_numbers_come_with_their_causes(copy, public):
    replace(copy.root / "config/trials/published.yaml", "0.75", "0.74")
    # This edit keeps the file's date, and reaches the trial only through the study's own rule.
    replace(copy.root / "config/export.csv", "PERSON0,usual", "PERSON0,new")
    copy.run("tables")
    done = copy.command("diff", public, "results", "--exit-code")
    assert done.returncode == 1
    for said in (
        "config/trials/published.yaml, outcomes.death.estimate: 0.75 → 0.74",
        "config/export.csv has changed",
        "published, death, new, versus usual, hazard_ratio, prior frequentist: estimate 0.750 → 0.740",
        "rows, pain, usual, stage analysed: n 30 → 29",
    ):
        assert said in done.stdout


def test_a_folder_without_results_is_named(study, public):
    assert "config: There are no result tables here" in study.command("diff", public, "config").stderr
