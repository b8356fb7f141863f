# Asks trialbayes for the plan, and gives every rule its files and its one command.

import sys
from pathlib import Path

from trialbayes.core.files import shipped
from trialbayes.core.request import work_file
from trialbayes.plan.hooks import attach
from trialbayes.plan.whole import STEPS

# As a module with a `prefix`, the study is in that folder.
PREFIX = Path(workflow.modifier.path_modifier.replace_prefix("Snakefile")).parent.as_posix()
PLAN = attach(workflow, PREFIX)
ENVIRONMENT = "../envs/trialbayes.yaml"
# -P keeps a study's own files from being imported in place of a library.
RUN = "{params.python:q} -P -m trialbayes.steps {params.request:q} {threads}"
if PREFIX != ".":
    RUN = f'cd "{PREFIX}" && {RUN}'
REPORT_TEXTS = shipped("workflow") / "report"


report: "../report/workflow.rst"


wildcard_constraints:
    key=r"[\w/-]+",


onstart:
    # The default limit of 100 jobs a second is never reached here, and its timer holds up the exit for a second.
    limiter = workflow.scheduler.job_rate_limiter
    if limiter and not workflow.non_local_exec and limiter.max_jobs >= 100 * limiter.timespan:
        workflow.scheduler.job_rate_limiter = None


def inputs(step):
    def of_job(wildcards):
        job = PLAN.job(step, wildcards.get("key", ""))
        # Snakemake would take a brace for a wildcard. The receipt watches such a file as it does any other.
        return [name for name in job.inputs.values() if "{" not in name]

    return of_job


def shown_in_report(name, path):
    """Marks tables and figures for `snakemake --report`, but never what shows single participants."""
    if name not in ("tables", "figures") or path.startswith("results/figures/individuals/"):
        return path
    labels = {"name": "{name}"} | ({"of": "{key}"} if "{key}" in path else {})
    caption, pattern = ("table.rst", "{name}.csv") if name == "tables" else ("figure.rst", "{name}.png")
    return report(path, str(REPORT_TEXTS / caption), name.capitalize(), labels=labels, patterns=[pattern])


def outputs(step):
    patterns = STEPS[step].outputs.items()
    files = {name: directory(path[:-1]) if path.endswith("/") else path for name, path in patterns}
    files = {name: shown_in_report(name, path) for name, path in files.items()}
    return files | {"receipt": work_file("receipts", step, STEPS[step].key_pattern).as_posix()}


def log(step):
    return work_file("logs", step, STEPS[step].key_pattern, "log").as_posix()
