"""The files of settings, and a copy of them in `results`, so that `trialbayes diff` knows what made those results."""

from pathlib import Path

from trialbayes.core.errors import located
from trialbayes.core.request import WORK
from trialbayes.readers.settings_file import settings_text
from trialbayes.study.files import settings_files

SETTINGS_RECORD = WORK / "settings.json"


def settings_texts(root: Path) -> dict[str, str]:
    texts = {}
    for name in settings_files(root):
        with located(name):
            texts[name] = settings_text(root / name)
    return texts
