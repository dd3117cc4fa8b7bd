"""Notices that one side replaced something throughout, while the other wrote more of it in the same place."""

import re
from collections import Counter
from collections.abc import Iterator

from gitmerge_lane.merge.diffing import changes
from gitmerge_lane.merge.nodes import WORD

_TOKEN = re.compile(rb"[\w\x80-\xff]+|[^\w\s]")

Phrase = tuple[bytes, ...]


def _phrases(lines: list[bytes], pattern: re.Pattern[bytes], size: int) -> Counter[Phrase]:
    found: Counter[Phrase] = Counter()
    for line in lines:
        parts = pattern.findall(line)
        found.update(zip(*(parts[start:] for start in range(size)), strict=False))
    return found


def _meetings(base: list[bytes], sides: list[list[bytes]]) -> Iterator[tuple[list[bytes], list[list[bytes]]]]:
    """Each stretch where changes of both sides touch: the base's lines, and each side's."""
    hunks = sorted(
        (old.start, old.stop, side, new.start, new.stop) for side in (0, 1) for old, new in changes(base, sides[side])
    )
    index = 0
    while index < len(hunks):
        group, stop = [hunks[index]], hunks[index][1]
        while (index := index + 1) < len(hunks) and hunks[index][0] <= stop:
            group.append(hunks[index])
            stop = max(stop, hunks[index][1])
        start = group[0][0]
        own = [[hunk for hunk in group if hunk[2] == side] for side in (0, 1)]
        if all(own):
            yield (
                base[start:stop],
                [
                    lines[h[0][3] - (h[0][0] - start) : h[-1][4] + stop - h[-1][1]]
                    for lines, h in zip(sides, own, strict=True)
                ],
            )


def missed_sweep(base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """The old spelling, if the merge would bring it back."""
    texts = (ours, theirs)
    for old, versions in _meetings(base.split(b"\n"), [text.split(b"\n") for text in texts]):
        for pattern, size in ((WORD, 1), (WORD, 2), (_TOKEN, 3)):
            before = _phrases(old, pattern, size)
            after = [_phrases(lines, pattern, size) for lines in versions]
            # Deleting lines is not respelling them.
            for side in (side for side in (0, 1) if 2 * len(versions[side]) > len(old)):
                for phrase, count in before.items():
                    if after[side][phrase] or not any(map(WORD.match, phrase)) or after[1 - side][phrase] <= count:
                        continue
                    if (
                        count > 1
                        if pattern is _TOKEN
                        else _occurrences(base, phrase) > 1 and not _occurrences(texts[side], phrase)
                    ):
                        return (b" " if pattern is WORD else b"").join(phrase)
    return None


def _occurrences(text: bytes, words: Phrase) -> int:
    return len(re.findall(rb"[^\w\n]+".join(words) + rb"\b", text))
