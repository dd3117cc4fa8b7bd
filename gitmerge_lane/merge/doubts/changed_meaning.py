"""One side changed what a variable, field or parameter stands for, and the other wrote a use of the old one."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from operator import attrgetter

from gitmerge_lane.languages.definitions import regex
from gitmerge_lane.languages.names.mentions import File, Mention
from gitmerge_lane.languages.names.references import in_scope, surely_means
from gitmerge_lane.languages.names.suspects import words_in
from gitmerge_lane.languages.names.terms import defined, used
from gitmerge_lane.languages.nodes import Node
from gitmerge_lane.merge.engine.meetings import Hunk, hunks, uses
from gitmerge_lane.merge.engine.redefinitions import is_redefined

_DEFINED = r"(?<!\w)\w++(?![.(])"  # a word that is only called or looked into is not being defined


def find(base: Node, sides: list[Node], merged: bytes) -> bytes | None:
    if not (base.language.names.words or base.language.terms):
        return None
    for side, other in (sides, sides[::-1]):
        own, others = hunks(base.source, side.source), hunks(base.source, other.source)
        old, new, using = (File(base.language, "", tree.source) for tree in (base, side, other))
        for name, hunk in _suspects(own, others, other.source):
            definitions = _definitions(base, old, name, dict(zip(hunk.gone, hunk.old, strict=True)))
            after = definitions and _definitions(side, new, name, dict(zip(hunk.come, hunk.new, strict=True)))
            for line, (before, scope) in definitions.items() if after else ():
                for user in _within(scope, others):
                    if lines := _new_uses(name, user, hunk):
                        is_near, edits = hunk.touches(user), _within(scope, own)
                        changes = (is_redefined(name, before, now, is_near, user, edits) for now, _ in after.values())
                        if all(changes) and _is_used(using, name, lines, line, is_near):
                            return name
    return None


def _suspects(own: list[Hunk], others: list[Hunk], other: bytes) -> Iterator[tuple[bytes, Hunk]]:
    """Each word of a line that one side alone rewrote, if the other wrote it too."""
    kept, written = set(other.split(b"\n")), words_in(line for hunk in others for line in hunk.new)
    for hunk in own:
        if rewritten := kept.intersection(hunk.old).difference(hunk.new):
            names = written.intersection(regex(_DEFINED).findall(b"\n".join(rewritten)))
            yield from ((name, hunk) for name in sorted(names & words_in(hunk.new)))


def _within(scope: range, edits: list[Hunk]) -> list[Hunk]:
    first = bisect_left(edits, scope.start, key=lambda hunk: hunk.gone.stop)
    return edits[first : bisect_right(edits, scope.stop, key=lambda hunk: hunk.gone.start)]


def _new_uses(name: bytes, user: Hunk, own: Hunk) -> dict[int, bytes]:
    if not (found := uses(name, user.new)):
        return {}
    fresh = found - uses(name, user.old) - uses(name, own.new)
    return {at: line for at, line in zip(user.come, user.new, strict=True) if uses(name, [line]) & fresh}


def _definitions(tree: Node, file: File, name: bytes, lines: dict[int, bytes]) -> dict[bytes, tuple[bytes, range]]:
    """Each one's line, the part of it that is the name's own, and the lines on which a use may mean it."""
    texts, binding = {at: line for at, line in lines.items() if name in line}, regex(file.language.binding)
    bound = {at for at, line in texts.items() if (match := binding.match(line)) and name in match[1].split(b", ")}
    if not file.names.words:
        bound |= _lines_of(name, file, [defined(term, file.source) for term in file.language.terms]) & texts.keys()
    found = (each for each in _mentions(file, name, texts) if each.defines) if file.names.words and texts else ()
    parts = {each.line: (_own_part(tree, each), _scope(each)) for each in found if not each.statement}
    reach = range(min(lines, default=0), max(lines, default=0) + 1) if file.names.words else range(len(file.source))
    return {texts[at].strip(): (texts[at].strip(), reach) for at in sorted(bound)} | parts


def _mentions(file: File, name: bytes, lines: dict[int, bytes]) -> list[Mention]:
    """`mentions_on` would search the whole file again for each hunk."""
    found, line_of = file.mentions(name), attrgetter("line_number")
    run = found[bisect_left(found, min(lines), key=line_of) : bisect_right(found, max(lines), key=line_of)]
    return [each for each in run if each.line_number in lines]


def _scope(definition: Mention) -> range:
    node = definition.scope if definition.is_local else definition.file.root
    return range(definition.file.line_at(node.start_byte), definition.file.line_at(node.end_byte) + 1)


def _lines_of(name: bytes, file: File, found: list[dict[bytes, list[int]]]) -> set[int]:
    return {file.line_at(at) for places in found for term in places if name in words_in([term]) for at in places[term]}


def _own_part(node: Node, definition: Mention) -> bytes:
    """A parameter or a field may share its line with others."""
    while inner := next((child for child in node.children if child.start <= definition.start < child.end), None):
        is_field = definition.is_member and node.source[node.start : node.start + 2] == b"{ "
        if is_field or node.kind in node.language.names.parameters:
            return inner.text
        node = inner
    return definition.line


def _is_used(file: File, name: bytes, lines: dict[int, bytes], definition: bytes, is_near: bool) -> bool:
    if not file.names.words:
        terms = _lines_of(name, file, [used(term, file.source) for term in file.language.terms])
        is_whole = any(name in regex(r"[\w-]+").findall(line) for line in lines.values())
        return (is_near and is_whole) or not terms.isdisjoint(lines)
    if not (found := _mentions(file, name, lines)):  # a grammar may not read a macro or a string's `$name`
        return is_near and any(mark in line for line in lines.values() for mark in (b"$" + name, b"@" + name, b"#def"))
    if is_near and all(each.line != definition for each in file.definitions(name)):  # it is only assigned there
        return any(use.uses for use in found)
    return any(
        each.line == definition and each.line_number not in lines and not (each.signature or each.names_a_type)
        for use in found
        for each in _meant(use)
    )


def _meant(use: Mention) -> list[Mention]:
    if use.qualifier is None:
        return in_scope(use) if use.uses or use.defines else []
    owner = use.qualifier, use.type_header
    members = (each for each in use.file.definitions(use.word) if each.is_member)
    return [each for each in members if (each.qualifier, each.type_header) == owner or surely_means(use, each)]
