"""The named numbers in the forms that LaTeX and Quarto read."""

import json
import re
from typing import Any

from trialbayes.report.naming import Names

_LATEX = {sign: f"\\{sign}" for sign in "%$#&_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "<": r"\ensuremath{<}",
    ">": r"\ensuremath{>}",
    "≤": r"\ensuremath{\leq}",
    "≥": r"\ensuremath{\geq}",
    "−": r"\ensuremath{-}",
    "∞": r"\ensuremath{\infty}",
    "–": "--",
}
_LATEX_OPENING = r"""% Written by trialbayes. \input this file in the preamble, then write \result{NAME}.
\newcommand{\defineresult}[2]{\expandafter\def\csname result:\detokenize{#1}\endcsname{#2}}
\newcommand{\result}[1]{\ifcsname result:\detokenize{#1}\endcsname\csname result:\detokenize{#1}\endcsname
  \else\PackageError{trialbayes}{\detokenize{#1} is unknown or withheld}{See numbers.json.}\fi}
"""
# A sign is left alone where it cannot be markup, so that P<.001 stays easy to read.
_MARKDOWN = re.compile(r"[\\`*_\[\]{}#|$~^@&!]|<(?![.\d])|^[>+-]|(?<=^\d)[.)](?= )")


def one_line(text: str) -> str:
    return " ".join(text.split())


def as_markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", one_line(text))


def as_latex(names: Names) -> str:
    escapes = str.maketrans(_LATEX)
    lines = (f"\\defineresult{{{n}}}{{{one_line(e['text']).translate(escapes)}}}\n" for n, e in names.known.items())
    return _LATEX_OPENING + "".join(lines)


def as_quarto(names: Names) -> str:
    """Quarto reads a full stop as nesting and a value as Markdown. A name that others go on from ends in `.value`."""
    tree: dict[str, Any] = {}
    branches = {name[: stop.start()] for name in names.known for stop in re.finditer(r"\.", name)}
    for name, entry in names.known.items():
        *path, last = (name + ".value" * (name in branches)).split(".")
        branch = tree
        for part in path:
            branch = branch.setdefault(part, {})
        branch[last] = as_markdown(entry["text"])
    # JSON is YAML, and its quotes keep a label such as No from turning into false.
    return json.dumps(tree, ensure_ascii=False, indent=1) + "\n"


def as_json(names: Names) -> str:
    """One line for each name, so that a search finds a name with its number."""

    def block(entries: dict[str, Any]) -> str:
        lines = (json.dumps({name: entry}, ensure_ascii=False)[1:-1] for name, entry in entries.items())
        return "{\n" + ",\n".join(lines) + "\n}"

    return f'{{"numbers": {block(names.known)},\n"withheld": {block(names.withheld)}}}\n'
