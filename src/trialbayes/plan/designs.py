"""The jobs of the designs: one for each scenario and each search, so that a cluster can spread them."""

from collections.abc import Iterator
from typing import Any

from trialbayes.core.digests import derive_seed
from trialbayes.plan.job import Job, Step, slug
from trialbayes.study.config import Config
from trialbayes.study.design import Design
from trialbayes.study.load import Study

_WORK = "results/work/designs/{key}/"
CALIBRATE = Step("calibrate_design", {"calibration": _WORK + "calibration.json"})
SIZE = Step("size_design", {"part": _WORK + "size.json"})
SCENARIO = Step("simulate_scenario", {"part": _WORK + "scenario.json"})
CURVE = Step("power_curve", {"part": _WORK + "curve.json"})
SUMMARISE = Step("summarise_design", {"summary": _WORK + "summary.json"})
DRAW = Step("draw_design", {"figures": "results/figures/designs/{key}/"})
STEPS = (CALIBRATE, SIZE, SCENARIO, CURVE, SUMMARISE, DRAW)


def jobs(study: Study) -> Iterator[Job]:
    for name, design in study.designs.items():
        yield from _design_jobs(name, design, study.config)


def _sliced(design: Design, keep: set[str], scenarios: list[str]) -> dict[str, Any]:
    """Without the words, the other jobs' keys and the other scenarios. The first scenario can scale a prior."""
    dropped = {"title", "note", "calibrate", "sample_size", "compare"} - keep
    keys = {key: value for key, value in design.dump().items() if key not in dropped}
    wanted = dict.fromkeys([next(iter(design.scenarios)), *scenarios])
    return keys | {"prior": design.prior.definition(), "scenarios": {name: keys["scenarios"][name] for name in wanted}}


def _design_jobs(name: str, design: Design, config: Config) -> Iterator[Job]:
    key = slug(name)

    def settings(task: Step, keep: set[str], *scenarios: str) -> dict[str, Any]:
        seed = derive_seed(config.seed, "design", name, task.name, *scenarios[:1])
        return {"design": _sliced(design, keep, list(scenarios)), "seed": seed}

    null = [design.calibrate.scenario] if design.calibrate else []
    calibration: dict[str, str] = {}
    if null:
        calibrate = Job(CALIBRATE, key, settings(CALIBRATE, {"calibrate"}, *null))
        calibration = calibrate.outputs
        yield calibrate
    parts = [
        Job(
            SCENARIO,
            f"{key}/{slug(scenario)}",
            settings(SCENARIO, {"compare"}, scenario) | {"scenario": scenario, "level": config.level},
            calibration,
        )
        for scenario in design.scenarios
    ]
    parts.append(Job(CURVE, key, settings(CURVE, {"compare"}), calibration))
    if design.sample_size:
        asked = settings(SIZE, {"calibrate", "sample_size"}, design.sample_size.scenario, *null)
        parts.append(Job(SIZE, key, asked, calibration))
    inputs = calibration | {f"{job.step.name}:{job.key}": job.outputs["part"] for job in parts}
    summarise = Job(SUMMARISE, key, {"name": name, "design": design.dump(), "order": list(inputs)}, inputs)
    yield from (*parts, summarise, Job(DRAW, key, {}, summarise.outputs))
