"""Splits a file with conflict markers into settled text and conflicts."""

import re
from dataclasses import dataclass

_CONFLICT = re.compile(rb"^(?P<open><{7,}) [^\n]*\n(?P<inside>.*?)^>{7,} [^\n]*(?:\n|\Z)", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Hunk:
    line: int
    ours: bytes
    base: bytes
    theirs: bytes
    marked: bytes
    is_certain: bool  # False where a line of the text looks like a separator, as a heading's underline may


def _read_hunk(match: re.Match[bytes], line: int) -> Hunk:
    size = len(match["open"])
    *ours, rest = re.split(rb"(?m)^\|{%d} [^\n]*\n" % size, match["inside"], maxsplit=1)
    first, *others = re.split(rb"(?m)^={%d}\r?\n" % size, rest)
    theirs = (b"=" * size + b"\n").join(others)
    return Hunk(line, ours[0] if ours else first, first if ours else b"", theirs, match[0], len(others) == 1)


def split_conflicts(content: bytes) -> list[bytes | Hunk]:
    parts: list[bytes | Hunk] = []
    position, line = 0, 1
    for match in _CONFLICT.finditer(content):
        settled = content[position : match.start()]
        line += settled.count(b"\n")
        parts += [settled, _read_hunk(match, line)]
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
