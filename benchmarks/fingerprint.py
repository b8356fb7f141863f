"""A digest of the code that a script runs, in which comments, docstrings, layout and Python's version do not count."""

import ast
from collections.abc import Iterator
from pathlib import Path

from trialbayes.core.digests import digest_value

BENCHMARKS = Path(__file__).parent
_ROOTS = (BENCHMARKS, BENCHMARKS.parent / "src")


def _named_in(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))


def imported_by(module: str) -> dict[str, ast.Module]:
    """It and every module of this checkout that it leads to, from inside functions too.

    A package's `__init__.py` is left out: it holds no more than a docstring, or the version.
    """
    found, waiting = {}, [module]
    while waiting:
        name = waiting.pop()
        for path in (root / f"{name.replace('.', '/')}.py" for root in _ROOTS):
            if name not in found and path.is_file():
                found[name] = ast.parse(path.read_bytes())
                waiting += _named_in(found[name])
    return dict(sorted(found.items()))


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def outline(node: object) -> object:
    """A syntax tree as plain lists. Empty fields are left out, because each version of Python adds some."""
    if isinstance(node, list):
        return [outline(item) for item in node if not _is_docstring(item)]
    if isinstance(node, ast.JoinedStr):
        # Some versions leave empty texts between the parts of an f-string.
        return ["JoinedStr", [outline(part) for part in node.values if getattr(part, "value", None) != ""]]
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.AST):
        return [type(node).__name__, {name: outline(value) for name, value in ast.iter_fields(node) if value}]
    return ascii(node)


def digest_code(module: str) -> str:
    return digest_value({name: outline(tree) for name, tree in imported_by(module).items()})
