"""How often a significant finding is true, after Ioannidis (PLoS Med 2005;2:e124)."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator
from scipy.special import expit, logit

from trialbayes.calculators.base import Calculator
from trialbayes.calculators.result import Number, Result, assumed, probability, whole
from trialbayes.core.settings import Fraction, Label, Positive, Settings

NOT_A_POSTERIOR = (
    "These are not posterior probabilities of benefit. They treat a hypothesis as simply true or false and a study as "
    "simply significant or not, and say nothing of how large an effect is or which way it points."
)


def predictive_values(prior: Any, alpha: Any, power: Any, bias: Any = 0.0, studies: Any = 1) -> tuple[Any, Any]:
    """The probability that a hypothesis is true if any study is significant, and that it is false if none is.

    Bias acts on each study: it is the share of the results that should be negative but are reported as positive.
    """
    # Logarithms of the chance that every study is negative.
    if_true, if_false = (studies * (np.log1p(-rate) + np.log1p(-bias)) for rate in (power, alpha))
    positive = expit(logit(prior) + np.log(np.expm1(if_true) / np.expm1(if_false)))
    return positive, expit(if_false - if_true - logit(prior))


class Case(Settings):
    prior: Fraction | None = None
    """The probability that the hypothesis is true, before the study."""
    prior_odds: Annotated[Positive, Field(le=1e9)] | None = None
    """The same as odds, which is Ioannidis's R. Give one or the other."""
    alpha: Fraction = 0.05
    """The significance level."""
    power: Fraction | None = None
    """The probability of a significant result if the hypothesis is true."""
    bias: Annotated[float, Field(ge=0, lt=1)] = 0
    """The share of results that should be negative but are reported as positive."""
    studies: Annotated[int, Field(ge=1, le=10**6)] = 1
    """How many such studies were made, this one included, of which any one may be significant."""

    @model_validator(mode="after")
    def _one_prior(self) -> Self:
        if self.prior is not None and self.prior_odds is not None:
            raise ValueError("Give `prior` or `prior_odds`, not both.")
        return self


class PostStudy(Case, Calculator):
    type: Literal["post_study"] = "post_study"
    """Post-study probability."""
    cases: Annotated[dict[Label, Case], Field(max_length=100)] = {}
    """Several cases by name. Each takes the keys that it does not give from the top of the file."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        for name, case in self._cases().items():
            for key in ("prior", "power"):
                if case[key] is None:
                    raise ValueError(f"Give `{key}`" + (f" for the case '{name}', or for all." if self.cases else "."))
        return self

    def _cases(self) -> dict[str, dict[str, Any]]:
        def own(case: Case, keys: set[str]) -> dict[str, Any]:
            given = {key: getattr(case, key) for key in keys}
            odds = given.pop("prior_odds", None)
            return given | ({"prior": odds / (1 + odds)} if odds else {})

        shared = own(self, set(Case.model_fields))
        cases = self.cases or {"study": Case()}
        return {name: shared | own(case, case.model_fields_set) for name, case in cases.items()}

    def _fill(self, result: Result, level: float, seed: int) -> None:
        cases = self._cases()
        rows: dict[str, dict[str, Number | str]] = {}
        for name, case in cases.items():
            ppv, npv = predictive_values(**case)
            rows[name] = {key: assumed(case[key]) for key in ("prior", "alpha", "power", "bias")}
            rows[name] |= {"studies": whole(case["studies"]), "ppv": probability(ppv), "fprp": probability(1 - ppv)}
            rows[name] |= {"npv": probability(npv), "false_negative": probability(1 - npv)}
        header = {"case": "Case", "prior": "Prior", "alpha": "Alpha", "power": "Power", "bias": "Bias"}
        header |= {"studies": "Studies", "ppv": "PPV", "fprp": "FPRP", "npv": "NPV"}
        caption = "Positive and negative predictive values (PPV, NPV) and the false-positive report probability (FPRP)"
        result.add_table("post_study", caption, header, rows)
        for name in list(cases)[:3]:
            prior, ppv, npv = (result.text(f"{name}.{key}") for key in ("prior", "ppv", "npv"))
            studies = cases[name]["studies"]
            some = "a significant result" if studies == 1 else f"at least one significant result in {studies} studies"
            result.findings.append(
                (f"In the case '{name}', with" if self.cases else "With")
                + f" a prior probability of {prior}, the hypothesis is true with probability {ppv} after {some}. "
                f"After {'a result that is not significant' if studies == 1 else 'none'}, it is false with "
                f"probability {npv}."
            )
        result.findings.append(NOT_A_POSTERIOR)
        result.plot = self._curves(next(iter(cases.values())))

    @staticmethod
    def _curves(case: dict[str, Any]) -> dict[str, Any]:
        """The first case against every prior, beside other powers and biases."""
        priors = expit(np.linspace(min(-7, logit(case["prior"]) - 0.5), max(7, logit(case["prior"]) + 0.5), 141))

        def along(key: str, usual: set[float]) -> list[dict[str, Any]]:
            lines = []
            for value in sorted(usual | {case[key]}):
                ppv, npv = predictive_values(**case | {"prior": priors, key: value})
                lines.append({"value": value, "ppv": ppv, "npv": npv})
            return lines

        lines = {"power": along("power", {0.2, 0.5, 0.8}), "bias": along("bias", {0, 0.1, 0.3, 0.8})}
        return {"case": case, "priors": priors} | lines
