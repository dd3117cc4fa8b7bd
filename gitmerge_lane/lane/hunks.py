"""Splits a file with conflict markers into settled text and conflicts."""

import re
from dataclasses import dataclass

_CONFLICT = re.compile(
    rb"^(?P<open><{7,})(?: [^\n]*)?\r?\n(?P<ours>.*?)"
    rb"(?:^\|{7,}(?: [^\n]*)?\r?\n(?P<base>.*?))?"
    rb"^={7,}\r?\n(?P<theirs>.*?)^>{7,}(?: [^\n]*)?\r?(?:\n|\Z)",
    re.MULTILINE | re.DOTALL,
)


@dataclass(frozen=True)
class Hunk:
    line: int
    ours: bytes
    base: bytes
    theirs: bytes
    marked: bytes


def split_conflicts(content: bytes) -> list[bytes | Hunk]:
    parts: list[bytes | Hunk] = []
    position, line = 0, 1
    for match in _CONFLICT.finditer(content):
        settled = content[position : match.start()]
        line += settled.count(b"\n")
        parts += [settled, Hunk(line, match["ours"], match["base"] or b"", match["theirs"], match[0])]
        line += match[0].count(b"\n")
        position = match.end()
    return [*parts, content[position:]]


def conflicts_in(content: bytes) -> list[Hunk]:
    return [part for part in split_conflicts(content) if isinstance(part, Hunk)]


def settled_text(content: bytes) -> bytes:
    return b"".join(part for part in split_conflicts(content) if isinstance(part, bytes))


def side_view(content: bytes, side: str) -> bytes:
    """The file with every conflict given to one side."""
    return b"".join(part if isinstance(part, bytes) else getattr(part, side) for part in split_conflicts(content))
