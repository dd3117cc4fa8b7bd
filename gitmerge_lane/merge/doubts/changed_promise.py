"""One side changed what a function promises, such as `const`, `static` or its result, and the other added to it."""

from collections import Counter

from gitmerge_lane.languages.definitions import regex
from gitmerge_lane.languages.members import Item
from gitmerge_lane.merge.engine.plan import Planner
from gitmerge_lane.text.tokens import WORD

# The first take a right from the body, and the second give it one.
_LIMITS = {b"const", b"constexpr", b"static", b"noexcept", b"readonly", b"nonisolated"}
_RIGHTS = {b"async", b"suspend", b"throws", b"mutating", b"unsafe", b"mut"}
_RESULTS = ("type", "return_type", "result", "returns")


def find(planner: Planner) -> bytes | None:
    base = planner.nodes[0]
    if base is None or base.kind not in base.language.names.functions or not planner.base:
        return None
    old, body = _header(planner.base), planner.base[-1].words
    for side, other in (planner.sides, planner.sides[::-1]):
        if written := other.items[-1].words - body - (side.items[-1].words - body):
            new, others = _header(side.items), _header(other.items)
            changed = _LIMITS.intersection(new - (old | others)) | _RIGHTS.intersection((old & others) - new)
            if written[b"return"]:
                edited = (planner.base[index] for index in side.edited() - other.edited())
                changed |= {item.text for item in edited if item.node.field in _RESULTS}
            if changed:
                return min(changed)
    return None


def _header(items: list[Item]) -> Counter[bytes]:
    """Without the parameters but `self`, as they have their own uses to go by."""
    text = items[0].node.source[items[0].start : items[-1].start]
    return Counter(WORD.findall(regex(r"\((&mut self)?(?:[^()]|\([^()]*\))*\)").sub(rb" \1 ", text)))
