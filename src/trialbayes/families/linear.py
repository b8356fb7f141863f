"""Linear regression, for one visit or for several."""

from functools import cached_property
from typing import Any

import numpy as np

from trialbayes.core.errors import UserError
from trialbayes.core.scale import Array
from trialbayes.families.covariances import LOG_BETWEEN, Covariances
from trialbayes.families.dataset import Dataset
from trialbayes.families.model import NUISANCE_SD, Absolute, Check, Model
from trialbayes.families.newton import Derivatives
from trialbayes.families.normal import Normal, Patterns, Residuals
from trialbayes.families.reml import Reml
from trialbayes.families.spread import by_visit, equal_spread, moments, pooled_sd
from trialbayes.families.standardise import chunks

_EARLIER_EFFECT_SD = 1000.0  # as good as flat, so that it does not matter which arm is the control
_CORRELATION_SD = 1.0
_LOG_BETWEEN_SD = 1.0
# With fewer participants than this for each visit, an arm's own correlations add more noise than they remove bias.
_LEAST_FOR_CORRELATIONS = 5
_WIDEST_HELD_RATIO = 3.0  # of an arm's SD to the others' typical one
_STEP = 1e-5


class Linear(Model):
    """The design's coefficients and group intercepts describe the last visit. Each visit is in its own pooled SDs.

    The extra parameters are each column's coefficients at the earlier visits, then those of the `covariances`. At an
    earlier visit a group's effect is a multiple of its intercept, plus a part of its own that is integrated out.
    """

    stan_family = 5
    merges_rows = False
    can_separate = False

    def __init__(self, data: Dataset, visits: list[str], equal_variances: bool, **options: Any) -> None:
        self.visits, self.equal_variances = visits, equal_variances
        self.name = "mixed model for repeated measures" if visits else "linear regression"
        super().__init__(data, **options)

    def prepare(self) -> None:
        y, design = by_visit(self.y), self.design
        self.n_visits = y.shape[1]
        self.units = np.array([pooled_sd(self.data, visit) for visit in y.T])
        centres = np.array([moments(visit, self.weight)[1] for visit in y.T])
        self.unit, self.centre, self.standardised = self.units[-1], centres[-1], (y - centres) / self.units
        self.patterns = Patterns(design, self.data.arm, self.standardised)
        self._check_attendance()
        sizes = (self.patterns.in_arm * self.patterns.size) @ self.patterns.observed
        self.arms_differ = by_arm = not self.equal_variances and bool(sizes.min() > 1)
        offsets = np.zeros_like(sizes)
        self.holds_ratios = by_arm and len(offsets) > 1 and self._is_crowded()
        self.own_correlations = by_arm and not self.holds_ratios and self._has_many_pairs()
        if self.holds_ratios:
            log_sds, limit = self.reml.covariances.log_sds(self.reml.point), np.log(_WIDEST_HELD_RATIO)
            offsets = np.clip(log_sds - log_sds.mean(axis=0), -limit, limit)
        n_between = self.n_visits - 1 if design.n_groups else 0
        self.covariances = Covariances(offsets, by_arm and not self.holds_ratios, self.own_correlations, n_between)
        self.n_earlier = design.n_fixed * (self.n_visits - 1)
        self.n_extra = self.n_earlier + self.covariances.size
        earlier = design.size + np.arange(self.n_earlier).reshape(design.n_fixed, self.n_visits - 1)
        # Where each coefficient stands among the parameters, by column and visit.
        self.places = np.column_stack([earlier, np.arange(design.n_fixed)])
        self.intercepts, self.variances = slice(design.n_fixed, design.size), slice(earlier.size + design.size, None)

    def _check_attendance(self) -> None:
        """Stops where the columns and the other visits predict a visit exactly, so that the likelihood has no peak."""
        patterns, count = self.patterns, self.design.n_fixed
        together = np.tensordot(patterns.size, patterns.both, 1)
        for visit, name in enumerate(self.visits):
            gram = np.tensordot(patterns.observed[:, visit], patterns.products[:, :count, :count], 1)
            seen = together[visit, visit]
            needed = np.linalg.matrix_rank(gram, hermitian=True) + (together[visit] == seen).sum()
            if seen < needed:
                raise UserError(
                    f"Only {seen:.0f} participants have an outcome at '{name}', and its coefficients and its "
                    f"correlations with the other visits need {needed}. Leave some visits out, or adjust for less."
                )

    def _is_crowded(self) -> bool:
        """Whether the coefficients could use up half of an arm's outcomes at some visit, as with many small strata.

        The likelihood then peaks where they fit that arm nearly exactly, far from the bulk of the posterior.
        """
        patterns, count = self.patterns, self.design.n_fixed
        for members in (arm * visit for arm in patterns.in_arm for visit in patterns.observed.T):
            sizes = patterns.group_sizes @ members
            sums = (members @ patterns.group_sums)[sizes > 0, :count] / np.sqrt(sizes[sizes > 0, None])
            gram = np.tensordot(members, patterns.products[:, :count, :count], 1)
            rank = np.linalg.matrix_rank(gram - sums.T @ sums, 1e-9 * gram.max(), hermitian=True) + len(sums)
            if 2 * rank > patterns.size @ members:
                return True
        return False

    def _has_many_pairs(self) -> bool:
        """Whether every arm has enough participants at every two visits for correlations of its own."""
        together = np.tensordot(self.patterns.in_arm * self.patterns.size, self.patterns.both, 1)
        return bool(self.visits and together.min() >= _LEAST_FOR_CORRELATIONS * self.n_visits)

    @cached_property
    def _least_squares(self) -> tuple[Array, Array]:
        """At each visit by itself, without groups: the coefficients, and the log SDs by arm."""
        patterns, count = self.patterns, self.design.n_fixed
        products = np.tensordot(patterns.observed.T, patterns.products, 1)
        fits = [np.linalg.lstsq(each[:count, :count], each[:count, count + v])[0] for v, each in enumerate(products)]
        to_residuals = patterns.to_residuals(np.column_stack(fits))
        squares = ((patterns.products @ to_residuals) * to_residuals).sum(axis=1) * patterns.observed
        variances = squares.sum(axis=0) / (patterns.size @ patterns.observed)
        return np.column_stack(fits), np.tile(np.log(variances.clip(1e-12)) / 2, (patterns.n_arms, 1))

    @cached_property
    def reml(self) -> Reml:
        log_sds, n_between = self._least_squares[1], self.n_visits if self.design.n_groups else 0
        covariances = Covariances(np.zeros_like(log_sds), self.arms_differ, self.own_correlations, n_between)
        return Reml(self.patterns, covariances, log_sds)

    @cached_property
    def loadings(self) -> Array:
        """The multiple of a group's intercept that it carries to each visit, held at its estimate."""
        if not self.covariances.n_between:
            return np.ones(self.n_visits)
        between = self.reml.covariances.between(self.reml.point)
        return np.clip(between[-1] / between[-1, -1], 0, 1)

    def start(self) -> Array:
        """Least squares, so that a covariate that explains nearly everything leaves no long way to climb."""
        parameters, (coefficients, log_sds) = np.zeros(self.size), self._least_squares
        parameters[self.places], parameters[self.variances] = coefficients, self.covariances.point(log_sds)
        return parameters

    def _residuals(self, parameters: Array, point: Array) -> Residuals:
        normal = Normal(self.patterns, self.covariances, point)
        centres = parameters[self.intercepts, None] * self.loadings
        return normal.residuals(self.patterns.to_residuals(parameters[self.places]), centres)

    def log_likelihood(self, parameters: Array) -> float:
        return self._residuals(parameters, parameters[self.variances]).log_likelihood

    def _gradients(self, parameters: Array, points: Array) -> Array:
        """At each of a stack of points of the covariances' parameters."""
        residuals, gradients = self._residuals(parameters, points), np.zeros((len(points), self.size))
        gradients[:, self.places] = residuals.by_coefficients()
        gradients[:, self.intercepts] = residuals.by_centres @ self.loadings
        gradients[:, self.variances] = residuals.normal.determinant_gradient() + residuals.squares_gradient()
        return gradients

    def derivatives(self, parameters: Array) -> Derivatives:
        point, places = parameters[self.variances], self.places.ravel()
        normal, precision = Normal(self.patterns, self.covariances, point), np.zeros((self.size, self.size))
        precision[np.ix_(places, places)] = normal.coefficient_precision()
        passed_on = self.loadings - np.einsum("gvw,gw->gv", normal.doubt, normal.information @ self.loadings)
        cross = np.einsum("gv,gvc->gc", passed_on, normal.links)
        precision[self.intercepts, places], precision[places, self.intercepts] = cross, cross.T
        np.fill_diagonal(
            precision[self.intercepts, self.intercepts], normal.effective_information @ self.loadings @ self.loadings
        )
        steps = _STEP * np.eye(len(point))
        points = point + np.vstack([np.zeros(len(point)), -steps, steps])
        gradients = np.vstack(
            [self._gradients(parameters, points[p]) for p in chunks(len(points), self.patterns.cells)]
        )
        changes = np.subtract(*np.split(gradients[1:], 2)) / (2 * _STEP)
        precision[self.variances], precision[:, self.variances] = changes, changes.T
        return gradients[0], precision

    @cached_property
    def _extra_normals(self) -> tuple[Array, Array]:
        """The means and SDs of the extra parameters' priors."""
        effects = self.n_effects * (self.n_visits - 1)
        counts = [effects, self.n_earlier - effects, *self.covariances.counts]
        vague, correlation = (0.0, NUISANCE_SD), (0.0, _CORRELATION_SD)
        priors = [(0.0, _EARLIER_EFFECT_SD), vague, vague, correlation, (LOG_BETWEEN, _LOG_BETWEEN_SD), correlation]
        means, sds = np.repeat(priors, counts, axis=0).T
        return means, sds

    def extra_prior(self, extra: Array) -> tuple[float, Array, Array]:
        means, sds = self._extra_normals
        z = (extra - means) / sds
        return -(z @ z) / 2, -z / sds, np.diag(sds**-2)

    def stan_data(self) -> dict[str, Any]:
        patterns, (means, sds) = self.patterns, self._extra_normals
        return {
            "products": patterns.products,
            "observed": patterns.observed,
            "pattern_size": patterns.size,
            "pattern_spread": 1 + patterns.arm * self.covariances.own_sds,
            "pattern_correlation": 1 + patterns.arm * self.own_correlations,
            "group_sizes": patterns.group_sizes,
            "group_sums": patterns.group_sums.reshape(patterns.n_groups, patterns.products[..., 0].size),
            "sd_offsets": self.covariances.offsets[patterns.arm],
            "loadings": self.loadings,
            "extra_mean": means,
            "extra_sd": sds,
        }

    def absolute(self, draws: Array, rng: np.random.Generator, scale: Array | float | None = None) -> Absolute:
        effects, draws = draws[:, : self.n_effects], self.population(draws, scale)
        overall = draws[:, : self.design.size] @ self.design.project(self.weight[:, None])[:, 0] / self.weight.sum()
        means = (overall - effects @ self.design.arm_shares)[:, None] + np.insert(effects, 0, 0, axis=1)
        return {("mean", ""): self.centre + self.unit * means}

    def visit_effects(self, draws: Array) -> dict[str, Array]:
        effects = draws[:, self.places[: self.n_effects]] * self.units
        return {visit: effects[..., index] for index, visit in enumerate(self.visits)}

    def _sds(self, parameters: Array) -> Array:
        """Each arm's residual SD at the last visit."""
        return np.exp(self.covariances.log_sds(parameters[..., self.variances])[..., -1])

    def intraclass_correlation(self, draws: Array, scale: Array) -> Array:
        return scale**2 / (scale**2 + self._sds(draws) ** 2 @ self.data.sizes() / self.weight.sum())

    def simulate(self, rows: Array, eta: Array, parameters: Array, rng: np.random.Generator) -> dict[str, Array]:
        y = self.centre + self.unit * rng.normal(eta, self._sds(parameters)[self.data.arm[rows]])
        return {"y": np.where(np.isnan(self.standardised[rows, -1]), np.nan, y)}

    def statistics(self, outcome: dict[str, Array], weight: Array) -> dict[str, float]:
        return dict(zip(("Mean", "SD"), moments(by_visit(outcome["y"])[:, -1], weight)[1:], strict=True))

    def checks(self, parameters: Array) -> list[Check]:
        if not self.equal_variances:
            return []
        return equal_spread(self.data, self.standardised[:, -1] - self.design.predict(parameters))

    def prior_words(self) -> list[str]:
        whose = "each arm's" if self.covariances.own_sds else "the"
        words = [
            f"The outcome is measured in pooled SDs for these priors. The logarithm of {whose} residual SD"
            f"{' at each visit' * bool(self.visits)} has a normal prior with SD {NUISANCE_SD:g}."
        ]
        if self.holds_ratios:
            words.append("The ratios of the arms' SDs are held at their REML estimates, because the arms are small.")
        if self.visits:
            whose = "Each arm's" if self.own_correlations else "The"
            words.append(
                "Each visit has its own coefficients, and the effects at earlier visits have nearly flat priors. "
                f"{whose} partial correlations between visits have normal priors with SD {_CORRELATION_SD:g} on "
                "Fisher's scale."
            )
        if self.covariances.n_between:
            words.append(
                f"At each earlier visit a {self.data.grouping} has a multiple of its last effect, held at its REML "
                f"estimate, and a part of its own, whose log SD has a normal prior with mean {LOG_BETWEEN:g} and SD "
                f"{_LOG_BETWEEN_SD:g}."
            )
        return words
