"""Whether a file is well formed, by its grammar and, where Python ships one, by a strict parser."""

from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from itertools import accumulate

from gitmerge_lane.merge.nodes import Node, tokens
from gitmerge_lane.merge.profiles import Profile

MAX_BYTES = 2 * 1024 * 1024


def read_tree(profile: Profile, source: bytes) -> Node:
    if profile.grammar:
        from gitmerge_lane.merge import grammar

        return grammar.parse(profile, source)
    from gitmerge_lane.merge import outline

    return outline.parse(profile, source)


def line_offsets(source: bytes) -> list[int]:
    """Where each part of `source.split(b"\\n")` starts, and where the last ends."""
    return [0, *accumulate(len(line) + 1 for line in source.split(b"\n"))]


def error_spans(tree: Node) -> list[tuple[int, int]]:
    if not tree.profile.grammar:
        return []
    from gitmerge_lane.merge.grammar import SyntaxNode

    return tree.errors() if isinstance(tree, SyntaxNode) else []


def error_counts(tree: Node) -> Counter[bytes]:
    """Errors by the text that they start at, which says whether two versions have the same ones."""
    return Counter(b" ".join(tokens(tree.source[start : min(end, start + 80)])[:3]) for start, end in error_spans(tree))


def _python(source: bytes) -> None:
    import warnings

    with warnings.catch_warnings(action="ignore"):
        compile(source, "merged", "exec", dont_inherit=True)


def _json(source: bytes) -> None:
    import json

    json.loads(source.decode("latin-1"))


def _toml(source: bytes) -> None:
    import tomllib

    tomllib.loads(source.decode("latin-1"))


def _xml(source: bytes) -> None:
    from xml.parsers import expat

    try:
        expat.ParserCreate().Parse(source, True)
    except expat.ExpatError as error:
        raise ValueError(error) from error


_VALIDATORS: dict[str, Callable[[bytes], None]] = {"python": _python, "json": _json, "toml": _toml, "xml": _xml}


@lru_cache(maxsize=8)
def passes_validator(profile: Profile, source: bytes) -> bool:
    """A strict parser may refuse a dialect, so a failure counts only against files whose sources passed."""
    try:
        if profile.validator:
            _VALIDATORS[profile.validator](source)
    except (SyntaxError, ValueError, LookupError, RecursionError, MemoryError):
        return False
    return True
