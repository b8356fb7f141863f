"""The linear predictor that every outcome type shares."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from trialbayes.core.errors import UserError
from trialbayes.core.scale import Array
from trialbayes.families.dataset import Dataset
from trialbayes.priors.mixture import exchangeable

# Stan's likelihoods for weighted rows are slower for each row, so merging must save a lot to pay.
_WORTH_MERGING = 8


def merge_equal_rows(data: Dataset) -> Dataset:
    """One weighted row for each distinct one, in an order that does not depend on the file's."""
    categories = [*data.factors.values(), *data.subgroups.values(), *([data.group] if data.group else [])]
    key = np.zeros(len(data.arm), dtype=np.int64)
    for column in (data.arm, *data.outcome.values(), *data.covariates.values(), *(c.codes for c in categories)):
        values, codes = np.unique(column, return_inverse=True)
        _, first, key = np.unique(key * len(values) + codes, return_index=True, return_inverse=True)
        if len(first) > max(4 * len(data.arms), data.weight.sum() / _WORTH_MERGING):
            return data
    return replace(data.take(first), weight=np.bincount(key, data.weight))


def independent(columns: Array, weight: Array) -> Array:
    """Which centred columns are not combinations of those before them."""
    gram = columns.T @ (columns * weight[:, None]) / weight.sum()
    kept = np.zeros(len(gram), dtype=bool)
    for j, size in enumerate(np.diag(gram).copy()):
        kept[j] = gram[j, j] > max(1e-9 * size, 1e-20)
        if kept[j]:
            gram -= np.outer(gram[:, j], gram[j] / gram[j, j])
    return kept


def _contrasts(codes: Array, weight: Array) -> Array:
    """A factor's columns. Independent priors on them give every two levels the same prior on their difference."""
    sizes = np.bincount(codes, weight)
    others = np.setdiff1d(np.flatnonzero(sizes), sizes.argmax())
    by_level = np.zeros((len(sizes), len(others)))
    by_level[others] = np.linalg.cholesky(exchangeable(len(others)))
    return by_level[codes]


class Design:
    """Coefficients run: effects, intercept, covariates and factors, shrunken interactions, then one for each group.

    Every column is centred, and a covariate is divided by its SD, so that one weak prior suits any units. Groups are
    kept as codes, not as columns. With a `subgroup`, the effects are those in each of its levels, unless `shrink` makes
    them deviations from a common effect.
    """

    def __init__(self, data: Dataset, intercept: bool, subgroup: str | None = None, shrink: bool = False) -> None:
        self.weight = data.weight
        self.arm_shares = data.sizes()[1:] / data.weight.sum()
        arms = (data.arm[:, None] == np.arange(1, len(data.arms))) - self.arm_shares
        names, nuisance = self._nuisance(data, subgroup)
        kept = independent(np.hstack([nuisance, arms]), data.weight)
        if not kept[len(names) :].all():
            raise UserError(
                "The covariates and factors together give away the arm, so its effect cannot be told from theirs. "
                "Adjust only for what was measured before randomisation."
            )
        self.adjusted_for = list(dict.fromkeys(name for name, keep in zip(names, kept, strict=False) if keep))
        blocks = [arms, np.ones((len(arms), int(intercept))), nuisance[:, kept[: len(names)]]]
        self.n_shrunk = 0
        if subgroup:
            levels = data.subgroups[subgroup].codes[:, None] == np.arange(len(data.subgroups[subgroup].names))
            # Deviations are shrunk in coordinates that make the arms exchangeable.
            arms = arms @ self.deviation_root if shrink else arms
            interactions = (arms[:, :, None] * levels[:, None, :]).reshape(len(arms), -1)
            blocks = [*blocks, interactions] if shrink else [interactions, *blocks[1:]]
            self.n_shrunk = interactions.shape[1] * shrink
        self.n_effects = blocks[0].shape[1]
        self.x = np.asfortranarray(np.hstack(blocks))
        self.n_fixed = self.x.shape[1]
        self.group = np.unique(data.group.codes, return_inverse=True)[1] if data.group else np.zeros(0, dtype=int)
        self.n_groups = int(self.group.max(initial=-1)) + 1
        self.size = self.n_fixed + self.n_groups

    @property
    def deviation_root(self) -> Array:
        """From a subgroup's shrunken coefficients to each arm's deviation from its common effect."""
        return np.linalg.cholesky(exchangeable(len(self.arm_shares)))

    @cached_property
    def arm_levels(self) -> Array:
        """From the effects and the intercept to each arm's linear predictor, at the mean of all else."""
        count = len(self.arm_shares)
        return np.column_stack([np.eye(count + 1)[:, 1:] - self.arm_shares, np.ones(count + 1)])

    def _nuisance(self, data: Dataset, subgroup: str | None) -> tuple[list[str], Array]:
        def centred(column: Array) -> Array:
            return column - np.average(column, weights=data.weight)

        columns = []
        for name, values in data.covariates.items():
            if np.ptp(values[data.weight > 0]) > 0:
                columns.append((name, centred(values) / np.sqrt(np.average(centred(values) ** 2, weights=data.weight))))
        for name, factor in (data.factors | ({subgroup: data.subgroups[subgroup]} if subgroup else {})).items():
            columns += [(name, centred(column)) for column in _contrasts(factor.codes, data.weight).T]
        matrix = np.column_stack([column for _, column in columns]) if columns else np.zeros((len(data.arm), 0))
        return [name for name, _ in columns], matrix

    @cached_property
    def dense(self) -> Array:
        """With a column for each group."""
        return np.hstack([self.x, self.group[:, None] == np.arange(self.n_groups)]) if self.n_groups else self.x

    def predict(self, coefficients: Array) -> Array:
        """For one set of coefficients, or for a stack of them."""
        eta = coefficients[..., : self.n_fixed] @ self.x.T
        return eta + coefficients[..., self.n_fixed + self.group] if self.n_groups else eta

    def group_sums(self, rows: Array) -> Array:
        sums = [np.bincount(self.group, column, self.n_groups) for column in rows.T]
        return np.array(sums).reshape(-1, self.n_groups).T

    def project(self, rows: Array) -> Array:
        """X' times the columns of `rows`."""
        return np.vstack([self.x.T @ rows, self.group_sums(rows)]) if self.n_groups else self.x.T @ rows

    def gram(self, weight: Array) -> Array:
        """X' diag(weight) X."""
        left = self.project(self.x * weight[:, None])
        if not self.n_groups:
            return left
        return np.hstack([left, np.vstack([left[self.n_fixed :].T, np.diag(np.bincount(self.group, weight))])])

    def n_cluster_level(self) -> int:
        """The parameters that only differences between groups can tell, an intercept among them."""
        columns = self.x[:, np.ptp(self.x, axis=0) > 0]
        within = columns - (self.group_sums(columns) / np.bincount(self.group)[:, None])[self.group]
        return 1 + int((~independent(within, self.weight)).sum())
