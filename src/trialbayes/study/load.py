"""Reads a study folder's `config/`, and reports all its problems at once."""

from dataclasses import dataclass
from pathlib import Path

from trialbayes.core.errors import Problem, Problems, UserError
from trialbayes.readers.settings_file import SettingsFile
from trialbayes.study.analyses import analyses_of
from trialbayes.study.calculator import Calculator, load_calculator
from trialbayes.study.config import Config
from trialbayes.study.design import Design, load_design
from trialbayes.study.files import files_of, unread_settings
from trialbayes.study.trial import Analysis, Trial


@dataclass(frozen=True)
class Study:
    root: Path
    config: Config
    trials: dict[str, Trial]
    analyses: list[Analysis]
    calculators: dict[str, Calculator]
    designs: dict[str, Design]


def _files(root: Path, folder: str, problems: Problems) -> dict[str, SettingsFile]:
    files: dict[str, SettingsFile] = {}
    for name in files_of(root, folder):
        with problems.gather():
            if (stem := Path(name).stem) in files:
                raise UserError(Problem(f"{files[stem].name} has the same name. Remove one.", name))
            files[stem] = SettingsFile.read(root, name)
    return files


def read_study(root: Path) -> tuple[Study, Problems]:
    """The parts of the study that are sound, and the problems of the rest."""
    if not (root / "config").is_dir():
        raise UserError(
            "There is no `config` folder here. Go to a study folder, or make one with `trialbayes init DIR`."
        )
    problems, config = Problems(), Config()
    problems.found += unread_settings(root)
    for file in _files(root, "", problems).values():
        with problems.gather():
            config = file.validate(Config)
    study = Study(root, config, {}, [], {}, {})
    for name, file in _files(root, "trials", problems).items():
        with problems.gather():
            study.trials[name] = file.validate(Trial)
            study.analyses.extend(analyses_of(name, study.trials[name], file, config.priors))
    for name, file in _files(root, "calculators", problems).items():
        with problems.gather():
            study.calculators[name] = load_calculator(file)
    for name, file in _files(root, "designs", problems).items():
        with problems.gather():
            study.designs[name] = load_design(file, config.priors)
    return study, problems


def load_study(root: Path) -> Study:
    study, problems = read_study(root)
    problems.raise_any()
    return study
