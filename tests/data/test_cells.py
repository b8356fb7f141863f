"""A cell means what its user sees, and a row is a row. All rows here are invented."""

import shutil
import struct
import zipfile
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import xlsxwriter
import xlwt

from trialbayes.cli.init import init
from trialbayes.core.errors import UserError

ROWS = pd.DataFrame({"id": range(1, 41), "arm": ["a"] * 20 + ["b"] * 20, "y": [1] * 8 + [0] * 12 + [1] * 4 + [0] * 16})
EVENTS = [(8, 20), (4, 20)]
GRID = [list(ROWS), *ROWS.to_numpy().tolist()]
CSV = ROWS.to_csv(index=False, lineterminator="\n")


def excel(path, grid=GRID, more=lambda book, sheet: None, shown=None):
    with xlsxwriter.Workbook(path, {"default_date_format": "mm/dd/yyyy"}) as book:
        sheet = book.add_worksheet("Data")
        for number, row in enumerate(grid):
            sheet.write_row(number, 0, row[:-1])
            sheet.write(number, len(row) - 1, row[-1], shown and book.add_format({"num_format": shown}))
        more(book, sheet)


def old_excel(path, grid=GRID, shown="General"):
    book = xlwt.Workbook()
    sheet, style = book.add_sheet("Data"), xlwt.easyxf(num_format_str=shown)
    for number, row in enumerate(grid):
        for column, cell in enumerate(row):
            sheet.write(number, column, cell, *[style] * (column == len(row) - 1))
    book.save(path)


def text_cell(words, more=""):
    return f'<table:table-cell {more} office:value-type="string"><text:p>{words}</text:p></table:table-cell>'


def open_document(path, grid=GRID, shown=None):
    """A cell may be given as its own XML."""

    def cell(value, is_last):
        if isinstance(value, str):
            return value if "<" in value else text_cell(value)
        kind = "percentage" if shown and is_last else "float"
        return f'<table:table-cell office:value-type="{kind}" office:value="{value}"/>'

    rows = ("".join(cell(value, n == len(row)) for n, value in enumerate(row, 1)) for row in grid)
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml",
            f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="Data">'
            + "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
            + "</table:table></office:spreadsheet></office:body></office:document-content>",
        )


def text(content):
    return lambda path: Path(path).write_text(content)


def zip_with_two_times(path):
    excel(path)
    content = bytearray(Path(path).read_bytes())
    struct.pack_into("<H", content, 10, 12345)
    Path(path).write_bytes(content)


def far_cells(path):
    def more(book, sheet):
        sheet.write_blank("XFD1048576", None, book.add_format({"bold": True}))
        book.add_worksheet("Notes").write("XFD1048576", "stray")

    excel(path, more=more)


def two_row_header(path):
    def more(_, sheet):
        sheet.merge_range("A1:A2", "id")
        sheet.merge_range("B1:B2", "arm")

    excel(path, [["", "", "Week 12"], ["", "", "y"], *GRID[1:]], more)


def two_rows_a_person(path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(GRID):
            for column, cell in enumerate(row):
                sheet.merge_range(2 * number, column, 2 * number + 1, column, cell)


def arms_merged_in_open_document(path):
    first = text_cell("{}", 'table:number-rows-spanned="20"')
    rows = ([n, first.format(arm) if n % 20 == 1 else "<table:covered-table-cell/>", y] for n, arm, y in GRID[1:])
    open_document(path, [GRID[0], *rows])


def bad_date(path):
    rows = ROWS.assign(seen=[1e15] + [1.39e10] * 39).reindex(range(41))
    pyreadstat.write_sav(rows.fillna({"arm": ""}), path, variable_format={"seen": "DATE11"})


def windows_label(path):
    pyreadstat.write_xport(ROWS, path, column_labels=["Subject", "Arm", "D#ces"], file_format_version=5)
    Path(path).write_bytes(Path(path).read_bytes().replace(b"D#ces", "Décès".encode("cp1252")))


QUALTRICS = "Response ID,Which group,Did you fall?\n" + ",".join(['"{""ImportId"":""QID1""}"'] * 3) + "\n"
FILES = {
    "plain.xlsm": excel,
    "plain.xls": old_excel,
    "plain.ods": open_document,
    "plain.zsav": lambda path: pyreadstat.write_sav(ROWS, path, compress=True),
    "plain.por": lambda path: pyreadstat.write_por(ROWS, path),
    "text.xls": text(CSV.replace(",", "\t")),
    "row_names.csv": lambda path: ROWS.to_csv(path),
    "write_table.tsv": lambda path: ROWS.to_csv(path, sep="\t", index_label=False, quoting=2),
    "write_table.txt": lambda path: ROWS.to_csv(path, sep=" ", index_label=False, quoting=2),
    "qualtrics.csv": text(CSV.replace("\n", f"\n{QUALTRICS}", 1)),
    "times.xlsx": zip_with_two_times,
    "far.xlsx": far_cells,
    "header.xlsx": two_row_header,
    "tall.xlsx": two_rows_a_person,
    "merged.ods": arms_merged_in_open_document,
    "date.sav": bad_date,
    "label.xpt": windows_label,
}


@pytest.fixture
def trial(trial):
    return trial.rows("")


@pytest.mark.parametrize("name", FILES)
def test_every_row_is_read_and_drafted_from(trial, name):
    FILES[name](f"data/{name}")
    assert trial.keys("event: 1", "id: id", data=name).events() == EVENTS
    assert trial.flow["read"] == {"a": 20, "b": 20}
    if name != "header.xlsx":
        init(Path("new"), data=Path("data", name))
        draft = Path(f"new/config/trials/{Path(name).stem}.yaml").read_text().lower()
        assert "has 40 rows" in draft and "column: arm" in draft


@pytest.mark.parametrize("name", ["frame.rds", "frames.RData"])
def test_a_data_frame_from_r(trial, name):
    shutil.copy(Path(__file__).parent / "files" / name, "data")
    for outcome in ("event: TRUE", "column: coded, event: Yes"):
        assert trial.keys(outcome, data=name).events() == [(8, 19), (4, 20)]
    keys = "derive: {y2: {time: seen, from: start}}"
    data = trial.keys("column: y2, covariates: stay, factors: town", keys, kind="continuous", data=name).clean()
    assert data.outcome["y"].tolist() == list(range(2, 82, 2))
    trial.keys("column: y2", keys.replace("seen", "local"), kind="continuous", data=name).stops("no zone")
    assert trial.keys('column: flag, event: 1, no_event: [""]', data=name).events() == [(8, 19), (4, 20)]
    assert (data.covariates["stay"][2], data.factors["town"].names) == (1.5, ["Genève", "Zürich", "(missing)"])


@pytest.mark.parametrize(("write", "name"), [(excel, "a.xlsx"), (old_excel, "a.xls"), (open_document, "a.ods")])
def test_a_percentage_is_not_read_as_its_hundredth(trial, write, name):
    write(f"data/{name}", [GRID[0], *([n, arm, n / 100] for n, arm, _ in GRID[1:])], shown="0%")
    trial.keys(kind="continuous", data=name).stops("row 2", "35%", "`read_as: {y: codes}`")
    assert trial.keys("", "read_as: {y: codes}", kind="continuous", data=name).clean().outcome["y"][0] == 0.01
    assert trial.keys("column: id", kind="continuous", data=name).clean().outcome["y"][0] == 1


@pytest.mark.parametrize(
    ("shown", "stops"),
    [
        ("#,##0,", True),
        ('0;"missing";0', True),
        ('0;-0;"-"', False),
        ('"Yes";"Yes";"No"', True),
        ("#,##0.0", False),
        ('0" %"', False),
        ("0.0\\%", False),
    ],
)
def test_other_formats(trial, shown, stops):
    excel("data/a.xlsx", shown=shown)
    trial.keys("event: 1", data="a.xlsx")
    assert "format shows" in trial.stops() if stops else trial.events() == EVENTS


@pytest.mark.parametrize("stored", ["", 0])
def test_a_formula_that_was_never_computed(trial, stored):
    def formulas(values):
        return lambda _, sheet: [sheet.write_formula(row, 2, "=A2-A2", None, values[row]) for row in range(21, 41)]

    excel("data/a.xlsx", more=formulas([stored] * 41))
    trial.keys("event: 1", data="a.xlsx").stops("row 22", "formula")
    excel("data/a.xlsx", more=formulas([row[2] for row in GRID]))
    assert trial.events() == EVENTS


def test_an_error_cell_is_no_gap(trial):
    excel("data/a.xlsx", more=lambda _, sheet: sheet.write_formula("C3", "=1/0", None, "#DIV/0!"))
    trial.keys(kind="continuous", data="a.xlsx").stops("row 3", "#DIV/0!")


def test_dates_of_which_a_spreadsheet_swapped_half(trial):
    days = [date(2022, 1, 3) + timedelta(9 * n) for n in range(40)]
    cells = [date(day.year, day.day, day.month) if day.day <= 12 else f"{day:%d/%m/%Y}" for day in days]
    excel("data/a.xlsx", [["arm", "start", "end"], *zip(ROWS["arm"], ["2021-12-31"] * 40, cells, strict=True)])
    trial.keys("", "derive: {y: {time: end, from: start}}", kind="continuous", data="a.xlsx").stops(
        "swaps day and month"
    )


@pytest.mark.parametrize(
    ("ending", "shown", "a_day"),
    [
        ("dta", "%tCMonth_dd,_CCYY_HH:MM", 86_400_000),
        ("dta", "%tdDD/NN/CCYY", 1),
        ("dta", "%-d", 1),
        ("xpt", "DATETIME22.3", 86_400),
        ("xpt", "DDMMYYS10.", 1),
        ("sav", "SDATE10", 86_400),
    ],
)
def test_a_date_in_any_display_format(trial, ending, shown, a_day):
    first = 160_000 if ending == "sav" else 23_000
    rows = ROWS.assign(start=float(first * a_day), end=(first + ROWS["id"]) * float(a_day)).drop(columns="y")
    write = {"dta": pyreadstat.write_dta, "xpt": pyreadstat.write_xport, "sav": pyreadstat.write_sav}[ending]
    write(rows, f"data/a.{ending}", variable_format={"start": shown, "end": shown})
    trial.keys("", "derive: {y: {time: end, from: start}}", kind="continuous", data=f"a.{ending}")
    assert trial.clean().outcome["y"].tolist() == list(range(1, 41))
    trial.keys("", "derive: {y: {change: end, from: start}}", kind="continuous", data=f"a.{ending}").stops(
        "not a number"
    )


def test_a_duration_is_in_days(trial):
    ROWS.assign(t=pd.to_timedelta(ROWS["id"] * 36, "h")).to_parquet("data/a.parquet")
    data = trial.keys("time: t, event: 1", kind="survival", data="a.parquet").clean()
    np.testing.assert_allclose(data.outcome["time"], 1.5 * ROWS["id"])


def test_two_data_sets_in_a_transport_file(trial):
    pyreadstat.write_xport(ROWS, "one.xpt", file_format_version=5)
    one = Path("one.xpt").read_bytes()
    trial.rows(one + one[240:], "a.xpt").keys("event: 1", data="a.xpt").stops("more than one data set")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (CSV + CSV, ["line 42", "header is repeated"]),
        (CSV.replace("\n3,a,1", '\n3,a,"1').replace("\n6,a,1", '\n6,a,1"'), ["line 4", "takes in the rows below"]),
        (CSV.replace("\n", ",5\n").replace("y,5", "y"), ["line 2", "4 cells", "row.names"]),
        ("<html><table><tr><td>arm</td></tr></table>", ["web page"]),
    ],
)
def test_rows_that_would_be_lost_or_invented(trial, content, words):
    trial.rows(content).keys("event: 1").stops(*words)


@pytest.mark.parametrize("key", ["sheet: Data", "catalog: data/rows.csv"])
def test_a_key_that_the_format_cannot_honour(trial, key):
    trial.rows(CSV).keys("event: 1", key).stops(f"Remove `{key.split(':')[0]}`")


@pytest.mark.parametrize("keys", ["by: label, take: {fell: y}", "by: {id: label}, take: {fell: y}"])
def test_a_join_matches_other_names_and_renames(trial, keys):
    trial.rows(ROWS[["id", "arm"]].assign(fell=0).to_csv(index=False))
    trial.rows(ROWS[::-1].rename(columns={"id": "label", "y": "fell"}).to_csv(index=False), "more.csv")
    assert trial.keys("event: 1", f"id: id\njoin: {{data: data/more.csv, {keys}}}").events() == EVENTS


def test_a_draft_holds_no_participants_value(trial, capsys):
    rows = ROWS.assign(postcode=["ZX1 9QQ", "ZX2 8PP"] * 20, name=[f"Person {n}" for n in range(40)])
    rows.to_csv("export.csv", index=False)
    rows.to_csv("bare.csv", index=False, header=False)
    init(Path(), data=Path("export.csv"))
    assert "ZX1" not in Path("config/trials/export.yaml").read_text() and "ZX1" in capsys.readouterr().out
    with pytest.raises(UserError, match="first row looks like a participant's"):
        init(Path(), data=Path("bare.csv"))
