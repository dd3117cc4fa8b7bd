"""One side changed the scale that a function works in, or the sort of thing it returns, and the other called it."""

from gitmerge_lane.languages.definitions import regex
from gitmerge_lane.languages.names.suspects import words_in
from gitmerge_lane.languages.nodes import Node
from gitmerge_lane.merge.engine.meetings import hunks, uncommented
from gitmerge_lane.merge.engine.redefinitions import differ_in_unit
from gitmerge_lane.text.lines import line_offsets

# `* 1000`; `return [`, `return !`, `return None`
_SIGN = r"[*/]=? ?\d\d[\d_]*|(?:return|\?\?) (?:[\[({!-]|(?:not|None|null|undefined|nil)\b(?!,))"


def find(base: Node, sides: list[Node], merged: bytes) -> bytes | None:
    for side, other in (sides, sides[::-1]) if base.language.names.functions else ():
        written = [hunk.new for hunk in hunks(base.source, other.source)]
        for hunk in hunks(base.source, side.source):
            if hunk.old and hunk.new and hunk.new not in written and _is_turned(hunk.old, hunk.new):
                name = _function_at(base, line_offsets(base.source)[hunk.gone.start] + len(hunk.old[0].rstrip()) - 1)
                call = name + (b"" if base.language.names.bare_calls else b"(")
                is_written = any(name in words_in(lines) for lines in written)
                if is_written and other.source.count(call) > base.source.count(call):
                    return name
    return None


def _is_turned(old: list[bytes], new: list[bytes]) -> bool:
    before, after = (uncommented(b"\n".join(lines)) for lines in (old, new))
    return set(regex(_SIGN).findall(before)) != set(regex(_SIGN).findall(after)) or differ_in_unit(before, after)


def _function_at(node: Node, at: int) -> bytes:
    name = b""
    while inner := next((child for child in node.children if child.start <= at < child.end), None):
        node = inner
        if node.kind in node.language.names.functions and (spans := node.select("name|declarator+")):
            name = node.source[slice(*spans[0])]
    return name
