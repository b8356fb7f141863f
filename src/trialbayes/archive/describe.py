"""A package's account of itself: the README for people, and RO-Crate 1.1 metadata for repositories."""

import json
import mimetypes
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import StrictUndefined, Template

from trialbayes.archive.manifest import MANIFEST, Entry, Manifest
from trialbayes.study.load import Study

ASSETS = Path(__file__).parent / "assets"
README, CRATE = "README.md", "ro-crate-metadata.json"


@dataclass(frozen=True)
class Publication:
    licence: str = ""
    date: str = ""


def _as_text(words: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|#&$~])", r"\\\1", " ".join(words.split()))


def readme(manifest: Manifest, study: Study, publication: Publication) -> str:
    text = (ASSETS / "README.md.jinja").read_text(encoding="utf-8")
    template = Template(text, undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    simulated = [name for name, trial in study.trials.items() if trial.simulated]
    return template.render(
        manifest=manifest, authors=study.config.authors, publication=publication, simulated=simulated, text=_as_text
    )


def _links(entities: list[dict[str, Any]]) -> list[dict[str, str]]:
    return [{"@id": entity["@id"]} for entity in entities]


def crate(manifest: Manifest, study: Study, publication: Publication) -> str:
    # Python's own table of types, without those that this machine adds.
    types = mimetypes.MimeTypes()

    def file(name: str, entry: Entry) -> dict[str, Any]:
        kind = types.guess_type(name)[0]
        entity = {"@id": quote(name), "@type": "File", "name": name, "contentSize": str(entry.bytes)}
        return entity | {"identifier": f"sha256:{entry.sha256}"} | ({"encodingFormat": kind} if kind else {})

    files = [file(name, entry) for name, entry in manifest.files.items()]
    withheld = [
        file(name, entry) | {"@id": f"#{quote(name)}", "@type": "CreativeWork", "description": "Rows, left out."}
        for name, entry in manifest.left_out.items()
    ]
    people = [
        {"@id": f"#author-{n}", "@type": "Person", "name": name} for n, name in enumerate(study.config.authors, 1)
    ]
    programs = [
        {"@id": f"#{name}", "@type": "SoftwareApplication", "name": name, "version": version}
        for name, version in manifest.software.items()
    ]
    run = {
        "@id": "#run",
        "@type": "CreateAction",
        "name": "trialbayes run",
        "instrument": _links(programs),
        "object": _links(
            [*(f for f in files if f["name"].startswith("config/") or f["name"] in manifest.data), *withheld]
        ),
        "result": _links([f for f in files if f["name"].startswith("results/")]),
    }
    files.append({"@id": MANIFEST, "@type": "File", "name": MANIFEST, "encodingFormat": "application/json"})
    dataset = {
        "@id": "./",
        "@type": "Dataset",
        "name": manifest.title,
        "description": "The settings, code and results of a re-analysis of randomised trials. README.md rebuilds it.",
        "license": publication.licence or "No licence is stated. Ask the authors.",
        "datePublished": publication.date,
        **({"author": _links(people)} if people else {}),
        "hasPart": _links(files),
        "mentions": _links([run]),
    }
    about = {"conformsTo": {"@id": "https://w3id.org/ro/crate/1.1"}, "about": {"@id": "./"}}
    graph = [{"@id": CRATE, "@type": "CreativeWork"} | about, dataset, run, *programs, *people, *files, *withheld]
    return json.dumps({"@context": "https://w3id.org/ro/crate/1.1/context", "@graph": graph}, indent=1) + "\n"
