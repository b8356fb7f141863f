"""Least squares that assumes no common variance: Welch's test, and its adjusted form."""

import numpy as np

from trialbayes.core.scale import Array

_NO_RESIDUAL = 1e-9


class Welch:
    """The covariance is HC2 (MacKinnon and White, J Econometrics 1985;29:305). The degrees of freedom are Bell and
    McCaffrey's, worked out at each arm's own variance as in Imbens and Kolesár (Rev Econ Stat 2016;98:701).

    With the arms as the only columns, both are exactly Welch's. A row stands for `weight` equal ones.
    """

    def __init__(self, x: Array, y: Array, arm: Array, weight: Array) -> None:
        self.weight = weight
        inverse = np.linalg.inv(np.linalg.qr(x * np.sqrt(weight)[:, None], mode="r"))
        self.axes = x @ inverse
        self.influence = self.axes @ inverse.T  # of one participant's outcome on each coefficient
        self.coefficients = self.influence.T @ (weight * y)
        squares, free = (y - x @ self.coefficients) ** 2, 1 - (self.axes**2).sum(axis=1)
        self.arm_variances = np.bincount(arm, weight * squares) / np.bincount(arm, weight * free).clip(_NO_RESIDUAL)
        self.variances = self.arm_variances[arm]
        self.inflation = (free > _NO_RESIDUAL) / free.clip(_NO_RESIDUAL)
        # Somebody alone in a category has no residual, and takes the arm's variance.
        own = np.where(self.inflation, squares * self.inflation, self.variances)
        self.covariance = self.influence.T @ (self.influence * (weight * own)[:, None])

    def _gram(self, values: Array) -> Array:
        return self.axes.T @ (self.axes * (self.weight * values)[:, None])

    def df_of(self, combination: Array) -> float:
        """The estimated variance is a weighted sum of squared residuals, whose mean and variance give the answer."""
        shares, variances = (self.influence @ combination) ** 2 * self.inflation, self.variances
        # The residuals' covariance is diag(variances) + U K U', with U = [axes, variances * axes] and K the core.
        eye, plain = np.eye(len(combination)), self._gram(variances)
        core = np.block([[plain, -eye], [-eye, 0 * eye]])

        def through_core(values: Array) -> Array:
            grams = [self._gram(values * variances**power) for power in range(3)]
            return core @ np.block([grams[:2], grams[1:]])

        low_rank = through_core(shares)
        mean = self.weight @ (shares * variances) + np.trace(low_rank)
        cross = np.trace(through_core(shares**2 * variances))
        half_variance = self.weight @ (shares * variances) ** 2 + 2 * cross + (low_rank * low_rank.T).sum()
        return float(mean**2 / half_variance) if half_variance > 0 else np.inf
