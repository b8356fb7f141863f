"""Runs simulated trials from their first look to their verdict, a batch at a time so that memory is bounded."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from trialbayes.core.scale import Array
from trialbayes.sequential.blueprint import Blueprint, Truth
from trialbayes.sequential.cohorts import COHORTS
from trialbayes.sequential.likelihoods import Totals
from trialbayes.sequential.posterior import Posterior, score_statistics
from trialbayes.sequential.rules import SUCCESS, UNDECIDED, VERDICTS

_BATCH = 5_000
_PARTICIPANTS_IN_BATCH = 500_000


@dataclass(frozen=True)
class Batch:
    """A column for each trial."""

    effects: Array  # the truth, by treatment arm
    verdicts: Array  # by treatment arm
    last_look: Array
    best: Array  # by look, the highest probability of success in an open arm; NaN if withheld or not reached
    n: Array  # by arm, control first
    time: Array
    final: Totals  # with those who were awaiting an outcome when the trial stopped

    @property
    def verdict(self) -> Array:
        """Of the trial: success if any arm had it, undecided if any stayed so, or else the arms' gravest reason."""
        return np.where((self.verdicts == SUCCESS).any(axis=0), SUCCESS, self.verdicts.min(axis=0))

    @property
    def shares(self) -> dict[str, Array]:
        verdict = self.verdict
        return {name: verdict == code for code, name in enumerate(VERDICTS)}


def simulate(
    blueprint: Blueprint, truth: Truth, simulations: int, seed: int, ignore_success: bool = False
) -> Iterator[Batch]:
    """With `ignore_success` a trial runs on past it, which shows what any threshold would have done."""
    design = blueprint.design
    rng = np.random.default_rng(seed)
    most = min(_BATCH, max(5, _PARTICIPANTS_IN_BATCH // (design.participants or 1)))
    for done in range(0, simulations, most):
        yield _run(blueprint, truth, min(most, simulations - done), rng, ignore_success)


def _run(blueprint: Blueprint, truth: Truth, size: int, rng: np.random.Generator, ignore_success: bool) -> Batch:
    design, rules = blueprint.design, blueprint.rules
    deciding = rules.with_success([1.0] * len(design.looks)) if ignore_success else rules
    effects = truth.draw(rng, size)
    levels = truth.control + np.vstack([np.zeros(size), effects])
    cohort = COHORTS[design.type](blueprint, levels, rng)
    verdicts = np.full(effects.shape, UNDECIDED)
    last_look = np.zeros(size, int)
    best = np.full((len(design.looks), size), np.nan)
    running = np.arange(size)
    for look in range(len(design.looks)):
        is_open = verdicts[:, running] == UNDECIDED
        probabilities = _probabilities(blueprint, cohort.look(look, running), look, is_open)
        best[look, running] = np.where(is_open, probabilities[rules.success_rule], 0).max(axis=0)
        now = np.where(is_open, deciding.verdicts(look, probabilities), verdicts[:, running])
        verdicts[:, running], last_look[running] = now, look
        ended = (now != UNDECIDED).all(axis=0) | (design.after_success == "stop") & (now == SUCCESS).any(axis=0)
        cohort.close(running, np.vstack([ended, ended | (now != UNDECIDED)]))
        running = running[~ended]
        if not len(running):
            break
    final = cohort.finish()
    return Batch(effects, verdicts, last_look, best, cohort.n, cohort.time, final)


def _probabilities(blueprint: Blueprint, totals: Totals, look: int, is_open: Array) -> dict[str, Array]:
    design, rules = blueprint.design, blueprint.rules
    if blueprint.is_frequentist:
        return rules.probabilities(look, lambda cut: ndtr(rules.benefit * score_statistics(totals, cut)), lambda: None)
    posterior = Posterior(totals, blueprint.prior, rules.benefit)

    def predict() -> Array:
        """Supposes that the arms which are open now stay open."""
        ratio = np.array(design.ratio)[:, None]
        shares = ratio / (ratio[0] + (ratio[1:] * is_open).sum(axis=0))
        to_come = (design.looks[-1] - design.looks[look]) * shares
        return posterior.predict(rules.null, rules.success_thresholds[-1], to_come)

    return rules.probabilities(look, posterior.better, predict)
