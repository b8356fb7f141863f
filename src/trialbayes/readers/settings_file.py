"""A YAML file of settings, with every scalar kept as the text that was typed."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from trialbayes.core import limits
from trialbayes.core.errors import Problem, UserError, located
from trialbayes.readers.complaints import complaints
from trialbayes.readers.text import read_text
from trialbayes.readers.yaml_tree import Keys, parse_yaml

Block = TypeVar("Block", bound=BaseModel)


def settings_text(path: Path) -> str:
    if not path.is_file():
        raise UserError("This is not a file. Remove it, or rename it.")
    if path.stat().st_size > limits.SETTINGS_BYTES:
        raise UserError(f"The limit for a file of settings is {limits.SETTINGS_BYTES // 1000} kB. Split it.")
    return read_text(path)


@dataclass(frozen=True)
class SettingsFile:
    name: str  # relative to the study folder
    content: Any
    lines: dict[Keys, int] = field(default_factory=dict)

    @classmethod
    def read(cls, root: Path, name: str) -> "SettingsFile":
        with located(name):
            content, lines = parse_yaml(settings_text(root / name))
            if not isinstance(content, dict):
                raise UserError("The file must consist of `key: value` lines, with a space after each colon.")
        return cls(name, content, lines)

    def place(self, *keys: str | int) -> str:
        """The line and the path of a key, or of the nearest block around it that the file has."""
        line = next((self.lines[keys[:end]] for end in range(len(keys), 0, -1) if keys[:end] in self.lines), None)
        path = ".".join(key for key in keys if isinstance(key, str))
        return ", ".join(filter(None, [f"line {line}" if line else "", path]))

    def mentions(self, text: str) -> list[Keys]:
        """Where this text is a value or a key."""

        def search(content: Any, keys: Keys) -> Iterator[Keys]:
            if (isinstance(content, str) and content.strip() == text) or keys[-1:] == (text,):
                yield keys
            if isinstance(content, dict | list):
                for key, item in content.items() if isinstance(content, dict) else enumerate(content):
                    yield from search(item, (*keys, key))

        return list(search(self.content, ()))

    def validate(self, model: type[Block], content: Any = None, at: tuple[str, ...] = ()) -> Block:
        """The whole file as `model`, or the `content` that stands for its block `at`."""
        content = deepcopy(self.content if content is None else content)
        while True:
            try:
                return model.model_validate(content)
            except ValidationError as error:
                found = complaints(error.errors(), model, content)
            if not sum(complaint.mend() for complaint in found):
                raise UserError(*(Problem(str(c), self.name, self.place(*at, *c.keys)) for c in found))
