"""Notices that one side retired a name which the other side's new code uses."""

from collections import Counter

from gitmerge_lane.merge.nodes import WORD, Node


def retired_name(base: Node, ours: bytes, theirs: bytes, merged: bytes) -> bytes | None:
    """A name that the base defines and one side removed every trace of, but that the merge still holds."""
    old, mine, other, result = (Counter(WORD.findall(text)) for text in (base.source, ours, theirs, merged))
    suspects = [word for word in result if word in old and not (word in mine and word in other)]
    return next((word for word in suspects if _defines(base, word)), None)


def _defines(tree: Node, word: bytes) -> bool:
    pending = [tree]
    while pending:
        node = pending.pop()
        if node.kind.endswith(("identifier", "name", "constant")) and node.text == word:
            return True
        pending += [child for child in node.children if word in child.text]
    return False
