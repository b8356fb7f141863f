"""The files of settings, and a copy of them in `results`, so that `trialbayes diff` knows what made those results."""

from pathlib import Path

from trialbayes.core.files import write_json
from trialbayes.core.request import WORK
from trialbayes.readers.text import read_text
from trialbayes.study.load import Study

SETTINGS_RECORD = WORK / "settings.json"


def settings_files(study: Study) -> list[str]:
    """Those that the study was read from, and nothing else that lies in `config`."""
    stems = {"": ["config"], "trials": study.trials, "calculators": study.calculators, "designs": study.designs}
    return sorted(
        Path("config", folder, path.name).as_posix()
        for folder, names in stems.items()
        for path in (study.root / "config" / folder).glob("*")
        if path.stem in names and path.suffix.lower() in (".yaml", ".yml")
    )


def record_settings(study: Study) -> None:
    write_json(study.root / SETTINGS_RECORD, {name: read_text(study.root / name) for name in settings_files(study)})
