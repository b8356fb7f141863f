"""Asks trialbayes for the plan, and gives every rule its files and its one command."""

import sys
from pathlib import Path

from trialbayes.core.request import work_file
from trialbayes.plan.session import Session
from trialbayes.plan.whole import STEPS

SESSION = Session(Path.cwd(), in_charge=workflow.is_main_process)
PLAN = SESSION.plan
ENVIRONMENT = "../envs/trialbayes.yaml"
# -P keeps a study's own files from being imported in place of a library.
RUN = "{params.python:q} -P -m trialbayes.steps {input[0]:q} {threads}"


wildcard_constraints:
    key=r"[\w/-]+",


onstart:
    SESSION.start()


onsuccess:
    SESSION.succeed()


onerror:
    SESSION.fail()


def inputs(step):
    def of_job(wildcards):
        job = PLAN.job(step, wildcards.get("key", ""))
        return [str(job.request), *job.inputs.values()]

    return of_job


def outputs(step):
    patterns = STEPS[step].outputs.items()
    files = {name: directory(path.rstrip("/")) if path.endswith("/") else path for name, path in patterns}
    return files | {"receipt": str(work_file("receipts", step, STEPS[step].key_pattern))}


def log(step):
    return str(work_file("logs", step, STEPS[step].key_pattern, "log"))
