"""The reference of every key, generated from the models.

`python -m trialbayes.study.reference` writes it and the schemas into `config/`.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic.json_schema import SkipJsonSchema
from pydantic_core import to_jsonable_python

from trialbayes.core.files import write_text
from trialbayes.families.registry import FAMILIES
from trialbayes.study.schema import VARIANTS, Models, kinds_of_file, schema_of

_INTRODUCTION = """# The keys of a study

| File | Holds |
|---|---|
| `config.yaml` | [What all trials share](#config) |
| `trials/NAME.yaml` | [A trial](#trial) and its [outcomes](#outcome) |
| `calculators/NAME.yaml` | [A calculator](#calculator) |
| `designs/NAME.yaml` | [A design](#design) |

Paths count from the study folder. Unknown and repeated keys are errors, and a key with no value counts as not given.
Labels compare as the text that was typed, whatever the letter case: `No` is not false, and `1` is the same as `1.0`.
Where a key takes a list, one item may mostly stand alone. `trialbayes check` reads everything back.

For completion in an editor, start a trial file with `# yaml-language-server: $schema=../schemas/trial.json`.
This page and `schemas/` are generated: `python -m trialbayes.study.reference` renews them.
"""
_WORDS = {str: "text", float: "number", int: "whole number", bool: "`true`, `false`", Any: "keys"}


class _Page:
    def __init__(self) -> None:
        self.blocks: dict[type[BaseModel], str] = {}  # every nested block, with its heading

    def _link(self, model: type[BaseModel]) -> str:
        if model not in self.blocks:
            words = "".join(f" {c.lower()}" if c.isupper() else c for c in model.__name__).strip(" _").capitalize()
            taken = {*self.blocks.values(), "Outcome", *map(str.capitalize, kinds_of_file())}
            self.blocks[model] = f"{words} ({model.__module__.split('.')[1]})" if words in taken else words
        heading = self.blocks[model].lower()
        return f"[{heading}](#{heading.replace(' ', '-').replace('(', '').replace(')', '')})"

    def kind(self, kind: Any) -> str:
        origin, inner = get_origin(kind), [part for part in get_args(kind) if part is not NoneType]
        if origin is Annotated:
            return self.kind(inner[0])
        if origin in (Union, UnionType):
            return " or ".join(sorted(dict.fromkeys(map(self.kind, inner)), key=lambda words: "by name" in words))
        if origin is Literal:
            return ", ".join(f"`{option}`" for option in inner)
        if origin is dict:
            return f"by name: {self.kind(inner[1])}"
        if origin is list or (origin is tuple and ... in inner):
            return f"list of {self.kind(inner[0])}"
        if origin is tuple:
            return f"[{', '.join(map(self.kind, inner))}]"
        return self._link(kind) if isinstance(kind, type) and issubclass(kind, BaseModel) else _WORDS.get(kind, "text")

    def table(self, fields: dict[str, FieldInfo]) -> Iterator[str]:
        yield from ("| Key | Takes | Default | Meaning |", "|---|---|---|---|")
        for name, field in fields.items():
            if any(isinstance(part, SkipJsonSchema) for part in field.metadata):  # type: ignore[misc]
                continue
            meaning = " ".join((field.description or "").split()).replace("|", "\\|")
            kind = "by name: [outcome](#outcome)" if name == "outcomes" else self.kind(field.annotation)
            yield f"| `{field.alias or name}` | {kind} | {_default(field)} | {meaning} |"

    def section(self, heading: str, models: Models, extra: tuple[str, ...] = ()) -> Iterator[str]:
        """The keys that all the models share, then each model's own."""
        first, *others = (model.model_fields for model in models.values())
        shared = {
            name: field
            for name, field in first.items()
            if all(name in fields and fields[name].description == field.description for fields in others)
        }
        yield from ("", f"## {heading}", "", *self.table(shared), *extra)
        owners: dict[tuple[str, str | None], list[str]] = {}
        for kind, model in models.items():
            for name, field in model.model_fields.items():
                owners.setdefault((name, field.description), []).append(kind)
        # Keys that most of the kinds have are listed once.
        groups: dict[tuple[str, ...], dict[str, FieldInfo]] = {}
        for (name, _), kinds in owners.items():
            common = len(kinds) > len(models) / 2
            for group in [] if name in shared else [tuple(kinds)] if common else [(kind,) for kind in kinds]:
                groups.setdefault(group, {})[name] = models[group[0]].model_fields[name]
        for group in sorted(groups, key=lambda group: (-len(group), list(models).index(group[0]))):
            yield from ("", f"### {', '.join(f'`{kind}`' for kind in group)}", "", *self.table(groups[group]))


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    if isinstance(value, BaseModel):
        value = value.model_dump(exclude_unset=True)
    if value in (None, "", [], (), {}):
        return ""
    return "`" + json.dumps(to_jsonable_python(value), ensure_ascii=False).replace('"', "") + "`"


def key_reference() -> str:
    page, lines = _Page(), [_INTRODUCTION.rstrip()]
    for kind, models in kinds_of_file().items():
        lines += page.section(kind.capitalize(), models)
        if kind == "trial":
            lines += page.section("Outcome", dict(FAMILIES), (f"| `variants` | by name: keys |  | {VARIANTS} |",))
    lines += ["", "## Blocks within these"]
    written: set[type[BaseModel]] = set()
    while model := next((model for model in page.blocks if model not in written), None):
        written.add(model)
        about = [" ".join(model.__doc__.split()), ""] if model.__doc__ else []
        lines += ["", f"### {page.blocks[model]}", "", *about, *page.table(model.model_fields)]
    return "\n".join(lines) + "\n"


def generated_files() -> dict[str, str]:
    """By their paths within `config/`."""
    schemas = {
        f"schemas/{kind}.json": json.dumps(schema_of(kind), indent=1, ensure_ascii=False) for kind in kinds_of_file()
    }
    return {"README.md": key_reference()} | {name: text + "\n" for name, text in schemas.items()}


if __name__ == "__main__":
    for name, text in generated_files().items():
        write_text(Path("config", name), text)
