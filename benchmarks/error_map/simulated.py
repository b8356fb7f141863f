"""The error rates of a scenario, from simulated trials."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from trials import KEYS

from error_map.analyse import FIRST_VISIT, Effect, attempt, frequentist_rows, limits, posteriors, primary_prior
from error_map.rates import ONE_SIDED, SIDES, Rate, tally
from error_map.scenario import HORIZON, VISITS, Scenario
from error_map.simulate import simulate
from error_map.truth import true_effects
from trialbayes.core.digests import derive_seed
from trialbayes.evidence.frequentist import reported_measures
from trialbayes.families.context import Survey
from trialbayes.families.dataset import Dataset
from trialbayes.families.missing import analysed_sets, is_imputed
from trialbayes.families.outcome import Modelled
from trialbayes.families.registry import load_modelled
from trialbayes.families.weighting import weighted_known

_DRAWS = 500
Verdicts = dict[tuple[Effect, str], bool]  # by effect and check


def outcome_for(scenario: Scenario) -> Modelled:
    """A margin is the true effect, so whichever side that lies on is the side of harm."""
    if scenario.type == "visits":
        keys = {"type": "continuous", "visits": {"columns": VISITS}, **KEYS["continuous"]}
    else:
        keys = {"type": scenario.type, "column": "y", **KEYS[scenario.type]}
        keys |= {"missing_outcomes": "impute"} if scenario.drop_out else {}
        keys |= {"horizon": HORIZON} if scenario.type == "survival" else {}
    if scenario.margin:
        margin = float(true_effects(scenario, 1)[scenario.margin])
        keys["margin"] = {"risk_difference": margin} if scenario.margin == "risk_difference" else margin
        if scenario.ratios[0] < 1:
            keys |= {"event_is": "good"} if "event_is" in keys else {"more_is": "better"}
    return load_modelled(keys)


class Cell:
    """With a margin, the default primary prior is another, and it is that prior's coverage which is found."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario, self.outcome = scenario, outcome_for(scenario)

    @cached_property
    def truths(self) -> dict[Effect, float]:
        scenario, outcome = self.scenario, self.outcome
        adjusted = bool(scenario.slope or scenario.clusters or scenario.strata)
        reported = {*reported_measures(outcome, adjusted), outcome.marginal_measure(adjusted), FIRST_VISIT}
        return {
            (arm, measure): truth
            for arm in range(1, len(scenario.sizes))
            for measure, truth in true_effects(scenario, arm).items()
            if measure in reported
        }

    @property
    def at_margin(self) -> Effect:
        return 1, self.scenario.margin

    def frequentist(self, sets: list[Dataset]) -> Verdicts:
        rows = {effect: row for effect, row in frequentist_rows(self.outcome, sets).items() if effect in self.truths}
        found = {(effect, "coverage"): r["lower"] <= self.truths[effect] <= r["upper"] for effect, r in rows.items()}
        if row := rows.get(self.at_margin):
            found[self.at_margin, "claims"] = row["non_inferiority_p"] < ONE_SIDED
        return found

    def posterior(self, data: Dataset, sets: list[Dataset], seed: int) -> Verdicts:
        outcome, found = self.outcome, {}
        survey = observed = Survey.of(outcome.model(data))
        if is_imputed(outcome, data):
            weighted = weighted_known(outcome, data, sets)
            if weighted.reason:
                return {}
            survey = Survey.of(outcome.model(weighted.data))
        each = posteriors(outcome, survey, primary_prior(outcome, observed), list(self.truths), _DRAWS, seed)
        for effect, posterior in each.items():
            lower, upper = limits(posterior, effect[1])
            found[effect, "coverage"] = lower <= self.truths[effect] <= upper
        if posterior := each.get(self.at_margin):
            scale = outcome.lead_scale
            non_inferior, _ = posterior.beyond(scale.to_link(self.truths[self.at_margin]), scale.benefit)
            found[self.at_margin, "claims"] = non_inferior > 1 - ONE_SIDED
        return found

    def _both_sides(self, number: int, with_posterior: bool) -> dict[str, Verdicts | None]:
        seed = derive_seed(1, self.scenario.type, self.scenario.name, number)
        data = simulate(self.scenario, np.random.default_rng(seed))
        self.outcome.check_data(data)
        sets = analysed_sets(self.outcome, data, seed)
        found = {"frequentist": attempt(self.frequentist, sets)}
        return found | {"posterior": attempt(self.posterior, data, sets, seed)} if with_posterior else found

    def rates(self, usual: int) -> Iterator[Rate]:
        """`usual` is the number of trials at an effort of 1."""
        scenario = self.scenario
        count = round(usual * scenario.effort)
        counts = {"frequentist": count, "posterior": round(count * scenario.with_posterior)}
        found = [attempt(self._both_sides, number, number < counts["posterior"]) for number in range(count)]
        checks = [(effect, "coverage") for effect in self.truths] + [(self.at_margin, "claims")] * bool(scenario.margin)
        for side in SIDES:
            trials = [trial and trial[side] for trial in found[: counts[side]]]
            for (arm, measure), check in checks:
                cell = scenario.name + f", arm {arm}" * (len(scenario.sizes) > 2)
                yield tally((scenario.type, cell, measure, check, side), trials, ((arm, measure), check))
