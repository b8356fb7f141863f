from trialbayes.core.settings import Settings
from trialbayes.priors.forms import Prior
from trialbayes.readers.settings_file import SettingsFile


class Design(Settings):
    pass


def load_design(file: SettingsFile, shared: dict[str, Prior]) -> Design:
    return file.validate(Design)
