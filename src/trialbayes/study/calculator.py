"""A file in `config/calculators`."""

from trialbayes.calculators import CALCULATORS, Calculator, TwoApproaches
from trialbayes.core.errors import Problem, UserError, nearest
from trialbayes.readers.settings_file import SettingsFile
from trialbayes.study.trial import Analysis

__all__ = ["Calculator", "analysis_named_by", "load_calculator"]


def load_calculator(file: SettingsFile) -> Calculator:
    kind = str(file.content.get("type") or "")
    if kind not in CALCULATORS:
        message = f"`type` is {f'{kind!r}, which is unknown' if kind else 'missing'}. {nearest(kind, CALCULATORS)}"
        raise UserError(Problem(message, file.name, file.place("type")))
    return file.validate(CALCULATORS[kind])


def analysis_named_by(calculator: TwoApproaches, analyses: list[Analysis], file: str) -> Analysis:
    def require(key: str, name: str, known: list[str]) -> None:
        if name not in known:
            advice = nearest(name, known) if known else "Add it to config/trials."
            raise UserError(Problem(f"There is no {key.removesuffix('s')} called '{name}' here. {advice}", file, key))

    for key in ("trial", "outcome", "variant"):
        require(key, getattr(calculator, key), [analysis.names[key] for analysis in analyses])
        analyses = [analysis for analysis in analyses if analysis.names[key] == getattr(calculator, key)]
    for prior in calculator.priors:
        require("priors", prior, list(analyses[0].outcome.priors or ()))
    return analyses[0]
