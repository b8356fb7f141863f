"""The results as a package holds them. Whatever presents a withheld result is made again without it."""

import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from trialbayes.archive.withholding import BASELINE, MEANS, REPLAY, SUBGROUPS, Piece, is_left_out
from trialbayes.calculators import TwoApproaches
from trialbayes.core.digests import files_in
from trialbayes.core.errors import UserError
from trialbayes.core.files import read_json, write_json
from trialbayes.core.prose import joined
from trialbayes.core.tables import Row
from trialbayes.plan.job import Job
from trialbayes.plan.trials import analysis_key
from trialbayes.plan.whole import Plan
from trialbayes.study.load import Study
from trialbayes.study.trial import Analysis, Trial

_PUBLISHED = ("results/tables", "results/draws/", "results/figures/", "results/report")
_PRESENTING = ("draw", "calculate", "draw_calculator", "tables", "write_report", "export_numbers", "write_manuscript")
WHY = "they would single out one or two participants"


def _public_trial(trial: Trial, withheld: list[Piece]) -> Trial:
    keys: dict[str, Any] = {"show_individuals": False}
    if withheld:
        told = f"Left out of this public copy, because {WHY}: {joined(list(map(str, withheld)))}."
        keys["note"] = f"{trial.note} {told}".strip()
    return trial.model_copy(update=keys)


def _public_analysis(analysis: Analysis, trial: Trial, withheld: list[Piece]) -> Analysis:
    outcome, keys = analysis.outcome, dict[str, Any]()
    if columns := getattr(outcome, "subgroups", []):
        keys["subgroups"] = [column for column in columns if Piece.of(SUBGROUPS, analysis, column) not in withheld]
    if Piece.of(REPLAY, analysis) in withheld:
        keys["replay"] = None
    if Piece.of(MEANS, analysis) in withheld and any("rmst" in name for name in outcome.claims or ()):
        keys["claims"] = None
    return replace(analysis, trial=trial, outcome=outcome.model_copy(update=keys))


def _public_study(study: Study, withheld: list[Piece]) -> Study:
    kept = [analysis for analysis in study.analyses if not is_left_out(withheld, **analysis.names)]
    trials = {
        name: _public_trial(study.trials[name], [piece for piece in withheld if piece.trial == name])
        for name in dict.fromkeys(analysis.names["trial"] for analysis in kept)
    }
    calculators = {
        name: each
        for name, each in study.calculators.items()
        if not isinstance(each, TwoApproaches) or not is_left_out(withheld, each.trial, each.outcome, each.variant)
    }
    analyses = [_public_analysis(analysis, trials[analysis.names["trial"]], withheld) for analysis in kept]
    return replace(study, trials=trials, analyses=analyses, calculators=calculators)


def _is_withheld(row: Row, withheld: list[Piece]) -> bool:
    names = {key: row.get(key, "") for key in ("trial", "outcome", "variant")}
    if row.get("measure") == "rmst_difference" or row.get("quantity") == "rmst":
        return Piece(MEANS, **names) in withheld
    if "variable" in row:
        return Piece(BASELINE, row["trial"], column=row["variable"]) in withheld
    return "subgroup" in row and Piece(SUBGROUPS, **names, column=row["subgroup"]) in withheld


def _copy(source: Path, target: Path) -> None:
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if source.is_dir() else shutil.copyfile)(source, target)


def _run_in(scratch: Path, job: Job) -> None:
    inputs = {}
    for name, path in job.inputs.items():
        if path.startswith("results/"):
            _copy(Path(path), scratch / path)
        inputs[name] = path if path.startswith("results/") else str(Path(path).absolute())
    write_json(scratch / job.request, replace(job, inputs=inputs).as_request())
    command = [sys.executable, "-P", "-m", "trialbayes.steps", str(job.request), "1"]
    done = subprocess.run(command, cwd=scratch, capture_output=True, check=False)
    if done.returncode:
        raise UserError(
            f"Some results stay out of a package, because {WHY}, and this cannot do without them:",
            done.stderr.decode(errors="replace").strip(),
        )


def _remake(real: Plan, public: Plan, withheld: list[Piece], scratch: Path) -> set[str]:
    """Gives the outputs whose public form is in `scratch`."""
    remade: set[str] = set()
    for job in public.jobs if withheld or len(public.jobs) < len(real.jobs) else ():
        if job.step.name in _PRESENTING:
            if job != real.job(job.step.name, job.key) or remade & {*job.inputs.values()}:
                _run_in(scratch, job)
                remade |= {*job.outputs.values()}
        elif path := job.outputs.get("summary"):
            saved = read_json(Path(path))
            tables = {
                name: [r for r in rows if not _is_withheld(r, withheld)] for name, rows in saved["tables"].items()
            }
            if tables != saved["tables"]:
                write_json(scratch / path, saved | {"tables": tables})
                remade.add(path)
    return remade


def _listed(outputs: dict[str, Path]) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for name, path in outputs.items():
        if name.startswith(_PUBLISHED):
            files |= {f"{name}/{file.name}": file for file in files_in(path)} if path.is_dir() else {name: path}
    return files


def all_results(plan: Plan) -> dict[str, Path]:
    """By their names in a package."""
    return _listed({name: Path(name) for job in plan.jobs for name in job.outputs.values()})


def public_results(real: Plan, withheld: list[Piece], scratch: Path) -> dict[str, Path]:
    """The same, without what is withheld and without the figures that show single participants."""
    public = Plan(_public_study(real.study, withheld))
    remade = _remake(real, public, withheld, scratch)
    # The draws hold each arm's restricted mean.
    unfit = {f"results/draws/{analysis_key(a)}" for a in public.study.analyses if Piece.of(MEANS, a) in withheld}
    names = (name for job in public.jobs for name in job.outputs.values() if name not in unfit)
    return _listed({name: scratch / name if name in remade else Path(name) for name in names})
