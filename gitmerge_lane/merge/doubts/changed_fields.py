"""One side changed a type's fields or variants, and the other wrote out the old ones, by name or by place."""

import re
from collections.abc import Iterator

from gitmerge_lane.languages.definitions import regex
from gitmerge_lane.languages.members import list_items, spoken
from gitmerge_lane.languages.names.suspects import NAME, holds
from gitmerge_lane.languages.nodes import Node
from gitmerge_lane.merge.engine.meetings import hunks, uncommented
from gitmerge_lane.text.lines import line_offsets

_FIELD = r"[^(=\n]*(?:=.*)?\Z|[A-Z]\w*\(.*\)\Z"
_CONSTRUCTOR = r"\b(?:__init__|__construct|constructor|init|initialize)\b"
# `Point(1`, `Point{1`, `Point p = {1`
_BY_PLACE = rb"\b%s(?: \w+ = )?[({](?!\s*(?:\.?\w+ *[:=]|[)}]))"


def find(base: Node, sides: list[Node], merged: bytes) -> bytes | None:
    for side, other in (sides, sides[::-1]) if base.language.names.words else ():
        offsets = line_offsets(side.source)
        written = [b"\n".join(set(hunk.new).difference(hunk.old)) for hunk in hunks(base.source, other.source)]
        for hunk in hunks(base.source, side.source) if any(written) else ():
            for name, body in _types(side, offsets[hunk.come.start], offsets[hunk.come.stop]):
                if not (users := [text for text in written if holds(text, name)]):
                    continue
                items = (item for item in list_items(body) if regex(_FIELD).match(item.text))
                fields = {spoken(each).encode() for item in items for each in item.names}
                old, new = ([w for w in NAME.findall(b"\n".join(run)) if w in fields] for run in (hunk.old, hunk.new))
                known = fields.difference(new).union(old)
                is_listed = any(known <= listed and not fields <= listed for listed in map(_listed, users))
                if old != new and known and (is_listed or _is_built(name, body, base, other)):
                    return name
    return None


def _listed(text: bytes) -> set[bytes]:
    """The words of a choice among variants, or else those that are given a value. Reading a field lists nothing."""
    is_choice = regex(r"\b(?:match|when|switch|case)\b").search(uncommented(text))
    return set((NAME if is_choice else regex(r"(\w+) *(?::(?!:)|=(?!=))")).findall(text))


def _types(node: Node, start: int, end: int) -> Iterator[tuple[bytes, Node]]:
    """The name and the body of each type on these bytes."""
    names = node.language.names
    for child in node.children:
        if child.start < end and start < child.end and child.kind not in names.functions and child.children:
            yield from _types(child, start, end)
            if node.kind in names.types or child.kind in names.types or "enum" in node.kind:
                for span in node.select("name")[:1]:
                    yield node.source[slice(*span)], child.children[-1] if child.kind == "struct_type" else child


def _is_built(name: bytes, body: Node, base: Node, other: Node) -> bool:
    """By place, and with no constructor of its own to stand between."""
    if regex(_CONSTRUCTOR).search(body.text) or name + b"(" in body.text:
        return False
    old, new = (len(re.findall(_BY_PLACE % re.escape(name), tree.source)) for tree in (base, other))
    return new > old
