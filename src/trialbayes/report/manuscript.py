"""A user's Markdown manuscript, with each name replaced by its number, its table or its figure's file."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from trialbayes.core.errors import Problems, UserError, located
from trialbayes.report.compose import summary_table
from trialbayes.report.document import Table, plain_text, present
from trialbayes.report.effect_tables import main_table
from trialbayes.report.exports import as_markdown
from trialbayes.report.naming import Labels, labels_of, named_numbers
from trialbayes.report.results import Results
from trialbayes.report.support_tables import baseline_table, flow_table

# Comments and Quarto's other shortcodes are passed over. Quarto's own way to name a variable is taken too.
_PLACEHOLDER = re.compile(
    r"<!--.*?-->|\\\{\{|\{\{<(?!\s*var\b)|(?P<opening>\{\{)(?:(?:<\s*var\b)?\s*(?P<name>[^{}>]*?)\s*>?\}\})?", re.DOTALL
)


def _table_as_markdown(table: Table) -> str:
    def line(cells: list[str]) -> str:
        return f"| {' | '.join(cells + [''] * (len(table.header) - len(cells)))} |"

    rows = [[as_markdown(plain_text(cell)) for cell in row] for row in table.rows]
    header = line([as_markdown(name) for name in table.header])
    body = (line(row if row[1:] else [f"**{row[0]}**"]) for row in rows)
    return "\n".join(["", header, line(["---"] * len(table.header)), *body, "", as_markdown(table.note), ""])


def _tables(results: Results) -> Iterator[tuple[Labels, Table]]:
    yield ("summary",), summary_table(results)
    for trial in results.trials:
        analyses = results.analyses_of(trial)
        own = {labels_of(analysis): main_table(analysis) for analysis in analyses}
        own[*labels_of(trial), "baseline"] = baseline_table(trial)
        own[*labels_of(trial), "flow"] = flow_table([analysis for analysis in analyses if analysis.is_primary])
        for labels, table in own.items():
            yield labels, replace(table, note="Simulated data. " * trial.about["simulated"] + table.note)


class Filler:
    def __init__(self, results: Results) -> None:
        self.names = named_numbers(results)
        self.exhibits = {
            self.names.name((*labels, "table")): _table_as_markdown(table)
            for labels, table in _tables(results)
            if present(table)
        }
        # Each figure by its address from results/report, where the manuscript is written.
        self.pictures: dict[str, Path] = {}
        for part in (*results.analyses, *results.designs, *results.calculators):
            for figure in (*part.figures(), *part.figures("replay")):
                address = "../" + figure.picture.relative_to("results").as_posix()
                self.pictures[address] = figure.picture
                self.exhibits[self.names.name((*labels_of(part), "figure", figure.picture.stem))] = address
        # So that they are suggested for a misspelling too.
        self.names.known |= {name: {"text": text} for name, text in self.exhibits.items()}

    def fill(self, source: str, file: str) -> str:
        problems = Problems()

        def replacement(found: re.Match[str]) -> str:
            if not found["opening"]:
                return found[0]
            line = source.count("\n", 0, found.start()) + 1
            with problems.gather(), located(file, f"line {line}"):
                if not found["name"]:
                    raise UserError("A name is written as {{ name }}. Complete it, or write \\{{ for the braces alone.")
                # An editor may have escaped the name's underscores.
                name = found["name"].replace("\\_", "_")
                return self.exhibits.get(name) or as_markdown(self.names.text(name))
            return ""

        filled = _PLACEHOLDER.sub(replacement, source)
        problems.raise_any()
        return filled
