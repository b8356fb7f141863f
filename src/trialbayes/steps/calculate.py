"""Runs one calculator, and compares its numbers with what was published."""

import numpy as np

from trialbayes.calculators import CALCULATORS, Proportion, TwoApproaches
from trialbayes.claims.calculators import judge_calculator
from trialbayes.core.errors import located
from trialbayes.core.files import read_json, write_json
from trialbayes.core.request import Request


def run(request: Request) -> None:
    name, keys, level, seed = (request.settings[key] for key in ("name", "calculator", "level", "seed"))
    calculator = CALCULATORS[keys["type"]].model_validate(keys)
    if isinstance(calculator, TwoApproaches):
        with located(request.settings["file"]):
            result = calculator.compare(read_json(request.inputs["analysis"]))
    else:
        result = calculator.calculate(level, seed)
    if isinstance(calculator, Proportion) and calculator.check_with_stan:
        sampled = read_json(request.inputs["sampled"])
        if sampled["reason"]:
            result.findings.append(sampled["reason"])
            result.withheld = ("stan.", "closed_form.")
        else:
            calculator.compare_draws(result, np.array(sampled["draws"]), sampled["ess"], level)
    verdicts = judge_calculator(calculator, result, level, seed, request.settings["file"])
    result.tables["reproduction"] = [{"source": name} | row for row in verdicts]
    write_json(request.outputs["summary"], result.summary(name))
