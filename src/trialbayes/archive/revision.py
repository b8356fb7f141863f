"""One revision of a study, from a package or a folder, and what differs between two of them besides their numbers."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile
from operator import eq
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from trialbayes.archive.chance import TextTables
from trialbayes.archive.manifest import MANIFEST
from trialbayes.archive.numbers import parse_tables, tables_in
from trialbayes.archive.package import Package, open_package
from trialbayes.core import limits
from trialbayes.core.errors import Problem, UserError, listing, located
from trialbayes.core.files import read_json
from trialbayes.plan.own_code import is_code
from trialbayes.plan.own_rules import RECORD
from trialbayes.plan.settings_record import SETTINGS_RECORD
from trialbayes.readers.text import read_text
from trialbayes.readers.yaml_tree import parse_yaml

_SETTINGS = re.compile(r"config/(config|(trials|calculators|designs)/[^/]+)\.ya?ml", re.IGNORECASE)


@dataclass
class Revision:
    path: Path
    tables: TextTables
    settings: dict[str, Any] | None = None  # by file; None where there is no record of them
    data: dict[str, str] = field(default_factory=dict)
    rules: dict[str, str] = field(default_factory=dict)  # the scripts of the study's own
    code: dict[str, str] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    withheld: dict[str, list[str]] = field(default_factory=dict)

    @property
    def seed(self) -> str | None:
        if self.settings is None:
            return None
        config = self.settings.get("config/config.yaml") or self.settings.get("config/config.yml")
        return str(config.get("seed") or 1) if isinstance(config, dict) else "1"


def _parsed(texts: dict[str, str]) -> dict[str, Any]:
    settings = {}
    for name, text in texts.items():
        with located(name):
            settings[name] = parse_yaml(text)[0]
    return settings


def _settings_in(package: Package) -> dict[str, str]:
    """Through files on disk, so that they are decoded as they were for the run."""
    names = [name for name in package.manifest.files if _SETTINGS.fullmatch(name) and name in package.sizes]
    with TemporaryDirectory() as folder:
        for name in names:
            if package.sizes[name] > limits.SETTINGS_BYTES:
                package.refuse(f"'{name}' has an absurd size for a file of settings.")
            package.copy(name, Path(folder))
        return {name: read_text(Path(folder, name)) for name in names}


def _from_package(path: Path) -> Revision:
    with open_package(path) as package:
        manifest = package.manifest
        texts = _settings_in(package)
        data = {name: entry.sha256 for name, entry in manifest.data.items()}
        tables = parse_tables(package.read_under("results/tables/"))
    rules = {name: entry.sha256 for name, entry in manifest.files.items() if is_code(name)}
    versions = manifest.libraries | manifest.software
    return Revision(path, tables, _parsed(texts), data, rules, manifest.code, versions, manifest.withheld)


def _from_results(path: Path, results: Path) -> Revision:
    """By the records that the run left, because the files in `config` may have been edited since."""
    revision, work = Revision(path, tables_in(results / "tables")), results / "work"
    unreadable = suppress(OSError, ValueError, KeyError, TypeError)
    with unreadable:
        revision.settings = _parsed(read_json(work / SETTINGS_RECORD.name))
    read: dict[str, str] = {}
    for file in (work / "receipts").rglob("*.json"):
        with unreadable:
            receipt = read_json(file)
            read |= receipt["inputs"]
            revision.code |= receipt["code"]
            revision.versions |= receipt["libraries"]
    with unreadable:
        for job in read_json(work / RECORD.name)["jobs"]:
            read |= job["inputs"]
    with unreadable:
        revision.versions["CmdStan"] = read_json(work / "stan/program.json")["version"]
    for name in (name for name in read if not name.startswith("results/")):
        (revision.rules if is_code(name) else revision.data)[name] = read[name]
    return revision


def open_revision(path: Path) -> Revision:
    if not path.is_dir() or ((path / MANIFEST).is_file() and not (path / "results/work").exists()):
        return _from_package(path)
    for results in (path / "results", path):
        if (results / "tables/effects.csv").is_file():
            return _from_results(path, results)
    if (path / "effects.csv").is_file():
        return Revision(path, tables_in(path))
    raise UserError(
        Problem("There are no result tables here. Run `trialbayes run`, or name another folder.", str(path))
    )


def _written(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_written(item)}" for key, item in value.items()) + "}"
    return (
        f"[{', '.join(map(_written, value))}]"
        if isinstance(value, list)
        else "not set"
        if value is None
        else str(value)
    )


def _edits(old: Any, new: Any, place: str = "") -> Iterator[str]:
    if not place or (isinstance(old, dict) and isinstance(new, dict)):
        old, new = (block if isinstance(block, dict) else {} for block in (old, new))
        for key in dict.fromkeys([*old, *new]):
            yield from _edits(old.get(key), new.get(key), f"{place}.{key}" if place else str(key))
        # The first prior is the primary one.
        if place.endswith("priors") and [key for key in old if key in new] != [key for key in new if key in old]:
            yield f"{place}: in the order {_written(list(old))} → {_written(list(new))}"
    elif old != new:
        was, now = _written(old), _written(new)
        alike = sum(1 for _ in takewhile(bool, map(eq, was, now)))
        start = max(alike - 100, 0)
        yield f"{place}: " + " → ".join("…" * bool(start) + text[start : start + 200] for text in (was, now))


def _differing(old: dict[str, str], new: dict[str, str]) -> list[str]:
    return sorted(name for name in old.keys() & new.keys() if old[name] != new[name])


def _settings_changed(old: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
    for file in sorted({*old, *new}):
        if (file in old and file in new) or file.startswith("config/config."):
            yield from (f"{file}, {edit}" for edit in _edits(old.get(file), new.get(file)))
        else:
            yield f"{file} was {'added' if file in new else 'removed'}"


def causes(old: Revision, new: Revision) -> Iterator[str]:
    if unknown := [str(revision.path) for revision in (old, new) if revision.settings is None]:
        yield f"The settings are not compared, because there is no record of them in {listing(unknown)}."
    for revision in (old, new):
        for trial, pieces in revision.withheld.items():
            yield f"Not compared, because {revision.path} leaves them out: in {trial}, {'; '.join(pieces)}."
    found = {
        "Settings": [] if unknown else list(_settings_changed(old.settings or {}, new.settings or {})),
        "Data": [f"{name} has changed" for name in _differing(old.data, new.data)],
        "Rules": [f"{name} has changed" for name in _differing(old.rules, new.rules)],
        "Software": [f"{n} {old.versions[n]} → {new.versions[n]}" for n in _differing(old.versions, new.versions)],
    }
    if code := _differing(old.code, new.code):
        found["Software"].append(f"the code of trialbayes, in {listing(code, 5)}")
    for heading, lines in found.items():
        if lines:
            yield from (f"{heading} that changed:", *(f"  {line}" for line in lines))
    if not unknown and not any(found.values()):
        yield "The settings, the data and the software are the same."
