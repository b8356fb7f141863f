"""Every figure of one analysis that shows no single participant, in the order in which to read them."""

from collections.abc import Iterator

from trialbayes.figures.style import Drawing
from trialbayes.figures.trials import checks, forests, observed, posterior, sensitivity
from trialbayes.figures.trials.results import Results

# Each yields nothing where it does not apply.
_KINDS = (
    observed.data_drawings,
    forests.forest_drawings,
    forests.best_arm_drawings,
    posterior.posterior_drawings,
    posterior.exceedance_drawings,
    forests.visit_drawings,
    forests.subgroup_drawings,
    forests.group_drawings,
    sensitivity.missing_drawings,
    forests.earlier_drawings,
    sensitivity.map_drawings,
    sensitivity.bayes_factor_drawings,
    forests.absolute_drawings,
    checks.predictive_drawings,
    checks.chain_drawings,
)


def trial_drawings(results: Results) -> Iterator[Drawing]:
    for kind in _KINDS:
        yield from kind(results)
