"""The normal likelihood, for one visit or for several with an unstructured covariance.

It needs only the cross products of the columns, one matrix for each pattern of observed visits, whatever n is.
"""

from typing import Any

import numpy as np
from scipy.special import chdtrc

from trialbayes.core.formatting import format_number, format_p
from trialbayes.core.scale import Array
from trialbayes.families.dataset import Dataset
from trialbayes.families.model import NUISANCE_SD, Absolute, Check, Model
from trialbayes.families.newton import Derivatives


def moments(y: Array, weight: Array) -> tuple[float, float, float]:
    """The number, mean and SD of the values that are not missing."""
    y, weight = y[~np.isnan(y)], weight[~np.isnan(y)]
    n = weight.sum()
    mean = weight @ y / n if n else np.nan
    return n, mean, np.sqrt(weight @ (y - mean) ** 2 / (n - 1)) if n > 1 else np.nan


def by_visit(y: Array) -> Array:
    return y if y.ndim == 2 else y[:, None]


def pooled_sd(data: Dataset) -> float:
    """Within arms, at the last visit."""
    n, _, sd = np.array([moments(by_visit(a.outcome["y"])[:, -1], a.weight) for a in data.known_by_arm()]).T
    return float(np.sqrt(np.nansum((n - 1) * sd**2) / max((n - 1).sum(), 1)))


class Linear(Model):
    """The coefficients describe the last visit, in units of the pooled SD.

    The extra parameters are the shifts of each earlier visit, for everyone and then for each treatment, and the lower
    triangle of the covariance's Cholesky factor, row by row, with its diagonal as logarithms.
    """

    stan_family = 5
    merges_rows = False
    can_separate = False

    def __init__(self, data: Dataset, visits: list[str], **options: Any) -> None:
        self.visits = visits
        self.name = "mixed model for repeated measures" if visits else "linear regression"
        super().__init__(data, **options)

    def prepare(self) -> None:
        y, n_arms = by_visit(self.y), len(self.data.arms)
        self.unit, self.centre = pooled_sd(self.data), moments(y[:, -1], self.weight)[1]
        self.n_visits = y.shape[1]
        self.n_shifts, self.n_variances = n_arms * (self.n_visits - 1), self.n_visits * (self.n_visits + 1) // 2
        self.n_extra = self.n_shifts + self.n_variances
        self.triangle = np.tril_indices(self.n_visits)
        shifted = (self.data.arm[:, None] == np.arange(n_arms)) | (np.arange(n_arms) == 0)
        columns = np.hstack([self.design.dense, shifted, np.nan_to_num((y - self.centre) / self.unit)])
        codes, pattern = np.unique(~np.isnan(y) @ 2 ** np.arange(self.n_visits), return_inverse=True)
        self.observed = (codes[:, None] >> np.arange(self.n_visits)) % 2
        self.counts = np.bincount(pattern, self.weight)
        columns *= np.sqrt(self.weight)[:, None]
        self.products = np.array([columns[pattern == p].T @ columns[pattern == p] for p in range(len(codes))])

    def _shifts(self, parameters: Array) -> Array:
        """By arm and visit, with zeros for the last."""
        shape = (*parameters.shape[:-1], len(self.data.arms))
        shifts = self.extra(parameters)[..., : self.n_shifts].reshape(*shape, self.n_visits - 1)
        return np.concatenate([shifts, np.zeros((*shape, 1))], axis=-1)

    def _factor(self, parameters: Array) -> Array:
        factor = np.zeros((*parameters.shape[:-1], self.n_visits, self.n_visits))
        factor[..., *self.triangle] = parameters[..., -self.n_variances :]
        diagonal = np.arange(self.n_visits)
        factor[..., diagonal, diagonal] = np.exp(factor[..., diagonal, diagonal])
        return factor

    def _terms(self, parameters: Array) -> tuple[Array, Array, Array, Array]:
        """By pattern: the log determinant, the inverse covariance, columns times residuals, and their own products."""
        coefficients = np.repeat(parameters[: self.design.size, None], self.n_visits, axis=1)
        residual = np.vstack([-coefficients, -self._shifts(parameters), np.eye(self.n_visits)])
        factor, both = self._factor(parameters), self.observed[:, :, None] * self.observed[:, None, :]
        # An unobserved visit gets a variance of 1 by itself, which changes neither determinant nor inverse.
        covariance = np.where(both, factor @ factor.T, np.eye(self.n_visits)) + 1e-14 * np.eye(self.n_visits)
        against = self.products @ residual
        return np.linalg.slogdet(covariance)[1], np.linalg.inv(covariance) * both, against, residual.T @ against

    def log_likelihood(self, parameters: Array) -> float:
        log_determinants, inverses, _, squares = self._terms(parameters)
        return float(-(self.counts @ log_determinants + (inverses * squares).sum()) / 2)

    def _gradient(self, parameters: Array) -> Array:
        _, inverses, against, squares = self._terms(parameters)
        pull, factor = (against @ inverses).sum(axis=0), self._factor(parameters)
        by_factor = (inverses @ squares @ inverses - self.counts[:, None, None] * inverses).sum(axis=0) @ factor
        by_factor[np.diag_indices(self.n_visits)] *= np.diag(factor)
        by_shifts = pull[self.design.size : -self.n_visits, :-1]
        return np.concatenate([pull[: self.design.size].sum(axis=1), by_shifts.ravel(), by_factor[self.triangle]])

    def mean_derivatives(self, parameters: Array) -> Derivatives:
        inverses, size = self._terms(parameters)[1], self.design.size
        x, arms, earlier = slice(size), slice(size, -self.n_visits), inverses[:, :-1, :-1]
        precision, shifts = np.zeros((self.size, self.size)), slice(size, size + self.n_shifts)
        precision[x, x] = np.tensordot(inverses.sum(axis=(1, 2)), self.products[:, x, x], 1)
        cross = np.einsum("rpa,rv->pav", self.products[:, x, arms], inverses.sum(axis=2)[:, :-1]).reshape(size, -1)
        precision[x, shifts], precision[shifts, x] = cross, cross.T
        within = np.einsum("rab,rvw->avbw", self.products[:, arms, arms], earlier)
        precision[shifts, shifts] = within.reshape(self.n_shifts, self.n_shifts)
        return self._gradient(parameters), precision

    def derivatives(self, parameters: Array) -> Derivatives:
        gradient, precision = self.mean_derivatives(parameters)
        for j in range(self.size - self.n_variances, self.size):
            step = 1e-5 * (np.arange(self.size) == j)
            change = self._gradient(parameters - step) - self._gradient(parameters + step)
            precision[j] = precision[:, j] = change / 2e-5
        return gradient, precision

    def start(self) -> Array:
        """Least squares, so that a covariate that explains nearly everything leaves no long way to climb."""
        parameters, count = np.zeros(self.size), self.design.n_fixed
        if self.n_visits == 1:
            products = self.products[0]
            parameters[:count] = np.linalg.lstsq(products[:count, :count], products[:count, -1])[0]
            parameters[-1] = np.log(max(self._terms(parameters)[3].item() / self.weight.sum(), 1e-12)) / 2
        return parameters

    def stan_data(self) -> dict[str, Any]:
        return {"products": self.products, "observed": self.observed, "pattern_size": self.counts}

    def absolute(self, draws: Array, rng: np.random.Generator, scale: Array | float | None = None) -> Absolute:
        effects, draws = draws[:, : self.n_effects], self.population(draws, scale)
        overall = draws[:, : self.design.size] @ np.average(self.design.dense, axis=0, weights=self.weight)
        means = (overall - effects @ self.design.arm_shares)[:, None] + np.insert(effects, 0, 0, axis=1)
        return {("mean", ""): self.centre + self.unit * means}

    def visit_effects(self, draws: Array) -> dict[str, Array]:
        effects = self.unit * (draws[:, : self.n_effects, None] + self._shifts(draws)[:, 1:])
        return {visit: effects[..., index] for index, visit in enumerate(self.visits)}

    def intraclass_correlation(self, draws: Array, scale: Array) -> Array:
        return scale**2 / (scale**2 + (self._factor(draws)[:, -1] ** 2).sum(axis=1))

    def _sigma(self, parameters: Array) -> float:
        return float(np.linalg.norm(self._factor(parameters)[-1]))

    def simulate(self, rows: Array, eta: Array, parameters: Array, rng: np.random.Generator) -> dict[str, Array]:
        y = self.centre + self.unit * rng.normal(eta, self._sigma(parameters))
        return {"y": np.where(np.isnan(by_visit(self.y)[rows, -1]), np.nan, y)}

    def statistics(self, outcome: dict[str, Array], weight: Array) -> dict[str, float]:
        return dict(zip(("Mean", "SD"), moments(by_visit(outcome["y"])[:, -1], weight)[1:], strict=True))

    def checks(self, parameters: Array) -> list[Check]:
        """Bartlett's test on the residuals. Unequal spread matters little when the arms are of one size."""
        residuals = (by_visit(self.y)[:, -1] - self.centre) / self.unit - self.design.predict(parameters)
        arms = [self.data.arm == arm for arm in range(len(self.data.arms))]
        n, _, sd = np.array([moments(residuals[rows], self.weight[rows]) for rows in arms]).T
        if not (sd > 0).all():
            return []
        df = n - 1
        correction = 1 + ((1 / df).sum() - 1 / df.sum()) / (3 * self.n_effects)
        statistic = (df.sum() * np.log(df @ sd**2 / df.sum()) - df @ np.log(sd**2)) / correction
        p_value, ratio = chdtrc(self.n_effects, max(statistic, 0)), sd.max() / sd.min()
        passed = p_value >= 0.05 or ratio < 1.25 or (n.max() < 1.2 * n.min() and len(n) == 2)
        advice = (
            "One common SD will do."
            if passed
            else "The model assumes one SD, so intervals may be too narrow or too wide: try a logarithm as a variant."
        )
        words = f"The widest arm's SD is {format_number(ratio)} times the narrowest's ({format_p(p_value)}). {advice}"
        return [Check("Equal spread", passed, words, statistic, p_value)]

    def prior_words(self) -> list[str]:
        what = (
            "Each earlier visit's shifts, and the entries of the covariance's Cholesky factor (its diagonal as "
            "logarithms), have normal priors"
            if self.visits
            else "The logarithm of the residual SD has a normal prior"
        )
        return [f"The outcome is measured in pooled SDs for these priors. {what} with SD {NUISANCE_SD:g}."]
