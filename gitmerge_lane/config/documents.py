"""Reads a TOML file and checks it against one of the published JSON Schemas."""

import difflib
import json
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from gitmerge_lane.errors import BadInput

MAX_BYTES = 1 << 20


@cache
def schema(name: str) -> dict[str, Any]:
    loaded: dict[str, Any] = json.loads((Path(__file__).parent.parent / "schemas" / f"{name}.json").read_bytes())
    return loaded


def parse_toml(content: bytes, source: str, schema_name: str | None) -> dict[str, Any]:
    """`source` names the file in errors. No schema is for content that has passed it before."""
    if len(content) > MAX_BYTES:
        raise BadInput(f"{source} is larger than the limit of 1 MiB")
    try:
        document = tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise BadInput(f"{source} is not UTF-8 (byte {error.start})", ["Save it as UTF-8."]) from None
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"{source} is not valid TOML: {error}", ["Mend that line and try again."]) from None
    except RecursionError:
        raise BadInput(f"{source} is nested too deeply to read") from None
    if schema_name:
        validate(document, source, schema_name)
    return document


def validate(document: object, source: str, schema_name: str) -> None:
    import jsonschema  # 110 ms, not paid where there is no file to check

    errors = list(jsonschema.Draft202012Validator(schema(schema_name)).iter_errors(document))
    if not errors:
        return
    # A misspelt key also leaves a required one missing; the misspelling is the cause.
    error = min(errors, key=lambda error: error.validator != "additionalProperties")
    place = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in error.absolute_path)
    rule: Any = error.schema
    value: Any = error.instance
    if error.validator == "additionalProperties":
        known = list(rule.get("properties", ()))
        key = next(key for key in value if key not in known)
        raise BadInput(f"{source}: unknown key '{f'{place}.{key}'[1:]}'", [suggestion(key, known)])
    where = f"{source}: '{place[1:]}'" if place else source
    if error.validator == "enum":
        raise BadInput(f"{where} cannot be {value!r}", [suggestion(str(value), rule["enum"])])
    if place == ".version" and not isinstance(value, int):
        raise BadInput(f"{where} is {value!r}, which is not a number", [f"Write: version = {rule.get('const')}"])
    if place == ".version":
        raise BadInput(f"{where} is {value!r}, and this Merge Lane reads {rule.get('const')}", ["Upgrade Merge Lane."])
    raise BadInput(f"{where}: {error.message}", [rule["description"]] if "description" in rule else [])


def suggestion(word: str, known: list[str]) -> str:
    near = difflib.get_close_matches(word.lower(), known, n=1)
    return f"Did you mean '{near[0]}'?" if near else f"The choices are: {', '.join(known) or 'none'}."
