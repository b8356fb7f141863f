"""An outcome type's likelihood on one data set.

Stan samples the same likelihood. The one here, with its derivatives, gives the frequentist fit, the coordinates in
which Stan samples, and the likelihood of the effect alone. A test holds the two to each other.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy.special import ndtri

from trialbayes.core.scale import Array
from trialbayes.families.blocks import with_blocks
from trialbayes.families.dataset import Dataset
from trialbayes.families.design import Design, merge_equal_rows
from trialbayes.families.newton import Derivatives, climb
from trialbayes.families.overall import OverallRisk
from trialbayes.families.robust import Sandwich, is_lopsided
from trialbayes.priors.mixture import Mixture

NUISANCE_SD = 10.0
GROUP_SCALE = 1.0  # of the half-normal prior on the SD between sites or clusters
SUBGROUP_SCALE = 0.5  # and on the SD of the effect between subgroups

Quantity = tuple[str, str]  # such as ("risk", "") or ("probability", a level)
Absolute = dict[Quantity, Array]  # draws by arms


@dataclass(frozen=True)
class Check:
    """One of the model's assumptions put to the test, with the result in words."""

    name: str
    passed: bool | None  # None where the data cannot tell
    advice: str
    statistic: float | None = None
    p_value: float | None = None


class Model:
    """Its parameters are the design's coefficients, then the type's own `extra` ones, all unconstrained."""

    stan_family: ClassVar[int]
    has_intercept: ClassVar[bool] = True
    merges_rows: ClassVar[bool] = True
    can_separate: ClassVar[bool] = True
    # Whether the effect's variance rests on the arms being alike in more than their level.
    assumes_spread: ClassVar[bool] = False
    extra_can_separate: ClassVar[bool] = False
    # The residual variance on the link scale, for the intraclass correlation.
    latent_variance: ClassVar[float] = np.pi**2 / 3

    name: str  # such as "logistic regression"
    unit = 1.0  # an effect on the user's link scale is its coefficient times this
    counts_participants = True  # totals of events and exposure need not
    n_extra = 0
    # Set where the subgroups have the hierarchical prior, so that groups get a fixed one.
    fixed_group_sd: float | None = None
    overall_risk: OverallRisk | None = None  # in place of a normal prior on the intercept

    def __init__(self, data: Dataset, subgroup: str | None = None, shrink: bool = False, merge: bool = True) -> None:
        data = data.take(data.known).keeping_subgroup(subgroup)
        # Where no coefficient can run to infinity, as in least squares, small strata bias nothing.
        data, blocks = with_blocks(data) if self.can_separate else (data, "")
        self.data = self.arrange(merge_equal_rows(data) if merge and self.merges_rows else data)
        self.design = Design(self.data, self.has_intercept, subgroup, shrink)
        self.design.adjusted_for += [blocks] * bool(blocks)
        self.y, self.weight = self.data.outcome["y"], self.data.weight
        self.n = round(self.weight.sum())
        self.n_effects = self.design.n_effects
        self.risk_shapes = np.ones(self.n_effects + 1)  # of the arms' beta priors, beneath one on the risk difference
        self.prepare()

    def arrange(self, data: Dataset) -> Dataset:
        return data

    def prepare(self) -> None:
        """Computes what the likelihood needs from the data, once."""

    @property
    def participants(self) -> int | None:
        return self.n if self.counts_participants else None

    @property
    def size(self) -> int:
        return self.design.size + self.n_extra

    @property
    def adjusted(self) -> bool:
        return bool(self.design.adjusted_for or self.design.n_groups)

    def extra(self, parameters: Array) -> Array:
        return parameters[..., self.design.size :]

    def start(self) -> Array:
        return np.zeros(self.size)

    def log_likelihood(self, parameters: Array) -> float:
        raise NotImplementedError

    def log_likelihoods(self, draws: Array) -> Array:
        return np.array([self.log_likelihood(draw) for draw in draws])

    def derivatives(self, parameters: Array) -> Derivatives:
        raise NotImplementedError

    def row_scores(self, parameters: Array) -> Array:
        """The gradient of each row's own part of the log likelihood."""
        raise NotImplementedError

    @cached_property
    def sandwich(self) -> Sandwich | None:
        """Where the model's own variances may be too small."""
        is_plain = not self.design.n_groups and not self.data.subgroups
        if not (self.assumes_spread and is_plain and is_lopsided(self.data)):
            return None
        return Sandwich.of(self.data, climb(self.log_likelihood, self.derivatives, self.start()), self.row_scores)

    @cached_property
    def power(self) -> float:
        """To which the likelihood is raised in every posterior."""
        return self.sandwich.power if self.sandwich else 1.0

    def infinite_effects(self) -> bool | None:
        """Whether an effect's estimate is infinite, where the data say so more plainly than a fit does."""
        return None

    def extra_prior(self, extra: Array) -> tuple[float, Array, Array]:
        """The log density of the extra parameters' prior, its gradient, and minus its Hessian."""
        return -(extra @ extra) / 2 / NUISANCE_SD**2, -extra / NUISANCE_SD**2, np.eye(len(extra)) / NUISANCE_SD**2

    def log_prior(self, prior: Mixture, draws: Array) -> Array:
        """What this prior adds to the log posterior under a flat one."""
        return prior.joint_log_density(draws[..., : self.n_effects] * self.unit)

    @property
    def varying(self) -> Array:
        """The coefficients whose SD is estimated."""
        design = self.design
        if design.n_shrunk:
            return np.arange(design.n_fixed - design.n_shrunk, design.n_fixed)
        return np.arange(design.n_fixed, design.size)

    @property
    def scale_prior(self) -> float:
        return SUBGROUP_SCALE if self.design.n_shrunk else GROUP_SCALE

    def nuisance_precision(self, sd: float = NUISANCE_SD) -> Array:
        """Of each coefficient's normal prior, with 0 for those that have another."""
        precision = np.full(self.design.size, sd**-2.0)
        precision[self.design.n_fixed :] = self.fixed_group_sd**-2 if self.fixed_group_sd else 0
        precision[: self.n_effects + bool(self.overall_risk)] = precision[self.varying] = 0
        return precision

    def stan_data(self) -> dict[str, Any]:
        """The entries of the Stan program's data that this type uses."""
        raise NotImplementedError

    def population(self, draws: Array, scale: Array | float | None) -> Array:
        """The draws with the observed clusters' intercepts replaced by their normal distribution, whose SD is `scale`.

        Clusters stand for others like them, whereas sites are kept as they are.
        """
        if self.data.grouping != "cluster" or scale is None:
            return draws
        groups = slice(self.design.n_fixed, self.design.size)
        order = np.argsort(draws[:, groups].mean(axis=0))
        shares = np.bincount(self.design.group, self.weight)[order] / self.weight.sum()
        scores = ndtri((np.cumsum(shares) - shares / 2).clip(1e-9, 1 - 1e-9))
        scores -= shares @ scores
        replaced = draws.copy()
        replaced[:, groups] = np.outer(scale, scores[np.argsort(order)] / np.sqrt(shares @ scores**2))
        return replaced

    def absolute(self, draws: Array, rng: np.random.Generator, scale: Array | float | None = None) -> Absolute:
        """What would be seen if everyone analysed were in each arm. `scale` is the SD between groups."""
        raise NotImplementedError

    @property
    def exposures(self) -> Array:
        """Each arm's participants, or its time at risk."""
        return self.data.sizes()

    def absolute_at(self, points: Array, scale: float | None = None) -> Absolute:
        """With the same random numbers at every call, where a model needs any."""
        return self.absolute(points, np.random.default_rng(0), scale)

    def visit_effects(self, draws: Array) -> dict[str, Array]:
        """The effects at each visit, in the outcome's units."""
        return {}

    def intraclass_correlation(self, draws: Array, scale: Array) -> Array:
        return scale**2 / (scale**2 + self.latent_variance)

    def under_control(self, parameters: Array) -> Array:
        """Everyone's linear predictor as if in the control arm."""
        return self.design.predict(parameters) - np.append(0, parameters[: self.n_effects])[self.data.arm]

    def simulate(self, rows: Array, eta: Array, parameters: Array, rng: np.random.Generator) -> dict[str, Array]:
        """New outcomes for these rows of the data, whose linear predictors are `eta`."""
        raise NotImplementedError

    def statistics(self, outcome: dict[str, Array], weight: Array) -> dict[str, float]:
        """What a predictive check compares between one arm's observed and simulated outcomes."""
        raise NotImplementedError

    def checks(self, parameters: Array) -> list[Check]:
        return []

    def prior_words(self) -> list[str]:
        """The priors on the extra parameters, for the methods section."""
        return []


@dataclass(frozen=True)
class Slopes:
    """Derivatives of each row's log density by its linear predictor and by the extra parameters."""

    eta: Array
    eta_eta: Array
    extra: Array
    eta_extra: Array
    extra_extra: Callable[[Array], Array]  # summed over the rows, given their weights


class RowModel(Model):
    """A likelihood in which rows are independent given their linear predictors."""

    def log_densities(self, eta: Array, extra: Array) -> Array:
        raise NotImplementedError

    def slopes(self, eta: Array, extra: Array) -> Slopes:
        raise NotImplementedError

    def log_likelihood(self, parameters: Array) -> float:
        return float(self.weight @ self.log_densities(self.design.predict(parameters), self.extra(parameters)))

    def derivatives(self, parameters: Array) -> Derivatives:
        slopes, weight = self.slopes(self.design.predict(parameters), self.extra(parameters)), self.weight
        projected = self.design.project(np.column_stack([slopes.eta, slopes.eta_extra]) * weight[:, None])
        cross = projected[:, 1:]
        hessian = np.block([[self.design.gram(weight * slopes.eta_eta), cross], [cross.T, slopes.extra_extra(weight)]])
        return np.append(projected[:, 0], weight @ slopes.extra), -hessian

    def row_scores(self, parameters: Array) -> Array:
        slopes = self.slopes(self.design.predict(parameters), self.extra(parameters))
        return np.hstack([self.design.x * slopes.eta[:, None], slopes.extra])

    def stan_data(self) -> dict[str, Any]:
        return {"x": self.design.x, "group": self.design.group + 1, "y": self.y.astype(int), "weight": self.weight}
