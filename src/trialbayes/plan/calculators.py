"""The jobs of the calculators."""

from collections.abc import Iterator

from trialbayes.calculators import Proportion
from trialbayes.calculators.base import WORDS
from trialbayes.core.digests import derive_seed
from trialbayes.plan.job import Job, Step, slug
from trialbayes.plan.trials import COMPILE
from trialbayes.study.load import Study

SAMPLE = Step("sample_proportion", {"sampled": "results/work/calculators/{key}/sampled.json"})
CALCULATE = Step("calculate", {"summary": "results/work/calculators/{key}/summary.json"})
DRAW = Step("draw_calculator", {"figures": "results/figures/calculators/{key}/"})
STEPS = (SAMPLE, CALCULATE, DRAW)


def jobs(study: Study) -> Iterator[Job]:
    for name, calculator in study.calculators.items():
        key, seed, inputs = slug(name), derive_seed(study.config.seed, "calculator", name), {}
        if isinstance(calculator, Proportion) and calculator.check_with_stan:
            data = {"events": calculator.events, "n": calculator.n, "seed": seed}
            sample = Job(SAMPLE, key, data, dict(COMPILE.outputs))
            inputs = sample.outputs
            yield sample
        keys = {key: value for key, value in calculator.dump().items() if key not in WORDS}
        settings = {"name": name, "file": f"config/calculators/{name}.yaml", "calculator": keys}
        calculate = Job(CALCULATE, key, settings | {"level": study.config.level, "seed": seed}, inputs)
        yield calculate
        yield Job(DRAW, key, {"simulated": calculator.simulated}, calculate.outputs)
