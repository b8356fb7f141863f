"""The normal likelihood over one or more visits, with each group's effects at the visits integrated out.

It needs only sums and cross products of the columns, for each arm and pattern of observed visits, whatever n is.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trialbayes.core.scale import Array
from trialbayes.families.covariances import Covariances, outer
from trialbayes.families.design import Design


class Patterns:
    """A pattern is the participants of one arm who have the same visits. Columns are the design's, then the visits."""

    def __init__(self, design: Design, arm: Array, y: Array) -> None:
        self.n_fixed, self.n_visits, self.n_groups = design.n_fixed, y.shape[1], design.n_groups
        self.n_arms = design.arm_shares.size + 1
        seen = ~np.isnan(y)
        keys = (seen @ 2 ** np.arange(self.n_visits)) * self.n_arms + arm
        _, first, pattern = np.unique(keys, return_index=True, return_inverse=True)
        self.arm, self.observed, self.size = arm[first], 1.0 * seen[first], np.bincount(pattern, design.weight)
        self.in_arm = 1.0 * (np.arange(self.n_arms)[:, None] == self.arm)
        columns = np.hstack([design.x, np.nan_to_num(y)])
        weighted = columns * design.weight[:, None]
        self.products = np.array([columns[pattern == p].T @ weighted[pattern == p] for p in range(len(first))])
        # By group and pattern.
        self.group_sizes = np.zeros((self.n_groups, len(first)))
        self.group_sums = np.zeros((self.n_groups, len(first), columns.shape[1]))
        if self.n_groups:
            np.add.at(self.group_sizes, (design.group, pattern), design.weight)
            np.add.at(self.group_sums, (design.group, pattern), weighted)

    @cached_property
    def both(self) -> Array:
        """Which pairs of visits each pattern has."""
        return outer(self.observed)

    @cached_property
    def padding(self) -> Array:
        """An unobserved visit gets a variance of 1 by itself, which changes neither determinant nor inverse."""
        return (1 - self.both + 1e-14) * np.eye(self.n_visits)

    @property
    def cells(self) -> int:
        """About how many numbers one evaluation holds."""
        return (self.n_groups + len(self.arm)) * self.n_visits * (self.n_fixed + self.n_visits)

    def to_residuals(self, coefficients: Array, outcomes: float = 1.0) -> Array:
        """What turns the columns into residuals, from coefficients by visit. The outcomes may be taken as 0."""
        own = np.broadcast_to(outcomes * np.eye(self.n_visits), (*coefficients.shape[:-2], *[self.n_visits] * 2))
        return np.concatenate([-coefficients, own], axis=-2)


def _mixed(shares: Array, matrices: Array) -> Array:
    """A weighted sum of the matrices for each row of `shares`."""
    flat = matrices.reshape(*matrices.shape[:-2], matrices.shape[-1] ** 2)
    return (shares @ flat).reshape(*matrices.shape[:-3], len(shares), *matrices.shape[-2:])


def _times(matrices: Array, vectors: Array) -> Array:
    return np.einsum("...vw,...w->...v", matrices, vectors)


class Normal:
    """At one point of the covariances' parameters, or at each of a stack."""

    def __init__(self, patterns: Patterns, covariances: Covariances, point: Array) -> None:
        self.patterns, self.covariances, self.point = patterns, covariances, point
        log_sds = covariances.log_sds(point)[..., patterns.arm, :]
        self.precisions = patterns.both * outer(np.exp(-log_sds))
        self.log_determinant = 2 * (log_sds * patterns.observed).sum(axis=-1) @ patterns.size
        if patterns.n_visits > 1:
            correlations = covariances.correlations(point, patterns.arm) * patterns.both + patterns.padding
            self.precisions *= np.linalg.inv(correlations)
            self.log_determinant += np.linalg.slogdet(correlations)[1] @ patterns.size
        # What each group's rows say about its effects, and the covariance of those effects given the rows.
        self.information = _mixed(patterns.group_sizes, self.precisions)
        self.doubt = np.zeros_like(self.information)
        if covariances.n_between:
            between = covariances.between(point)[..., None, :, :]
            widening = np.eye(patterns.n_visits) + between @ self.information
            self.doubt = np.linalg.solve(widening, between)
            self.log_determinant += np.linalg.slogdet(widening)[1].sum(axis=-1)

    def residuals(self, to_residuals: Array, centres: Array | float = 0.0, push: Array | float = 0.0) -> "Residuals":
        """Each group's effects have the mean `centres`, and `push` is added to the slope of its rows' likelihood."""
        patterns, to_residuals = self.patterns, to_residuals[..., None, :, :]
        against = patterns.products @ to_residuals
        weighted = to_residuals @ self.precisions
        sums = patterns.group_sums.reshape(patterns.n_groups, patterns.products[..., 0].size)
        scores = sums @ weighted.reshape(*weighted.shape[:-3], -1, patterns.n_visits) + push
        centres = centres + np.zeros_like(scores)
        effects = centres + _times(self.doubt, scores - _times(self.information, centres))
        left = scores - _times(self.information, effects)
        squares = (against * weighted).sum(axis=(-3, -2, -1)) - (scores * effects + left * centres).sum(axis=(-2, -1))
        return Residuals(self, to_residuals, against, effects, left, squares)

    def by_parameters(self, squares: Array, by_between: Array) -> Array:
        """The gradient, given each pattern's weighted squares and the derivatives by the covariance between groups."""
        return self.covariances.gradient(self.point, _mixed(self.patterns.in_arm, squares), by_between) / 2

    @cached_property
    def effective_information(self) -> Array:
        """What each group's rows say about the mean of its effects."""
        return self.information - self.information @ self.doubt @ self.information

    def determinant_gradient(self) -> Array:
        """Of minus half the log determinant."""
        patterns, precisions = self.patterns, self.precisions
        squares = precisions @ _mixed(patterns.group_sizes.T, self.doubt) @ precisions
        squares -= patterns.size[:, None, None] * precisions
        return self.by_parameters(squares, -self.effective_information.sum(axis=-3))

    @cached_property
    def links(self) -> Array:
        """The information shared by each group's effects and the coefficients: groups by visits by coefficients."""
        patterns = self.patterns
        links = np.tensordot(patterns.group_sums[..., : patterns.n_fixed], self.precisions, (1, 0))
        return links.reshape(patterns.n_groups, patterns.n_fixed * patterns.n_visits, patterns.n_visits).mT

    def coefficient_precision(self) -> Array:
        """For coefficients that run column by column, and within a column visit by visit."""
        count, size = self.patterns.n_fixed, self.links.shape[-1]
        precision = np.tensordot(self.patterns.products[:, :count, :count], self.precisions, (0, 0))
        through_groups = self.links.reshape(-1, size).T @ (self.doubt @ self.links).reshape(-1, size)
        return precision.transpose(0, 2, 1, 3).reshape(size, size) - through_groups


@dataclass(frozen=True)
class Residuals:
    """For one set of coefficients, or for each of a stack."""

    normal: Normal
    to_residuals: Array
    against: Array  # each pattern's columns times its residuals, before the groups' effects
    effects: Array  # each group's expected effects
    by_centres: Array  # the log likelihood's derivatives by the mean of each group's effects
    squares: Array  # the residuals' weighted sum of squares

    @property
    def log_likelihood(self) -> float:
        return float(-(self.normal.log_determinant + self.squares) / 2)

    @cached_property
    def _against_effects(self) -> Array:
        sums = self.normal.patterns.group_sums
        flat = sums.reshape(len(sums), sums.shape[1] * sums.shape[2]).T @ self.effects
        return flat.reshape(*flat.shape[:-2], *sums.shape[1:], -1)

    def by_coefficients(self) -> Array:
        against = (self.against - self._against_effects)[..., : self.normal.patterns.n_fixed, :]
        return (against @ self.normal.precisions).sum(axis=-3)

    def squares_gradient(self) -> Array:
        """Of minus half the sum of squares, by the covariances' parameters."""
        normal, cross = self.normal, self.to_residuals.mT @ self._against_effects
        squares = self.to_residuals.mT @ self.against - cross - cross.mT
        squares += _mixed(normal.patterns.group_sizes.T, outer(self.effects))
        return normal.by_parameters(
            normal.precisions @ squares @ normal.precisions, self.by_centres.mT @ self.by_centres
        )
