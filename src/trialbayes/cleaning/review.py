"""A whole study, cleaned as a run would clean it, and read back."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from trialbayes.cleaning.analysis import block_of, from_rows, from_totals, outcome_columns
from trialbayes.cleaning.baseline import baseline_table, variable_columns
from trialbayes.cleaning.questions import question_sections
from trialbayes.cleaning.readback import Section, data_sections, estimate_section
from trialbayes.cleaning.sheet import Sheet, joining_columns, source_of, trial_columns
from trialbayes.core.claims import Asked
from trialbayes.core.errors import Problems, UserError
from trialbayes.core.formatting import format_level
from trialbayes.families.estimate import Estimate
from trialbayes.families.outcome import Modelled
from trialbayes.families.registry import FAMILIES
from trialbayes.readers.data_file import Source, read_data
from trialbayes.readers.mention import pointing
from trialbayes.readers.settings_file import SettingsFile
from trialbayes.readers.table import Table, Wanted
from trialbayes.sequential.blueprint import Blueprint
from trialbayes.sequential.description import design_in_words
from trialbayes.study.analyses import analyses_of
from trialbayes.study.baseline import baseline_variables
from trialbayes.study.files import files_of
from trialbayes.study.load import Study
from trialbayes.study.trial import Analysis, Trial


class Review:
    """Adds what is wrong to `problems`. Trials that share a file share one reading of it.

    `awaited` are files that the user's own rules have yet to make.
    """

    def __init__(self, study: Study, problems: Problems, awaited: set[str]) -> None:
        self.study, self.problems, self._awaited = study, problems, awaited
        self._files = {Path(name).stem: name for name in reversed(files_of(Path(), "trials"))}
        self._trials = study.trials | {
            name: trial for name in sorted(self._files.keys() - study.trials) if (trial := self._salvage(name))
        }
        self._analyses = {name: self._sound_analyses(name, trial) for name, trial in self._trials.items()}
        self._wanted: dict[Source, set[str]] = defaultdict(set)
        self._uses: Counter[Source] = Counter()
        self._tables: dict[Source, Table] = {}
        for name, trial in self._trials.items():
            named = [*trial_columns(trial), *joining_columns(trial), *self._columns(name)]
            for file in (trial, *trial.join) if trial.data else ():
                self._wanted[source_of(file)] |= {*named, *file.where}
                self._uses[source_of(file)] += 1

    def _salvage(self, name: str) -> Trial | None:
        """The trial without its unknown keys. Failing that, its outcomes are at least checked on their own."""
        with self.problems.gather():
            file = SettingsFile.read(Path(), self._files[name])
            with suppress(UserError):
                return file.validate(Trial, {k: v for k, v in file.content.items() if k in Trial.model_fields})
            outcomes = file.content.get("outcomes")
            for outcome, block in outcomes.items() if isinstance(outcomes, dict) else ():
                if isinstance(block, dict) and (family := FAMILIES.get(str(block.get("type")))):
                    own = {key: value for key, value in block.items() if key not in ("variants", "priors")}
                    with self.problems.gather():
                        file.validate(family, own, ("outcomes", outcome))
        return None

    def _sound_analyses(self, name: str, trial: Trial) -> list[Analysis]:
        """One outcome's mistake must not hide what the data would say about the others."""
        analyses = [analysis for analysis in self.study.analyses if analysis.names["trial"] == name]
        if not analyses:
            file = SettingsFile.read(Path(), self._files[name])
            for outcome, block in trial.outcomes.items():
                with self.problems.gather():
                    alone = trial.model_copy(update={"outcomes": {outcome: block}})
                    analyses += analyses_of(name, alone, file, self.study.config.priors)
        return analyses

    def _columns(self, name: str) -> list[str]:
        analyses = self._analyses[name]
        names = [c for a in analyses if isinstance(a.outcome, Modelled) for c in outcome_columns(a.outcome)]
        return names + variable_columns(baseline_variables(analyses))

    def _read(self, source: Source, _: Wanted) -> Table:
        if source not in self._tables:
            self._tables[source] = read_data(source, self._wanted[source])
        self._uses[source] -= 1
        return self._tables[source] if self._uses[source] else self._tables.pop(source)

    def check(self, names: set[str]) -> None:
        """These trials alone, with nothing read back."""
        for name in (name for name in self._trials if name in names):
            with self.problems.gather():
                list(self._trial(name, self._trials[name]))

    def lines(self) -> Iterator[str]:
        study = self.study
        yield f"{study.config.title}, with {format_level(study.config.level)} intervals and seed {study.config.seed}."
        for name, trial in self._trials.items():
            yield f"\nTrial {name}" + f": {trial.title}" * bool(trial.title) + " (simulated data)" * trial.simulated
            with self.problems.gather():
                yield from (f"  {line}".rstrip() for line in self._trial(name, trial))
        for name, calculator in study.calculators.items():
            yield (
                f"\nCalculator {name}" + f" ({calculator.title})" * bool(calculator.title) + ": its settings are valid."
            )
        for name, design in study.designs.items():
            yield f"\nDesign {name}" + f": {design.title}" * bool(design.title)
            yield from (f"  {line}" for line in design_in_words(Blueprint.of(design)))
        if not (study.trials or study.calculators or study.designs or self.problems.found):
            yield "\nThere is no trial yet. Add a file to config/trials, or use `trialbayes init . --from FILE`."

    def _trial(self, name: str, trial: Trial) -> Iterator[str]:
        analyses, sheet, known = self._analyses[name], None, len(self.problems.found)
        needs_rows = not analyses or any(analysis.outcome.from_rows for analysis in analyses)
        if trial.data and needs_rows and not self._awaited.intersection(trial.files):
            with self.problems.gather(), pointing(self._files[name]):
                sheet = Sheet.open(trial, self._columns(name), self._read)
                sheet.check_names(trial_columns(trial))
        for part in sheet.parts if sheet else ():
            verb, table = "Read" if part.file is trial else "Joined", part.table
            yield f"{verb} {table.file}: {len(table.lines):,} rows ({table.reading})."
        primary: list[Section] = []
        for analysis in analyses:
            outcome, variant = analysis.names["outcome"], analysis.names["variant"]
            is_primary = variant == "primary"
            yield ""
            yield f"Outcome {outcome} ({analysis.outcome.type})" if is_primary else f"Variant {variant} of {outcome}"
            sections = [["It has a problem, which is listed below."]]
            with self.problems.gather(), pointing(analysis.file, *block_of(analysis.names)):
                sections = self._sections(analysis, sheet)
            primary = sections if is_primary else primary
            fresh = [line for section in sections if is_primary or section not in primary for line in section]
            yield from (f"  {line}" for line in fresh or ["The same people, direction and priors."])
        if sheet and len(self.problems.found) == known:
            with pointing(self._files[name], "baseline"):
                baseline_table(sheet, baseline_variables(analyses))

    def _sections(self, analysis: Analysis, sheet: Sheet | None) -> list[Section]:
        outcome, level = analysis.outcome, self.study.config.level
        if isinstance(outcome, Estimate):
            self._check_claims(analysis, [analysis.trial.arm.control, *analysis.trial.arm.treatment])
            return [estimate_section(outcome, analysis.trial.arm), *question_sections(outcome, None, level)]
        assert isinstance(outcome, Modelled)
        if outcome.from_rows and not sheet:
            return [["Its data were not read."]]
        cleaned = from_rows(sheet, outcome) if sheet and outcome.from_rows else from_totals(analysis.trial, outcome)
        self._check_claims(analysis, cleaned.data.arms)
        return [*data_sections(cleaned, outcome), *question_sections(outcome, cleaned.data, level)]

    def _check_claims(self, analysis: Analysis, arms: list[str]) -> None:
        outcome = analysis.outcome
        measures = [outcome.scale.measure, *outcome.derived_measures(adjusted=True)]
        for name in outcome.claims or ():
            with self.problems.gather(), pointing(analysis.file, *block_of(analysis.names), "claims", name):
                Asked.read(name).qualifiers(arms, measures, list(outcome.priors or ()))
