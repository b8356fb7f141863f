"""A study's saved results, gathered for the documents as `plan.documents` lists them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from trialbayes.core.digests import digest_value
from trialbayes.core.files import read_json
from trialbayes.core.formatting import format_level
from trialbayes.core.measure_text import measure_name, mixes_measures
from trialbayes.core.row_text import margin_of, prior_label, with_decimals
from trialbayes.core.scale import Scale
from trialbayes.core.tables import Row, Tables
from trialbayes.report.document import Figure

_CONFLICT = 0.05


def matching(rows: list[Row], **where: Any) -> list[Row]:
    return [row for row in rows if where.items() <= row.items()]


def distinct(rows: list[Row], column: str) -> list[Any]:
    return list(dict.fromkeys(row[column] for row in rows))


def repeats_a_threshold(row: Row) -> bool:
    """The first and the last band are also the ranges below and above a threshold."""
    return row["question"] == "band" and None in (row["from"], row["to"])


@dataclass
class Part:
    """A trial, an analysis, a design or a calculator: what the user wrote of it, and what its jobs made."""

    about: dict[str, Any]
    inputs: dict[str, Path]

    @property
    def title(self) -> str:
        return self.about["title"]

    @property
    def is_unconfirmed(self) -> bool:
        """By the key for it, or by a note that uses the word."""
        return bool(self.about.get("unconfirmed")) or "unconfirmed" in self.about.get("note", "").lower()

    def anchor(self, topic: str = "") -> str:
        """Word allows a bookmark only 40 letters, digits and underscores."""
        return f"{topic or 'part'}_{digest_value(self.about['names'])[:10]}"

    @cached_property
    def saved(self) -> dict[str, Any]:
        """By step."""
        return {step: read_json(self.inputs[name]) for step, name in self.about["saved"].items()}

    @cached_property
    def tables(self) -> Tables:
        found = {name: rows for each in self.saved.values() for name, rows in each.get("tables", {}).items()}
        return with_decimals(found)

    def rows(self, table: str, **where: Any) -> list[Row]:
        return matching(self.tables.get(table, []), **where)

    def row(self, table: str, **where: Any) -> Row:
        """Empty where there is none."""
        return next(iter(self.rows(table, **where)), {})

    def figures(self, role: str = "figures", supplement: bool | None = None) -> list[Figure]:
        return [
            Figure(folder / f"{entry['name']}.png", entry["caption"])
            for folder in (self.inputs[name] for name in self.about["drawn"].get(role, []))
            for entry in read_json(folder / "captions.json")
            if supplement in (None, entry["supplement"])
        ]


class Analysis(Part):
    @property
    def names(self) -> dict[str, str]:
        return self.about["names"]

    @property
    def outcome(self) -> dict[str, Any]:
        return self.about["outcome"]

    @property
    def facts(self) -> dict[str, Any]:
        return self.saved["summarise"]["facts"]

    @property
    def is_primary(self) -> bool:
        return self.names["variant"] == "primary"

    @property
    def title(self) -> str:
        return self.about["title"] + ("" if self.is_primary else f" (variant '{self.names['variant']}')")

    @property
    def scale(self) -> Scale:
        return Scale(self.facts["measure"], self.facts["benefit"])

    @property
    def lead(self) -> Scale:
        """That of the margin, where there is one, and otherwise the model's."""
        return self.scale.on(self.facts["lead_measure"])

    @property
    def importance(self) -> Scale | None:
        """That on which `important` was typed."""
        row = self.row("probabilities", question="important_benefit")
        return self.scale.on(row["measure"]) if row else None

    @cached_property
    def mixes_measures(self) -> bool:
        """Every probability must then name its own."""
        return mixes_measures(self.tables)

    def name_of(self, scale: Scale) -> str:
        return measure_name(self.tables, scale.measure)

    @property
    def doubts(self) -> list[str]:
        """The checks of the model that failed."""
        return [row["check"].lower() for row in self.rows("model_checks", passed=False)]

    @cached_property
    def margin(self) -> float | None:
        return margin_of(self.rows("effects"))

    @property
    def level(self) -> str:
        return format_level(self.facts["level"])

    @property
    def arms(self) -> list[str]:
        return self.facts["arms"]

    @property
    def priors(self) -> list[str]:
        return self.facts["priors"]

    @property
    def contrasts(self) -> list[dict[str, str]]:
        """Those with control come first."""
        rows = self.rows("effects", prior="frequentist", measure=self.scale.measure)
        return [{"arm": row["arm"], "versus": row["versus"]} for row in rows]

    @property
    def with_control(self) -> list[dict[str, str]]:
        return matching(self.contrasts, versus=self.arms[0])

    @cached_property
    def below_thresholds(self) -> list[Row]:
        """The table of probabilities has the other side."""
        return [
            row | {"question": "below", "from": None, "to": row["from"], "probability": 1 - row["probability"]}
            for row in self.rows("probabilities", question="above")
        ]

    def effect(self, contrast: dict[str, str], prior: str, measure: str = "") -> Row:
        return self.row("effects", **contrast, prior=prior, measure=measure or self.scale.measure)

    def leading(self, contrast: dict[str, str], prior: str) -> Row:
        return self.effect(contrast, prior, self.lead.measure)

    def prior_scale(self, prior: str) -> Scale:
        """That of the measure which this prior is on."""
        return self.scale.on(self.row("priors", prior=prior)["measure"])

    def label(self, prior: str) -> str:
        return "Frequentist" if prior == "frequentist" else prior_label(self.tables, prior)

    @property
    def outweighing(self) -> list[str]:
        """The default priors that hold more information than the trial."""
        return self.facts["outweighing"]

    @property
    def conflicting(self) -> list[str]:
        """The priors that did not expect these data."""
        rows = [row for row in self.rows("priors") if row.get("conflict_p") is not None]
        return distinct([row for row in rows if row["conflict_p"] < _CONFLICT], "prior")


@dataclass
class Results:
    settings: dict[str, Any]
    inputs: dict[str, Path]

    def _parts(self, kind: str) -> list[Part]:
        return [Part(about, self.inputs) for about in self.settings[kind]]

    @cached_property
    def trials(self) -> list[Part]:
        return self._parts("trials")

    @cached_property
    def designs(self) -> list[Part]:
        return self._parts("designs")

    @cached_property
    def calculators(self) -> list[Part]:
        return self._parts("calculators")

    @cached_property
    def analyses(self) -> list[Analysis]:
        return [Analysis(about, self.inputs) for about in self.settings["analyses"]]

    def analyses_of(self, trial: Part) -> list[Analysis]:
        return [analysis for analysis in self.analyses if analysis.names["trial"] == trial.about["names"]["trial"]]
