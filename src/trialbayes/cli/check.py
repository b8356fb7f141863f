"""`trialbayes check`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trialbayes.plan.whole import Plan


def _beyond_reach(plan: "Plan", awaited: set[str]) -> Iterator[str]:
    """What only a run can judge, unless one has done so since the last change."""
    from trialbayes.plan.ledger import Ledger

    for name in sorted(awaited):
        yield f"{name}, which a rule of yours has yet to make. Check again after `trialbayes run {name}`."
    for job, _ in Ledger(plan.study.root, plan.jobs, awaited).stale:
        if "manuscript" in job.inputs:
            yield f"the names in {job.inputs['manuscript']}, which a run looks up among its results."
        elif job.settings.get("calculator", {}).get("claims"):
            yield f"the claims in {job.settings['file']}, which a run looks up among its results."


def check() -> None:
    """Validate the study in this folder and read it back in plain English. Nothing is fitted."""
    from trialbayes.cleaning.review import Review
    from trialbayes.core.errors import UserError
    from trialbayes.plan.own_rules import awaited_files
    from trialbayes.plan.whole import Plan
    from trialbayes.study.load import read_study

    study, problems = read_study(Path())
    awaited = awaited_files({name for trial in study.trials.values() for name in trial.files})
    for line in Review(study, problems, awaited).lines():
        print(line)
    if not problems.found:
        # Planning finds references between files that lead nowhere.
        with problems.gather():
            plan = Plan(study)
    if found := UserError(*problems.found).problems:
        sys.stdout.flush()
        raise UserError(f"\n{len(found)} problem{'s' * (len(found) > 1)} to mend:", *found)
    if unchecked := list(_beyond_reach(plan, awaited)):
        print("", *(f"Not checked: {what}" for what in unchecked), "The rest is in order.", sep="\n")
    else:
        print("\nNo problems found. If this is what you meant, `trialbayes run` builds the study.")
