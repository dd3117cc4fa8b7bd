"""Reads an agent's answer, and fits its schema to what providers take."""

import json
import re
from collections.abc import Mapping
from typing import Any

MAX_ANSWER_BYTES = 4 << 20
_MAX_DEPTH = 50
_JSON_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", type(None): "null"}
_FENCED = re.compile(r"```(?:json)?\s*\n(.*)\n\s*```", re.DOTALL)


def parse_answer(text: str) -> dict[str, Any] | None:
    """JSON inside prose is no answer: it may be a quotation from the repository."""
    text = text.strip()
    fenced = _FENCED.fullmatch(text)
    try:
        return as_answer(json.loads(fenced[1] if fenced else text))
    except (ValueError, RecursionError):
        return None


def as_answer(value: object) -> dict[str, Any] | None:
    try:
        return _without_nulls(value, 0) if isinstance(value, dict) else None
    except RecursionError:
        return None


def _without_nulls(value: Any, depth: int) -> Any:
    """Strict modes make a model write null for an optional field."""
    if depth > _MAX_DEPTH:
        raise RecursionError
    if isinstance(value, dict):
        return {key: _without_nulls(item, depth + 1) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_without_nulls(item, depth + 1) for item in value]
    return value


def plain_schema(schema: Mapping[str, object]) -> dict[str, Any]:
    """As a tool's input schema: an object, with no dialect named."""
    return {"type": "object"} | {key: value for key, value in schema.items() if key not in ("$schema", "$id")}


def strict_schema(schema: Mapping[str, Any]) -> dict[str, Any]:
    """For OpenAI's strict mode, where objects are closed, every field is required and few keywords are allowed."""
    strict = {key: schema[key] for key in ("type", "description", "enum", "$ref") if key in schema}
    if "$ref" in strict:
        strict = {"$ref": strict["$ref"]}
    if "const" in schema:
        strict["enum"] = [schema["const"]]
    if "enum" in strict and "type" not in strict:
        types = sorted({_JSON_TYPES[type(value)] for value in strict["enum"]})
        strict["type"] = types[0] if len(types) == 1 else types
    if "items" in schema:
        strict["items"] = strict_schema(schema["items"])
    if "$defs" in schema:
        strict["$defs"] = {name: strict_schema(part) for name, part in schema["$defs"].items()}
    if "properties" in schema or schema.get("type") == "object":
        fields = {name: strict_schema(part) for name, part in schema.get("properties", {}).items()}
        for name in fields.keys() - set(schema.get("required", ())):
            fields[name] = {"anyOf": [fields[name], {"type": "null"}]}
        return (
            {"type": "object"} | strict | {"properties": fields, "required": [*fields], "additionalProperties": False}
        )
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        strict["anyOf"] = [strict_schema(choice) for choice in choices]
    return strict
