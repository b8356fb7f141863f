from trialbayes.core.settings import Settings
from trialbayes.readers.settings_file import SettingsFile


class Calculator(Settings):
    pass


def load_calculator(file: SettingsFile) -> Calculator:
    return file.validate(Calculator)
