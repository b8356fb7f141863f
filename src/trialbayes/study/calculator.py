"""A file in `config/calculators`."""

from trialbayes.calculators import CALCULATORS, Calculator
from trialbayes.core.errors import Problem, UserError, nearest
from trialbayes.readers.settings_file import SettingsFile

__all__ = ["Calculator", "load_calculator"]


def load_calculator(file: SettingsFile) -> Calculator:
    kind = str(file.content.get("type") or "") if isinstance(file.content, dict) else ""
    if kind not in CALCULATORS:
        message = f"`type` is {f'{kind!r}, which is unknown' if kind else 'missing'}. {nearest(kind, CALCULATORS)}"
        raise UserError(Problem(message, file.name, file.place("type")))
    return file.validate(CALCULATORS[kind])
