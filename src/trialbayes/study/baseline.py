"""What a trial's baseline table describes."""

from typing import Literal

from trialbayes.core.labels import label_key, label_order
from trialbayes.core.settings import Label, Settings
from trialbayes.core.where import Where
from trialbayes.families.outcome import Modelled
from trialbayes.study.trial import Analysis


class Variable(Settings):
    column: Label
    role: Literal["covariate", "factor", "site"] | None = None  # None where no analysis uses it
    where: Where = {}


def baseline_variables(analyses: list[Analysis]) -> list[Variable]:
    """For the analyses of one trial.

    The table is of everybody randomised. Where every outcome has a `where` of its own, as with one row a parameter,
    a column is described over the rows of the first outcome that uses it.
    """
    outcomes = [a.outcome for a in analyses if isinstance(a.outcome, Modelled) and a.outcome.from_rows]
    if not outcomes:
        return []
    stacked = all(outcome.where for outcome in outcomes)
    used: dict[str, Variable] = {}
    for outcome in outcomes:
        roles = [("covariate", outcome.covariates), ("factor", outcome.factors)]
        roles += [("site", [outcome.site] if outcome.site else []), ("factor", outcome.subgroups)]
        for role, columns in roles:
            for column in sorted(columns, key=label_order):
                keys = {"column": column, "role": role, "where": outcome.where if stacked else {}}
                used.setdefault(label_key(column), Variable.model_validate(keys))
    if (listed := analyses[0].trial.baseline) is None:
        return list(used.values())
    where = outcomes[0].where if stacked else {}
    return [used.get(label_key(column), Variable(column=column, where=where)) for column in dict.fromkeys(listed)]
