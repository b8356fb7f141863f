"""A marker planted in the rows of every outcome type is nowhere in the default package."""

import io
import random
import shutil
import struct
from zipfile import ZipFile

import pytest
from pypdf import PdfReader
from studies import StudyFolder

PEOPLE = 300
TEXTS = ("ZEBRA4417", "QUAGGA9", "Dunmarker")
NUMBERS = {"score": 73.918273, "age": 61.728395, "time": 417.293847, "exposure": 2.837465}
TRIAL = """\
simulated: true
show_individuals: true
data: {data}
id: id
arm: {{column: arm, control: usual}}
baseline: [age, town]
outcomes:
  binary: {{type: binary, column: died, event: 1, event_is: bad, covariates: [age], priors: [weak]}}
  count: {{type: count, column: falls, exposure: exposure, more_is: worse, priors: [weak]}}
  continuous: {{type: continuous, column: score, more_is: better, covariates: [age], priors: [weak]}}
  ordinal: {{type: ordinal, column: grade, levels: [1, 2, 3], more_is: worse, priors: [weak]}}
  survival: {{type: survival, time: time, column: died, event: 1, event_is: bad, horizon: 300, priors: [weak]}}
"""


def rows():
    chance = random.Random(2)
    yield ["id", "note", "town", *NUMBERS, "arm", "died", "falls", "grade"]
    yield [*TEXTS, *NUMBERS.values(), "new", 0, 2, 1]
    for n in range(1, PEOPLE):
        numbers = chance.gauss(50, 8), chance.gauss(50, 8), chance.uniform(1, 400), chance.uniform(0.5, 2)
        outcomes = int(chance.random() < 0.6), int(chance.expovariate(0.5)), chance.randint(1, 3)
        yield [n, "", chance.choice(["North", "South"]), *numbers, ("usual", "new")[n % 2], *outcomes]


def build(study):
    for target in ("figures", "tables", "report"):
        study.build(target)


def opened(name, content):
    """A file, and whatever is packed or compressed inside it."""
    yield name, content
    if content.startswith(b"PK\x03\x04"):
        with ZipFile(io.BytesIO(content)) as zipped:
            for inner in zipped.namelist():
                yield from opened(f"{name}/{inner}", zipped.read(inner))
    elif name.endswith(".pdf"):
        for page in PdfReader(io.BytesIO(content)).pages:
            yield name, page.get_contents().get_data() if "/figures/" in name else page.extract_text().encode()


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    """The rows lie outside the study, under their full path."""
    folder = tmp_path_factory.mktemp("marked")
    study, data = StudyFolder(folder / "study"), folder / "secure drive" / "rows.csv"
    data.parent.mkdir()
    data.write_text("".join(",".join(map(str, row)) + "\n" for row in rows()))
    study.write("config/config.yaml", "manuscript: paper.md\nsampling: {ess_bulk: 400, ess_tail: 200}")
    study.write("paper.md", "# A short paper\n")
    study.write("config/trials/every.yaml", TRIAL.format(data=data))
    build(study)
    for words in (["../public.zip"], ["../full.zip", "--with-data"]):
        done = study.command("archive", *words)
        assert done.returncode == 0, done.stderr
    return study


def package(study, name):
    return list(opened("", (study.root.parent / f"{name}.zip").read_bytes()))[1:]


def marked_files(files):
    markers = [text.encode(code) for text in TEXTS for code in ("utf-8", "utf-16-le", "utf-32-le")]
    markers += [form for value in NUMBERS.values() for form in (str(value).encode(), struct.pack("d", value))]
    return {name for name, content in files if any(marker in content for marker in markers)}


def test_no_marker_is_in_any_file(marked):
    assert marked_files(package(marked, "public")) == set()
    assert marked_files(package(marked, "full")) == {"/data/outside/rows.csv"}
    # The search does find them in the run's private files.
    private = next(marked.root.glob("results/work/trials/every/continuous/*/data.npz"))
    assert marked_files(opened("data.npz", private.read_bytes()))


def shows_individuals(drawing):
    """A mark for each person of an arm, or a curve with a step at each of their times."""
    words, steps, most, last = drawing.split(), 0, 0, None
    for index, word in enumerate(words):
        if word in (b"m", b"l"):
            x, y = words[index - 2 : index]
            steps = 0 if word == b"m" else steps + (x == last[0] and y != last[1])
            most, last = max(most, steps), (x, y)
    return words.count(b"Do") >= PEOPLE / 2 or most >= PEOPLE / 5


def test_no_vector_figure_has_a_point_for_each_person(marked):
    def showing(name):
        drawings = ((n, c) for n, c in package(marked, name) if "/figures/" in n and n.endswith(".pdf"))
        return {n.split("/")[5] for n, c in drawings if not c.startswith(b"%PDF") and shows_individuals(c)}

    assert showing("public") == set()
    assert showing("full") >= {"continuous", "survival"}


def test_the_figures_and_the_report_are_those_of_a_study_that_shows_nobody(marked, tmp_path):
    plain = StudyFolder(shutil.copytree(marked.root, tmp_path / "plain"))
    trial = plain.root / "config/trials/every.yaml"
    trial.write_text(trial.read_text().replace("show_individuals: true", ""))
    build(plain)
    with ZipFile(marked.root.parent / "public.zip") as public, ZipFile(marked.root.parent / "full.zip") as full:
        names = [name for name in public.namelist() if name.startswith("results/")]
        assert [name for name in names if public.read(name) != (plain.root / name).read_bytes()] == []
        assert public.read("results/report/report.html") != full.read("results/report/report.html")


def test_the_manuscript_goes_in(marked):
    assert {"/paper.md", "/results/report/manuscript.pdf"} <= set(dict(package(marked, "public")))


def test_a_file_from_outside_moves_into_the_package(marked):
    files = dict(package(marked, "full"))
    assert b"data: data/outside/rows.csv\n" in files["/config/trials/every.yaml"]
    assert not [name for name, content in files.items() if b"secure drive" in content]
