"""The fast sampler against a long run of NUTS on real trials, and the cost of the sensitivity analysis.

`python benchmarks/samplers.py`, with the development requirements. The trials are those of the reference tests.
"""

import json
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from trials import stan_program

from trialbayes.evidence.curves import effect_curves
from trialbayes.evidence.findings import Findings
from trialbayes.evidence.fitted import from_fits
from trialbayes.evidence.likelihood import effect_likelihood
from trialbayes.evidence.marginals import Sampled
from trialbayes.evidence.sensitivity import sensitivity_tables
from trialbayes.families.context import Survey
from trialbayes.families.dataset import Dataset
from trialbayes.families.outcome import Modelled
from trialbayes.sampling.diagnostics import Gate
from trialbayes.sampling.fitting import Fitter
from trialbayes.study.load import load_study

TESTS = Path(__file__).resolve().parents[1] / "tests"
SHARES = [0.025, 0.5, 0.975]
SEEDS = range(1, 6)
LONG = Gate("nuts", 200_000, 100_000)


def reference_analyses() -> Iterator[tuple[Survey, Findings]]:
    sys.path.insert(0, str(TESTS))
    import public_data
    from studies import StudyFolder

    for case in json.loads((TESTS / "reference/expected.json").read_text()).values():
        with tempfile.TemporaryDirectory() as folder:
            study = StudyFolder(Path(folder))
            public_data.save(study, case["package"], case["item"])
            study.write("config/trials/trial.yaml", json.dumps(case["trial"]))
            for analysis in load_study(study.build().root).analyses:
                outcome, key = analysis.outcome, "/".join(analysis.names.values())
                assert isinstance(outcome, Modelled)
                work, draws = study.root / "results/work/trials" / key, study.root / "results/draws" / key
                survey = Survey.of(outcome.model(Dataset.load(work / "data.npz")))
                yield survey, from_fits(outcome, 0.95, work / "frequentist.json", work / "fits.json", draws)


def main() -> None:
    program, found = stan_program(threads=2), defaultdict[str, list](list)
    for survey, findings in reference_analyses():
        began = time.thread_time()
        likelihoods = effect_likelihood(survey)
        sensitivity_tables(findings)
        effect_curves(findings)
        found["seconds"].append(time.thread_time() - began)
        for name, belief in findings.beliefs.items():
            long = Fitter(program, survey, LONG, 0).fit(name, belief.prior)
            fits = [Fitter(program, survey, Gate(), seed).fit(name, belief.prior) for seed in SEEDS]
            accepted = [fit.parameters for fit in fits if fit.diagnostics and fit.diagnostics.sampler == "laplace"]
            found["accepted"].append(len(accepted))
            assert long.parameters is not None
            for arm, likelihood in enumerate(likelihoods):
                slow = Sampled(long.parameters[..., arm])
                p_slow, e_slow = slow.beyond(0, -1)
                found["map"].append(abs(likelihood.posterior(belief.prior).cdf(0) - p_slow))
                for fast in (Sampled(parameters[..., arm]) for parameters in accepted if parameters is not None):
                    p_fast, e_fast = fast.beyond(0, -1)
                    found["gaps"].append(np.abs(fast.quantile(SHARES) - slow.quantile(SHARES)) / slow.values.std())
                    found["errors"].append(abs(p_fast - p_slow) / np.hypot(e_slow, e_fast))
    gaps, errors, seconds = (np.array(found[name]) for name in ("gaps", "errors", "seconds"))
    print(f"The fast sampler gave {sum(found['accepted'])} of {len(found['accepted']) * len(SEEDS)} fits.")
    print(f"Quantiles {SHARES}, in SDs from NUTS: RMS {np.sqrt(np.mean(gaps**2, axis=0)).round(3)}")
    print(f"The worst: {gaps.max(axis=0).round(3)}. {np.sum(gaps > 0.05)} of {gaps.size} are over 0.05.")
    print(
        f"P(effect < 0), in Monte Carlo errors from NUTS: RMS {np.mean(errors**2) ** 0.5:.2f}, worst {errors.max():.2f}"
    )
    print(f"The map's P(effect < 0) against NUTS: worst {max(found['map']):.4f}")
    print(f"The sensitivity analysis: median {np.median(seconds):.2f} CPU s, worst {seconds.max():.2f} s")


if __name__ == "__main__":
    main()
