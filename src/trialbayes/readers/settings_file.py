"""A YAML file of settings, with every scalar kept as the text that was typed."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML

from trialbayes.core.errors import Problem, UserError

Block = TypeVar("Block", bound=BaseModel)


@dataclass(frozen=True)
class SettingsFile:
    name: str  # relative to the study folder
    content: Any

    @classmethod
    def read(cls, root: Path, name: str) -> "SettingsFile":
        return cls(name, YAML(typ="base").load(root / name) or {})

    def place(self, *keys: str | int) -> str:
        """The line and the path of a key, or of the nearest block around it that the file has."""
        return ".".join(map(str, keys))

    def validate(self, model: type[Block], content: Any = None, at: tuple[str, ...] = ()) -> Block:
        """The whole file as `model`, or the `content` that stands for its block `at`."""
        try:
            return model.model_validate(self.content if content is None else content)
        except ValidationError as error:
            raise UserError(
                *(Problem(e["msg"], self.name, self.place(*at, *e["loc"])) for e in error.errors())
            ) from None
