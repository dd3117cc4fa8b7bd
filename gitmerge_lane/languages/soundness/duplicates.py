"""`defined-twice`: a name that stands twice in one container, as it does on no side."""

from collections import Counter
from collections.abc import Iterator

from gitmerge_lane.languages.definitions import regex
from gitmerge_lane.languages.members import Item, list_items, rules_within, spoken
from gitmerge_lane.languages.names.suspects import holds, words_in
from gitmerge_lane.languages.nodes import Node
from gitmerge_lane.languages.soundness.versions import Flaw, Versions
from gitmerge_lane.text.tokens import WORD, tokens

_MOST_WORDS = 200  # that are looked for one by one
_NEAR_BYTES = 30_000
_TELLING_BYTES = 20  # a shorter text may have been found by chance


def check(versions: Versions) -> Iterator[Flaw]:
    for container in _unlike_every_side(versions):
        for name, items in _repeated(container).items():
            stretch = versions.result[min(item.start for item in items) : max(item.end for item in items)]
            if any(stretch in side for side in versions.sides):
                continue
            trees = map(versions.tree_of, versions.sides)
            if not any(_repeats_somewhere(tree, container.kind, name) for tree in trees):
                words = f"'{spoken(name)}' would be defined twice"
                yield versions.flaw(
                    "defined-twice", words, [(item.start, item.end) for item in items], name.partition(b"\0")[0]
                )


def check_if_likely(versions: Versions) -> Iterator[Flaw]:
    """For a caller that has not parsed the file, and for the sake of speed would rather not."""
    lines = Counter(versions.result.split(b"\n"))
    added = [list(lines - Counter(side.split(b"\n"))) for side in versions.sides]
    if any(regex(r"\\[uUx]|&#").search(line) for own in added for line in own):
        yield from check(versions)
        return
    marks = [{_head(line) for line in own} - {b""} for own in added]
    if not versions.language.grammar:  # a row or a requirement starts with its name
        for own, lines_added in zip(marks, added, strict=True):
            own.update(b" " + found[1].lower() for line in lines_added if (found := regex(r'"?(\w+)').match(line)))
    shared, base = set.intersection(*(words_in(map(bytes.lower, own)) for own in added)), versions.base.lower()
    if set.intersection(*marks) or len(shared) > _MOST_WORDS or not all(holds(base, word) for word in shared):
        yield from check(versions)


def _head(line: bytes) -> bytes:
    """The last word before a line's value, parameters or body, which is where most languages put its name."""
    if found := regex(r"""\s*(?:func \(.*?\))?(<.*?["'].*?["']|[^=:({]*)""").match(line):
        words = WORD.findall(found[1].lower())
        if words and not regex(r"\s*(?://|#\s|/?\*|(?:if|for|while|else|return|try|assert)\b)").match(line):
            return bytes(words[-1]) + b" "
    return b""


def _unlike_every_side(versions: Versions) -> Iterator[Node]:
    """What a side has word for word repeats nothing new. To look for it is far quicker than a diff."""
    pending = [(versions.tree, [0] * len(versions.sides))]
    while pending:
        node, places = pending.pop()
        yield node
        for child in node.children:
            if child.named:
                found = [_find(side, child, at) for side, at in zip(versions.sides, places, strict=True)]
                if max(found) < 0:
                    pending.append((child, places))
                elif child.end - child.start > _TELLING_BYTES:
                    places = [old if new < 0 else new - child.start for old, new in zip(places, found, strict=True)]


def _find(side: bytes, node: Node, shift: int) -> int:
    """Near the place where its neighbours were found, so that a large file takes linear time."""
    start, text = max(0, node.start + shift), node.text
    if side.startswith(text, start):
        return start
    return side.find(text, max(0, start - _NEAR_BYTES), start + len(text) + _NEAR_BYTES)


def _repeated(container: Node) -> dict[bytes, list[Item]]:
    """The names that a container defines more than once, where its language minds."""
    if not rules_within(container.language, container.kind, container.parent):
        return {}
    seen: dict[tuple[int, bytes], dict[object, Item]] = {}
    branch = 0
    for item in list_items(container):
        branch += item.node.kind in container.language.branches
        if item.rule and item.rule.repeats != "always":
            mark = (item.key if item.rule.key else tuple(tokens(item.text))) if item.rule.repeats == "same" else item
            for name in item.names:
                seen.setdefault((branch, name), {})[mark] = item
    return {name: list(items.values()) for (_, name), items in seen.items() if len(items) > 1}


def _repeats_somewhere(node: Node, kind: str, name: bytes) -> bool:
    word = max(tokens(name.partition(b"\0")[0].partition(b"(")[0].lower()), key=len, default=b"")
    pending = [node]
    while pending:
        node = pending.pop()
        if node.kind == kind and name in _repeated(node):
            return True
        pending += [child for child in node.children if child.text.lower().count(word) > 1 or b"\\" in child.text]
    return False
