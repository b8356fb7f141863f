"""A stable name for every reported number. A name is made of the user's own labels, never of a position."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from trialbayes.core.digests import digest_value
from trialbayes.core.errors import UserError, nearest
from trialbayes.core.formatting import format_level, format_probability
from trialbayes.core.tables import Row
from trialbayes.report.cells import is_withheld, texts
from trialbayes.report.finding import finding
from trialbayes.report.results import Analysis, Part, Results, repeats_a_threshold
from trialbayes.sequential.wording import shown, whole

Labels = tuple[str, ...]

_SIGNS = {"+": "plus", "<": "under", ">": "over", "≤": "to", "≥": "from", "%": "percent"}
# What follows the analysis in a name. A word in braces stands for that column's label.
_PATTERNS = {
    "effects": "{contrast} {measure} {prior}",
    "kaplan_meier": "{contrast} {measure} kaplan_meier",
    "bayes_factors": "{contrast} {measure} {prior}",
    "numbers_needed": "{contrast} nnt {prior}",
    "absolute_effects": "{contrast} {control_risk} {prior}",
    "arms": "{arm} {quantity} {category} {prior}",
    "best_arm": "{arm} best {prior}",
    "observed": "{arm} observed",
    "flow": "{arm} {stage}",
    "priors": "{contrast} prior {prior}",
    "sensitivity": "{contrast} sensitivity",
    "visits": "{contrast} visit {visit} {prior}",
    "subgroups": "{contrast} subgroup {subgroup} {category} {prior}",
    "tests": "{contrast} test {test}",
    "fragility": "{contrast} fragility",
    "groups": "groups {quantity} {prior}",
    "earlier_trials": "earlier {prior} {source}",
    "model_checks": "check {check}",
    "diagnostics": "diagnostics {prior} {imputation}",
    "subgroup_diagnostics": "subgroup_diagnostics {subgroup}",
    "replay": "{contrast} replay {look}",
    "baseline": "baseline {variable} {level} {arm}",
}


def _is_number(label: str) -> bool:
    return bool(re.fullmatch(r"-?\d+(e-?\d+)?|0x[\da-f]+", label, re.IGNORECASE))


def _spelled(label: str) -> str:
    """Quarto takes a part that is a number for a position in a list, and ignores one that ends in an underscore."""
    words = re.sub(r"[^\w-]+", "_", "".join(f" {_SIGNS[c]} " if c in _SIGNS else c for c in label)).strip("_")
    return f"n{words}" if not words or _is_number(words) else words


def _label(column: str, row: Row, control: str) -> str:
    if column == "contrast":
        return _label("arm", row, control) + (f"_vs_{row['versus']}" if row["versus"] not in (control, "") else "")
    value = row.get(column)
    if column == "arm" and not value:
        return "no_arm" if "stage" in row else "all_arms"
    if column == "control_risk":
        return f"at_risk_{format_level(row[column])[:-1]}"
    label = "" if value is None else str(value)
    return f"{column}_{label}" if _is_number(label) else label


def _row_labels(table: str, row: Row, control: str) -> Labels:
    return tuple(_label(word[1:-1], row, control) if word[0] == "{" else word for word in _PATTERNS[table].split())


def _question(row: Row) -> str:
    if row["question"] not in ("above", "below", "band"):
        return f"p_{row['question']}"
    low, high = (None if row[end] is None else f"{row[end]:.10g}" for end in ("from", "to"))
    return f"p_between_{low}_and_{high}" if low and high else f"p_above_{low}" if low else f"p_below_{high}"


def _value(row: Row, name: str) -> float | None:
    if name == "bf01":
        return 1 / row["bf10"] if row["bf10"] else None
    return value if isinstance(value := row.get(name), int | float) else None


def labels_of(part: Part) -> Labels:
    """How the names of a part's numbers begin. The primary variant goes without saying."""
    names = {kind: name for kind, name in part.about["names"].items() if (kind, name) != ("variant", "primary")}
    return (*(names.keys() & {"design", "calculator"}), *(_label(kind, names, "") for kind in names))


@dataclass
class Names:
    """`known` holds each name's text and unrounded value. `withheld` holds how names begin that a failed fit lost."""

    known: dict[str, dict[str, Any]] = field(default_factory=dict)
    withheld: dict[str, str] = field(default_factory=dict)
    clashes: set[tuple[str, str]] = field(default_factory=set)  # a name's start, and a spelling that two labels share
    _spellings: dict[tuple[str, str], str] = field(default_factory=dict)

    def name(self, labels: Labels) -> str:
        """Where two labels would be spelled alike, each ends in its checksum."""
        name = ""
        for label in filter(None, labels):
            part = _spelled(label)
            if self._spellings.setdefault((name, part), label) != label:
                self.clashes.add((name, part))
            if (name, part) in self.clashes:
                part += f"_{digest_value(label)[:6]}"
            name = f"{name}.{part}" if name else part
        return name

    def add(self, labels: Labels, text: str, value: float | None = None) -> None:
        name, entry = self.name(labels), {"text": text, "value": value}
        if name not in self.withheld and self.known.setdefault(name, entry)["text"] != text:
            del self.known[name]
            self.withheld[name] = "It could mean two numbers. Rename the label that shares its name with another."

    def text(self, name: str) -> str:
        if name in self.known:
            return self.known[name]["text"]
        parts = name.split(".")
        starts = [".".join(parts[:length]) + "." for length in range(len(parts), 0, -1)]
        # Only names that begin alike are compared, since a large study has tens of thousands.
        near = next(filter(None, ([n for n in self.known if n.startswith(start)] for start in starts)), self.known)
        advice = nearest(name, near, most=12) + " Every name is in results/report/numbers.json."
        if reason := next((self.withheld[start[:-1]] for start in starts if start[:-1] in self.withheld), ""):
            raise UserError(f"'{name}' is withheld. {reason} {advice}")
        raise UserError(f"Nothing is called '{name}'. {advice}")


def _add_rows(names: Names, start: Labels, part: Part, control: str = "") -> None:
    for table in _PATTERNS:
        for row in part.rows(table):
            labels = (*start, *_row_labels(table, row, control))
            if is_withheld(row) and "diagnostics" not in table:
                lost = [(*labels, "bf10"), (*labels, "bf01")] if table == "bayes_factors" else [labels]
                names.withheld |= dict.fromkeys(map(names.name, lost), str(row.get("reason") or row["words"]))
            if not is_withheld(row) or table in ("diagnostics", "subgroup_diagnostics", "sensitivity"):
                for quantity, text in texts(row).items():
                    if quantity != "level":
                        names.add((*labels, quantity), text, _value(row, quantity))


def _add_analysis(names: Names, analysis: Analysis) -> None:
    start, control = labels_of(analysis), analysis.arms[0]
    _add_rows(names, start, analysis, control)
    for row in analysis.rows("probabilities") + analysis.below_thresholds:
        if row["question"] != "benefit" and not repeats_a_threshold(row):
            labels = (*start, *_row_labels("effects", row, control), _question(row))
            names.add(labels, texts(row)["probability"], row["probability"])
    for contrast in analysis.with_control:
        names.add((*start, _label("arm", contrast, control), "finding"), finding(analysis, contrast))
        shifted = analysis.rows("missing_tipping", **contrast)
        for column in ("p_benefit", "p_non_inferior") if shifted else ():
            if column in shifted[0]:
                least = min(row[column] for row in shifted)
                labels = (*start, _label("arm", contrast, control), "missing_shifted", f"least_{column}")
                names.add(labels, format_probability(least), least)
    for stage in dict.fromkeys(row["stage"] for row in analysis.rows("flow")):
        total = sum(row["n"] for row in analysis.rows("flow", stage=stage))
        names.add((*start, "all_arms", stage, "n"), texts({"n": total})["n"], total)
    for row in analysis.rows("reproduction"):
        _add_claim(names, start, row | {"claim": row["claim"].rpartition(": ")[2]})
    for prior, reason in analysis.facts["withheld"].items():
        names.withheld |= dict.fromkeys(map(names.name, _lost_with(analysis, prior)), reason)
    for row in analysis.rows("diagnostics", sampler="laplace"):
        name = names.name((*start, *_row_labels("diagnostics", row, control), "rhat"))
        names.withheld[name] = "A Laplace fit has no chains, and so no R-hat. Its `pareto_k` judges it."
    if "replay" in analysis.saved:
        _add_own(names, (*start, "replay"), analysis.saved["replay"])


def _lost_with(analysis: Analysis, prior: str) -> Iterator[Labels]:
    """What a withheld fit leaves no row for: the like of what the other analyses have."""
    for table in ("numbers_needed", "absolute_effects", "arms", "best_arm", "visits", "groups"):
        for row in analysis.rows(table):
            yield (*labels_of(analysis), *_row_labels(table, row | {"prior": prior}, analysis.arms[0]))


def _split(name: str) -> list[str]:
    """At each full stop that is not a decimal point."""
    return re.split(r"(?<!\d)\.|\.(?!\d)", name)


def _add_claim(names: Names, start: Labels, row: Row) -> None:
    labels = (*start, "claim", "_".join(_split(row["claim"])))
    names.add((*labels, "published"), row["published"])
    if row["verdict"]:
        names.add((*labels, "rebuilt"), row["rebuilt_text"], row["rebuilt"])
    else:
        names.withheld[names.name((*labels, "rebuilt"))] = row["note"]


def _add_own(names: Names, start: Labels, summary: dict[str, Any]) -> None:
    """Designs, calculators and replays name their own numbers."""
    for name, number in summary["numbers"].items():
        names.add((*start, *_split(name)), number["text"], number["value"])
    for beginning in summary.get("withheld", ()):
        names.withheld[names.name((*start, *_split(beginning)))] = "Its fit did not pass."


def _add_simulated(names: Names, design: Part) -> None:
    """The rest of what a design's tables show."""
    for row in design.rows("operating") + design.rows("operating_arms"):
        labels = (*labels_of(design), *_split(row["scenario"]), _label("arm", row, "") if "arm" in row else "")
        for column in (column for column, value in row.items() if value is not None):
            if f"{column}_mcse" in row:
                names.add((*labels, column), shown(row, column), row[column])
            elif column in ("n_10", "n_90"):
                names.add((*labels, column), whole(row[column]), row[column])


def named_numbers(results: Results) -> Names:
    names = _gathered(results, Names())
    # A clash shows only at the second label, by when the first has had its name.
    return _gathered(results, Names(clashes=names.clashes)) if names.clashes else names


def _gathered(results: Results, names: Names) -> Names:
    level, seed = results.settings["level"], results.settings["seed"]
    names.add(("study", "level"), format_level(level), level)
    names.add(("study", "seed"), str(seed), seed)
    for trial in results.trials:
        _add_rows(names, labels_of(trial), trial)
    for analysis in results.analyses:
        _add_analysis(names, analysis)
    for part in (*results.designs, *results.calculators):
        start, (summary,) = labels_of(part), part.saved.values()
        _add_own(names, start, summary)
        _add_simulated(names, part)
        for row in part.rows("reproduction"):
            _add_claim(names, start, row)
    return names
