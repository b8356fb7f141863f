"""What the figures of one analysis are drawn from, and what they all share."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trialbayes.core.files import read_json
from trialbayes.core.formatting import format_level
from trialbayes.core.row_text import margin_of, prior_label, prior_notes, typed_text, with_decimals
from trialbayes.core.scale import Scale
from trialbayes.core.tables import Row, Tables
from trialbayes.figures.style import BENEFIT, GREY, HARM, SERIES, Drawing
from trialbayes.figures.trials.axes import Limits, Ruler, effect_ruler, span
from trialbayes.figures.trials.page import LEFT, RIGHT, Block, Page, Style

FEWEST = 3  # the mean and the SD of fewer participants than this would give away their own values
_DASHES = ("-", "--", "-.", ":", (0, (6, 1, 1, 1, 1, 1)))

BAYESIAN: Style = {"color": BENEFIT, "marker": "o", "markersize": 4.5}


def series_style(index: int) -> Style:
    return {"color": SERIES[index % len(SERIES)], "linestyle": _DASHES[index // len(SERIES) % len(_DASHES)]}


def is_withheld(row: Row) -> bool:
    return row.get("status") == "withheld"


def ends_of(rows: Iterable[Row]) -> list[float | None]:
    return [row.get(key) for row in rows if not is_withheld(row) for key in ("estimate", "lower", "upper")]


def limits_of(scale: Scale, rows: Iterable[Row], marks: Iterable[float] = ()) -> Limits:
    return span([*ends_of(rows), *marks, scale.null], scale.is_ratio)


@dataclass(frozen=True)
class Results:
    title: str
    label: str  # the outcome's own name
    simulated: bool
    facts: dict[str, Any]
    tables: Tables
    curves: dict[str, Any]

    @classmethod
    def load(cls, settings: dict[str, Any], inputs: dict[str, Path]) -> "Results":
        summaries = {n: read_json(inputs[n]) for n in ("summary", "flow", "subgroups", "tipping") if n in inputs}
        tables = {name: rows for summary in summaries.values() for name, rows in summary["tables"].items()}
        facts, curves = summaries["summary"]["facts"], read_json(inputs["curves"])
        return cls(**settings, facts=facts, tables=with_decimals(tables), curves=curves)

    @property
    def scale(self) -> Scale:
        return Scale(self.facts["measure"], self.facts["benefit"])

    @property
    def lead(self) -> Scale:
        """That of the margin, where there is one, and otherwise the model's."""
        return self.scale.on(self.facts["lead_measure"])

    @property
    def prior_notes(self) -> str:
        """For the end of a caption."""
        return "".join(f" {note}" for note in prior_notes(self.tables))

    def named(self, prior: str) -> str:
        return prior_label(self.tables, prior)

    @property
    def arms(self) -> list[str]:
        return self.facts["arms"]

    @property
    def level(self) -> str:
        return format_level(self.facts["level"])

    @property
    def fitted(self) -> list[str]:
        """The priors that were not withheld, in their order."""
        return [name for name in self.facts["priors"] if name not in self.facts["withheld"]]

    def rows(self, table: str, **where: Any) -> list[Row]:
        return [row for row in self.tables.get(table, []) if all(row.get(k) == v for k, v in where.items())]

    def against_control(self, table: str, arm: str, **where: Any) -> list[Row]:
        return self.rows(table, arm=arm, versus=self.arms[0], **where)

    def arm_style(self, index: int) -> Style:
        return series_style(index - 1) if index else {"color": GREY, "linestyle": "-"}

    def prior_style(self, name: str) -> Style:
        return series_style(self.facts["priors"].index(name))

    def comparison(self, arm: str, versus: str = "") -> str:
        """A heading, where there is more than one comparison."""
        return f"{arm} against {versus or self.arms[0]}" * (len(self.arms) > 2)

    def ruler(self, scale: Scale, limits: Limits, arm: str, versus: str = "", name: str = "") -> Ruler:
        return effect_ruler(scale, limits, arm, versus or self.arms[0], name)

    def margin(self, scale: Scale) -> float | None:
        """None unless it was typed on this measure."""
        return margin_of(self.rows("effects", measure=scale.measure))

    def important(self, scale: Scale) -> float | None:
        """None unless it was typed on this measure."""
        rows = self.rows("probabilities", question="important_benefit", measure=scale.measure)
        return rows[0]["from" if scale.benefit > 0 else "to"] if rows else None

    def marks(self, scale: Scale, thresholds: bool = False) -> dict[float, str]:
        """The important effect, the margin and, if wanted, the thresholds that were typed on this measure."""
        above = self.rows("probabilities", question="above", measure=scale.measure) if thresholds else []
        marks = {row["from"]: typed_text(scale.measure, row["from"]) for row in above}
        for name, value in (("important", self.important(scale)), ("margin", self.margin(scale))):
            if value is not None:
                marks[value] = f"{name} {typed_text(scale.measure, value)}"
        return marks

    def drawings(self, name: str, caption: str, blocks: Iterable[Block], supplement: bool = False) -> Iterator[Drawing]:
        """The blocks one under another, going on to a further figure where a page is full."""
        pages: list[Page] = []
        for block in blocks:
            if not pages or not pages[-1].takes(block):
                pages.append(self._titled_page())
                block(pages[-1])
        for number, page in enumerate(pages, 1):
            part = f" (part {number} of {len(pages)})" * (len(pages) > 1)
            words = "Simulated data. " * self.simulated + f"{self.title}{part}. {caption}"
            yield Drawing(name + f"_{number}" * (number > 1), words, page.finish(), supplement)

    def _titled_page(self) -> Page:
        page = Page()
        if self.simulated:
            page.paragraph("SIMULATED DATA", color=HARM)
        page.paragraph(self.title)
        page.line([LEFT, RIGHT], [page.y - 0.02] * 2, color=GREY, linewidth=0.6)
        page.y += 0.08
        return page
