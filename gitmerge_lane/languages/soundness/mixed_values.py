"""`mixed-value`: a row, a command or a setting that is one side's, byte for byte, or else is not known to be right."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from gitmerge_lane.languages.nodes import Node
from gitmerge_lane.languages.parsers import read_tree
from gitmerge_lane.languages.soundness.versions import Flaw, Versions
from gitmerge_lane.text.lines import line_offsets


def check(versions: Versions) -> Iterator[Flaw]:
    if not versions.language.values:
        return
    old = set(versions.base.split(b"\n"))
    written = {text for side in versions.sides for text in _new_values(read_tree(versions.language, side), old)}
    merged = set(_new_values(versions.tree, old))
    # The engine takes a change of spacing alone for layout, but in a value it may move a cell.
    known = {tuple(text.split()) for text in old | merged}
    if merged - written or any(tuple(text.split()) in known for text in written - merged):
        yield versions.flaw("mixed-value", "both sides changed one value, or what it belongs to")


def _new_values(tree: Node, old_lines: set[bytes]) -> Iterator[bytes]:
    """Each with the tabs around it, which in a table are empty cells."""
    offsets, pending = line_offsets(tree.source), [tree]
    lines = tree.source.split(b"\n")
    new_before = [0, *accumulate(int(line not in old_lines) for line in lines)]
    while pending:
        node = pending.pop()
        first, last = (bisect_right(offsets, at, hi=len(lines)) - 1 for at in (node.start, node.end))
        if new_before[first] == new_before[last + 1]:
            continue
        if node.kind in node.language.values:
            whole = b"\n".join(lines[first : last + 1])
            yield whole if whole.strip() == node.text else node.text
        else:
            pending += node.children
