"""Operating characteristics, each with its Monte Carlo error, gathered from batches in constant memory."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from trialbayes.core.scale import Array
from trialbayes.core.tables import Row, Tables
from trialbayes.sequential.blueprint import Blueprint, Truth
from trialbayes.sequential.posterior import Posterior
from trialbayes.sequential.rules import SUCCESS, VERDICTS
from trialbayes.sequential.simulate import Batch, simulate

_QUANTILES = {"n_10": 0.1, "n_25": 0.25, "median_n": 0.5, "n_75": 0.75, "n_90": 0.9}


class Means:
    """Running means by name. A NaN is left out."""

    def __init__(self) -> None:
        self._sums: dict[str, Array] = defaultdict(lambda: np.zeros(3))

    def add(self, **named: Array) -> None:
        for name, values in named.items():
            known = values[~np.isnan(values)].astype(float)
            self._sums[name] += len(known), known.sum(), np.square(known).sum()

    def row(self) -> Row:
        row: Row = {}
        for name, (count, total, squares) in self._sums.items():
            mean = total / count if count else None
            row[name] = mean
            row[f"{name}_mcse"] = None if mean is None else np.sqrt(max(squares / count - mean**2, 0) / count)
        return row


def headline(blueprint: Blueprint, truth: Truth, simulations: int, seed: int) -> Row:
    """The probability of success and the mean size alone, which is quicker."""
    means = Means()
    for batch in simulate(blueprint, truth, simulations, seed):
        means.add(p_success=batch.verdict == SUCCESS, mean_n=batch.n.sum(axis=0))
    return means.row()


def characteristics(blueprint: Blueprint, truth: Truth, simulations: int, seed: int, level: float) -> Tables:
    design = blueprint.design
    whole, arms, looks = Means(), [Means() for _ in design.arms[1:]], [Means() for _ in design.looks]
    sizes: Counter[int] = Counter()
    for batch in simulate(blueprint, truth, simulations, seed):
        posterior = Posterior(batch.final, blueprint.prior, blueprint.rules.benefit)
        _add_whole(whole, batch, blueprint, posterior)
        _add_arms(arms, batch, posterior, level)
        _add_looks(looks, batch)
        sizes.update(batch.n.sum(axis=0).tolist())
    about = {"meaning": blueprint.meaning(truth), "simulations": simulations}
    return {
        "operating": [whole.row() | _spread(sizes) | about],
        "operating_arms": [
            {"arm": name, "versus": design.control, "measure": design.scale.measure}
            | {"true_effect": design.scale.from_link(effect) if isinstance(effect, float) else None, "level": level}
            | means.row()
            for name, effect, means in zip(design.arms[1:], truth.effects, arms, strict=True)
        ],
        "operating_looks": [
            {"look": index + 1, "size": size} | means.row()
            for index, (size, means) in enumerate(zip(design.looks, looks, strict=True))
        ],
        "operating_sizes": [
            {"n": n, "probability": share, "probability_mcse": np.sqrt(share * (1 - share) / simulations)}
            for n, share in ((n, count / simulations) for n, count in sorted(sizes.items()))
        ],
    }


def _add_whole(means: Means, batch: Batch, blueprint: Blueprint, posterior: Posterior) -> None:
    rules, won, shares = blueprint.rules, batch.verdicts == SUCCESS, batch.shares
    means.add(p_success=shares.pop("success"), mean_n=batch.n.sum(axis=0))
    means.add(p_false_success=(won & ~blueprint.is_effective(batch.effects)).any(axis=0))
    means.add(**{f"p_{name}": share for name, share in shares.items()})
    means.add(p_early=batch.last_look < len(batch.best) - 1, p_withheld=posterior.withheld, mean_duration=batch.time)
    if blueprint.design.lag:
        upheld = won & (posterior.better(rules.null) > min(rules.success_thresholds))
        means.add(p_reversed=won.any(axis=0) & ~upheld.any(axis=0))


def _add_arms(arms: Iterable[Means], batch: Batch, posterior: Posterior, level: float) -> None:
    errors = posterior.medians() - batch.effects
    covered = np.where(posterior.withheld, np.nan, np.abs(posterior.below(batch.effects) - 0.5) < level / 2)
    for arm, means in enumerate(arms):
        means.add(**{f"p_{name}": batch.verdicts[arm] == code for code, name in enumerate(VERDICTS) if code})
        means.add(mean_n=batch.n[arm + 1], bias=errors[arm], mse=errors[arm] ** 2, coverage=covered[arm])


def _add_looks(looks: Iterable[Means], batch: Batch) -> None:
    shares = batch.shares
    for look, means in enumerate(looks):
        here = batch.last_look == look
        means.add(p_stop=here, p_stopped_by=batch.last_look <= look)
        means.add(**{f"p_{name}": here & share for name, share in shares.items()})
        means.add(p_withheld=(batch.last_look >= look) & np.isnan(batch.best[look]))


def _spread(sizes: Counter[int]) -> Row:
    n, counts = np.array(sorted(sizes.items()), float).T
    total = counts.sum()
    variance, fourth = (counts @ (n - counts @ n / total) ** power / total for power in (2, 4))
    sd_error = np.sqrt(max(fourth - variance**2, 0) / (4 * variance * total)) if variance else 0.0
    row = {"sd_n": np.sqrt(variance), "sd_n_mcse": sd_error}
    for name, share in _QUANTILES.items():
        # A quantile's error is half the distance between those one binomial standard error to either side.
        ranks = total * share + np.array([-1, 0, 1]) * np.sqrt(total * share * (1 - share))
        low, middle, high = n[np.searchsorted(np.cumsum(counts), ranks)]
        row |= {name: middle, f"{name}_mcse": (high - low) / 2}
    return row
