"""The changes fit together as text but not by the names they use."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator

from gitmerge_lane.languages.members import Item, list_items, rules_within
from gitmerge_lane.languages.nodes import Node
from gitmerge_lane.text.diffs import line_changes
from gitmerge_lane.text.lines import line_offsets
from gitmerge_lane.text.tokens import WORD


def _changed_members(tree: Node, lines: list[range]) -> Iterator[Item]:
    """The imports and definitions that overlap these lines."""
    offsets = line_offsets(tree.source)
    spans = [(offsets[span.start], offsets[span.stop]) for span in lines]
    ends = [end for _, end in spans]

    def touched(node: Node) -> bool:
        index = bisect_left(ends, node.start)
        return index < len(ends) and spans[index][0] <= node.end

    pending = [tree]
    while pending:
        node = pending.pop()
        if rules_within(node.language, node.kind, node.parent):
            yield from (
                item
                for item in list_items(node)
                if touched(item.node) and item.rule and (item.rule.renames or _is_import(item))
            )
        pending += [child for child in node.children if child.named and touched(child)]


def _is_import(item: Item) -> bool:
    return item.rule is not None and item.rule.rank == 0


def _bare_names(items: Iterator[Item]) -> dict[bytes, Item]:
    names = ((name.partition(b"\0")[0].partition(b"(")[0], item) for item in items for name in item.names)
    return {name: item for name, item in names if WORD.fullmatch(name)}


def _binds(tree: Node, name: bytes) -> bool:
    """Whether the name is a parameter or a variable somewhere. The grammars agree enough on what they call those."""
    pending = [tree]
    while pending:
        node = pending.pop()
        if (
            node.text.lstrip(b"$") == name
            and (node.field in tree.language.binding_fields or "parameter" in node.parent)
            and "type" not in (node.field, node.kind[:4])
        ):
            return True
        pending += [child for child in node.children if name in child.text]
    return False


def find(base: Node, sides: list[Node], merged: bytes) -> str | None:
    if "names" not in base.language.checks:
        return None
    old, result = (Counter(WORD.findall(text)) for text in (base.source, merged))
    counts = [Counter(WORD.findall(side.source)) for side in sides]
    for side, own, other in zip(sides, counts, counts[::-1], strict=True):
        wanted = sorted(name for name in old if own[name] < old[name] < other[name] and result[name] > own[name])
        idle = {name for name in own if own[name] > 1 == result[name]}
        if not (wanted or idle):
            continue
        hunks = line_changes(base.source, side.source)
        before = _bare_names(_changed_members(base, [gone for gone, _ in hunks]))
        after = _bare_names(_changed_members(side, [come for _, come in hunks]))
        removed = before.keys() - after.keys()
        for name in wanted:
            if (name in removed and _is_import(before[name])) or (
                own[name] == 0 and (name in removed or _binds(base, name))
            ):
                return f"one side uses '{name.decode(errors='replace')}', which the other removed"
        for name in sorted(idle & after.keys() - before.keys()):
            if _is_import(after[name]):
                return f"one side imports '{name.decode(errors='replace')}' for code that the other removed"
    return None
