"""Ties a run to Snakemake's `workflow` object.

Its handlers will not do: a user's own replace them, they are not called when there is no work, and they cannot stop a
run cleanly. So a few of its methods are wrapped, here and nowhere else.
"""

import atexit
import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from trialbayes.core import stops
from trialbayes.core.errors import UserError
from trialbayes.core.files import stays_inside
from trialbayes.plan import refusals
from trialbayes.plan.current_run import CurrentRun
from trialbayes.plan.own_rules import OwnRules, outdated_files
from trialbayes.plan.whole import Plan


@contextmanager
def _ending_plainly() -> Iterator[None]:
    """An exit passes Snakemake's own account of errors, and its message comes last."""
    try:
        yield
    except (UserError, OSError) as error:
        sys.exit(stops.full_disk(Path(), error) or str(error))


def _wrap(owner: Any, name: str, around: Callable[..., Any]) -> None:
    setattr(owner, name, _ending_plainly()(partial(around, getattr(owner, name))))


class _Hooks:
    def __init__(self, workflow: Any, run: CurrentRun, prefix: str) -> None:
        self.workflow, self.run, self.prefix = workflow, run, Path(prefix)
        self._jobs = {self._outer(job.receipt): job for job in run.plan.jobs}
        self._own: OwnRules | None = None
        self._is_real = self._has_started = False
        _wrap(workflow, "execute", self._execute)
        _wrap(workflow, "_build_dag", self._build_dag)
        _wrap(workflow, "delete_output", self._delete_output)

    def _outer(self, name: str | Path) -> str:
        """As Snakemake knows it. The study may be a module in a folder of a larger workflow."""
        return (self.prefix / name).as_posix()

    def _inner(self, files: set[str]) -> set[str]:
        inputs = (name for job in self.run.plan.jobs for name in job.inputs.values())
        return {name for name in inputs if self._outer(name) in files}

    def _has_rule(self, name: str) -> bool:
        return any(rule.is_producer(self._outer(name)) for rule in self.workflow.rules)

    def _outdated(self) -> set[str]:
        return set(filter(self._has_rule, outdated_files(self.run.root)))

    def _refuse_what_cannot_work(self) -> None:
        plan = self.run.plan
        if self.prefix == Path():
            refusals.refuse_unread_config(self.workflow)
        refusals.refuse_absent_data(plan.study, self._has_rule)
        refusals.refuse_files_within({self._outer(p) for job in plan.jobs for p in job.outputs.values()}, self.workflow)

    def _force_unvouched(self) -> dict[str, bool]:
        """Data that the user's own rules made, unless the record shows them to be current."""
        self._own, dag = OwnRules(self.workflow, self.run.root), self.workflow.dag
        if unvouched := self._own.unvouched({name for job in self.run.plan.jobs for name in job.inputs.values()}):
            dag.forcefiles.update(unvouched)
            self.workflow.async_run(dag.update_needrun())
        self._own.note_inputs()
        return unvouched

    def _build_dag(self, build: Callable[[], None]) -> None:
        self._refuse_what_cannot_work()
        is_starting, dag = self._is_real and not self._has_started, self.workflow.dag
        if is_starting:
            self.run.lock()
        outdated = self._outdated()
        ledger = self.run.ledger(outdated)
        dag.forcefiles.update(map(self._outer, outdated), (self._outer(job.receipt) for job, _ in ledger.stale))
        build()
        unvouched = self._force_unvouched() if self.prefix == Path() else {}
        if not is_starting:
            return
        remade = {str(name) for job in dag.needrun_jobs() if not self._ours(job) for name in job.output}
        awaited = outdated | self._inner(remade)
        self.run.validate(ledger, awaited)
        self._has_started = True
        for name in (name for name, may_be_edited in unvouched.items() if may_be_edited and stays_inside(name)):
            self.run.keeper.set_aside(Path(name))
        self.run.start(ledger, awaited)
        # It remembers the files that have just been removed.
        self.workflow.iocache.clear()
        _wrap(dag, "register_running", self._register_running)

    def _ours(self, job: Any) -> list[Any]:
        """The plan's jobs in one of Snakemake's, which may be a group."""
        members = job if job.is_group() else [job]
        return [self._jobs[name] for each in members for name in map(str, each.output) if name in self._jobs]

    def _register_running(self, register: Callable[[Any], None], jobs: Any) -> None:
        for job in (own for each in jobs for own in self._ours(each)):
            self.run.make_way(job)
        register(jobs)

    def _execute(self, execute: Callable[..., None], executor_plugin: Any, **settings: Any) -> None:
        if executor_plugin.common_settings.touch_exec:
            raise UserError("`--touch` cannot make results current, since they are judged by content. Leave it out.")
        self._is_real = not executor_plugin.common_settings.dryrun_exec
        try:
            execute(executor_plugin=executor_plugin, **settings)
        except BaseException as error:
            with suppress(OSError):
                self._finish(has_failed=True)
            self._explain(error)
            raise
        if changes := self._finish(has_failed=False):
            raise UserError(*changes, "Run again.")
        if self._own and not self._is_real:
            self._own.answer_if_asked()
        elif self._own and (results := self.run.results()):
            # At exit, so that nothing of Snakemake's follows the results.
            atexit.register(print, results)

    def _finish(self, has_failed: bool) -> list[str]:
        if not self._has_started:
            return []
        try:
            if self._own:
                self._own.write_record()
            return self.run.finish(self._outdated(), has_failed)
        finally:
            if self.run.keeper.moved:
                atexit.register(print, "", *self.run.keeper.moved, sep="\n")

    def _explain(self, error: BaseException) -> None:
        """Repeats the causes, which Snakemake's own account of the failure has pushed out of sight."""
        if stops.interrupted.is_set():
            raise UserError(stops.INTERRUPTED)
        if full := stops.full_disk(self.run.root, error):
            raise UserError(full)
        if self._has_started and (causes := self.run.causes()):
            raise UserError(*causes)

    def _delete_output(self, delete: Callable[..., None], only_temp: bool = False, dryrun: bool = False) -> None:
        if not (only_temp or dryrun):
            raise UserError("`--delete-all-output` would also delete files of yours in results/. Remove it yourself.")
        delete(only_temp=only_temp, dryrun=dryrun)


@_ending_plainly()
def attach(workflow: Any, prefix: str) -> Plan:
    """Once for each study, though Snakemake reads a module again for each `use rule`."""
    plans: dict[str, Plan] = vars(workflow).setdefault("trialbayes_plans", {})
    if prefix not in plans:
        run = CurrentRun(Path.cwd() / prefix)
        plans[prefix] = run.plan
        # A cluster job reads the Snakefile too.
        if workflow.is_main_process:
            _Hooks(workflow, run, prefix)
            atexit.register(gc.freeze)  # spares the exit a search for garbage
    return plans[prefix]
