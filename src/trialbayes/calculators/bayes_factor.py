"""Bayes factors against no effect from a published summary, after Dienes (Front Psychol 2014;5:781)."""

from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator
from scipy.special import expit, ndtri, stdtrit

from trialbayes.calculators.alternatives import Alternative, Degrees, Likelihood, Prediction, t_log_density
from trialbayes.calculators.base import Calculator
from trialbayes.calculators.result import Number, Result, probability, quantity
from trialbayes.core.formatting import format_number
from trialbayes.core.scale import Array, Measure, Scale
from trialbayes.core.settings import Fraction, Label, OneOrMore, Positive
from trialbayes.priors.published import read_interval

_CONCLUSIONS = {1: "evidence for the alternative", 0: "inconclusive", -1: "evidence against the alternative"}
_FORMS = ({"estimate", "se"}, {"estimate", "interval", "level"})


def _edge(holds: Callable[[float], bool], factors: Array, held: Array) -> float | None:
    """The factor at which a conclusion first fails, going outwards along `factors`. None if it never does."""
    if held.all():
        return None
    first = int(np.argmin(held))
    inside, outside = factors[first - 1], factors[first]
    for _ in range(24):
        middle = np.sqrt(inside * outside)
        inside, outside = (middle, outside) if holds(middle) else (inside, middle)
    return float(inside)


class BayesFactor(Calculator):
    type: Literal["bayes_factor"] = "bayes_factor"
    """Bayes factors from a summary."""
    measure: Measure | None = None
    """What the estimate is. Required with `estimate`, because a ratio is analysed on the log scale."""
    estimate: float | None = None
    """The published estimate: a ratio as a ratio."""
    se: Positive | None = None
    """Its standard error: for a ratio, that of the logarithm."""
    interval: tuple[float, float] | None = None
    """Its confidence interval, in place of `se`."""
    level: Fraction | None = None
    """That interval's level."""
    df: Degrees | None = None
    """Degrees of freedom, for a t likelihood. Without them the likelihood is normal."""
    t: Annotated[float, Field(ge=-30, le=30)] | None = None
    """A t statistic, in place of an estimate. Alternatives are then about the difference in SDs, Cohen's d."""
    n: Annotated[OneOrMore[Annotated[int, Field(ge=2, le=10**7)]], Field(min_length=1, max_length=2)] | None = None
    """With `t`: the size of the one sample, or of each of the two."""
    alternatives: Annotated[dict[Label, Alternative], Field(min_length=1, max_length=8)]
    """What each hypothesis predicts, by name."""
    prior_odds: Positive = 1
    """The odds on an alternative, against no effect, before these data."""
    convincing: Annotated[float, Field(gt=1, le=1e6)] = 3
    """The Bayes factor, either way, that counts as evidence. It sets the robustness region."""

    rounded_keys: ClassVar[tuple[str, ...]] = ("estimate", "se", "interval", "t")

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        keys = ("measure", "estimate", "se", "interval", "level", "df", "t", "n")
        given = {key for key in keys if getattr(self, key) is not None}
        if given != {"t", "n"} and not ("measure" in given and given - {"measure", "df"} in _FORMS):
            raise ValueError(
                "Give `measure` and `estimate`, with either `se` or `interval` and `level`. Or give only `t` and `n`."
            )
        if self.t is None:
            self.likelihood()
        for alternative in self.alternatives.values():
            alternative.prediction(self.scale)
        return self

    @property
    def scale(self) -> Scale:
        # A Bayes factor does not ask which side is benefit.
        return Scale(self.measure or "mean_difference", 1)

    def likelihood(self) -> Likelihood:
        if self.t is not None and self.n:
            return _standardised_likelihood(self.t, self.n)
        assert self.estimate is not None
        estimate, se = self.scale.link_of(self.estimate, "estimate"), self.se or 0.0
        if self.interval and self.level:
            published = read_interval(self.scale, self.estimate, self.interval, self.level)
            if published.skew:
                return Likelihood(published.log_likelihood, *published.whereabouts())
            estimate, se = published.median, published.se
            if self.df:
                se *= ndtri((1 + self.level) / 2) / stdtrit(self.df, (1 + self.level) / 2)
        return Likelihood(lambda effect: t_log_density(effect, estimate, se, self.df), estimate, se)

    def _conclusion(self, log_factor: Any) -> Any:
        return np.sign(log_factor) * (np.abs(log_factor) > np.log(self.convincing))

    def _fill(self, result: Result, level: float, seed: int) -> None:
        likelihood = self.likelihood()
        rows = {name: self._row(name, likelihood, result) for name in self.alternatives}
        header = {"alternative": "Alternative", "predicts": "Predicts", "bf10": "Bayes factor"}
        header |= {"conclusion": "Reading", "region": "Robustness region", "posterior_probability": "P(effect) after"}
        result.add_table("summary_bayes_factors", "Bayes factors for each alternative against no effect", header, rows)
        for name, row in rows.items():
            favoured, other = (f"'{name}'", "no effect") if result[f"{name}.bf10"] >= 1 else ("no effect", f"'{name}'")
            times = format_number(max(result[f"{name}.bf10"], result[f"{name}.bf01"]))
            result.findings.append(
                f"The alternative '{name}' is {row['predicts']}. The data are {times} times as likely under "
                f"{favoured} as under {other}. The Bayes factor of {result.text(f'{name}.bf10')} is "
                f"{row['conclusion']}, as it would be for {row['region']}. Prior odds of {self.prior_odds:g} become "
                f"posterior odds of {result.text(f'{name}.posterior_odds')}."
            )
        result.findings.append(
            f"A Bayes factor between 1/{self.convincing:g} and {self.convincing:g} means that the data cannot tell the "
            "two hypotheses apart. That is not evidence of no effect."
        )
        result.plot |= {"measure": self.measure, "convincing": self.convincing}

    def _row(self, name: str, likelihood: Likelihood, result: Result) -> dict[str, Number | str]:
        alternative = self.alternatives[name]
        prediction, varied = alternative.prediction(self.scale), alternative.varied_key(self.scale)

        def log_factor(factor: float) -> float:
            return prediction.times(factor).log_bayes_factor(likelihood)

        def shown(factor: Any) -> Any:
            size = prediction.size * factor
            return size if varied.endswith("scale") else self.scale.from_link(size)

        # From predictions far smaller than the data can resolve to ones far larger than they allow.
        reach = max(abs(prediction.centre), prediction.width)
        small = min(1e-3, 1e-3 * likelihood.width / reach)
        large = max(1e3, 1e4 * (abs(likelihood.centre) + likelihood.width) / reach)
        factors = np.union1d(np.geomspace(small, large, 160), [1.0])
        curve, here = np.array([log_factor(factor) for factor in factors]), int(np.searchsorted(factors, 1.0))
        conclusion = self._conclusion(curve[here])
        held = self._conclusion(curve) == conclusion

        def holds(factor: float) -> bool:
            return self._conclusion(log_factor(factor)) == conclusion

        # A factor tends to 1 as the prediction shrinks and to 0 as it grows. Any other region stops with the search.
        least = _edge(holds, factors[here::-1], held[here::-1]) or (small if conclusion else 0.0)
        most = _edge(holds, factors[here:], held[here:]) or (np.inf if conclusion < 0 else large)
        low, high = (quantity(end) for end in sorted((shown(least), shown(most))))
        result.plot.setdefault("alternatives", {})[name] = {
            "varied": varied,
            "size": prediction.size,
            "factors": factors,
            "log_bf10": curve,
            "region": [least, most],
            **_shapes(prediction, likelihood),
        }
        log_odds = curve[here] + np.log(self.prior_odds)
        with np.errstate(over="ignore"):
            return {
                "predicts": alternative.words,
                "bf10": quantity(np.exp(curve[here])),
                "bf01": quantity(np.exp(-curve[here])),
                "log_bf10": quantity(curve[here]),
                "conclusion": _CONCLUSIONS[int(conclusion)],
                "region": f"any {varied} from {low.text} to {high.text}",
                "robust_from": low,
                "robust_to": high,
                "posterior_odds": quantity(np.exp(log_odds)),
                "posterior_probability": probability(expit(log_odds)),
            }


def _standardised_likelihood(t: float, sizes: list[int]) -> Likelihood:
    """The non-central t density of the statistic as a function of Cohen's d, up to a constant.

    SciPy's overflows for a few hundred participants, so this integrates over the sample SD, around the mode of its log.
    """
    df, root_n = sum(sizes) - len(sizes), sum(1 / size for size in sizes) ** -0.5
    steps, total = np.linspace(-3.6, 3.6, 49), df + t**2

    def log(effect: Array) -> Array:
        shift = np.clip(effect * root_n, -1e4, 1e4)[..., None]
        mode = (t * shift + np.sqrt((t * shift) ** 2 + 4 * total * (df + 1))) / (2 * total)
        width = (total * mode**2 + df + 1) ** -0.5
        log_sd = np.log(mode) + width * np.sinh(steps)
        sd = np.exp(log_sd)
        terms = (df + 1) * log_sd - df * (sd**2 - 1) / 2 - (t * sd - shift) ** 2 / 2
        peak = terms[..., len(steps) // 2]
        return peak + np.log(width[..., 0] * (np.exp(terms - peak[..., None]) @ np.cosh(steps)))

    return Likelihood(log, t / root_n, np.sqrt(1 + t**2 / (2 * df)) / root_n)


def _shapes(prediction: Prediction, likelihood: Likelihood) -> dict[str, Array]:
    """The prediction and the likelihood, each scaled to a height of 1."""
    spans = [curve.centre + curve.width * np.linspace(-3.5, 3.5, 141) for curve in (prediction, likelihood)]
    spans[0] = spans[0].clip(prediction.low - prediction.width / 5, prediction.high + prediction.width / 5)
    x = np.concatenate([*spans, [0]])
    ends = [end + prediction.width * side for end in (prediction.low, prediction.high) for side in (-1e-6, 1e-6)]
    x = np.unique([*x, *np.linspace(x.min(), x.max(), 101), *filter(np.isfinite, ends)])
    logs = {"prediction": prediction.log_density(x), "likelihood": likelihood.log(x)}
    return {"x": x} | {name: np.exp(log - log.max()) for name, log in logs.items()}
