"""What the rest of Merge Lane asks of the drivers."""

from typing import NamedTuple

from gitmerge_lane.merge import stock


class FileMerge(NamedTuple):
    content: bytes
    clean: bool
    reason: str


def merge_file(path: str, base: bytes, ours: bytes, theirs: bytes) -> FileMerge:
    merged = stock.merge_contents(base, ours, theirs)
    return FileMerge(ours, False, "a binary file") if merged is None else FileMerge(*merged, "git's line merge")


def find_breakage(path: str, base: bytes, ours: bytes, theirs: bytes, merged: bytes) -> str | None:
    return None


def parses(path: str, content: bytes) -> bool | None:
    return None


def covered_globs() -> dict[str, list[str]]:
    return {"python": ["*.py"], "json": ["*.json"]}
