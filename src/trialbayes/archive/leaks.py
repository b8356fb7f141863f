"""A last look at what the allow-list lets in, for what an author may have pasted into it."""

import re
import sys
from pathlib import Path

from trialbayes.archive.zipping import Content, content_of
from trialbayes.core.errors import Problem, UserError

_SAMPLED_BYTES = 20_000  # from the start of each data file
_SHORTEST_ROW = 12
_FEWEST_ROWS = 3  # fewer could be headers, or chance


def refuse_quoted_rows(files: dict[str, Content], data: list[Path]) -> None:
    texts = {name: content_of(content) for name, content in files.items()}
    for path in filter(Path.is_file, data):
        with path.open("rb") as stream:
            lines = {line.strip() for line in stream.read(_SAMPLED_BYTES).splitlines()}
        rows = [line for line in lines if len(line) >= _SHORTEST_ROW and re.search(rb"\d", line)]
        for name, text in texts.items():
            if sum(row in text for row in rows) >= _FEWEST_ROWS:
                raise UserError(Problem(f"It holds rows of {path}. Take them out, or use `--with-data`.", name))


def refuse_local_paths(files: dict[str, Content], moved: list[str]) -> None:
    folders = {str(folder).rstrip("/") + "/" for folder in (Path.cwd(), Path.home(), sys.prefix)} - {"/", "/usr/"}
    pattern = re.compile(rb"(?<![\w.+/-])(" + b"|".join(re.escape(p.encode()) for p in [*folders, *moved]) + b")")
    problems = []
    for name, content in files.items():
        if not name.endswith((".nc", ".png")) and (found := pattern.search(text := content_of(content))):
            message = f"A package must hold no path of this machine, and here is '{found[0].decode()}'. Remove it."
            line = text.count(b"\n", 0, found.start()) + 1
            problems.append(Problem(message, name, f"line {line}"))
    if problems:
        raise UserError(*problems)
