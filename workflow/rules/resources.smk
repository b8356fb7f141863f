# Gives every rule above its request, threads, memory, run time and place. What the user has set is left alone.

import re

from trialbayes.plan.resources import Resources

RESOURCES = Resources(PLAN)


def cores_to_share():
    return None if workflow.non_local_exec or workflow.remote_exec else workflow.cores


def request_of(step):
    return lambda wildcards: work_file("requests", step, wildcards.get("key", "")).as_posix()


def provide_for(each, step):
    asked = workflow.resource_settings
    given = {*asked.overwrite_resources.get(each.name, {}).keys(), *(each.ruleinfo.resources or [(), ()])[1]}
    if each.name not in asked.overwrite_threads and each.ruleinfo.threads is None:
        each.resources["_cores"] = lambda wildcards: RESOURCES.threads(step, wildcards.get("key", ""), cores_to_share())
    if not any(name.startswith("mem") for name in given):
        each.resources["mem_mb"] = lambda wildcards, attempt: RESOURCES.memory_mb(
            step, wildcards.get("key", ""), attempt
        )
    if "runtime" not in given:
        each.resources["runtime"] = lambda wildcards, attempt: RESOURCES.minutes(
            step, wildcards.get("key", ""), attempt
        )
    if RESOURCES.is_local(step):
        workflow.localrules(each.name)
    elif each.ruleinfo.group is None:
        each.group = RESOURCES.group(step)


for each in workflow.rules:
    if each.module_globals is workflow.globals and each.shellcmd == RUN:
        step = re.search(r"work.receipts.(\w+)", each.output.receipt)[1]
        each.set_params(request=request_of(step))
        provide_for(each, step)
