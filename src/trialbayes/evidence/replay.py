"""The real analysis, repeated on what a trial knew at each look."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import expit, logit

from trialbayes.core.digests import derive_seed
from trialbayes.core.errors import UserError
from trialbayes.core.scale import Array
from trialbayes.core.tables import Row
from trialbayes.evidence.likelihood import ArmLikelihood, effect_likelihood
from trialbayes.evidence.marginals import Exact, Marginal, Sampled
from trialbayes.families.approximate import approximate_draws
from trialbayes.families.context import Survey, prior_context
from trialbayes.families.dataset import Dataset
from trialbayes.families.missing import analysed_sets
from trialbayes.families.model import Model
from trialbayes.families.outcome import Modelled
from trialbayes.priors.mixture import Mixture, normal_log_density
from trialbayes.priors.resolve import resolve
from trialbayes.sequential.looks import Look, counts_events, looks_of
from trialbayes.sequential.predictive import predictive_success
from trialbayes.sequential.rules import Rules

_DRAWS, _POINTS = 4_000, 101
_LINKS: dict[str, Any] = {"risk": (logit, expit), "probability": (logit, expit), "rate": (np.log, np.exp)}
# Each rule's probability, as a column of the table.
_COLUMNS = {
    "benefit": "p_benefit",
    "non_inferiority": "p_non_inferior",
    "harm": "p_harm",
    "equivalence": "p_equivalent",
    "futility": "p_important_benefit",
    "predictive_futility": "p_final_success",
}


@dataclass
class Replayed:
    outcome: Modelled
    arms: list[str]
    prior: Mixture
    rules: Rules
    level: float
    final_size: int
    effects: list[Row] = field(default_factory=list)
    by_arm: list[Row] = field(default_factory=list)
    curves: list[Row] = field(default_factory=list)  # densities to draw

    def add(self, index: int, look: Look, rng: np.random.Generator) -> None:
        about = {"look": index + 1, "size": look.size, "n": round(look.data.weight.sum())}
        about |= {"enrolled": look.enrolled, "date": look.date}
        pairs = [about | {"arm": arm, "versus": self.arms[0]} for arm in self.arms[1:]]
        try:
            survey = Survey.of(_model(self.outcome, look.data))
            if survey.separation.effects and self.prior.is_flat:
                raise UserError("The data are separated, as by an empty cell, so a flat prior gives no posterior.")
        except UserError as error:
            self.effects += [pair | {"status": "withheld", "reason": str(error).split(". ")[0]} for pair in pairs]
            return
        for pair, likelihood in zip(pairs, effect_likelihood(survey), strict=True):
            posterior = likelihood.posterior(self.prior)
            self.effects.append(pair | self._judge(index, look, likelihood, posterior))
            self.curves.append({"look": index + 1, "arm": pair["arm"], "of": "effect"} | self.curve(posterior))
        self._add_arms(about, look, survey.model, rng)

    def curve(self, effect: Marginal) -> dict[str, Array]:
        x = np.linspace(effect.quantile(0.0002), effect.quantile(0.9998), _POINTS)
        return {"x": self.outcome.scale.from_link(x), "density": effect.density(x)}

    def _judge(self, index: int, look: Look, likelihood: ArmLikelihood, posterior: Marginal) -> Row:
        rules = self.rules

        def predict() -> float:
            now = self.prior.update(likelihood.estimate, likelihood.se)
            variance = likelihood.se**2 * look.size / (self.final_size - look.size)
            leads = rules.benefit * (np.array(now.means) - rules.null)
            threshold = rules.success_thresholds[-1]
            return float(predictive_success(np.array(now.weights), leads, np.array(now.sds), variance, threshold))

        asked = rules.probabilities(index, lambda cut: posterior.beyond(cut, rules.benefit)[0], predict)
        met = next((rule for rule, probability in asked.items() if rules.is_met(rule, index, probability)), "")
        effect = posterior.effect(self.outcome.scale, self.level)
        row: Row = {name: value for name, value in effect.items() if not name.endswith("mcse")}
        return row | {_COLUMNS[rule]: value for rule, value in asked.items()} | {"rule_met": met, "status": "ok"}

    def _add_arms(self, about: Row, look: Look, model: Model, rng: np.random.Generator) -> None:
        draws = approximate_draws(model, self.prior, rng, _DRAWS)
        # Resampling repeats some draws, and the Monte Carlo variance grows with the repeats.
        inflation = np.sqrt(np.square(np.unique(draws[:, 0], return_counts=True)[1]).sum() / _DRAWS)
        seen = self.outcome.describe(look.data)
        for order, ((quantity, category), values) in enumerate(model.absolute(draws, rng).items()):
            for arm, observed, column in zip(self.arms, seen, values.T, strict=True):
                summary = Sampled(column[None]).summary(self.level)
                summary["estimate_mcse"] = summary.pop("mcse")
                labels = {"look": about["look"], "size": look.size, "arm": arm}
                self.by_arm.append(
                    labels
                    | {"n": observed["n"], "events": observed.get("events"), "quantity": quantity, "category": category}
                    | {name: value * (inflation if name.endswith("mcse") else 1) for name, value in summary.items()}
                )
                if not order:
                    self.curves.append(labels | {"of": quantity, "category": category} | _smoothed(quantity, column))


def _model(outcome: Modelled, data: Dataset) -> Model:
    try:
        outcome.check_data(data)
    except UserError:
        # An early look may not have followed anyone to the horizon, and still has its hazard ratio.
        outcome = outcome.model_copy(update={"horizon": None} if counts_events(outcome) else {})
        outcome.check_data(data)
    return outcome.model(data)


def _smoothed(quantity: str, draws: Array) -> dict[str, Array]:
    """The density of a normal distribution that has the draws' moments on their link scale."""
    link, back = _LINKS.get(quantity, (np.asarray, np.asarray))
    values = link(np.clip(draws, 1e-12, 1 - 1e-12 if link is logit else None) if quantity in _LINKS else draws)
    mean, sd = values.mean(), values.std() + 1e-9
    edges = mean + sd * np.linspace(-3.8, 3.8, _POINTS + 1)
    middles = (edges[1:] + edges[:-1]) / 2
    shares = np.exp(normal_log_density(middles, mean, sd)) * np.diff(edges)
    return {"x": back(middles), "density": shares / np.maximum(np.diff(back(edges)), 1e-300)}


def replay(outcome: Modelled, data: Dataset, level: float, seed: int) -> Replayed:
    """Under the primary prior, which is resolved once, on the whole trial."""
    assert outcome.replay and outcome.priors
    context = prior_context(outcome, data)
    prior = resolve(next(iter(outcome.priors.values())), context)
    if outcome.missing_outcomes in ("best_case", "worst_case"):
        (data,) = analysed_sets(outcome, data, seed)
    looks = looks_of(outcome, data)
    try:
        thresholds = outcome.replay.stop.thresholds(len(looks))
    except ValueError as error:
        raise UserError(f"{error} The whole trial is the last look.") from None
    rules = Rules(thresholds, outcome.scale.benefit, context.important, context.margin)
    replayed = Replayed(outcome, data.arms, prior, rules, level, looks[-1].size)
    for index, look in enumerate(looks):
        replayed.add(index, look, np.random.default_rng(derive_seed(seed, "replay", look.size)))
    if not prior.is_flat:
        replayed.curves.append({"of": "prior"} | replayed.curve(Exact(prior)))
    return replayed
