import runpy

from studies import CHECKOUT


def test_the_readme_shows_what_the_example_builds(study):
    script = runpy.run_path(str(CHECKOUT / "scripts/renew_readme.py"))
    script["copy_inputs"](study.root)
    table = script["table"](study.build("report").root)
    assert table.count("\n") == 8
    assert table in (CHECKOUT / "README.md").read_text(encoding="utf-8"), "Run python scripts/renew_readme.py"
