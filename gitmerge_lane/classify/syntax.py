"""Whether a merge broke a file's syntax. Grammars are imperfect, so only what the parents do better counts."""

import re
from collections.abc import Sequence

from gitmerge_lane.classify.lines import BOM, is_binary
from gitmerge_lane.merge.profiles import Profile, profile_for
from gitmerge_lane.merge.syntax import MAX_BYTES, error_counts, error_spans, passes_validator, read_tree

_NOT_CODE = re.compile(rb"""//.*|/\*[\s\S]*?\*/|"(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+'""")
_MOST_ERRORS = 1000
_BRACKETS = (b"()", b"[]", b"{}")


def is_sound(path: str, content: bytes) -> bool:
    """True where no look at the parents is needed."""
    profile = profile_for(path)
    if profile is None or not (profile.grammar or profile.validator):
        return True
    if len(content) > MAX_BYTES or is_binary(content):
        return False
    source = _source(content)
    return passes_validator(profile, source) if profile.validator else not error_spans(read_tree(profile, source))


def broken_line(path: str, content: bytes, parents: Sequence[bytes]) -> int | None:
    """Index of the line where the result stops parsing, 0 if unknown; None where it is no worse than its parents."""
    profile = profile_for(path)
    if profile is None or not parents or any(len(text) > MAX_BYTES or is_binary(text) for text in parents):
        return None
    if is_binary(content):
        return content.count(b"\n", 0, content.index(b"\0"))
    source, sources = _source(content), [_source(text) for text in parents]
    if profile.validator and passes_validator(profile, source):
        return None
    errors = error_spans(read_tree(profile, source))
    first = source.count(b"\n", 0, errors[0][0]) if errors else 0
    if profile.validator and all(passes_validator(profile, text) for text in sources):
        return first
    if not errors:
        return None
    if not any(error_spans(read_tree(profile, text)) for text in sources):
        return first
    return _beyond_the_grammar(profile, source, sources, errors)


def _beyond_the_grammar(
    profile: Profile, source: bytes, parents: Sequence[bytes], errors: Sequence[tuple[int, int]]
) -> int | None:
    """The grammar also fails on a parent, as C's does on many macros. What is left to go by is what is new."""
    inherited = {line.strip() for text in parents for line in text.split(b"\n")}
    known = {signature for text in parents for signature in error_counts(read_tree(profile, text))}
    if error_counts(read_tree(profile, source)).keys() - known:
        lines = source.split(b"\n")
        for start, _ in errors[:_MOST_ERRORS]:
            if lines[at := source.count(b"\n", 0, start)].strip() not in inherited:
                return at
    balances = {_balance(text) for text in parents}
    return 0 if len(balances) == 1 and _balance(source) not in balances else None


def _balance(source: bytes) -> tuple[int, ...]:
    code = _NOT_CODE.sub(b"", source)
    return tuple(code.count(opening) - code.count(closing) for opening, closing in _BRACKETS)


def _source(content: bytes) -> bytes:
    return content.removeprefix(BOM).replace(b"\r\n", b"\n").removesuffix(b"\n") + b"\n"
