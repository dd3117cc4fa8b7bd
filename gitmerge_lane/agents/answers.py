"""Reads an agent's answer."""

import json
import re
from typing import Any

MAX_ANSWER_BYTES = 4 << 20
_MAX_DEPTH = 50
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
