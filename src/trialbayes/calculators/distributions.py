"""Common distributions as shapes, with the probability of any range."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from trialbayes.calculators.base import Calculator, Range
from trialbayes.calculators.proportion import Shape
from trialbayes.calculators.result import Number, Result, probability, quantity
from trialbayes.core.formatting import format_level
from trialbayes.core.settings import Fraction, Label, OneOrMore, Positive, Settings

_KEYS = {
    "normal": ("mean", "sd"),
    "beta": ("beta",),
    "bernoulli": ("probability",),
    "negative_binomial": ("mean", "sd"),
}


class Distribution(Settings):
    shape: Literal["normal", "beta", "bernoulli", "negative_binomial"]
    """The family."""
    mean: float | None = None
    """For `normal` and `negative_binomial`."""
    sd: Positive | None = None
    """For `normal` and `negative_binomial`."""
    beta: tuple[Shape, Shape] | None = None
    """For `beta`: its two shapes."""
    probability: Fraction | None = None
    """For `bernoulli`: the probability of a 1."""
    label: Label = "Value"
    """What is distributed, for the axis."""
    ranges: Annotated[OneOrMore[Range], Field(max_length=8)] = []
    """Ranges whose probability is wanted, without their ends. The first is shaded."""

    @model_validator(mode="after")
    def _keys_of_the_shape(self) -> Self:
        given = {key for key, value in self if value is not None} - {"shape", "label", "ranges"}
        if given != set(_KEYS[self.shape]):
            raise ValueError(f"The shape `{self.shape}` takes `{'` and `'.join(_KEYS[self.shape])}`.")
        if self.shape == "negative_binomial" and not 0 < (self.mean or 0) < (self.sd or 0) ** 2 <= 1e12:
            raise ValueError("A negative binomial has a `mean` above 0, and an `sd` above its square root, up to 1e6.")
        return self

    @property
    def is_discrete(self) -> bool:
        return self.shape in ("bernoulli", "negative_binomial")

    @property
    def words(self) -> str:
        values = [", ".join(f"{value:g}" for value in np.ravel(getattr(self, key))) for key in _KEYS[self.shape]]
        keys = [{"sd": "SD", "beta": "shapes"}.get(key, key) for key in _KEYS[self.shape]]
        name = self.shape.replace("_", " ").capitalize()
        return ", ".join([name, *(f"{key} {value}" for key, value in zip(keys, values, strict=True))])

    def frozen(self) -> Any:
        from scipy import stats

        if self.beta:
            return stats.beta(*self.beta)
        if self.mean is None or self.sd is None:
            return stats.bernoulli(self.probability)
        if self.shape == "normal":
            return stats.norm(self.mean, self.sd)
        return stats.nbinom(self.mean**2 / (self.sd**2 - self.mean), self.mean / self.sd**2)

    def chance(self, part: Range) -> float:
        low, high = part.ends(-np.inf, np.inf)
        frozen = self.frozen()
        return float(frozen.cdf(np.ceil(high) - 1 if self.is_discrete else high) - frozen.cdf(low))

    def curve(self) -> dict[str, Any]:
        frozen = self.frozen()
        if self.is_discrete:
            x = np.unique(np.linspace(0, max(1, frozen.ppf(0.998)), 300).round())
            return {"x": x, "y": frozen.pmf(x)}
        low, high = (0.001, 0.999) if self.beta else frozen.ppf([1e-4, 1 - 1e-4])
        x = np.linspace(low, high, 301)
        x = np.union1d(x, frozen.ppf(np.linspace(0.01, 0.99, 99)).clip(x[0], x[-1]))
        return {"x": x, "y": frozen.pdf(x)}


class Distributions(Calculator):
    type: Literal["distributions"] = "distributions"
    """Distributions as shapes."""
    distributions: Annotated[dict[Label, Distribution], Field(min_length=1, max_length=8)]
    """The distributions by name."""

    def _fill(self, result: Result, level: float, seed: int) -> None:
        rows: dict[str, dict[str, Number | str]] = {}
        result.findings.append("A distribution says how likely the possible values are, relative to one another.")
        for name, given in self.distributions.items():
            frozen = given.frozen()
            lower, upper = (quantity(end, level=level) for end in frozen.interval(level))
            chances = {part.name: probability(given.chance(part)) for part in given.ranges}
            rows[name] = {"shape": given.words, "mean": quantity(frozen.mean()), "sd": quantity(frozen.std())}
            rows[name] |= {"lower": lower, "upper": upper, **chances}
            result.findings += [
                f"Under '{name}' ({given.words}), a value {part.words} has probability {chances[part.name].text}."
                for part in given.ranges
            ]
            shaded = [{"name": r.name, "words": r.words, "ends": r.ends(-1e300, 1e300)} for r in given.ranges[:1]]
            words = {"title": given.words, "label": given.label, "discrete": given.is_discrete, "ranges": shaded}
            result.plot[name] = words | given.curve()
        header = {"name": "Name", "shape": "Distribution", "mean": "Mean", "sd": "SD"}
        header |= {"lower": f"Central {format_level(level)} from", "upper": "To"}
        result.add_table("", "The distributions", header, rows)
