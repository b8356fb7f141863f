"""What Snakemake would accept, though it could not give the user what they asked for."""

import re
from collections.abc import Callable, Collection
from contextlib import chdir
from pathlib import Path
from typing import Any

from trialbayes.core.errors import Problems, UserError
from trialbayes.plan.own_code import own_snakefiles, with_helpers
from trialbayes.readers.absent import absent_file
from trialbayes.readers.mention import pointing
from trialbayes.study.config import Config
from trialbayes.study.load import Study


def refuse_unread_config(workflow: Any) -> None:
    """Snakemake's `config` is for the user's own rules alone."""
    if not (given := set(workflow.config_settings.overwrite_config)):
        return
    code = " ".join(Path(name).read_text("utf-8", "replace") for name in with_helpers(own_snakefiles(workflow)))
    read = given & set(re.findall(r"[\w-]+", code)) if re.search(r"\bconfig\s*[.\[]", code) else set()
    # A file of the user's may hold keys that their rules do not need, but none of ours.
    if unread := sorted((given - read) & set(Config.model_fields) if read else given):
        raise UserError(
            f"`--config` and `--configfile` do not reach trialbayes, and no rule of yours reads `{unread[0]}`. Put "
            "settings in config/config.yaml, where the report and the package find them."
        )


def refuse_absent_data(study: Study, has_rule: Callable[[str], bool]) -> None:
    problems = Problems()
    with chdir(study.root):
        for file, trial in {a.file: a.trial for a in study.analyses if a.outcome.from_rows}.items():
            for name in trial.files:
                with problems.gather(), pointing(file):
                    if (absent := absent_file(name)) and not has_rule(name):
                        raise UserError(absent)
    problems.raise_any()


def refuse_files_within(folders: Collection[str], workflow: Any) -> None:
    """Snakemake would not see that such a file has to wait for the job that fills its folder."""
    inputs = (name for rule in workflow.rules for name in rule.input if not (callable(name) or name.is_callable()))
    for name in (*inputs, *workflow.dag.targetfiles):
        if (folder := Path(name).parent.as_posix()) in folders:
            raise UserError(f'{name} is made only with its folder. Give "{folder}" as the input or the target.')
