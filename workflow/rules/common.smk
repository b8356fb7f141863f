# Asks trialbayes for the plan, and gives every rule its files and its one command.

import atexit
import gc
import shlex
import sys
from pathlib import Path

from trialbayes.core.files import shipped
from trialbayes.core.request import work_file
from trialbayes.plan.current_run import current_run
from trialbayes.plan.whole import STEPS

# As a module with a `prefix`, the study is in that folder.
PREFIX = str(Path(workflow.modifier.path_modifier.replace_prefix("Snakefile")).parent)
CURRENT = current_run(Path.cwd() / PREFIX, in_charge=workflow.is_main_process)
PLAN = CURRENT.plan
ENVIRONMENT = "../envs/trialbayes.yaml"
# -P keeps a study's own files from being imported in place of a library.
RUN = "{params.python:q} -P -m trialbayes.steps {params.request:q} {threads}"
if PREFIX != ".":
    RUN = f"cd {shlex.quote(PREFIX)} && {RUN}"
elif workflow.is_main_process:
    atexit.register(gc.freeze)  # spares the exit a search for garbage
    atexit.register(CURRENT.close, workflow)
REPORT_TEXTS = shipped("workflow") / "report"


report: "../report/workflow.rst"


wildcard_constraints:
    key=r"[\w/-]+",


onstart:
    CURRENT.start()
    # The default limit of 100 jobs a second is never reached here, and its timer holds up the exit for a second.
    limiter = workflow.scheduler.job_rate_limiter
    if limiter and not workflow.non_local_exec and limiter.max_jobs >= 100 * limiter.timespan:
        workflow.scheduler.job_rate_limiter = None


onerror:
    CURRENT.fail()


# Snakemake leaves out a module's handlers, but without this one a failed run would leave stale results behind.
if not workflow.modifier.is_main_snakefile():
    workflow._onstart = lambda log, earlier=workflow._onstart: (earlier(log), CURRENT.start())


def inputs(step):
    def of_job(wildcards):
        job = PLAN.job(step, wildcards.get("key", ""))
        return [str(job.request), *job.inputs.values()]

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
    return files | {"receipt": str(work_file("receipts", step, STEPS[step].key_pattern))}


def log(step):
    return str(work_file("logs", step, STEPS[step].key_pattern, "log"))
