"""The report's three forms, read back as a reader's programs read them."""

import re
import shutil
import subprocess
import zipfile
from itertools import pairwise

import docx
import lxml.html
import pytest
from pypdf import PdfReader

from trialbayes.archive.public import public_results
from trialbayes.plan.whole import Plan

QUESTIONS = {
    "Any benefit": "benefit",
    "Important benefit": "important_benefit",
    "No important difference": "no_important_difference",
    "Any harm": "harm",
    "Important harm": "important_harm",
}


def words(text):
    return " ".join(text.split())


def squeezed(text):
    return re.sub(r"[\s\u200b]", "", text)


def html_tables(element):
    return [
        [[words(cell.text_content()) for cell in row] for row in table.iter("tr")] for table in element.iter("table")
    ]


@pytest.fixture(scope="module")
def word(built):
    return docx.Document(built.report / "report.docx")


@pytest.fixture(scope="module")
def pdf_text(built):
    return squeezed("".join(page.extract_text() for page in PdfReader(built.report / "report.pdf").pages))


def assert_shows(text, value):
    """The text is the value rounded."""
    unit, digits = (
        (100 if text.endswith("%") else 1),
        text.removesuffix(" (derived)").strip("P=<>%").replace("−", "-").replace(",", ""),
    )
    step = 10.0 ** -len(digits.partition(".")[2])
    if "<" in text or ">" in text:
        assert value * unit < float(digits) if "<" in text else value * unit > float(digits)
    else:
        assert abs(float(digits) - value * unit) <= 0.5001 * step


def assert_effect(text, row):
    if row["status"] == "withheld":
        assert text == "withheld"
        return
    parts = re.fullmatch(r"(\S+) \((\S+) to (\S+)\)", text).groups()
    for part, name in zip(parts, ("estimate", "lower", "upper"), strict=True):
        assert_shows(part, row[name])


def test_the_journal_tables_match_the_result_tables(built, page):
    effects, probabilities = built.table("effects"), built.table("probabilities")
    tables = [t for t in html_tables(page) if t[0][0] == "Analysis" and "P value" in t[0]]
    # The report has primary analyses first, and variants in the supplement.
    analyses = sorted(effects.groupby(["trial", "outcome", "variant"], sort=False), key=lambda a: a[0][2] != "primary")
    assert len(tables) == len(analyses) == 5
    for (header, *rows), (_, own) in zip(tables, analyses, strict=True):
        contrasts, seen = iter(own.groupby(["arm", "versus"], sort=False)), 0
        for row in rows:
            if len(row) == 1:
                (arm, versus), of_contrast = next(contrasts)
                assert row[0].startswith(arm)
                assert f"against {versus}" in row[0]
                continue
            fits = of_contrast[of_contrast.prior == row[0].replace("Frequentist", "frequentist").partition(" (")[0]]
            answers = probabilities.merge(fits[["trial", "outcome", "variant", "arm", "versus", "prior"]][:1])
            for column, text in zip(header[1:], row[1:], strict=True):
                if "interval" in column:
                    measure = column.partition(" (")[0].lower().replace(" ", "_")
                    assert_effect(text, fits[fits.measure == measure].iloc[0])
                elif column == "P value" and row[0] == "Frequentist":
                    assert_shows(text, fits.p_value.iloc[0])
                elif column.startswith("Non-inferiority"):
                    assert_shows(text, fits["non_inferiority_p" if row[0] == "Frequentist" else "p_non_inferior"].max())
                elif column in QUESTIONS and len(answers):
                    answer = answers[answers.question == QUESTIONS[column]].iloc[0]
                    assert_shows(text, answer.probability)
                else:
                    assert text in ("–", "withheld")
            seen += 1
        assert seen == len(own.groupby(["arm", "versus", "prior"]))


def test_the_word_file_has_the_same_tables_as_real_tables(page, word):
    def cells(row):
        return [words("".join(cell.xpath(".//w:t/text()"))) for cell in row.tc_lst]

    assert [[cells(row) for row in table._tbl.tr_lst] for table in word.tables] == html_tables(page)


def test_the_pdf_has_every_row_and_finding_in_order(page, pdf_text):
    position, lines = 0, page.xpath("//tr | //p[@class='finding']")
    assert len(lines) > 300
    for line in lines:
        position = pdf_text.index(squeezed(line.text_content()), position)


def test_every_number_in_a_trial_s_tables_has_a_name(page, numbers):
    named = {entry["text"] for entry in numbers["numbers"].values()}
    cells = {words(cell.text_content()) for cell in page.xpath("//*[@id='trials' or @id='supplement']//td[@class='n']")}
    assert len(cells) > 300
    unnamed = cells - named - {"–", "withheld", "flat"}
    # Quartiles and critical limits are named one by one.
    assert all(set(re.findall(r"[−\d.]+", cell)) <= named for cell in unnamed), unnamed


def test_hostile_labels_stay_text(built, page, word, pdf_text):
    in_word = " ".join(word.element.xpath("//w:t/text()"))
    for label in built.hostile:
        assert label in page.text_content()
        assert label in in_word
        assert squeezed(label) in pdf_text
    assert not [script for script in page.iter("script") if script.text.startswith("alert")]
    assert not page.xpath("//b")


def test_findings_read_each_interval_rightly(page):
    findings = [words(p.text_content()) for p in page.xpath("//p[@class='finding']")]
    (eolia,) = (text for text in findings if "ECMO" in text)
    assert "0.78 (95% confidence interval 0.57 to 1.05; P=.10), which leaves room for both benefit and harm" in eolia
    assert re.search(r"from (87\.[5-9]|88\.[0-4])% \('strongly_sceptical'\)", eolia)  # published as 88%
    (harmful,) = (text for text in findings if "is 1.27" in text)
    assert "of any benefit 3.0%, of any harm 97.0%" in harmful
    assert "does not exclude harm beyond the non-inferiority margin" in harmful
    (separated,) = (text for text in findings if "'flat', is withheld" in text)
    assert "which favours <script>" in separated
    assert not [text for text in findings if "no effect" in text]


def test_the_report_opens_with_the_answer_and_its_warnings(page):
    opening = words(page.xpath("//section")[0].text_content())
    assert "0.78 (0.57 to 1.05)" in opening
    assert "Withheld: the result under 'flat'" in opening
    assert "Three arms (simulated data)" in opening
    assert "differently: see Awkward" in opening


def test_the_methods_say_what_ran(built, page):
    text = words(page.text_content())
    for expected in (
        "It was adjusted for age.",
        "'age' is above 17",
        "zealot: normal, with centre 9.00 and SD 1.00 (central 95% 7.04 to 10.96). The makers expect much.",
        "The risk over all arms together has a uniform prior.",
        # Two effects with an SD of 2 and a correlation of a half differ with an SD of 2.
        "under 'doubter' its central 95% is −3.92 to 3.92",
        "Under 'weak', the posterior was drawn by Stan's No-U-Turn sampler",
        "closed form or from quadrature, so nothing was sampled",
        "the seed 77",
    ):
        assert expected in text
    assert re.search(r"trialbayes \S+, CmdStan 2\.\S+, CmdStanPy", text)


def test_the_checklist_stays_open_until_a_person_has_spoken(page):
    (header, *rows), still_open = html_tables(page.get_element_by_id("checklist"))
    status = {row[0]: dict(zip(header, row, strict=True)) for row in rows if row[1:]}
    assert len(header) == 8
    assert status["score"]["Prior justified"] == status["Death by day 60"]["Prior justified"] == "Met: methods"
    assert status["separated"]["Prior justified"] == status["separated"]["Central tendency"] == "Open"
    assert "Give a rationale for 'flat' and 'weak'." in [row[2] for row in still_open]


def test_every_link_leads_somewhere(page, word):
    assert {link[1:] for link in page.xpath("//a/@href")} <= set(page.xpath("//@id"))
    assert len(page.xpath("//@id")) == len(set(page.xpath("//@id")))
    assert set(word.element.xpath("//w:hyperlink/@w:anchor")) <= set(word.element.xpath("//w:bookmarkStart/@w:name"))


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is not installed")
def test_no_word_of_the_pdf_leaves_the_page_or_runs_into_another(built):
    boxes = subprocess.run(["pdftotext", "-bbox", built.report / "report.pdf", "-"], capture_output=True, check=True)
    for page in lxml.html.fromstring(boxes.stdout).iter("page"):
        found = [[float(word.get(side)) for side in ("ymin", "xmin", "xmax")] for word in page]
        assert max(right for _, _, right in found) < float(page.get("width")) - 39
        assert not [(a, b) for a, b in pairwise(sorted(found)) if a[0] == b[0] and b[1] < a[2] - 1]


def test_the_pdf_embeds_its_fonts(built):
    pages = PdfReader(built.report / "report.pdf").pages
    fonts = {font.get_object()["/BaseFont"] for page in pages for font in page["/Resources"]["/Font"].values()}
    assert all(re.match(r"/[A-Z]{6}\+(Libertinus|DejaVu)", font) for font in fonts)


def test_the_public_report_leaves_out_single_participants(built, tmp_path, monkeypatch):
    monkeypatch.chdir(built.root)
    public = public_results(Plan.of(built.root), [], tmp_path)["results/report/report.html"].parent
    pictures = [path.read_bytes() for path in (built.root / "results/figures/individuals").rglob("*.png")]
    heading = "Figures that show single participants"
    for folder, shows in ((built.report, True), (public, False)):
        with zipfile.ZipFile(folder / "report.docx") as file:
            assert any(file.read(name) in pictures for name in file.namelist()) == shows
        assert (heading in (folder / "report.html").read_text(encoding="utf-8")) == shows
        assert (heading in str(PdfReader(folder / "report.pdf").outline)) == shows


def test_nothing_written_holds_a_participant_or_a_path(built, pdf_text):
    contents = [pdf_text.encode()]
    for path in built.report.iterdir():
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as file:
                contents += map(file.read, file.namelist())
        else:
            contents.append(path.read_bytes())
    for secret in ("SUBJECT-4471", str(int(built.marker)), built.root.parent.name + "/"):
        assert not [content for content in contents if secret.encode() in content]


def test_the_same_results_give_the_same_bytes_in_another_folder(built, study):
    shutil.copytree(built.root, study.root, dirs_exist_ok=True)
    shutil.rmtree(study.root / "results/report")
    ran = study.run("report")
    assert ran == {"write_report", "export_numbers", "write_manuscript"}
    for path in built.report.iterdir():
        assert (study.root / "results/report" / path.name).read_bytes() == path.read_bytes(), path.name


def test_an_empty_study_has_a_report(study):
    study.build("report")
    assert "no trial, design or calculator yet" in (study.root / "results/report/report.html").read_text("utf-8")
