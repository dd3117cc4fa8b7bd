"""One side replaced something throughout, while the other wrote more of it."""

import re
from collections import Counter

from gitmerge_lane.languages.definitions import regex
from gitmerge_lane.languages.names.suspects import holds
from gitmerge_lane.languages.nodes import Node
from gitmerge_lane.merge.engine.meetings import hunks, meetings, uncommented
from gitmerge_lane.text.tokens import TOKEN, WORD

# A key, or a value that is a number or a code, which no sentence has by chance.
_NAMED = r"""(?mx)(?:(?:^[ \t]*|[{,]\ ?)["']?|\b(?:id|name)=")([A-Za-z_][\w.-]+)(?=["']?\ *[:=]|"[ />])
    | [:=]\ *["']?(?=\w*[\d_-])([\w-]{4,})["']?,?$"""

Phrase = tuple[bytes, ...]


def _phrases(lines: list[bytes], pattern: re.Pattern[bytes], size: int) -> Counter[Phrase]:
    found: Counter[Phrase] = Counter()
    for line in lines:
        parts = pattern.findall(line)
        found.update(zip(*(parts[start:] for start in range(size)), strict=False))
    return found


def find(base: Node, sides: list[Node], merged: bytes) -> bytes | None:
    """The old spelling, if the merge would bring it back."""
    for _, old, versions in meetings(base.source, sides[0].source, sides[1].source):
        for pattern, size in ((WORD, 1), (WORD, 2), (TOKEN, 3)):
            before = _phrases(old, pattern, size)
            after = [_phrases(lines, pattern, size) for lines in versions]
            # Deleting lines is not respelling them.
            for side in (side for side in (0, 1) if 2 * len(versions[side]) > len(old)):
                for phrase, count in before.items():
                    if after[side][phrase] or not any(map(WORD.match, phrase)) or after[1 - side][phrase] <= count:
                        continue
                    if (
                        count > 1
                        if pattern is TOKEN
                        else _occurrences(base.source, phrase) > 1 and not _occurrences(sides[side].source, phrase)
                    ):
                        return (b" " if pattern is WORD else b"").join(phrase)
    return _still_meant(base, sides[0], sides[1]) or _still_meant(base, sides[1], sides[0])


def _still_meant(base: Node, side: Node, other: Node) -> bytes | None:
    """A key or a value that one side took out of the file, and the other refers to. Saying it again is no reference."""
    gone = b"\n".join(line for hunk in hunks(base.source, side.source) for line in hunk.old)
    written = b"\n".join(line for hunk in hunks(base.source, other.source) for line in hunk.new)
    # In code, only a key in quotes: other names have their own checks.
    words = set(regex(r"""["']([\w.-]+)["']""" if base.language.names.words else r"[\w.-]+").findall(written))
    found: set[tuple[bytes, bytes]] = set(regex(_NAMED).findall(gone)) if words and gone else set()
    for named in sorted(found):
        name = named[0] if base.language.names.words else b"".join(named)
        is_lost = name in words and not holds(side.source, name)
        if is_lost and _references(named, other.source) > _references(named, base.source):
            return name
    return None


def _references(named: tuple[bytes, bytes], text: bytes) -> int:
    name = b"".join(named)
    lines = uncommented(b"\n".join(line for line in text.split(b"\n") if name in line))
    return regex(r"[\w.-]+").findall(lines).count(name) - regex(_NAMED).findall(lines).count(named)


def _occurrences(text: bytes, words: Phrase) -> int:
    return len(re.findall(rb"[^\w\n]+".join(words) + rb"\b", text))
