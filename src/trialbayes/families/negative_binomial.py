"""Negative binomial regression, with exposure as an offset."""

from typing import Any

import numpy as np
from scipy.special import chdtrc, gammaln, ndtr, polygamma, psi

from trialbayes.core.formatting import format_p
from trialbayes.core.scale import Array
from trialbayes.families.classical import ClassicalFit, maximum_likelihood, penalised_peak
from trialbayes.families.mixed import expected_given_data, mixed_fit
from trialbayes.families.model import Absolute, Check, RowModel, Slopes
from trialbayes.families.overall import OverallRisk
from trialbayes.families.standardise import standardise

# Caps theta in the Poisson limit, beyond which differences of log gamma functions are lost to rounding.
_LEAST_DISPERSION = 1e-6
_LEAST_UNEXPLAINED = 0.05  # of the variance of the number of zeros, since a small trial's information is noisy
_WITH_GROUPS = 1.25  # the normal approximation to small groups' intercepts understates that variance by up to this


def _theta(extra: Array) -> Any:
    return 1 / (np.exp(2 * extra[..., 0]) + _LEAST_DISPERSION)


class NegativeBinomial(RowModel):
    """The variance is mu + mu^2 / theta. The extra parameter is the log of 1 / sqrt(theta)."""

    stan_family = 3
    assumes_spread = True
    n_extra = 1
    name = "negative binomial regression"

    def prepare(self) -> None:
        exposure = self.data.outcome["exposure"]
        # With the overall rate in the offset, the intercept is near 0 in any unit of time.
        self.overall_rate = (self.weight @ self.y + 0.5) / (self.weight @ exposure)
        self.offset = np.log(exposure * self.overall_rate)
        self.values, self.which = np.unique(self.y, return_inverse=True)
        mean_count = (self.weight @ self.y + 0.5) / self.weight.sum()
        shares = self.exposures / self.exposures.sum()
        self.overall_risk = OverallRisk(self.design.arm_levels, shares, np.log(mean_count))

    def start(self) -> Array:
        return np.append(np.zeros(self.design.size), -0.5)

    def log_densities(self, eta: Array, extra: Array) -> Array:
        theta, log_mean = _theta(extra), eta + self.offset
        by_value = (
            gammaln(self.values + theta) - gammaln(theta) - self.values * np.log(theta) - gammaln(self.values + 1)
        )
        return by_value[self.which] + self.y * log_mean - (self.y + theta) * np.log1p(np.exp(log_mean) / theta)

    def slopes(self, eta: Array, extra: Array) -> Slopes:
        theta, mean, y = _theta(extra), np.exp(eta + self.offset), self.y
        total, square = theta + mean, np.exp(2 * extra[0])
        first = (psi(self.values + theta) - psi(theta))[self.which] - np.log1p(mean / theta) + (mean - y) / total
        second = (polygamma(1, self.values + theta) - polygamma(1, theta))[self.which]
        second = second + mean / (theta * total) - (mean - y) / total**2
        slope = -2 * square * theta**2
        bend = 2 * slope + 8 * square**2 * theta**3
        return Slopes(
            theta * (y - mean) / total,
            -theta * mean * (y + theta) / total**2,
            (first * slope)[:, None],
            (mean * (y - mean) / total**2 * slope)[:, None],
            lambda weight: np.array([[weight @ (second * slope**2 + first * bend)]]),
        )

    def extra_prior(self, extra: Array) -> tuple[float, Array, Array]:
        square = np.exp(2 * extra)
        return float(extra[0] - square[0] / 2), 1 - square, 2 * square[None]

    def expected(self, parameters: Array) -> Array:
        """Each row's outcome."""
        return np.exp(self.design.predict(parameters) + self.offset)

    def information(self, parameters: Array) -> Array:
        """What each row is expected to tell of its linear predictor."""
        return 1 / (np.exp(-self.design.predict(parameters) - self.offset) + 1 / _theta(self.extra(parameters)))

    def stan_data(self) -> dict[str, Any]:
        return super().stan_data() | {"log_exposure": self.offset}

    def absolute(self, draws: Array, rng: np.random.Generator, scale: Array | float | None = None) -> Absolute:
        rates = standardise(self, self.population(draws, scale), lambda eta, _: np.exp(eta))
        return {("rate", ""): self.overall_rate * rates}

    @property
    def exposures(self) -> Array:
        return np.bincount(self.data.arm, self.weight * self.data.outcome["exposure"])

    def intraclass_correlation(self, draws: Array, scale: Array) -> Array:
        """On the count scale, at the average exposure (Leckie et al., Psychol Methods 2020;25:787)."""
        mean, between = np.average(self.y, weights=self.weight), np.expm1(scale**2)
        return between / (between + 1 / max(mean, 0.5 / self.n) + np.exp(scale**2) / _theta(self.extra(draws)))

    def simulate(self, rows: Array, eta: Array, parameters: Array, rng: np.random.Generator) -> dict[str, Array]:
        theta = _theta(self.extra(parameters))
        means = rng.gamma(theta, np.exp(np.minimum(eta + self.offset[rows], 30)) / theta)
        return {"y": rng.poisson(means).astype(float), "exposure": self.data.outcome["exposure"][rows]}

    def statistics(self, outcome: dict[str, Array], weight: Array) -> dict[str, float]:
        mean = np.average(outcome["y"], weights=weight)
        sd = np.sqrt(np.average((outcome["y"] - mean) ** 2, weights=weight))
        return {"Mean count": mean, "SD of counts": sd, "Share of zeros": np.average(outcome["y"] == 0, weights=weight)}

    def checks(self, parameters: Array) -> list[Check]:
        fit = mixed_fit(self, self.start()) if self.design.n_groups else maximum_likelihood(self)
        return [self._dispersion(fit), self._zeros(fit)]

    def _dispersion(self, fit: ClassicalFit) -> Check:
        scale = max(fit.scale, 0.01) if fit.scale else None
        fitted = penalised_peak(self, fit.parameters, scale)
        poisson = penalised_peak(self, np.append(fitted.at[:-1], -20), scale, np.arange(self.size) < self.size - 1)
        # The Poisson model lies on the boundary, which halves the P value.
        p_value = chdtrc(1, max(2 * (fitted.height - poisson.height), 0)) / 2
        words = (
            f"Counts vary more between people than chance alone allows ({format_p(p_value)}). The model allows for "
            "this; a Poisson analysis would give too narrow an interval."
            if p_value < 0.05
            else f"There is no clear sign that counts vary more than chance allows ({format_p(p_value)}), so the model "
            "is close to a Poisson one."
        )
        return Check("Dispersion", True, words, float(_theta(self.extra(fit.parameters))), p_value)

    def _zeros(self, fit: ClassicalFit) -> Check:
        """The score test, in which the fit has already taken up part of the chance in the number of zeros."""
        extra, mean = self.extra(fit.parameters), np.exp(self.design.predict(fit.parameters) + self.offset)
        theta = _theta(extra)
        chance = expected_given_data(self, fit, lambda eta: (1 + np.exp(eta + self.offset) / theta) ** -theta)
        seen, expected = self.weight @ (self.y == 0), self.weight @ chance
        by_eta = -chance * mean * theta / (theta + mean)
        by_theta = chance * (mean / (theta + mean) - np.log1p(mean / theta))
        slopes = np.append(
            self.design.project((self.weight * by_eta)[:, None]),
            -2 * np.exp(2 * extra) * theta**2 * (self.weight @ by_theta),
        )
        whole = self.weight @ (chance * (1 - chance))
        variance = max(whole - slopes @ fit.covariance @ slopes, _LEAST_UNEXPLAINED * whole, 1e-12)
        variance *= _WITH_GROUPS if self.design.n_groups else 1
        p_value = ndtr((expected + 0.5 - seen) / np.sqrt(variance))
        advice = (
            "There is no clear sign of an excess."
            if p_value >= 0.05
            else "Some may never have been at risk: analyse 'any event' as a binary outcome too."
        )
        words = f"{seen:,.0f} participants have a count of zero, and the model expects {expected:,.0f}. {advice}"
        return Check("Excess zeros", p_value >= 0.05, words, seen - expected, p_value)

    def prior_words(self) -> list[str]:
        return [
            "For a participant's mean count m over all arms, m/(1 + m) has a uniform prior.",
            "With variance μ + μ²/θ, 1/√θ has a half-normal prior with scale 1.",
        ]
