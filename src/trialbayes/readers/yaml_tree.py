"""YAML into lists, blocks and the text that was typed, with the line of everything."""

import re
from collections.abc import Iterator
from copy import deepcopy
from itertools import pairwise
from typing import Any

from ruamel.yaml import YAML, YAMLError, events

from trialbayes.core import limits
from trialbayes.core.errors import Problem, UserError

Keys = tuple[str | int, ...]

_QUOTE = "Put quotation marks round text that holds a colon or starts with a sign such as %, *, @ or [."
_HINTS = {
    r"'\\t'": "Indent with spaces, not tabs.",
    "mapping values are not allowed": f"Line up the keys of one block, and put a space after each colon. {_QUOTE}",
    "could not find expected ':'": "Each key needs a colon and then a space.",
    "flow (sequence|mapping|node)": "Close every bracket, and put commas between the entries.",
    "escape": "Write a path with / in place of \\.",
    "quoted scalar": "Close the quotation marks.",
    "block (mapping|collection)": "Line up the keys of one block, and check the quotation marks.",
    "special characters": "Remove the control character.",
    "": _QUOTE,
}


def _error(event: Any, message: str) -> UserError:
    return UserError(Problem(message, place=f"line {event.start_mark.line + 1}"))


def _text(event: Any) -> str:
    """Joins the two escapes in which JSON writes an emoji. One of them alone is no character."""
    return event.value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _split_number(before: Any, after: Any) -> bool:
    """Whether two entries in brackets were typed as one number with a comma in it."""
    return (
        all(isinstance(event, events.ScalarEvent) and not event.style for event in (before, after))
        and before.end_mark.index + 1 == after.start_mark.index
        and bool(re.fullmatch(r"[-+−]?\d+,\d+%?", f"{before.value},{after.value}"))
    )


class _Builder:
    def __init__(self, stream: Iterator[Any]) -> None:
        self.stream = stream
        self.lines: dict[Keys, int] = {}
        self.repeated: list[Problem] = []
        self._anchors: dict[str, tuple[Any, int, int]] = {}  # the value, its size and its depth
        self._size = self._deepest = 0

    def _count(self, event: Any, size: int, depth: int) -> None:
        self._size, self._deepest = self._size + size, max(self._deepest, depth)
        if depth > limits.SETTINGS_DEPTH:
            raise _error(event, f"Blocks and lists may nest {limits.SETTINGS_DEPTH} deep. Check the brackets.")
        if self._size > limits.SETTINGS_VALUES:
            raise _error(event, f"A file of settings may hold {limits.SETTINGS_VALUES:,} values. Split it.")

    def value(self, event: Any, keys: Keys) -> Any:
        self.lines.setdefault(keys, event.start_mark.line + 1)
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self._anchors:
                raise _error(event, f"No `&{event.anchor}` is complete above this. {_QUOTE}")
            value, size, depth = self._anchors[event.anchor]
            self._count(event, size, len(keys) + depth)
            return deepcopy(value)
        if event.tag and str(event.tag) != "tag:yaml.org,2002:str":
            raise _error(event, "Text that starts with ! needs quotation marks. To leave a value out, use `not`.")
        size, deepest, self._deepest = self._size, self._deepest, 0
        self._count(event, 1, len(keys))
        if isinstance(event, events.ScalarEvent):
            empty = not event.style and event.value in ("", "~", "null") and not (keys and isinstance(keys[-1], int))
            value = None if empty else _text(event)
        else:
            value = (self._list if isinstance(event, events.SequenceStartEvent) else self._block)(keys)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - size, self._deepest - len(keys)
        self._deepest = max(deepest, self._deepest)
        return value

    def _entries(self) -> Iterator[Any]:
        while not isinstance(event := next(self.stream), events.CollectionEndEvent):
            yield event

    def _list(self, keys: Keys) -> list[Any]:
        starts, items = [], list[Any]()
        for event in self._entries():
            starts.append(event)
            items.append(self.value(event, (*keys, len(items))))
        split = [_split_number(*pair) for pair in pairwise(starts)]
        # [0,1,2] is a list typed tightly. [0,5, 1,25] is not.
        spaced = any(b.start_mark.index - a.end_mark.index > 1 for a, b in pairwise(starts))
        if spaced and any(split) and not any(map(all, pairwise(split))):
            at = split.index(True)
            raise _error(
                starts[at],
                f"'{items[at]},{items[at + 1]}' could be one number or two. In a list, write decimals with a point and "
                "thousands with nothing, and put a space after each comma.",
            )
        return items

    def _block(self, keys: Keys) -> dict[str, Any]:
        block, merged = dict[str, Any](), dict[str, Any]()
        last: Any = None
        for event in self._entries():
            if not isinstance(event, events.ScalarEvent):
                raise _error(event, f"A key must be a name. {_QUOTE}")
            key, start = _text(event).strip(), next(self.stream)
            if _split_number(last, event) and getattr(start, "value", None) == "":
                block[next(reversed(block))] = f"{last.value},{key}"
                continue
            if key in block:
                message = f"`{key}` is given twice, first on line {self.lines[(*keys, key)]}. Keep one."
                self.repeated += _error(event, message).problems
            self.lines.setdefault((*keys, key), event.start_mark.line + 1)
            block[key], last = self.value(start, (*keys, key)), start
        parents = block.pop("<<", [])
        for parent in parents if isinstance(parents, list) else [parents]:
            if not isinstance(parent, dict):
                raise UserError(Problem("`<<` takes a block, such as `*name`.", place=f"line {self.lines[keys]}"))
            merged |= {key: value for key, value in parent.items() if key not in merged}
        return merged | block


def parse_yaml(text: str) -> tuple[Any, dict[Keys, int]]:
    """An empty value, `~` and `null` become None, except in a list."""
    # Text copied from a web page or a PDF is often indented with no-break spaces.
    text = text.replace("\u00a0", " ")
    builder, documents = _Builder(iter(YAML(typ="base", pure=True).parse(text))), []
    try:
        for event in builder.stream:
            if isinstance(event, events.NodeEvent) and (content := builder.value(event, ())) is not None:
                documents.append(content)
                if len(documents) > 1:
                    raise _error(event, "A second document starts here. Remove the `---`, or use a second file.")
    except (YAMLError, ValueError, AssertionError, OverflowError) as error:
        if isinstance(error, UserError):
            raise
        raise UserError(_syntax_problem(error, text)) from None
    if builder.repeated:
        raise UserError(*builder.repeated)
    return documents[0] if documents else {}, builder.lines


def _syntax_problem(error: Any, text: str) -> Problem:
    hint = next(hint for pattern, hint in _HINTS.items() if re.search(pattern, str(error)))
    opened = re.search("flow|quoted|simple key", getattr(error, "context", None) or "")
    mark = (opened and error.context_mark) or getattr(error, "problem_mark", None)
    line = mark.line if mark else text.count("\n", 0, getattr(error, "position", 0))
    return Problem(f"This cannot be read as YAML. {hint}", place=f"line {line + 1}")
