"""The folder in which one conversation is kept: `conversation.json`, `calls.jsonl` and `transcript/`."""

import hashlib
import json
import os
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from gitmerge_lane.agents.request import Usage
from gitmerge_lane.errors import BadInput

VERSION = 1
CONVERSATION_FILE = "conversation.json"
CALLS_FILE = "calls.jsonl"
TRANSCRIPT_FOLDER = "transcript"


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


@dataclass(frozen=True)
class Call:
    """One request that the provider accepted. A count is None where the provider never reported it."""

    started: str
    ended: str
    id: str | None = None  # the provider's id for the message or response
    model: str | None = None
    input: int | None = None  # uncached
    output: int | None = None
    cache_read: int | None = None
    cache_write: int | None = None
    cache_write_1h: int | None = None  # the part of `cache_write` that is kept for an hour

    @property
    def usage(self) -> Usage:
        counts = (self.input or 0, self.output or 0, self.cache_read or 0, self.cache_write or 0)
        return Usage(1, *counts, unknown=int(self.input is None or self.output is None))


@dataclass(frozen=True)
class Record:
    folder: Path
    role: str
    agent: str
    kind: str
    started: str
    instructions: str
    task: dict[str, Any]
    metered: bool  # False: the lane could not see this agent's model calls, so its usage is unknown, not zero
    ended: str | None = None  # None: still running, or the lane was killed
    model: str | None = None
    answer: dict[str, Any] | None = None
    text: str = ""
    error: str | None = None
    calls: tuple[Call, ...] = ()

    @property
    def usage(self) -> Usage:
        return sum((call.usage for call in self.calls), Usage())

    @property
    def transcript(self) -> Path:
        return self.folder / TRANSCRIPT_FOLDER


def read_record(folder: Path) -> Record:
    path = folder / CONVERSATION_FILE
    try:
        document = json.loads(path.read_bytes())
        if document["version"] != VERSION:
            found = f"'{path}' is of version {document['version']!r}, and this Merge Lane reads {VERSION}"
            raise BadInput(found, ["Upgrade Merge Lane."])
        return Record(folder, **_known(Record, document), calls=_read_calls(folder / CALLS_FILE))
    except (OSError, ValueError, TypeError, KeyError, AttributeError) as error:
        raise BadInput(f"cannot read the conversation in '{folder}': {error}") from None


def _read_calls(path: Path) -> tuple[Call, ...]:
    whole_lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
    return tuple(Call(**_known(Call, json.loads(line))) for line in whole_lines)


def _known(kind: type, document: dict[str, Any]) -> dict[str, Any]:
    return {field.name: document[field.name] for field in fields(kind) if field.name in document}


def record_digest(folder: Path) -> str:
    """SHA-256 over each file's own SHA-256 and name, in the order of the names."""
    whole = hashlib.sha256()
    for name in sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()):
        with (folder / name).open("rb") as stream:
            whole.update(hashlib.file_digest(stream, "sha256").hexdigest().encode() + b" " + os.fsencode(name) + b"\0")
    return whole.hexdigest()
