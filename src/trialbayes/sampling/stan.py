"""The one place that calls CmdStanPy."""

import json
import logging
import os
import re
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from cmdstanpy import CmdStanModel

from trialbayes.core.digests import derive_seed
from trialbayes.core.scale import Array
from trialbayes.core.stops import full_disk
from trialbayes.families.model import NUISANCE_SD, Model
from trialbayes.priors.mixture import Mixture
from trialbayes.sampling.coordinates import Coordinates
from trialbayes.sampling.toolchain import ON_WINDOWS, environment_of

CHAINS = 4

_UNUSED = (
    *("x", "group", "y", "weight", "log_exposure", "level_size", "middle_cut"),
    *("arm_events", "arm_others", "arm_shares"),
    *("products", "observed", "pattern_size", "pattern_spread", "group_sizes", "group_sums", "sd_offsets", "loadings"),
    *("pattern_correlation", "extra_mean", "extra_sd", "event_row", "with_ties", "without_ties", "through"),
)

_NUMERICAL_FAILURE = re.compile(
    r"Initialization (between .* )?failed|Error evaluating|Posterior is improper|No acceptably small"
)

# The gate reports what went wrong, and a failed first attempt is no news to the user.
logging.getLogger("cmdstanpy").disabled = True


class StanError(RuntimeError):
    """Stan gave no draws, because of the posterior's shape."""


@dataclass(frozen=True)
class Care:
    adapt_delta: float
    warmup: int
    metric: str


def _as_json(data: dict[str, Any]) -> str:
    return json.dumps({name: np.asarray(value).tolist() for name, value in data.items()})


class Program:
    """The compiled program. At most `threads` copies of it run at once."""

    def __init__(self, found: dict[str, str], threads: int = 1) -> None:
        self.version, self.threads = found["version"], threads
        if ON_WINDOWS:
            # The program finds its libraries on the PATH.
            os.environ.update(environment_of(found))
        self.executable = CmdStanModel(exe_file=found["program"])
        self.slots = threading.Semaphore(threads)


class Sampler:
    """Draws from one model's posterior, as Stan's standardised coordinates z."""

    def __init__(self, program: Program, model: Model) -> None:
        self.program, self.model = program, model

    @cached_property
    def _model_json(self) -> str:
        """Written once: at 50,000 rows that takes as long as a fit."""
        model = self.model
        data: dict[str, Any] = {name: np.zeros(0) for name in _UNUSED} | model.stan_data()
        patterns, visits = data["observed"].shape if len(data["observed"]) else (0, 0)
        sizes = {"n_effects": model.n_effects, "n_fixed": model.design.n_fixed, "n_groups": model.design.n_groups}
        sizes |= {"n_extra": model.n_extra, "n_rows": len(data["x"]), "n_events": len(data["event_row"])}
        sizes |= {"n_patterns": patterns, "n_visits": visits, "n_columns": data["products"].shape[-1]}
        sizes |= {"n_spreads": int(data["pattern_spread"].max(initial=0))}
        priors: dict[str, Any] = {"nuisance_precision": model.nuisance_precision(), "nuisance_sd": NUISANCE_SD}
        shares, offset = (model.overall_risk.shares, model.overall_risk.offset) if model.overall_risk else ([], 0.0)
        priors |= {"overall_shares": shares, "overall_offset": offset, "arm_levels": model.design.arm_levels}
        priors |= {"risk_shapes": model.risk_shapes}
        varying = {"n_varying": len(model.varying), "varying": model.varying + 1, "scale_prior": model.scale_prior}
        return _as_json({"family": model.stan_family, "power": model.power} | sizes | data | priors | varying)

    @contextmanager
    def _files(self, prior: Mixture, coordinates: Coordinates) -> Iterator[Path]:
        """Stan's data file, in a private folder that goes when the fit ends, because it holds participant rows."""
        prior = prior.scaled(1 / self.model.unit)
        mixture: dict[str, Any] = {"prior_weight": prior.weights, "prior_mean": prior.means, "prior_sd": prior.sds}
        mixture |= {"n_components": len(prior.weights), "on_risks": int(prior.absolute)}
        own = _as_json(mixture | coordinates.stan_data())
        with tempfile.TemporaryDirectory(prefix="trialbayes-") as folder:
            data = Path(folder) / "data.json"
            data.write_text(f"{self._model_json[:-1]}, {own[1:]}")
            try:
                yield data
            except (RuntimeError, ValueError) as error:
                said = "".join(path.read_text(errors="replace") for path in Path(folder).rglob("*.txt"))
                if _NUMERICAL_FAILURE.search(said):
                    raise StanError(str(error)) from error
                # A full disk or a killed process must fail the job, not become a withheld or different result.
                raise OSError(full_disk(Path(folder), error) or f"Stan stopped unexpectedly. {error}") from error

    def log_density(self, prior: Mixture, coordinates: Coordinates, z: Array) -> float:
        """Up to a constant."""
        with self._files(prior, coordinates) as data:
            return float(self.program.executable.log_prob({"z": z}, str(data), sig_figs=15)["lp__"].iloc[0])

    def laplace(self, prior: Mixture, coordinates: Coordinates, draws: int, seeds: list[int]) -> list[Array]:
        """For each seed, draws from the normal approximation at the mode, each led by its log posterior and its log
        density under that normal."""
        executable = self.program.executable

        def batch(seed: int) -> Array:
            with self.program.slots:
                folder = data.parent / str(seed)
                fit = executable.laplace_sample(
                    str(data), mode, draws, seed=seed, output_dir=folder, sig_figs=12, refresh=draws
                )
            return fit.draws().reshape(draws, len(coordinates.centre) + 2)

        with self._files(prior, coordinates) as data, ThreadPoolExecutor(self.program.threads) as pool:
            with self.program.slots:
                # The coordinates start it at the mode, where a line search may find nothing left to gain.
                mode = executable.optimize(
                    str(data), seed=1, inits=0, output_dir=data.parent, jacobian=True, require_converged=False
                )
            return list(pool.map(batch, seeds))

    def nuts(self, prior: Mixture, coordinates: Coordinates, draws: int, seed: int, care: Care) -> tuple[Array, int]:
        """Draws by chain, and the number of divergences."""

        def chain(number: int) -> tuple[Array, int]:
            with self.program.slots:
                fit = self.program.executable.sample(
                    str(data),
                    chains=1,
                    seed=derive_seed(seed, number),
                    iter_warmup=care.warmup,
                    iter_sampling=draws // CHAINS,
                    metric=care.metric,
                    adapt_delta=care.adapt_delta,
                    output_dir=data.parent / str(number),
                    show_progress=False,
                    refresh=draws,
                )
            return fit.stan_variable("z"), int(fit.method_variables()["divergent__"].sum())

        with self._files(prior, coordinates) as data, ThreadPoolExecutor(CHAINS) as pool:
            chains, divergences = zip(*pool.map(chain, range(CHAINS)), strict=True)
        return np.array(chains), sum(divergences)
