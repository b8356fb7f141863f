"""Calculators that need no participant rows. Each is the model of a file in `config/calculators`, and the Python API.

>>> round(Proportion(events=540, n=1000, against=0.5).calculate()["against_0.5.p_value"], 4)
0.0114
"""

from trialbayes.calculators.base import Calculator
from trialbayes.calculators.bayes_factor import BayesFactor
from trialbayes.calculators.diagnostic_test import DiagnosticTest
from trialbayes.calculators.distributions import Distributions
from trialbayes.calculators.false_positive_report import FalsePositiveReport
from trialbayes.calculators.null_world import NullWorld
from trialbayes.calculators.post_study import PostStudy
from trialbayes.calculators.proportion import Proportion
from trialbayes.calculators.result import Result

CALCULATORS: dict[str, type[Calculator]] = {
    model.model_fields["type"].default: model
    for model in (Proportion, BayesFactor, DiagnosticTest, PostStudy, FalsePositiveReport, NullWorld, Distributions)
}

__all__ = [
    "CALCULATORS",
    "BayesFactor",
    "Calculator",
    "DiagnosticTest",
    "Distributions",
    "FalsePositiveReport",
    "NullWorld",
    "PostStudy",
    "Proportion",
    "Result",
]
