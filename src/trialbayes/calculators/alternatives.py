"""The alternative hypotheses of a Bayes factor, and the likelihood averaged over them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator
from scipy.special import betaln, logsumexp

from trialbayes.core.errors import UserError
from trialbayes.core.scale import Array, Scale
from trialbayes.core.settings import Positive, Settings
from trialbayes.priors.mixture import normal_log_density

Degrees = Annotated[float, Field(ge=1, le=1e9)]
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(8)
# Cuts, in units of a curve's width: close near its centre, and out far enough for a Cauchy's tails.
_CUTS = np.sinh(np.linspace(-21, 21, 281))
_NEAR_AN_END = np.concatenate([[0], np.geomspace(1e-4, 10, 16), -np.geomspace(1e-4, 10, 16)])


def t_log_density(x: Any, centre: float, width: float, df: float | None) -> Any:
    """Student's t, which with no `df` is the normal."""
    if df is None:
        return normal_log_density(x, centre, width)
    kernel = -(df + 1) / 2 * np.log1p(((x - centre) / width) ** 2 / df)
    return kernel - betaln(df / 2, 0.5) - np.log(width * np.sqrt(df))


@dataclass(frozen=True)
class Likelihood:
    log: Callable[[Array], Array]  # of effects on the link scale
    centre: float
    width: float


@dataclass(frozen=True)
class Prediction:
    """The effects that a hypothesis predicts, on the link scale. With two finite ends it is uniform."""

    centre: float
    width: float
    df: float | None = None
    low: float = -np.inf
    high: float = np.inf
    size: float = 0.0  # the one value by which a robustness region names this prediction

    def times(self, factor: float) -> "Prediction":
        parts = {key: getattr(self, key) * factor for key in ("centre", "width", "low", "high", "size")}
        return replace(self, **parts)

    def log_density(self, x: Array) -> Array:
        finite_ends = int(np.isfinite([self.low, self.high]).sum())
        if finite_ends == 2:
            inside = -np.log(self.high - self.low)
        else:
            inside = t_log_density(x, self.centre, self.width, self.df) + finite_ends * np.log(2)
        return np.where((x >= self.low) & (x <= self.high), inside, -np.inf)

    def log_bayes_factor(self, likelihood: Likelihood) -> float:
        """Against no effect, by Gauss-Legendre rules on pieces that are cut to suit both curves."""
        ends = [end + likelihood.width * _NEAR_AN_END for end in (self.low, self.high) if np.isfinite(end)]
        cuts = np.concatenate([self.centre + self.width * _CUTS, likelihood.centre + likelihood.width * _CUTS, *ends])
        cuts = np.unique(cuts.clip(self.low, self.high))
        half = np.diff(cuts)[:, None] / 2
        x = cuts[:-1, None] + half * (1 + _NODES)
        with np.errstate(divide="ignore"):
            marginal = logsumexp(likelihood.log(x) + self.log_density(x) + np.log(half * _WEIGHTS))
        return float(marginal - likelihood.log(np.zeros(1))[0])


_KEYS = {
    "uniform": ({"between"}, set[str]()),
    "half_normal": ({"expected"}, set()),
    "half_cauchy": ({"expected"}, set()),
    "normal": ({"scale"}, {"centre"}),
    "cauchy": ({"scale"}, {"centre"}),
    "t": ({"scale", "df"}, {"centre"}),
}


class Alternative(Settings):
    """What a hypothesis predicts, on the estimate's own measure: a ratio as a ratio."""

    shape: Literal["uniform", "half_normal", "half_cauchy", "normal", "t", "cauchy"]
    """The shape of the prediction."""
    between: tuple[float, float] | None = None
    """For `uniform`: the smallest and the largest effect. A ratio is uniform on the log scale."""
    expected: float | None = None
    """For the half shapes: the rough size of the effect, which is their scale. Its side of the null is theirs."""
    centre: float | None = None
    """For `normal`, `t` and `cauchy`: the most likely effect. By default, no effect."""
    scale: Positive | None = None
    """Their width for a difference. For `normal` it is the SD."""
    log_scale: Positive | None = None
    """Their width for a ratio, on the log scale."""
    df: Degrees | None = None
    """For `t`: the degrees of freedom."""

    @model_validator(mode="after")
    def _keys_of_the_shape(self) -> Self:
        needed, optional = _KEYS[self.shape]
        given = {key.removeprefix("log_") for key, value in self if value is not None} - {"shape"}
        if given - optional != needed:
            keys = " and ".join(f"`{key}`" for key in sorted(needed))
            raise ValueError(
                f"The shape `{self.shape}` takes {keys}{', with a `centre` if you like' * bool(optional)}."
            )
        if self.between and self.between[0] >= self.between[1]:
            raise ValueError("Give `between` as the smallest effect, then a larger one.")
        return self

    def prediction(self, scale: Scale) -> Prediction:
        df = 1.0 if self.shape.endswith("cauchy") else self.df
        if self.between:
            low, high = (scale.link_of(end, "between") for end in self.between)
            return Prediction((low + high) / 2, (high - low) / 2, None, low, high, max(high, low, key=abs))
        if self.expected is not None:
            size = scale.link_of(self.expected, "expected")
            if not size:
                raise UserError(f"`expected` is {self.expected:g}, which is no effect. Give the effect expected.")
            return Prediction(0, abs(size), df, 0 if size > 0 else -np.inf, np.inf if size > 0 else 0, size)
        width, wrong = (self.log_scale, self.scale) if scale.is_ratio else (self.scale, self.log_scale)
        if width is None or wrong is not None:
            raise UserError("The width of an alternative is `log_scale` for a ratio, and `scale` for a difference.")
        centre = 0.0 if self.centre is None else scale.link_of(self.centre, "centre")
        return Prediction(centre, width, df, size=centre or width)

    def varied_key(self, scale: Scale) -> str:
        """The key whose value a robustness region ranges over."""
        if self.between or self.expected is not None:
            return "far limit" if self.between else "expected effect"
        return "centre" if self.centre not in (None, scale.null) else "log scale" if scale.is_ratio else "scale"

    @property
    def words(self) -> str:
        if self.between:
            return "uniform from {:g} to {:g}".format(*self.between)
        keys = [f"{key.replace('_', ' ')} {value:g}" for key, value in self if isinstance(value, float)]
        return ", ".join([self.shape.replace("_", "-").replace("cauchy", "Cauchy"), *keys])
