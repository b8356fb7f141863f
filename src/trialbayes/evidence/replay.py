"""The real analysis, repeated on what a trial knew at each look."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit, logit, ndtr

from trialbayes.core.digests import derive_seed
from trialbayes.core.errors import UserError
from trialbayes.core.scale import Array, Scale
from trialbayes.core.tables import Row
from trialbayes.evidence.likelihood import ArmLikelihood, effect_likelihood
from trialbayes.evidence.marginals import Exact, Marginal, OnGrid, Sampled
from trialbayes.evidence.unsampled import Unsampled
from trialbayes.families.context import Survey, prior_context
from trialbayes.families.dataset import Dataset
from trialbayes.families.missing import analysed_sets
from trialbayes.families.model import Model
from trialbayes.families.outcome import Effect, Modelled
from trialbayes.priors.mixture import Mixture, normal_log_density
from trialbayes.priors.resolve import resolve
from trialbayes.sequential.looks import Look, counts_events, looks_of
from trialbayes.sequential.predictive import predictive_success
from trialbayes.sequential.rules import Rules

_DRAWS, _POINTS = 4_000, 101
_EVEN_SHARES = (np.arange(_DRAWS) + 0.5) / _DRAWS
_LINKS: dict[str, Any] = {"risk": (logit, expit), "probability": (logit, expit), "rate": (np.log, np.exp)}
# What a row also has on the risk difference, in columns that begin with that name.
RESTATED = ("estimate", "lower", "upper", "p_benefit")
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
    thresholds: dict[str, list[float]]
    level: float
    final_size: int
    effects: list[Row] = field(default_factory=list)
    by_arm: list[Row] = field(default_factory=list)
    curves: list[Row] = field(default_factory=list)  # densities to draw

    def rules_on(self, scale: Scale) -> Rules:
        """The rules whose effect is typed on this measure."""
        outcome = self.outcome
        success = outcome.margin if "non_inferiority" in self.thresholds else None
        effects = {"non_inferiority": success, "predictive_futility": success, "futility": outcome.important}
        effects["equivalence"] = outcome.important if outcome.margin is None else outcome.margin

        def is_on(effect: Effect | None) -> bool:
            return scale == (outcome.scale if effect is None else outcome.on_scale(effect)[0])

        important, margin = (
            scale.to_link(outcome.on_scale(effect)[1]) if effect is not None and is_on(effect) else None
            for effect in (outcome.important, outcome.margin)
        )
        own = {rule: values for rule, values in self.thresholds.items() if is_on(effects.get(rule))}
        return Rules(own, scale.benefit, important, margin)

    def add(self, index: int, look: Look, rng: np.random.Generator) -> None:
        about = {"look": index + 1, "size": look.size, "n": round(look.data.weight.sum())}
        about |= {"enrolled": look.enrolled, "date": look.date}
        pairs = [about | {"arm": arm, "versus": self.arms[0]} for arm in self.arms[1:]]
        try:
            survey = Survey.of(_model(self.outcome, look.data))
            if survey.separation.effects and self.prior.is_improper:
                raise UserError("The data are separated, as by an empty cell, so a flat prior gives no posterior.")
        except UserError as error:
            self.effects += [pair | {"status": "withheld", "reason": str(error).split(". ")[0]} for pair in pairs]
            return
        unsampled = Unsampled(survey.model, self.prior, rng, _DRAWS * (4 if self.outcome.has_risks else 1))
        likelihoods = [] if self.prior.absolute else effect_likelihood(survey)
        for arm, pair in enumerate(pairs, 1):
            posterior = likelihoods[arm - 1].posterior(self.prior) if likelihoods else unsampled.effect(arm)
            posteriors = {self.outcome.scale: posterior}
            if self.outcome.has_risks and (difference := unsampled.derived(arm, "risk_difference")):
                posteriors[self.outcome.scale.on("risk_difference")] = difference
            self.effects.append(pair | self._judge(index, look, posteriors, likelihoods[arm - 1 : arm]))
            if leading := posteriors.get(self.outcome.lead_scale):
                is_integrated = likelihoods and leading is posterior
                curve = self.curve(leading if is_integrated else Sampled(leading.quantile(_EVEN_SHARES)[None]))
                self.curves.append({"look": index + 1, "arm": pair["arm"], "of": "effect"} | curve)
        self._add_arms(about, look, unsampled)

    def curve(self, effect: Marginal) -> dict[str, Array]:
        """On the leading measure."""
        x = np.linspace(effect.quantile(0.0002), effect.quantile(0.9998), _POINTS)
        return {"x": self.outcome.lead_scale.from_link(x), "density": effect.density(x)}

    def _predict(self, look: Look, scale: Scale, posterior: OnGrid, likelihood: list[ArmLikelihood]) -> float:
        """The chance of success at the last look, were the estimates to come normal."""
        rules = self.rules_on(scale)
        if likelihood and scale == self.outcome.scale:
            se = likelihood[0].se
            now = self.prior.update(likelihood[0].estimate, se)
        else:
            low, middle, high = posterior.quantile(ndtr([-1, 0, 1]))
            now = Mixture.normal(middle, (high - low) / 2)
            is_informed = self.prior.absolute and not self.prior.is_flat and not scale.is_ratio
            se = max(now.sd**-2 - (self.prior.sd**-2 if is_informed else 0), 1e-4 * now.sd**-2) ** -0.5
        variance = se**2 * look.size / (self.final_size - look.size)
        leads, threshold = rules.benefit * (np.array(now.means) - rules.null), rules.success_thresholds[-1]
        return float(predictive_success(np.array(now.weights), leads, np.array(now.sds), variance, threshold))

    def _judge(self, index: int, look: Look, posteriors: dict[Scale, OnGrid], likelihood: list[ArmLikelihood]) -> Row:
        outcome, asked, met = self.outcome, dict[str, float](), set[str]()
        for scale, posterior in posteriors.items():
            rules, better = self.rules_on(scale), partial(_better, posterior, scale.benefit)
            own = rules.probabilities(index, better, partial(self._predict, look, scale, posterior, likelihood))
            met |= {rule for rule, probability in own.items() if rules.is_met(rule, index, probability)}
            asked |= own | ({} if rules.margin is None else {"non_inferiority": better(rules.margin)})
        effect = posteriors[outcome.scale].effect(outcome.scale, self.level)
        row: Row = {name: value for name, value in effect.items() if not name.endswith("mcse")}
        for scale in posteriors.keys() - {outcome.scale}:
            found = posteriors[scale].effect(scale, self.level)
            row |= {f"{scale.measure}_{name}": found[name] for name in RESTATED}
        row |= {_COLUMNS[rule]: value for rule, value in asked.items()}
        return row | {"rule_met": next((rule for rule in self.thresholds if rule in met), ""), "status": "ok"}

    def _add_arms(self, about: Row, look: Look, unsampled: Unsampled) -> None:
        picked = unsampled.draws.pick(unsampled.rng, _DRAWS)
        # Resampling repeats some draws, and the Monte Carlo variance grows with the repeats.
        inflation = np.sqrt(np.square(np.unique(picked, return_counts=True)[1]).sum() / _DRAWS)
        seen = self.outcome.describe(look.data)
        for order, ((quantity, category), values) in enumerate(unsampled.absolute.items()):
            for arm, observed, column in zip(self.arms, seen, values[picked].T, strict=True):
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


def _better(posterior: Marginal, benefit: int, cut: float) -> float:
    return posterior.beyond(cut, benefit)[0]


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
    prior = resolve(next(iter(outcome.priors.values())), prior_context(outcome, data))
    if outcome.missing_outcomes in ("best_case", "worst_case"):
        (data,) = analysed_sets(outcome, data, seed)
    looks = looks_of(outcome, data)
    try:
        thresholds = outcome.replay.stop.thresholds(len(looks))
    except ValueError as error:
        raise UserError(f"{error} The whole trial is the last look.") from None
    replayed = Replayed(outcome, data.arms, prior, thresholds, level, looks[-1].size)
    for index, look in enumerate(looks):
        replayed.add(index, look, np.random.default_rng(derive_seed(seed, "replay", look.size)))
    if not prior.is_flat and prior.absolute == (outcome.lead_scale != outcome.scale):
        replayed.curves.append({"of": "prior"} | replayed.curve(Exact(prior)))
    return replayed
