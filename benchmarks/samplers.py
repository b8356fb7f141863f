"""The fast sampler against a long run of NUTS on real trials, and the cost of the sensitivity analysis.

`python benchmarks/samplers.py`, with the development requirements. The trials are those of the reference tests.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from trials import stan_program

from trialbayes.evidence.curves import effect_curves
from trialbayes.evidence.findings import from_fits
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


def main() -> None:
    sys.path.insert(0, str(TESTS))
    import public_data
    from studies import StudyFolder

    program, fits, gaps, errors, map_gaps, seconds = stan_program(), 0, [], [], [], []
    for name, case in json.loads((TESTS / "reference/expected.json").read_text()).items():
        with tempfile.TemporaryDirectory() as folder:
            study = StudyFolder(Path(folder))
            public_data.save(study, case["package"], case["item"])
            study.write("config/trials/trial.yaml", json.dumps(case["trial"]))
            for analysis in load_study(study.build().root).analyses:
                outcome, key = analysis.outcome, "/".join(analysis.names.values())
                assert isinstance(outcome, Modelled)
                work = study.root / "results/work/trials" / key
                findings = from_fits(
                    outcome, 0.95, work / "frequentist.json", work / "fits.json", study.root / "results/draws" / key
                )
                survey, began = Survey.of(outcome.model(Dataset.load(work / "data.npz"))), time.perf_counter()
                likelihoods = effect_likelihood(survey)
                effect_curves(findings, sensitivity_tables(findings)["sensitivity"])
                seconds.append(time.perf_counter() - began)
                for prior, belief in findings.beliefs.items():
                    fits += 1
                    long = Fitter(program, survey, Gate("nuts", 100_000, 50_000), 1).fit(prior, belief.prior).parameters
                    assert long is not None and belief.draws
                    for arm, likelihood in enumerate(likelihoods):
                        slow, fast = (
                            Sampled(long[..., arm] * survey.model.unit),
                            Sampled(belief.draws["effect"][..., arm]),
                        )
                        (p_slow, e_slow), (p_fast, e_fast) = slow.beyond(0, -1), fast.beyond(0, -1)
                        map_gaps.append(abs(likelihood.posterior(belief.prior).cdf(0) - p_slow))
                        if belief.diagnostics[0]["sampler"] == "laplace":
                            gaps.append(np.abs(fast.quantile(SHARES) - slow.quantile(SHARES)) / slow.values.std())
                            errors.append(abs(p_fast - p_slow) / np.hypot(e_slow, e_fast))
                            print(name, analysis.names["variant"], prior, gaps[-1].round(3), file=sys.stderr)
    print(f"{len(gaps)} effects from {fits} fits came from the fast sampler.")
    typical, worst = np.sqrt(np.mean(np.square(gaps), axis=0)).round(3), np.max(gaps, axis=0).round(3)
    print(f"Quantiles {SHARES}, in SDs from NUTS: RMS {typical}, worst {worst}")
    print(f"{np.sum(np.array(gaps) > 0.05)} of {np.size(gaps)} are over 0.05.")
    print(f"P(effect < 0), in Monte Carlo errors from NUTS: worst {max(errors):.1f}")
    print(f"The map's P(effect < 0) against NUTS: worst {max(map_gaps):.4f}")
    print(f"The sensitivity analysis: median {np.median(seconds):.2f} s, worst {max(seconds):.2f} s")


if __name__ == "__main__":
    main()
