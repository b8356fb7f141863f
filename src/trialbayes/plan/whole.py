"""Every job of a study."""

from pathlib import Path

from trialbayes.plan import calculators, designs, documents, trials
from trialbayes.plan.clashes import refuse_clashes
from trialbayes.plan.job import Job, Step, outputs_named
from trialbayes.study.load import Study, load_study

TABLES = Step("tables", {"tables": "results/tables/"})
STEPS = {step.name: step for step in (*trials.STEPS, *calculators.STEPS, *designs.STEPS, TABLES, *documents.STEPS)}


class Plan:
    def __init__(self, study: Study) -> None:
        self.study = study
        results = [*trials.jobs(study), *calculators.jobs(study), *designs.jobs(study)]
        if any(trials.COMPILE.outputs["program"] in job.inputs.values() for job in results):
            results = [*trials.stan_jobs(), *results]
        summaries = outputs_named(results, "summary")
        tables = Job(TABLES, settings={"order": list(summaries)}, inputs=summaries)
        reports = list(documents.jobs(study, results, tables))
        self.jobs = [*results, tables, *reports]
        refuse_clashes(study, self.jobs)
        self.targets = {
            "tables": list(tables.outputs.values()),
            "figures": list(outputs_named(self.jobs, "figures").values()),
            "report": [path for job in reports for path in job.outputs.values()],
        }
        self._by_name = {(job.step.name, job.key): job for job in self.jobs}

    @classmethod
    def of(cls, root: Path) -> "Plan":
        return cls(load_study(root))

    def job(self, step: str, key: str) -> Job:
        return self._by_name[step, key]
