"""Many simulated trials of a treatment that does nothing: where one result falls, and how often intervals cover."""

from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator
from scipy.special import ndtr, ndtri, stdtrit

from trialbayes.calculators.base import Calculator
from trialbayes.calculators.result import Number, Result, p_value, probability, quantity, whole
from trialbayes.core.formatting import format_level
from trialbayes.core.scale import Array
from trialbayes.core.settings import Fraction, Label, Positive, Settings, Size

_INTERVALS_SHOWN = 100


class ArmValues(Settings):
    treatment: float
    """The treatment arm's mean, or its risk."""
    control: float
    """The control arm's."""


def _share(hits: Array) -> Number:
    # One more hit and one more miss keep the error above 0 where every trial went the same way.
    smoothed = (hits.sum() + 1) / (hits.size + 2)
    return probability(hits.mean(), float(np.sqrt(smoothed * (1 - smoothed) / hits.size)))


class NullWorld(Calculator):
    type: Literal["null_world"] = "null_world"
    """The null world by simulation."""
    n: Size
    """Participants over both arms, allocated 1:1."""
    lost: Annotated[float, Field(ge=0, lt=1)] = 0
    """The share of them expected to give no outcome."""
    design_effect: Annotated[float, Field(ge=1)] = 1
    """How many participants tell as much as one independent participant would."""
    sd: Positive | None = None
    """The SD of a continuous outcome, which is simulated as normal."""
    risk: Fraction | None = None
    """The risk of a binary outcome, in place of `sd`. The effect is then the risk difference."""
    observed: float | ArmValues | None = None
    """One result to place among the rest: treatment minus control, or the value in each arm."""
    alpha: Annotated[float, Field(gt=0, lt=0.5)] = 0.05
    """The significance level."""
    one_sided: Literal["below", "above"] | None = None
    """Also shows the one-sided test that rejects on this side of 0."""
    simulations: Annotated[int, Field(ge=100, le=2_000_000)] = 10_000
    """How many trials to simulate."""
    label: Label = "Treatment minus control"
    """What the difference is, for the axes."""

    rounded_keys: ClassVar[tuple[str, ...]] = ("observed",)

    @model_validator(mode="after")
    def _one_outcome(self) -> Self:
        if (self.sd is None) == (self.risk is None):
            raise ValueError("Give `sd` for a continuous outcome, or `risk` for a binary one.")
        if self.per_arm < 2:
            raise ValueError(
                "After `lost` and `design_effect`, fewer than 2 participants are left in an arm. Raise `n`."
            )
        risks = [value for _, value in self.observed] if isinstance(self.observed, ArmValues) else []
        if self.risk and (abs(self.difference or 0) > 1 or not all(0 <= risk <= 1 for risk in risks)):
            raise ValueError("With `risk`, `observed` is in proportions. Write 5% as 0.05.")
        return self

    @property
    def effective_n(self) -> float:
        return self.n * (1 - self.lost) / self.design_effect

    @property
    def per_arm(self) -> int:
        return int(round(self.effective_n, 6) // 2)

    @property
    def difference(self) -> float | None:
        return (
            self.observed.treatment - self.observed.control if isinstance(self.observed, ArmValues) else self.observed
        )

    def _simulate(self, level: float, seed: int) -> tuple[Array, Array]:
        """Each trial's difference, and the half-width of its own interval."""
        rng, n, shape = np.random.default_rng(seed), self.per_arm, (2, self.simulations)
        if self.risk:
            risks = rng.binomial(n, self.risk, shape) / n
            return risks[0] - risks[1], ndtri((1 + level) / 2) * np.sqrt((risks * (1 - risks)).sum(axis=0) / n)
        assert self.sd
        # An arm's mean and variance have known, independent distributions, so no participant need be drawn.
        means, variances = (
            rng.normal(0, self.sd / np.sqrt(n), shape),
            self.sd**2 * rng.chisquare(n - 1, shape) / (n - 1),
        )
        return means[0] - means[1], stdtrit(2 * n - 2, (1 + level) / 2) * np.sqrt(variances.sum(axis=0) / n)

    def _fill(self, result: Result, level: float, seed: int) -> None:
        differences, halves = self._simulate(level, seed)
        kind = "share" if self.risk else ""
        se = np.sqrt(2 / self.per_arm * (self.risk * (1 - self.risk) if self.risk else (self.sd or 0) ** 2))
        limit, alpha = se * ndtri(1 - self.alpha / 2), format_level(self.alpha)
        covered = np.abs(differences) <= halves
        items = {
            "followed_up": ("Participants with an outcome", whole(self.n * (1 - self.lost))),
            "effective_n": ("Effective sample size", whole(self.effective_n)),
            "per_arm": ("Simulated in each arm", whole(self.per_arm)),
            "se": ("Standard error of the difference", quantity(se, kind=kind)),
            "limit": (f"Two-sided {alpha} test rejects beyond ±", quantity(limit, kind=kind)),
            "rejected": ("Simulated trials that it rejects", _share(np.abs(differences) > limit)),
            "coverage": (f"Simulated {format_level(level)} intervals that hold the truth", _share(covered)),
        }
        if self.one_sided:
            side = 1 if self.one_sided == "above" else -1
            post = side * se * ndtri(1 - self.alpha)
            items["one_sided_limit"] = (f"One-sided {alpha} test rejects {self.one_sided}", quantity(post, kind=kind))
            items["one_sided_rejected"] = ("Simulated trials that it rejects", _share(side * differences > side * post))
        result.add_list(f"{self.simulations:,} simulated trials with no effect", items)
        result.findings.append(
            f"In {self.simulations:,} simulated trials with {self.per_arm:,} participants an arm and no effect at all, "
            f"chance alone spreads the differences around 0 with an SD of {result.text('se')}. A two-sided test at "
            f"{alpha} rejects beyond ±{result.text('limit')}, which {result.text('rejected')} of them reach. Every one "
            "of those is a false positive."
        )
        if self.difference is not None:
            self._place(result, self.difference, differences, kind)
        result.findings.append(
            f"{result.text('coverage')} of the simulated {format_level(level)} confidence intervals hold the true "
            "value. The level describes the method over many trials: it does not say whether any one interval does."
        )
        result.plot = {"label": self.label, "level": level, "alpha": self.alpha, "one_sided": self.one_sided}
        result.plot |= {"simulations": self.simulations, **self._histogram(differences, se)}
        shown = slice(_INTERVALS_SHOWN)
        result.plot["intervals"] = {"centre": differences[shown], "half": halves[shown], "covered": covered[shown]}

    def _place(self, result: Result, observed: float, differences: Array, kind: str) -> None:
        # Risk differences tie, and floating point must not decide the ties.
        tie, z = 1e-9 * result["se"], observed / result["se"]
        result.add_list(
            "The observed result among them",
            {
                "observed": ("Observed difference", quantity(observed, kind=kind)),
                "percentile": ("Simulated trials at or below it", _share(differences <= observed + tie)),
                "normal_percentile": ("The same from the normal curve", probability(ndtr(z))),
                "as_extreme": ("Simulated trials as far from 0", _share(np.abs(differences) >= abs(observed) - tie)),
                "p_value": ("Two-sided P value from the normal curve", p_value(2 * ndtr(-abs(z)))),
            },
        )
        result.findings.append(
            f"The observed difference of {result.text('observed')} lies "
            f"{'inside' if abs(observed) > result['limit'] else 'outside'} the two-sided rejection region: "
            f"{round(result['as_extreme'] * self.simulations):,} of the {self.simulations:,} simulated trials are as "
            f"far from 0, and the normal curve gives {result.text('p_value')}. This is how rare such a result is if "
            "there is no effect, and not the probability that there is none."
        )

    def _histogram(self, differences: Array, se: float) -> dict[str, Array]:
        width, offset = se / 6, 0.0
        if self.risk:
            # Each bar must hold the same number of possible differences.
            width, offset = np.ceil(width * self.per_arm) / self.per_arm, 0.5 / self.per_arm
        bars = int(np.abs(differences).max() / width) + 2
        counts, edges = np.histogram(differences, offset + width * np.arange(-bars, bars + 1))
        return {"counts": counts, "edges": edges}
