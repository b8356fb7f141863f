"""The covariances of a continuous outcome over its visits, from unconstrained parameters."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from trialbayes.core.scale import Array

LOG_BETWEEN = -1.5  # a typical log SD between groups, in pooled SDs


def outer(vectors: Array) -> Array:
    return vectors[..., :, None] * vectors[..., None, :]


def _flat(matrices: Array) -> Array:
    return matrices.reshape(*matrices.shape[:-2], matrices.shape[-2] * matrices.shape[-1])


@dataclass(frozen=True)
class Covariances:
    """Within participants the covariance is unstructured. Between groups there is an SD for each of the first
    `n_between` visits, and one correlation for any two.

    The parameters run: log SDs within, by arm and visit; partial correlations as Fisher's z, by arm and row; log SDs
    between; the logit of that correlation. Every method takes one point or a stack of them.
    """

    offsets: Array  # added to the log SDs, by arm and visit
    own_sds: bool  # otherwise the arms share these parameters
    own_correlations: bool  # and these
    n_between: int = 0

    @cached_property
    def _below(self) -> Array:
        return np.tri(self.n_visits, k=-1, dtype=bool)

    @property
    def n_visits(self) -> int:
        return int(self.offsets.shape[1])

    @property
    def _n_pairs(self) -> int:
        return self.n_visits * (self.n_visits - 1) // 2

    @property
    def _n_correlations(self) -> int:
        return len(self.offsets) if self.own_correlations else 1

    @cached_property
    def counts(self) -> tuple[int, int, int, int]:
        """Of each kind of parameter."""
        sds = self.n_visits * (len(self.offsets) if self.own_sds else 1)
        return sds, self._n_correlations * self._n_pairs, self.n_between, int(self.n_between > 1)

    @cached_property
    def _parts(self) -> list[slice]:
        ends = np.cumsum(self.counts)
        return [slice(end - count, end) for end, count in zip(ends, self.counts, strict=True)]

    @property
    def size(self) -> int:
        return sum(self.counts)

    def point(self, log_sds: Array, partials: Array | float = 0.0) -> Array:
        """The parameters nearest to these log SDs, which are by arm and visit."""
        own, point = log_sds - self.offsets, np.zeros(self.size)
        point[self._parts[0]] = own.ravel() if self.own_sds else own.mean(axis=0)
        point[self._parts[1]], point[self._parts[2]] = partials, LOG_BETWEEN
        return point

    def log_sds(self, point: Array) -> Array:
        return self.offsets + point[..., self._parts[0]].reshape(*point.shape[:-1], -1, self.n_visits)

    def partials(self, point: Array) -> Array:
        return point[..., self._parts[1]]

    def _root(self, point: Array) -> tuple[Array, Array, Array]:
        """The correlation's Cholesky factor, the partial correlations, and the length left in a row at each entry."""
        shape = (*point.shape[:-1], self._n_correlations)
        z = np.zeros((*shape, self.n_visits, self.n_visits))
        z[..., self._below] = self.partials(point).reshape(*shape, self._n_pairs)
        partials, shrinks = np.tanh(z), np.cosh(z)
        left = shrinks / np.cumprod(shrinks, axis=-1)
        return (partials + np.eye(self.n_visits)) * left, partials, left

    def correlations(self, point: Array, arms: Array) -> Array:
        root = self._root(point)[0]
        return (root @ root.mT)[..., arms * self.own_correlations, :, :]

    def _between_parts(self, point: Array) -> tuple[Array, Array]:
        sds = np.zeros((*point.shape[:-1], self.n_visits))
        sds[..., : self.n_between] = np.exp(point[..., self._parts[2]])
        shared = expit(point[..., -1, None, None]) * (self.n_between > 1)
        return sds, shared

    def between(self, point: Array) -> Array:
        sds, shared = self._between_parts(point)
        return outer(sds) * (shared + (1 - shared) * np.eye(self.n_visits))

    def gradient(self, point: Array, by_within: Array, by_between: Array) -> Array:
        """From a function's derivatives by each arm's covariance, and by that between groups."""
        root, partials, left = self._root(point)
        by_correlation = by_within * outer(np.exp(self.log_sds(point)))
        by_sds = 2 * (by_correlation * (root @ root.mT)).sum(axis=-1)
        by_root = 2 * (by_correlation if self.own_correlations else by_correlation.sum(axis=-3, keepdims=True)) @ root
        so_far = np.cumsum(by_root * root, axis=-1)
        by_partials = by_root * left * (1 - partials**2) - partials * (so_far[..., -1:] - so_far)
        parts = [_flat(by_sds) if self.own_sds else by_sds.sum(axis=-2), _flat(by_partials[..., self._below])]
        if self.n_between:
            parts.append(2 * (by_between * self.between(point)).sum(axis=-1)[..., : self.n_between])
        if self.n_between > 1:
            sds, shared = self._between_parts(point)
            by_shared = by_between * outer(sds) * (1 - np.eye(self.n_visits)) * shared * (1 - shared)
            parts.append(_flat(by_shared).sum(axis=-1, keepdims=True))
        return np.concatenate(parts, axis=-1)
