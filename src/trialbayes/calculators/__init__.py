"""The calculators. Each class is both the model of a file in `config/calculators` and the Python API."""

from trialbayes.calculators.base import Calculator
from trialbayes.calculators.bayes_factor import BayesFactor
from trialbayes.calculators.diagnostic_test import DiagnosticTest
from trialbayes.calculators.distributions import Distributions
from trialbayes.calculators.false_positive_report import FalsePositiveReport
from trialbayes.calculators.null_world import NullWorld
from trialbayes.calculators.post_study import PostStudy
from trialbayes.calculators.proportion import Proportion
from trialbayes.calculators.result import Result
from trialbayes.calculators.two_approaches import TwoApproaches

CALCULATORS: dict[str, type[Calculator]] = {
    model.model_fields["type"].default: model
    for model in (
        *(Proportion, BayesFactor, DiagnosticTest, PostStudy, FalsePositiveReport),
        *(NullWorld, Distributions, TwoApproaches),
    )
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
    "TwoApproaches",
]
