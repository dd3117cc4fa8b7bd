"""What each side changed, and the stretches of a file where both sides' changes touch."""

from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from gitmerge_lane.languages.definitions import regex
from gitmerge_lane.text.diffs import changes, line_changes
from gitmerge_lane.text.tokens import TOKEN

_COMMENT = r"(?m)(?:(?<!\S)//|(?<!\S)# |^[ \t]*/?\*[ *]).*"
_LAYOUT = {b",", b'"', b"'"}


class Hunk(NamedTuple):
    gone: range  # of the base's lines
    come: range  # of the side's
    old: list[bytes]
    new: list[bytes]

    def touches(self, other: "Hunk") -> bool:
        return self.gone.start <= other.gone.stop and other.gone.start <= self.gone.stop


@lru_cache(maxsize=2)
def hunks(base: bytes, side: bytes) -> list[Hunk]:
    old, new = base.split(b"\n"), side.split(b"\n")
    return [Hunk(a, b, old[a.start : a.stop], new[b.start : b.stop]) for a, b in line_changes(base, side)]


@lru_cache(maxsize=1)
def meetings(base: bytes, ours: bytes, theirs: bytes) -> list[tuple[int, list[bytes], list[list[bytes]]]]:
    """Each stretch where changes of both sides touch: where it starts, the base's lines, and each side's."""
    base_lines, *sides = (text.split(b"\n") for text in (base, ours, theirs))
    diffs = enumerate(line_changes(base, text) for text in (ours, theirs))
    edits = sorted((old.start, old.stop, side, new.start, new.stop) for side, diff in diffs for old, new in diff)
    found, index = [], 0
    while index < len(edits):
        group, stop = [edits[index]], edits[index][1]
        while (index := index + 1) < len(edits) and edits[index][0] <= stop:
            group.append(edits[index])
            stop = max(stop, edits[index][1])
        start = group[0][0]
        own = [[hunk for hunk in group if hunk[2] == side] for side in (0, 1)]
        if all(own):
            spans = [slice(h[0][3] - (h[0][0] - start), h[-1][4] + stop - h[-1][1]) for h in own]
            found.append((start, base_lines[start:stop], [sides[0][spans[0]], sides[1][spans[1]]]))
    return found


def token_edits(old: list[bytes], new: list[bytes]) -> set[tuple[int, int, bytes]]:
    return {
        (gone.start, gone.stop, b" ".join(new[come.start : come.stop]))
        for gone, come in changes(old, new)
        if not _LAYOUT.issuperset(old[gone.start : gone.stop] + new[come.start : come.stop])
    }


def uncommented(text: bytes) -> bytes:
    return regex(_COMMENT).sub(b"", text)


def uses(name: bytes, lines: list[bytes]) -> Counter[tuple[bytes, ...]]:
    """Each with the tokens around it."""
    found = (TOKEN.findall(uncommented(line).replace(b"'", b'"')) for line in lines if name in line)
    return Counter(
        tuple(line[max(0, at - 2) : at + 3]) for line in found for at in range(len(line)) if line[at] == name
    )
