"""JSON Schemas for editors, generated from the models. They accept YAML as trialbayes does."""

from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from trialbayes.calculators import CALCULATORS
from trialbayes.families.registry import FAMILIES
from trialbayes.priors.forms import RULES, Prior
from trialbayes.study.config import Config
from trialbayes.study.design import Design
from trialbayes.study.trial import Trial

Schema = dict[str, Any]
Models = dict[str, type[BaseModel]]

_NAMES = [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]
VARIANTS = "Further analyses by name, each with the keys that it changes. The outcome itself is `primary`."


def kinds_of_file() -> dict[str, Models]:
    return {"config": {"": Config}, "trial": {"": Trial}, "calculator": dict(CALCULATORS), "design": {"": Design}}


class _AsTyped(GenerateJsonSchema):
    """An editor sees `1` and `true` as a number and a truth value, where trialbayes sees the text."""

    def str_schema(self, schema: Any) -> Schema:
        return {"type": ["string", "number", "boolean"]}

    def function_before_schema(self, schema: Any) -> Schema:
        full = super().function_before_schema(schema)
        if "json_schema_input_schema" in schema:
            return full
        if full.get("type") == "array":
            return {"anyOf": [full, full.get("items", {})]}
        if "properties" in full:
            return full
        # Any other such validator lets a name, or a list of names, stand for the block.
        return {"anyOf": [full, *_NAMES]}

    def model_schema(self, schema: Any) -> Schema:
        full = super().model_schema(schema)
        if schema["cls"] is Prior:
            return {"anyOf": [full, {"type": "string", "examples": list(RULES)}]}
        # A model that takes a bare value in place of a block says so by the name of its validator.
        if any(name.startswith("_bare") for name in schema["cls"].__pydantic_decorators__.model_validators):
            return {"anyOf": [full, {"type": ["string", "number"]}]}
        return full

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def _choice(key: str, options: dict[str, Schema]) -> Schema:
    return {
        "type": "object",
        "required": [key],
        "properties": {key: {"enum": list(options)}},
        "allOf": [
            {"if": {"properties": {key: {"const": name}}, "required": [key]}, "then": option}
            for name, option in options.items()
        ],
    }


def _outcome(definitions: Schema) -> Schema:
    for model in FAMILIES.values():
        keys = definitions[model.__name__]["properties"]
        keys["priors"]["anyOf"] += _NAMES
        # A variant may give any of the outcome's keys, and needs none.
        inherited = {key: {"$ref": f"#/$defs/{model.__name__}/properties/{key}"} for key in keys}
        keys["variants"] = {
            "description": VARIANTS,
            "type": "object",
            "additionalProperties": {"type": "object", "properties": inherited},
        }
    return _choice("type", {name: {"$ref": f"#/$defs/{model.__name__}"} for name, model in FAMILIES.items()})


def schema_of(kind: str) -> Schema:
    models = kinds_of_file()[kind]
    needed = [*models.values(), *(FAMILIES.values() if kind == "trial" else ())]
    references, whole = models_json_schema([(model, "validation") for model in needed], schema_generator=_AsTyped)
    options = {name: references[model, "validation"] for name, model in models.items()}
    if kind == "trial":
        outcomes = whole["$defs"]["Trial"]["properties"]["outcomes"]
        outcomes["additionalProperties"] = _outcome(whole["$defs"])
    top = options.get("") or _choice("type", options)
    return {"$schema": _AsTyped.schema_dialect, "title": f"A trialbayes {kind} file"} | top | whole
