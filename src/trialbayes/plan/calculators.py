"""The jobs of the calculators."""

from collections.abc import Iterator

from trialbayes.calculators import Proportion, TwoApproaches
from trialbayes.calculators.base import WORDS
from trialbayes.core.digests import derive_seed
from trialbayes.plan import trials
from trialbayes.plan.job import Job, Step, slug
from trialbayes.study.calculator import analysis_named_by
from trialbayes.study.load import Study

SAMPLE = Step("sample_proportion", {"sampled": "results/work/calculators/{key}/sampled.json"})
CALCULATE = Step("calculate", {"summary": "results/work/calculators/{key}/summary.json"})
DRAW = Step("draw_calculator", {"figures": "results/figures/calculators/{key}/"})
STEPS = (SAMPLE, CALCULATE, DRAW)


def jobs(study: Study) -> Iterator[Job]:
    for name, calculator in study.calculators.items():
        key, file, simulated = slug(name), f"config/calculators/{name}.yaml", calculator.simulated
        seed = derive_seed(study.config.seed, "calculator", name)
        inputs, curves = {}, {}
        if isinstance(calculator, Proportion) and calculator.check_with_stan:
            data = {"events": calculator.events, "n": calculator.n, "seed": seed}
            yield (sample := Job(SAMPLE, key, data, dict(trials.COMPILE.outputs)))
            inputs = sample.outputs
        if isinstance(calculator, TwoApproaches):
            analysis = analysis_named_by(calculator, study.analyses, file)
            inputs = {"analysis": Job(trials.SUMMARISE, trials.analysis_key(analysis)).outputs["summary"]}
            curves = Job(trials.CURVES, trials.analysis_key(analysis)).outputs
            simulated |= analysis.trial.simulated
        keys = {key: value for key, value in calculator.dump().items() if key not in WORDS}
        settings = {"name": name, "file": file, "calculator": keys, "level": study.config.level, "seed": seed}
        yield (calculate := Job(CALCULATE, key, settings, inputs))
        yield Job(DRAW, key, {"simulated": simulated}, calculate.outputs | curves)
