"""Draws of each arm's own baseline hazard, which need not be proportional to any other's.

An arm's hazard jumps at its own events, by a gamma weight over those at risk. With half an event more before the
horizon, that is the Dirichlet-process posterior around Kaplan-Meier's curve, and Jeffreys's for a risk without
censoring. The weights are then tilted as little as will make Cox's estimate from them the hazard ratio that Stan drew.
Under a flat prior this leaves their distribution as it was, and any other prior acts through that average alone.
"""

from dataclasses import dataclass

import numpy as np

from trialbayes.core.scale import Array
from trialbayes.families.model import Model
from trialbayes.families.partial_likelihood import RiskSets, running_sums
from trialbayes.families.standardise import chunks

_PRIOR_JUMPS = 6
# Spread over the trial's event times. It says when an arm with few events would have those that a draw expects of it.
_BORROWED_EVENTS = 0.5
# Neighbouring jumps are drawn as one. A new piece starts after this share of the arm's events, this fall in the log of
# its number at risk, or this change in the arms' shares of those at risk, or after parts of each that add up to one.
_PIECE_EVENTS, _PIECE_FALL, _PIECE_SHARES = 1 / 10, 1 / 3, 1 / 3
_LARGEST_STEP, _MOST_STEPS = 2.0, 60


@dataclass(frozen=True)
class _Pieces:
    """Of one arm's hazard, at typical parameters."""

    events: Array  # the shape of each piece's gamma weight
    jumps: Array  # the hazard that one event adds
    times: Array
    shares: Array  # pieces by arms: each arm's share of the events that proportional hazards expect then


def without_effects(model: Model, parameters: Array) -> Array:
    return parameters * (np.arange(model.size) >= model.n_effects)


def _shares(sets: RiskSets, arm: Array, risk: Array) -> Array:
    """Events by arms. Tied events have no order, so they get their mean."""
    each = sets.sums((arm == np.arange(arm.max() + 1)[:, None]) * risk) / sets.sums(risk)
    return np.array([np.bincount(sets.with_ties, row)[sets.with_ties] / sets.ties for row in each]).T


def _prior_left(shape: float, moments: Array, end: float) -> Array:
    """The prior's participants who are at risk after each moment: its survivors, and those whose events are to come."""
    return shape * (1 + (_prior_times(end) > moments[:, None]).mean(axis=1))


def _prior_times(end: float) -> Array:
    return end * (np.arange(_PRIOR_JUMPS) + 0.5) / _PRIOR_JUMPS


def _pieces(own: RiskSets, risk: Array, trial: RiskSets, shares: Array, horizon: float, shape: float) -> _Pieces:
    borrowed = trial.event_times[trial.event_times <= own.time[0]]
    times = np.append(own.event_times, borrowed)
    events = np.append(np.ones(len(own.events)), np.full(len(borrowed), _BORROWED_EVENTS / len(trial.events)))
    with_prior = own.sums(risk, gone=1 - _prior_left(shape, own.event_times, min(horizon, trial.time[0])))
    exposed = np.append(with_prior, running_sums(risk)[own.at_risk(borrowed)])
    order = np.lexsort((-exposed, times))
    times, events, exposed = times[order], events[order], exposed[order]
    shares = shares[np.searchsorted(-trial.event_times, -times)]
    progress = (
        np.cumsum(events) / events.sum() / _PIECE_EVENTS
        - np.log(exposed / risk.sum()) / _PIECE_FALL
        + np.cumsum(np.abs(np.diff(shares, axis=0, prepend=shares[:1])).sum(axis=1)) / _PIECE_SHARES
    )
    piece = np.unique(np.floor(progress) + (times > horizon) / 2, return_inverse=True)[1]
    total, hazard = np.bincount(piece, events), np.bincount(piece, events / exposed)
    # Measured back from the horizon, so that rounding cannot carry a piece past it.
    mean_times = horizon - np.bincount(piece, events / exposed * (horizon - times)) / hazard
    mean_shares = np.array([np.bincount(piece, events * share) / total for share in shares.T]).T
    return _Pieces(total, hazard / total, mean_times, mean_shares)


def _tilted(weights: Array, arm: Array, shares: Array) -> Array:
    """Exponential tilting by Newton's method, until every arm has the events that its `shares` expect of it.

    `weights` are draws by pieces, `arm` says whose each piece is, and `shares` are draws by pieces by arms.
    """
    residuals = (np.eye(shares.shape[2])[arm] - shares)[..., 1:]
    weights, moving = weights.copy(), np.arange(len(weights))
    for _ in range(_MOST_STEPS):
        each = residuals[moving]
        weighted = (each * weights[moving, :, None]).transpose(0, 2, 1)
        information = weighted @ each + 1e-12 * np.eye(each.shape[2])
        change = -(each @ np.linalg.solve(information, weighted.sum(axis=2, keepdims=True)))[..., 0]
        size = np.abs(change).max(axis=1)
        weights[moving] *= np.exp(change / np.maximum(size / _LARGEST_STEP, 1)[:, None])
        if not len(moving := moving[size > 0.01]):
            break
    return weights


class OwnHazards:
    """What does not vary much between draws is worked out once, at their mean."""

    def __init__(self, model: Model, trial: RiskSets, horizon: float, centre: Array, shapes: Array) -> None:
        """`shapes` are the prior's events before the horizon in each arm, and as many survivors."""
        self.shapes = shapes
        self.model, self.centre, self.horizon, self.n_events = model, centre, horizon, len(trial.events)
        arm, risk = model.data.arm, np.exp(model.design.predict(centre))
        shares, jumps = _shares(trial, arm, risk), 1 / trial.sums(risk)
        risk = np.exp(model.design.predict(without_effects(model, centre)))
        prior_times = _prior_times(end := min(horizon, trial.time[0]))
        self.rows = [np.flatnonzero(arm == each) for each in range(len(model.data.arms))]
        self.pieces, self.times, self.jumps, self.exposures, self.beyond_prior_jumps = [], [], [], [], []
        for rows, share, shape in zip(self.rows, shares.T, shapes, strict=True):
            own = RiskSets(trial.time[rows], model.y[rows])
            pieces = _pieces(own, risk[rows], trial, shares, horizon, shape)
            inside = pieces.times <= horizon
            times = np.append(pieces.times[inside], prior_times)
            self.pieces.append(pieces)
            self.times.append(times)
            # The prior's participants are like the one who was followed longest.
            like = risk[rows][0]
            followed = running_sums(risk[rows])[np.searchsorted(-own.time, -prior_times)]
            self.beyond_prior_jumps.append(followed / like + _prior_left(shape, prior_times, end))
            self.jumps.append(np.append(pieces.jumps[inside], np.full(_PRIOR_JUMPS, 1 / like)))
            # Each row's part in what the arm tells of the hazard ratio, and then in each jump's risk set.
            informing = trial.accrued(jumps * (1 - share))[rows] + 1e-12 * jumps.min()
            exposed = np.arange(len(rows))[:, None] < np.maximum(own.at_risk(times), 1)
            exposures = np.column_stack([informing, exposed]) * risk[rows, None]
            self.exposures.append((exposures / exposures.sum(axis=0)).astype(np.float32))

    def _growth(self, arm: int, draws: Array) -> Array:
        """How many times its value at the mean each of the arm's exposures is, in every draw."""
        design, rows, exposures = self.model.design, self.rows[arm], self.exposures[arm]
        if design.size == design.n_effects:
            return np.ones((len(draws), exposures.shape[1]))
        # Single precision is twice as fast, and far finer than Monte Carlo error.
        moves, x = (
            without_effects(self.model, draws - self.centre).astype(np.float32),
            design.dense[rows].astype(np.float32),
        )
        parts = [np.exp((moves[part] @ x.T).clip(-60, 60)) @ exposures for part in chunks(len(draws), len(rows))]
        return np.concatenate(parts).astype(float)

    def _weights(self, log_hazard_ratios: Array, rng: np.random.Generator) -> list[Array]:
        """For each arm, its events in every piece, given how far each draw moves each arm's hazard from the mean."""
        sizes = [len(pieces.events) for pieces in self.pieces]
        arm, events = np.repeat(np.arange(len(sizes)), sizes), np.concatenate([p.events for p in self.pieces])
        typical = np.concatenate([pieces.shares for pieces in self.pieces])
        # A gamma variable of a tiny shape can underflow to 0, which no tilt would move.
        weights = rng.gamma(events, size=(len(log_hazard_ratios), len(events))) + 1e-6 * events
        for part in chunks(len(weights), typical.size):
            shares = typical * np.exp(log_hazard_ratios[part, None])
            weights[part] = _tilted(weights[part], arm, shares / shares.sum(axis=2, keepdims=True))
        weights *= (rng.gamma(self.n_events, size=len(weights)) / weights.sum(axis=1))[:, None]
        return np.split(weights, np.cumsum(sizes)[:-1], axis=1)

    def draw(self, draws: Array, rng: np.random.Generator) -> list[tuple[Array, Array]]:
        """For each arm, its cumulative hazard in every draw over each span of time up to the horizon, and those spans.

        It is the hazard of someone whose linear predictor is 0 without the arm.
        """
        growths = [self._growth(arm, draws) for arm in range(len(self.rows))]
        effects = np.insert((draws - self.centre)[:, : self.model.n_effects], 0, 0, axis=1)
        weights = self._weights(effects + np.log([growth[:, 0] for growth in growths]).T, rng)
        curves = []
        for arm, pieces in enumerate(self.pieces):
            # A gamma weight over those at risk would not do for part of an event among a few.
            size = (len(draws), _PRIOR_JUMPS)
            passing = rng.beta(self.beyond_prior_jumps[arm], self.shapes[arm] / _PRIOR_JUMPS, size)
            prior = -np.log(np.maximum(passing, 1e-300))
            events = np.hstack([weights[arm][:, pieces.times <= self.horizon], prior])
            order = np.argsort(self.times[arm])
            hazards = running_sums((events * self.jumps[arm] / growths[arm][:, 1:])[:, order])
            curves.append((hazards, np.diff(self.times[arm][order], prepend=0, append=self.horizon)))
        return curves
