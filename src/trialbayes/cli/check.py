"""`trialbayes check`."""

import sys
from pathlib import Path


def check() -> None:
    """Validate the study in this folder and read it back in plain English. Nothing is fitted."""
    from trialbayes.cleaning.review import Review
    from trialbayes.core.errors import UserError
    from trialbayes.plan.whole import Plan
    from trialbayes.study.load import read_study

    study, problems = read_study(Path())
    for line in Review(study, problems).lines():
        print(line)
    if not problems.found:
        # Planning finds references between files that lead nowhere.
        with problems.gather():
            Plan(study)
    if found := UserError(*problems.found).problems:
        sys.stdout.flush()
        raise UserError(f"\n{len(found)} problem{'s' * (len(found) > 1)} to mend:", *found)
    print("\nNo problems found. If this is what you meant, `trialbayes run` builds the study.")
