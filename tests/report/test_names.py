"""Named numbers, their exports, the workbook and the manuscript."""

import csv
import json
import shutil
import subprocess
import zipfile

import docx
import lxml.html
import pytest
from markdown_it import MarkdownIt
from pypdf import PdfReader
from python_calamine import CalamineWorkbook
from ruamel.yaml import YAML
from studies import StudyFolder

from trialbayes.core.errors import UserError
from trialbayes.core.tables import unguarded

ESTIMATE = "{type: estimate, measure: hazard_ratio, event_is: bad, estimate: 0.75, interval: [0.55, 1.02], level: 0.95"
BENEFIT = "eolia.death.ECMO.risk_ratio.minimal.p_benefit"


def names_of(study, priors):
    study.write(
        "config/trials/t.yaml", f"arm: {{control: a, treatment: b}}\noutcomes:\n  o: {ESTIMATE}, priors: {priors}}}"
    )
    study.build("report")
    return json.loads((study.root / "results/report/numbers.json").read_text(encoding="utf-8"))["numbers"]


def test_names_hold_the_tables_values(built, numbers):
    known, of = numbers["numbers"], {"trial": "three", "variant": "primary", "prior": "zealot"}
    row = built.row("effects", **of, arm="2", versus="1")
    assert known["three.score.arm_2_vs_1.mean_difference.zealot.upper"]["value"] == pytest.approx(
        row["upper"], rel=1e-12
    )
    assert known["three.score.unadjusted.arm_1.mean_difference.weak.n"] == {"text": "75", "value": 75}
    # Goligher and colleagues print 88%.
    assert round(known["eolia.death.ECMO.risk_ratio.strongly_sceptical.p_benefit"]["value"], 2) == 0.88
    assert known["eolia.death.ECMO.risk_difference.frequentist.estimate"]["text"] == "−10.12%"
    assert known["calculator.mrs_jones.test_1.after"]["text"] == "8.3%"
    assert {"design.one_look.no_effect.p_success", "design.one_look.no_effect.treatment.coverage"} <= known.keys()
    assert not [name for name in known if name.startswith("awkward.separated.") and ".odds_ratio.flat." in name]


def test_a_name_never_passes_to_another_number(study):
    doubter, hopeful = "{centre: 1, log_sd: 0.3}", "{centre: 0.78, log_sd: 0.15}"
    before = names_of(study, f"{{'p q': {doubter}, hopeful: {hopeful}}}")
    after = names_of(study, f"{{flat: flat, 'p.q': {hopeful}, hopeful: {hopeful}, 'p q': {doubter}}}")
    assert after["t.o.b.hazard_ratio.hopeful.p_benefit"]["text"] == "99.3%"
    assert "t.o.b.hazard_ratio.p_q.p_benefit" in before.keys() - after.keys()
    assert {name for name in before.keys() & after.keys() if before[name] != after[name]} == {"t.o.b.finding"}


def test_quarto_variables_read_as_the_same_plain_text(built, numbers):
    tree, markdown = YAML(typ="safe").load(built.report / "_variables.yml"), MarkdownIt()
    for name, entry in numbers["numbers"].items():
        value = tree
        for part in name.split("."):
            assert not part.isdigit()
            value = value[part]
        shown = lxml.html.fromstring(markdown.render(value))
        assert (shown.tag, len(shown), shown.text) == ("p", 0, entry["text"])


def test_latex_gets_no_bare_special_character(built):
    (line,) = (line for line in (built.report / "numbers.tex").read_text("utf-8").splitlines() if "is 1.27" in line)
    assert r"\ensuremath{<}script\ensuremath{>}" in line
    assert r"a\_very\_long" in line
    assert r"3.0\%" in line


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_latex_sets_every_number_and_stops_on_an_unknown_one(built, numbers, tmp_path):
    shutil.copy(built.report / "numbers.tex", tmp_path)

    def typeset(names):
        body = "\n\n".join(rf"\result{{{name}}}" for name in names)
        source = rf"\documentclass{{article}}\input{{numbers}}\begin{{document}}{body}\end{{document}}"
        (tmp_path / "a.tex").write_text(source, encoding="utf-8")
        return subprocess.run(["pdflatex", "-halt-on-error", "a"], cwd=tmp_path, capture_output=True, check=False)

    assert typeset([BENEFIT, *numbers["numbers"]]).returncode == 0
    assert PdfReader(tmp_path / "a.pdf").pages[0].extract_text().startswith(numbers["numbers"][BENEFIT]["text"])
    assert b"eolia.no_such is unknown or withheld" in typeset(["eolia.no_such"]).stdout


@pytest.mark.filterwarnings("ignore:The default load_merged_cells")
def test_the_workbook_holds_every_table_and_no_formula(built):
    book = CalamineWorkbook.from_path(built.report / "tables.xlsx")
    assert len(book.sheet_names) > 15
    for path in (built.root / "results/tables").glob("*.csv"):
        with path.open(encoding="utf-8", newline="") as stream:
            lines = list(csv.reader(stream))
        for line, row in zip(lines, book.get_sheet_by_name(path.stem).to_python(), strict=True):
            for text, cell in zip(line, row, strict=True):
                assert (
                    float(text) == pytest.approx(cell, rel=1e-14)
                    if isinstance(cell, float)
                    else unguarded(text) == str(cell)
                )
    effects = book.get_sheet_by_name("effects").to_python()
    assert {"=1+1", "50%", "1"} <= {cell for row in effects for cell in row}
    with zipfile.ZipFile(built.report / "tables.xlsx") as file:
        assert not [name for name in file.namelist() if b"<f>" in file.read(name)]


def test_the_example_manuscript_is_rendered_in_every_form(built, numbers):
    sentence = f"The probability of any benefit was {numbers['numbers'][BENEFIT]['text']}, and"
    page = lxml.html.fromstring((built.report / "manuscript.html").read_text(encoding="utf-8"))
    word = docx.Document(built.report / "manuscript.docx")
    for text in (
        (built.report / "manuscript.md").read_text(encoding="utf-8"),
        page.text_content(),
        " ".join(paragraph.text for paragraph in word.paragraphs),
        PdfReader(built.report / "manuscript.pdf").pages[0].extract_text(),
    ):
        assert sentence in " ".join(text.split())
    assert "Simulated data. Frequentist rows" in page.text_content()
    # The table with a margin and an important effect is too wide for one panel.
    assert (len(word.tables), len(word.inline_shapes)) == (3, 1)
    assert set(built.hostile[1:]) <= {cell.text_content() for cell in page.iter("th")}


@pytest.fixture(scope="module")
def render(built, tmp_path_factory):
    study = StudyFolder(tmp_path_factory.mktemp("manuscript"))
    shutil.copytree(built.root, study.root, dirs_exist_ok=True)

    def rendered(text, encoding="utf-8"):
        (study.root / "paper.md").write_bytes(text.encode(encoding))
        study.build("report")
        return lxml.html.fromstring((study.root / "results/report/manuscript.html").read_text("utf-8")).find(".//main")

    rendered.study = study
    return rendered


def test_every_wrong_name_stops_the_build_with_its_line_and_the_nearest(render, numbers):
    withheld = next(start for start in numbers["withheld"] if start.endswith("odds_ratio.flat"))
    lines = ["Fine: {{ study.seed }}", "{{ eolia.death.ECMO.risk_ratio.minimal.p_benfit }}", "{{ open }"]
    lines += [f"{{{{ {withheld}.estimate }}}}", "{{ three.score.figure.individuals }}"]
    with pytest.raises(UserError) as stopped:
        render("\n".join(lines))
    misspelt, unclosed, lost, individuals = map(str, stopped.value.problems)
    assert misspelt.startswith("paper.md, line 2: Nothing is called")
    assert f"Did you mean '{BENEFIT}'?" in misspelt
    assert unclosed.startswith("paper.md, line 3: A name is written as")
    assert "is withheld. The data are separated" in lost
    assert "Did you mean 'awkward.separated." in lost
    assert individuals.startswith("paper.md, line 5: Nothing is called")
    assert not list((render.study.root / "results/report").glob("manuscript.*"))


def test_a_manuscript_as_people_write_it(render):
    lines = [
        *("---", "title: Café", "author: [{name: Ann}, Bo]", "---", "# Results", "<!-- {{ an.old.name }} -->", ""),
        *("{{< var three.score.arm_2.mean_difference.zealot.p_benefit >}} and \\{{ braces }} <b>x</b>", ""),
        *("1. **{{study.seed}}**", "   - [safe](javascript:alert(1))", "", "![Own](../data/three.csv)"),
    ]
    main = render("\r\n".join(lines), "utf-8-sig")
    assert [main.findtext("h1"), main.findtext("p"), main.findtext(".//h2")] == ["Café", "Ann, Bo", "Results"]
    paragraphs = [p.text_content() for p in main.findall(".//section/p")]
    assert paragraphs == [">99.9% and {{ braces }} <b>x</b>", "[Picture: Own (../data/three.csv)]"]
    assert main.findtext(".//li/strong") == "77"
    assert not main.xpath(".//a | .//img")


def test_an_absent_manuscript_is_named(study):
    study.write("config/config.yaml", "manuscript: papre.md")
    with pytest.raises(UserError, match=r"config/config.yaml, manuscript: There is no file papre\.md"):
        study.build("report")
