"""One side turned a test round or swapped its branches, so the other's edit may now be on the wrong branch."""

from collections import Counter

from gitmerge_lane.languages.definitions import regex
from gitmerge_lane.languages.members import Item
from gitmerge_lane.languages.nodes import same_content
from gitmerge_lane.merge.engine.matching import Matching
from gitmerge_lane.merge.engine.plan import Planner
from gitmerge_lane.text.tokens import WORD

_NEGATIONS = (b"!", b"not")
_COMPARISONS = (
    *(b"==", b"!=", b"===", b"!==", b"<", b">", b"<=", b">=", b"<>", b"is", b"is not", b"in", b"not in"),
    *(b"~=", b"=", b"-eq", b"-ne", b"-lt", b"-le", b"-gt", b"-ge", b"-z", b"-n"),  # Lua's and the shell's
)
# The last word of a function's name, with any negation. The words before it change with a library's version.
_ASKED = r"(?:[Nn]ot?_?)?[A-Z]?[a-z]+(?=[(?])|\bNone(?= =)"
_TRUTHS = (b"true", b"false")
_JOINS = (b"&&", b"||", b"and", b"or")


def find(planner: Planner) -> bool:
    base, *sides = planner.nodes
    at = next((index for index, item in enumerate(planner.base) if _is_condition(item)), None)
    if base is None or at is None or any(side and same_content(base, side) for side in sides):
        return False
    for side, other in (planner.sides, planner.sides[::-1]):
        now, others = side.counterpart(at), other.counterpart(at)
        if now is None or (others and same_content(now.node, others.node)):
            continue
        if not same_content(now.node, planner.base[at].node) and (
            _is_turned(planner.base[at], now) or _swaps(side, at) or len(other.items) > len(planner.base)
        ):
            return True
    return False


def _is_condition(item: Item) -> bool:
    """Not every grammar has a field for it."""
    follows_if = item.previous is not None and item.previous.node.kind == "if"
    opens_arm = item.node.parent in item.node.language.arms and not (item.previous and item.previous.node.named)
    return item.node.field == "condition" or ((follows_if or opens_arm) and item.node.named)


def _is_turned(old: Item, new: Item) -> bool:
    before, after = (
        Counter(node.text.lower() for node in item.node.walk() if not node.children) for item in (old, new)
    )
    lost, gained = before - after, after - before
    if any(lost.keys() & set(signs) and gained.keys() & set(signs) for signs in (_COMPARISONS, _TRUTHS, _JOINS)):
        return True
    if any(map(WORD.match, lost)) and any(map(WORD.match, gained)) and not _keeps_test(old, new):
        return True
    # A clause that is added or removed brings its own negation.
    changed = lost.keys() | gained.keys()
    return not changed.isdisjoint(_NEGATIONS) and changed.isdisjoint(_JOINS)


def _keeps_test(old: Item, new: Item) -> bool:
    """Whether it still asks the same, if of something else. `isEmpty()` for `isPresent()` turns a test round."""
    before, after = (set(regex(_ASKED).findall(item.text)) for item in (old, new))
    return before <= after or after < before


def _swaps(side: Matching, at: int) -> bool:
    """Whether words of the first branch went to the last, and words of the last to the first."""
    old, new = ([item for item in items[at + 1 :] if item.node.named] for items in (side.base, side.items))
    if min(len(old), len(new)) < 2:
        return False
    first, last, new_first, new_last = (set(WORD.findall(run[end].text)) for run in (old, new) for end in (0, -1))
    return bool((first - new_first) & (new_last - last) or (last - new_last) & (new_first - first))
