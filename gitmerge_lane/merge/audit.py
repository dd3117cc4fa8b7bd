"""The last word before a merge counts as clean. It knows nothing of trees, and shares no code with the engine."""

import re
from collections import Counter

# Commas are left out: the engine adds and drops them between list elements, and the parser judges that.
_TOKEN = re.compile(rb"[\w\x80-\xff]+|[^\w\s,]")


def _difference(old: Counter[bytes], text: bytes) -> Counter[bytes]:
    """How many more of each token the text has than the lines counted in `old`; fewer is negative."""
    lines = Counter(text.split(b"\n"))
    change = Counter(_TOKEN.findall(b"\n".join((lines - old).elements())))
    change.subtract(_TOKEN.findall(b"\n".join((old - lines).elements())))
    return change


def miscounted_token(base: bytes, ours: bytes, theirs: bytes, merged: bytes) -> bytes | None:
    """A token that the merge lost, doubled or made up.

    Where the sides changed a token's count in the same direction, they may have made the same change, so the
    result lies between the larger change and the sum. Otherwise it must be the sum.
    """
    old = Counter(base.split(b"\n"))
    mine, other, result = (_difference(old, text) for text in (ours, theirs, merged))
    for token in sorted(mine.keys() | other.keys() | result.keys()):
        one, two = mine[token], other[token]
        shared = min(one, two, key=abs) if one * two > 0 else 0
        low, high = sorted((one + two, one + two - shared))
        if not low <= result[token] <= high:
            return token
    return None
