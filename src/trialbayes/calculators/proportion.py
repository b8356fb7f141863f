"""One proportion: its test, the interval that inverts the test, and beta posteriors."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator
from scipy.special import betainc, betaincc, betaincinv, betaln, ndtr, ndtri, xlog1py, xlogy

from trialbayes.calculators.base import Calculator, Range
from trialbayes.calculators.result import Number, Result, probability, quantity, with_limits
from trialbayes.core.errors import nearest
from trialbayes.core.formatting import format_level, format_number, format_p, format_probability, shared_decimals
from trialbayes.core.scale import Array
from trialbayes.core.settings import Fraction, Label, OneOrMore, Settings
from trialbayes.priors.forms import EventCount
from trialbayes.priors.mixture import normal_log_density

_NAMED_PRIORS = {"uniform": (1, 1), "jeffreys": (0.5, 0.5)}
Shape = Annotated[float, Field(ge=0.01, le=1e9)]


@dataclass(frozen=True)
class Beta:
    a: float
    b: float

    def after(self, events: int, n: int) -> "Beta":
        return Beta(self.a + events, self.b + n - events)

    def log_density(self, x: Any) -> Any:
        return xlogy(self.a - 1, x) + xlog1py(self.b - 1, -x) - betaln(self.a, self.b)

    def quantile(self, share: Any) -> Any:
        return betaincinv(self.a, self.b, share)

    def between(self, low: float, high: float) -> float:
        # The nearer tail keeps its digits where the other has rounded to 1.
        if low > self.quantile(0.5):
            return float(betaincc(self.a, self.b, low) - betaincc(self.a, self.b, high))
        return float(betainc(self.a, self.b, high) - betainc(self.a, self.b, low))

    def curve(self) -> dict[str, Array]:
        """Points over all of 0 to 1, closer together where the density lies."""
        low, high = self.quantile([1e-6, 1 - 1e-6])
        x = np.union1d(np.linspace(0, 1, 201), np.linspace(low, high, 201))
        # A shape under 1 makes the density infinite at that end.
        margin = max((high - low) / 1000, 1e-12)
        x = x[(x > (margin if self.a < 1 else -1)) & (x < (1 - margin if self.b < 1 else 2))]
        return {"x": x, "y": np.exp(self.log_density(x))}

    def __str__(self) -> str:
        return f"Beta({self.a:.10g}, {self.b:.10g})"


def score_p(events: int, n: int, null: Any) -> Any:
    """Two-sided, with the standard error that holds if the null is true."""
    return 2 * ndtr(-np.abs(events / n - null) / np.sqrt(null * (1 - null) / n))


def score_interval(events: int, n: int, level: float) -> tuple[float, float]:
    """The null values that `score_p` does not reject, which is Wilson's interval."""
    z = ndtri((1 + level) / 2)
    half = z * np.sqrt(events * (n - events) / n + z**2 / 4)
    lower, upper = (events + z**2 / 2 + np.array([-half, half])) / (n + z**2)
    return (lower if events else 0.0), (upper if events < n else 1.0)


def exact_p(events: int, n: int, null: float) -> float:
    """Twice the smaller binomial tail."""
    at_least = betainc(events, n - events + 1, null) if events else 1.0
    at_most = betaincc(events + 1, n - events, null) if events < n else 1.0
    return min(1.0, 2 * at_least, 2 * at_most)


class BetaPrior(Settings):
    beta: tuple[Shape, Shape]
    """The two shapes, which count like events and non-events already seen."""


def _by_name(value: Any) -> Any:
    if isinstance(value, str) and value not in _NAMED_PRIORS:
        raise ValueError(f"There is no prior on a proportion called '{value}'. {nearest(value, _NAMED_PRIORS)}")
    return {"beta": _NAMED_PRIORS[value]} if isinstance(value, str) else value


AnyBetaPrior = Annotated[BetaPrior, BeforeValidator(_by_name, json_schema_input_type=BetaPrior | str)]


def _median_and_limits(posterior: Beta, level: float) -> tuple[float, float, float]:
    median, lower, upper = posterior.quantile([0.5, (1 - level) / 2, (1 + level) / 2])
    return median, lower, upper


class Proportion(EventCount, Calculator):
    type: Literal["proportion"] = "proportion"
    """One proportion."""
    label: Label = "Proportion"
    """What the proportion is, for the axes."""
    against: Annotated[OneOrMore[Fraction], Field(max_length=20)] = []
    """Null values to test. The first is drawn, and is the null of each prior's Bayes factor."""
    priors: Annotated[dict[Label, AnyBetaPrior], Field(min_length=1, max_length=8)] = Field(
        {"uniform": "uniform"}, validate_default=True
    )
    """Priors by name: `uniform`, `jeffreys` or `{beta: [a, b]}`. The first is the primary one."""
    ranges: Annotated[OneOrMore[Range], Field(max_length=8)] = []
    """Ranges whose posterior probability is wanted. The first is shaded."""
    check_with_stan: bool = False
    """Also samples the posterior under a uniform prior with Stan, and compares it with the closed form."""

    @model_validator(mode="after")
    def _ranges_are_proportions(self) -> Self:
        if any(not 0 <= end <= 1 for part in self.ranges for end in part.ends(0, 1)):
            raise ValueError("A proportion lies between 0 and 1, and so must `ranges`. Write 25% as 0.25.")
        return self

    def _fill(self, result: Result, level: float, seed: int) -> None:
        self._estimate(result, level)
        if self.against:
            self._test(result, level)
        self._update(result, level)

    def _decimals(self, level: float) -> int:
        """Of the estimate and of every posterior."""
        posteriors = (Beta(*given.beta).after(self.events, self.n) for given in self.priors.values())
        intervals = [(self.events / self.n, *score_interval(self.events, self.n, level))]
        return shared_decimals(intervals + [_median_and_limits(posterior, level) for posterior in posteriors])

    def _estimate(self, result: Result, level: float) -> None:
        estimate, stated = self.events / self.n, format_level(level)
        values = (estimate, *score_interval(self.events, self.n, level))
        shown, lower, upper = with_limits(values, self._decimals(level), level, "share").values()
        result.add_list(
            "The estimate, and the interval of null values that a score test does not reject",
            {
                "estimate": ("Estimate", shown),
                "se": ("Standard error", quantity(np.sqrt(estimate * (1 - estimate) / self.n), kind="share")),
                "lower": (f"Lower {stated} confidence limit", lower),
                "upper": (f"Upper {stated} confidence limit", upper),
            },
        )
        result.findings.append(
            f"{self.events:,} of {self.n:,} gives an estimate of {result.text('estimate')}. The {stated} confidence "
            f"interval, {lower.text} to {upper.text}, holds every value that a test at the {format_level(1 - level)} "
            "level would not reject."
        )
        likelihood = Beta(1, 1).after(self.events, self.n)
        curve = likelihood.curve()
        result.plot |= {"label": self.label, "level": level, "data": f"{self.events:,} of {self.n:,}"}
        # Under a uniform prior the posterior density is n + 1 times the binomial probability.
        result.plot["likelihood"] = curve | {"y": curve["y"] / (self.n + 1)}

    def _test(self, result: Result, level: float) -> None:
        rows: dict[str, dict[str, Number | str]] = {}
        for null in self.against:
            two_sided = score_p(self.events, self.n, null)
            rows[f"against_{null:.12g}"] = {
                "null": Number(null, f"{null:.12g}", kind="share"),
                "se": quantity(np.sqrt(null * (1 - null) / self.n), kind="share"),
                "one_sided_p": quantity(two_sided / 2, kind="probability"),
                "p_value": quantity(two_sided, kind="probability"),
                "exact_p": quantity(exact_p(self.events, self.n, null), kind="probability"),
            }
        header = {
            "null": "Null value",
            "se": "SE if the null is true",
            "one_sided_p": "One-sided P",
            "p_value": "Two-sided P",
        }
        result.add_table("proportion_tests", "Score tests, and the exact test", header | {"exact_p": "Exact P"}, rows)
        first, null, estimate = next(iter(rows)), self.against[0], result["estimate"]
        two_sided = result[f"{first}.p_value"]
        result.findings.append(
            f"If the true value were {null:.12g}, an estimate at least this far from it would turn up in "
            f"{format_probability(two_sided)} of repetitions ({format_p(two_sided)}). "
            f"That is a probability of the data, and not the probability that the value is {null:.12g}."
        )
        if min(null, 1 - null) * self.n < 10:
            result.findings.append(
                f"With so few expected, the normal approximation is rough: the exact test gives "
                f"{format_p(result[f'{first}.exact_p'])}."
            )
        se, distance = result[f"{first}.se"], abs(estimate - null)
        x = np.union1d(null + se * np.linspace(-4.5, 4.5, 201), null + 1.15 * distance * np.linspace(-1, 1, 101))
        result.plot["sampling"] = {"name": first, "x": x, "y": np.exp(normal_log_density(x, null, se))}
        reach = score_interval(self.events, self.n, 1 - (1 - level) / 100)
        nulls = np.union1d(np.linspace(*reach, 301), [estimate]).clip(1e-12, 1 - 1e-12)
        result.plot["inversion"] = {"x": nulls, "y": score_p(self.events, self.n, nulls)}

    def _update(self, result: Result, level: float) -> None:
        rows: dict[str, dict[str, Number | str]] = {}
        header = {"prior": "Prior", "before": "Before", "after": "After", "estimate": "Median"}
        header |= {"lower": f"Lower {format_level(level)} limit", "upper": "Upper limit"}
        result.plot["ranges"] = [{"name": r.name, "words": r.words, "ends": r.ends(0, 1)} for r in self.ranges]
        for name, given in self.priors.items():
            prior = Beta(*given.beta)
            posterior = prior.after(self.events, self.n)
            rows[name] = {"before": str(prior), "after": str(posterior), **self.describe(posterior, level)}
            if self.against:
                # The Savage-Dickey ratio, which is exact here.
                with np.errstate(over="ignore"):
                    ratio = np.exp(prior.log_density(self.against[0]) - posterior.log_density(self.against[0]))
                rows[name] |= {"bf10": quantity(ratio), "bf01": quantity(1 / ratio)}
            curves = {"prior": prior.curve(), "posterior": posterior.curve(), "shape": str(prior)}
            result.plot.setdefault("priors", {})[name] = curves | {"bulk": posterior.quantile([1e-5, 1 - 1e-5])}
        header |= {part.name: f"P({part.words})" for part in self.ranges}
        if self.against:
            header["bf10"] = f"Bayes factor against {self.against[0]:.12g}"
        result.add_table("", "The posterior under each prior", header, rows)
        for name in rows:
            median, lower, upper = (result.text(f"{name}.{key}") for key in ("estimate", "lower", "upper"))
            chances = [f"{result.text(f'{name}.{part.name}')} that it lies {part.words}" for part in self.ranges]
            result.findings.append(
                f"Under the prior '{name}', {rows[name]['before']}, the posterior median is {median}, and the value "
                f"lies between {lower} and {upper} with probability {format_level(level)}."
                + (f" The probability is {', and '.join(chances)}." if chances else "")
            )
        if self.against:
            result.findings.append(
                f"The Bayes factors ask something else: whether a prior predicted the data better than exactly "
                f"{self.against[0]:.12g} did. A wide prior is penalised for all that it predicted and did not happen."
            )

    def describe(self, posterior: Beta, level: float) -> dict[str, Number]:
        """The median, the equal-tailed interval and the probability of each range."""
        numbers = with_limits(_median_and_limits(posterior, level), self._decimals(level), level, "share")
        return numbers | {part.name: probability(posterior.between(*part.ends(0, 1))) for part in self.ranges}

    def compare_draws(self, result: Result, draws: Array, ess: float, level: float) -> None:
        """Adds draws from the posterior under a uniform prior, beside the closed form that they should match."""
        posterior = Beta(1, 1).after(self.events, self.n)
        exact = self.describe(posterior, level)
        shares = {"estimate": 0.5, "lower": (1 - level) / 2, "upper": (1 + level) / 2}
        sampled = with_limits(np.quantile(draws, list(shares.values())), self._decimals(level), level, "share")
        for key, share in shares.items():
            error = np.sqrt(share * (1 - share) / ess) / np.exp(posterior.log_density(exact[key].value))
            sampled[key] = replace(sampled[key], mcse=float(error))
        for part in self.ranges:
            (low, high), chance = part.ends(0, 1), exact[part.name].value
            error = max(np.sqrt(chance * (1 - chance) / ess), 1 / ess)
            sampled[part.name] = probability(((draws > low) & (draws < high)).mean(), float(error))
        gap = max(abs(number.value - exact[key].value) / (number.mcse or 0) for key, number in sampled.items())
        header = {"method": "Method", "estimate": "Median", "lower": "Lower limit", "upper": "Upper limit"}
        header |= {part.name: f"P({part.words})" for part in self.ranges}
        rows: dict[str, dict[str, Number | str]] = {"closed_form": {**exact}, "stan": {**sampled}}
        result.add_table("", "Stan's draws beside the closed form, under a uniform prior", header, rows)
        result.findings.append(
            f"Stan's draws {'agree' if gap < 4 else 'do NOT agree'} with the closed form under a uniform prior: the "
            f"largest gap is {format_number(gap, digits=2)} Monte Carlo standard errors."
        )

    @model_validator(mode="after")
    def _names_are_free(self) -> Self:
        if self.check_with_stan and {"stan", "closed_form"} & set(self.priors):
            raise ValueError("`stan` and `closed_form` name the rows of the Stan check. Rename the prior.")
        return self
