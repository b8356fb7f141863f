"""Fits each outcome under each prior with Bambi and nutpie. It takes the arguments of fit.R, and prints the same."""

import sys

import arviz
import bambi
import pandas as pd

FAMILIES = {"binary": "bernoulli", "count": "negativebinomial", "continuous": "gaussian", "ordinal": "cumulative"}


def main(path: str, kinds: str, grouping: str, draws: str, cores: str, *numbers: str) -> None:
    rows = pd.read_csv(path)
    rows["ordinal"] = pd.Categorical(rows["ordinal"], ordered=True)
    covariates = [f"x{number}" for number in range(1, 7)]
    for kind in kinds.split(","):
        terms = ["0"] * (kind == "ordinal") + ["arm", *covariates] + ["(1|site)"] * (grouping == "sites")
        for seed, (centre, sd) in enumerate(zip(numbers[::2], numbers[1::2], strict=True)):
            priors = {name: bambi.Prior("Normal", mu=0, sigma=10) for name in covariates}
            priors["arm"] = bambi.Prior("Normal", mu=float(centre), sigma=float(sd))
            model = bambi.Model(f"{kind} ~ {' + '.join(terms)}", rows, family=FAMILIES[kind], priors=priors)
            sampling = {"draws": int(draws), "tune": 400, "chains": 4, "cores": int(cores), "random_seed": seed}
            fit = model.fit(inference_method="nutpie", progressbar=False, **sampling)
            ess, effect = arviz.ess(fit, var_names=["arm"], method="bulk")["arm"], fit.posterior["arm"]
            print("fitted", float(ess), float(effect.median()), float(effect.std()), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
